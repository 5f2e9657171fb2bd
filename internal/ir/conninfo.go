package ir

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// ConnInfo is a libpq connection string as keywords and values. No error about one quotes its text, which may hold
// a password anywhere once it is malformed.
type ConnInfo map[string]string

var connKeywords = strings.Fields(`host hostaddr port dbname user password passfile require_auth channel_binding
	connect_timeout client_encoding options application_name fallback_application_name keepalives keepalives_idle
	keepalives_interval keepalives_count tcp_user_timeout replication gssencmode sslmode requiressl sslnegotiation
	sslcompression sslcert sslkey sslkeylogfile sslpassword sslcertmode sslrootcert sslcrl sslcrldir sslsni requirepeer
	ssl_min_protocol_version ssl_max_protocol_version min_protocol_version max_protocol_version krbsrvname gsslib
	gssdelegation scram_client_key scram_server_key service servicefile target_session_attrs load_balance_hosts
	oauth_issuer oauth_client_id oauth_client_secret oauth_scope`)

var secretKeywords = []string{"password", "sslpassword", "scram_client_key", "scram_server_key", "oauth_client_secret"}

// ParseConnInfo reads the keyword form or the URI form.
func ParseConnInfo(text string) (ConnInfo, error) {
	if err := CheckText(text); err != nil {
		return nil, err
	}
	text = strings.TrimLeft(text, spaces)
	for _, scheme := range []string{"postgresql://", "postgres://"} {
		if rest, ok := strings.CutPrefix(text, scheme); ok {
			return parseURI(strings.TrimRight(rest, spaces))
		}
	}
	info := ConnInfo{}
	for position := 1; text != ""; position++ {
		keyword, rest, found := strings.Cut(text, "=")
		keyword = strings.TrimRight(keyword, spaces)
		if !found || !slices.Contains(connKeywords, keyword) {
			return nil, badSetting(position)
		}
		value, rest, err := cutValue(strings.TrimLeft(rest, spaces))
		if err != nil {
			return nil, err
		}
		info[keyword], text = value, strings.TrimLeft(rest, spaces)
	}
	return info, nil
}

func badSetting(position int) error {
	return fmt.Errorf("setting %d is not a libpq keyword=value pair; write host=db port=5432 dbname=app user=name, "+
		"with single quotes around a value that holds a space, or a postgresql:// URI", position)
}

func cutValue(text string) (value, rest string, err error) {
	text, quoted := strings.CutPrefix(text, "'")
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			if i++; i < len(text) {
				out.WriteByte(text[i])
			}
		case quoted && c == '\'', !quoted && strings.IndexByte(spaces, c) >= 0:
			return out.String(), text[i+1:], nil
		default:
			out.WriteByte(c)
		}
	}
	if quoted {
		return "", "", errors.New(`a quoted value is never closed; close it, and write a quote inside a value as \'`)
	}
	return out.String(), "", nil
}

// parseURI follows libpq, which takes several hosts and a socket directory where net/url does not.
func parseURI(text string) (ConnInfo, error) {
	info := ConnInfo{}
	if at := strings.IndexAny(text, "@/"); at >= 0 && text[at] == '@' && !startsQuery(text[:at]) {
		info["user"], info["password"], _ = strings.Cut(text[:at], ":")
		text = text[at+1:]
	}
	text, query, _ := strings.Cut(text, "?")
	text, info["dbname"], _ = strings.Cut(text, "/")

	errEscape := errors.New("the URI is malformed; percent-encode any @, /, ?, % or : in its user name and password")
	var hosts, ports []string
	for address := range strings.SplitSeq(text, ",") {
		host, port, _ := strings.Cut(address, ":")
		if inner, bracketed := strings.CutPrefix(address, "["); bracketed {
			var closed bool
			if host, port, closed = strings.Cut(inner, "]"); !closed || port != "" && port[0] != ':' {
				return nil, errors.New("the URI is malformed; write an IPv6 address as [address] or [address]:port")
			}
			port = strings.TrimPrefix(port, ":")
		}
		if strings.Trim(port, "0123456789") != "" || strings.Contains(host, "@") || strings.Contains(info["dbname"], "@") {
			return nil, errEscape
		}
		hosts, ports = append(hosts, host), append(ports, port)
	}
	info["host"], info["port"] = strings.Join(hosts, ","), strings.Join(ports, ",")
	maps.DeleteFunc(info, func(keyword, value string) bool {
		return value == "" || keyword == "port" && strings.Trim(value, ",") == ""
	})

	for i, pair := range strings.FieldsFunc(query, func(r rune) bool { return r == '&' }) {
		if pair == "ssl=true" {
			pair = "sslmode=require"
		}
		keyword, value, found := strings.Cut(pair, "=")
		if !found || !slices.Contains(connKeywords, keyword) {
			return nil, fmt.Errorf("parameter %d of the URI is not a libpq keyword=value pair; correct or remove it", i+1)
		}
		info[keyword] = value
	}
	for keyword, value := range info {
		var err error
		if info[keyword], err = url.PathUnescape(value); err != nil || CheckText(info[keyword]) != nil {
			return nil, errEscape
		}
	}
	return info, nil
}

// startsQuery tells an @ in a parameter from the one after the user. libpq does not, and would take the end of
// ?password=p@ss for a host to look up and to name in errors.
func startsQuery(text string) bool {
	_, query, _ := strings.Cut(text, "?")
	keyword, _, found := strings.Cut(query, "=")
	return found && slices.Contains(connKeywords, keyword)
}

// Text writes the keyword form, secrets included.
func (c ConnInfo) Text() string {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var pairs []string
	for _, keyword := range slices.Sorted(maps.Keys(c)) {
		value := c[keyword]
		if value == "" || strings.ContainsAny(value, spaces+`\'`) {
			value = "'" + escape.Replace(value) + "'"
		}
		pairs = append(pairs, keyword+"="+value)
	}
	return strings.Join(pairs, " ")
}

// String writes the keyword form without secrets.
func (c ConnInfo) String() string { return c.Public().Text() }

// Public returns the settings that are not secrets.
func (c ConnInfo) Public() ConnInfo { return c.filter(false) }

// Secrets returns the settings that are.
func (c ConnInfo) Secrets() ConnInfo { return c.filter(true) }

func (c ConnInfo) filter(secret bool) ConnInfo {
	part := ConnInfo{}
	for keyword, value := range c {
		if slices.Contains(secretKeywords, keyword) == secret {
			part[keyword] = value
		}
	}
	return part
}
