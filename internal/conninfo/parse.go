// Package conninfo reads libpq connection strings. No error quotes the text, which may hold a password anywhere once
// it is malformed.
package conninfo

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

var keywords = strings.Fields(`host hostaddr port dbname user password passfile require_auth channel_binding
	connect_timeout client_encoding options application_name fallback_application_name keepalives keepalives_idle
	keepalives_interval keepalives_count tcp_user_timeout replication gssencmode sslmode requiressl sslnegotiation
	sslcompression sslcert sslkey sslkeylogfile sslpassword sslcertmode sslrootcert sslcrl sslcrldir sslsni requirepeer
	ssl_min_protocol_version ssl_max_protocol_version min_protocol_version max_protocol_version krbsrvname gsslib
	gssdelegation scram_client_key scram_server_key service servicefile target_session_attrs load_balance_hosts
	oauth_issuer oauth_client_id oauth_client_secret oauth_scope oauth_ca_file`)

// Parse reads the keyword form or the URI form.
func Parse(text string) (ir.ConnInfo, error) {
	if err := ir.CheckText(text); err != nil {
		return nil, err
	}
	info, err := parseEitherForm(strings.TrimLeft(text, ir.Spaces))
	if err != nil {
		return nil, err
	}
	if err := CheckSecrets(info); err != nil {
		return nil, err
	}
	return info, nil
}

// FromOptions picks libpq's settings from the options of a foreign server and its user mapping, each given as keyword=value.
func FromOptions(options []string) ir.ConnInfo {
	info := ir.ConnInfo{}
	for _, option := range options {
		if keyword, value, _ := strings.Cut(option, "="); slices.Contains(keywords, keyword) {
			info[keyword] = value
		}
	}
	return info
}

func parseEitherForm(text string) (ir.ConnInfo, error) {
	for _, scheme := range []string{"postgresql://", "postgres://"} {
		if rest, ok := strings.CutPrefix(text, scheme); ok {
			return parseURI(strings.TrimRight(rest, ir.Spaces))
		}
	}
	info := ir.ConnInfo{}
	for position := 1; text != ""; position++ {
		keyword, rest, found := strings.Cut(text, "=")
		keyword = strings.TrimRight(keyword, ir.Spaces)
		if !found || !slices.Contains(keywords, keyword) {
			return nil, badSetting(position)
		}
		value, rest, err := cutValue(strings.TrimLeft(rest, ir.Spaces))
		if err != nil {
			return nil, err
		}
		set(info, keyword, value)
		text = strings.TrimLeft(rest, ir.Spaces)
	}
	return info, nil
}

// set reads requiressl as libpq does: as a spelling of sslmode, so that the later of the two counts.
func set(info ir.ConnInfo, keyword, value string) {
	switch {
	case keyword != "requiressl":
		info[keyword] = value
	case strings.HasPrefix(value, "1"):
		info["sslmode"] = "require"
	default:
		info["sslmode"] = "prefer"
	}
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
			i++
			if i < len(text) {
				out.WriteByte(text[i])
			}
		case quoted && c == '\'', !quoted && strings.IndexByte(ir.Spaces, c) >= 0:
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
func parseURI(text string) (ir.ConnInfo, error) {
	info := ir.ConnInfo{}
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
			host, port, closed = strings.Cut(inner, "]")
			if !closed || port != "" && port[0] != ':' {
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
		if !found || !slices.Contains(keywords, keyword) {
			return nil, fmt.Errorf("parameter %d of the URI is not a libpq keyword=value pair; correct or remove it", i+1)
		}
		set(info, keyword, value)
	}
	for keyword, value := range info {
		var err error
		info[keyword], err = url.PathUnescape(value)
		if err != nil || ir.CheckText(info[keyword]) != nil {
			return nil, errEscape
		}
	}
	return info, nil
}

// startsQuery reports whether text, which precedes an @, reaches into the URI's parameters. libpq does not check that. It
// would take the end of ?password=p@ss for a host, look it up and print it in errors.
func startsQuery(text string) bool {
	_, query, _ := strings.Cut(text, "?")
	keyword, _, found := strings.Cut(query, "=")
	return found && slices.Contains(keywords, keyword)
}
