package ir

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// ConnInfo is a libpq connection string as keywords and values.
type ConnInfo map[string]string

var secretKeywords = []string{"password", "sslpassword", "scram_client_key", "scram_server_key", "oauth_client_secret"}

// Port returns the port, or libpq's default if the string has none.
func (c ConnInfo) Port() string { return cmp.Or(c["port"], "5432") }

// Database returns dbname or, as in libpq, the user's name if the string has none.
func (c ConnInfo) Database() Name { return Name(cmp.Or(c["dbname"], c["user"])) }

// Text writes the keyword form, secrets included.
func (c ConnInfo) Text() string {
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	var pairs []string
	for _, keyword := range slices.Sorted(maps.Keys(c)) {
		value := c[keyword]
		if value == "" || strings.ContainsAny(value, Spaces+`\'`) {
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

// Secrets returns the settings that are secrets.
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
