package ir

import (
	"slices"
	"strings"
)

var (
	secretName = LazyRegexp(`(?i)secret|passw|passphrase|pwd|token|credential|private|salt|pepper|jwt|dsn|conn_?(?:info|str|ection)|signing|hmac|webhook|licen[cs]e|` +
		`(?:key|pass|pw|auth)s?(?:$|[^a-z])`)
	secretText = LazyRegexp(`(?is)://[^/\s:@]*:[^/\s]*@|\b(?:bearer|basic) [\w+/.=-]{12}|PRIVATE KEY-----|\beyJ[\w-]{10,}\.[\w-]{10}|` +
		`(?:password|passwd|pwd)=[^\s$]|\b(?:host|hostaddr|dbname)\s*=[^;]*\bpassword\s*=|\bpassword E?'|` +
		`\.[\w.]*(?:secret|token|key|password)\w*" TO E?'|(?:secret|token|api_?key|password)\w* (?:constant )?(?:text )?:= ?E?'|` +
		`(?:secret|token|api_?key|password)\w*(?:\s+constant)?(?:\s+(?:text|varchar|character varying|bytea|uuid)(?:\(\d+\))?)?\s*(?::?=|default)\s*E?'+[^'\s]{6}|[?&](?:\w*token|\w*key|secret|sig)=\w|` +
		`(?:secret|token|api[-_]?key|password|authorization)(?:"\s*:\s*"|'+(?:::"?text"?)?\s*,\s*'+)[\w+/.=-]{8}|` +
		`(?:pgp_sym_[a-z_]+|hmac|[de][en]crypt(?:_iv)?)"?\((?:[^;'(),]|\([^;()]*\))*,\s*E?'|` +
		`(?:[sr]k_live_|gh[pos]_|xox[abp]-)[\w-]{12}|(?-i:AKIA[A-Z0-9]{16})|hooks\.slack\.com/services/`)
)

// NamesSecret reports whether the name of a setting or an option suggests that its value is a secret.
func NamesSecret(name string) bool { return secretName().MatchString(name) }

// HoldsSecret reports whether a value or a definition seems to spell out a password, a token or a key.
func HoldsSecret(text string) bool {
	lower := strings.ToLower(text)
	hasClue := slices.ContainsFunc(secretClues, func(clue string) bool { return strings.Contains(lower, clue) })
	return hasClue && secretText().MatchString(text)
}

// Every match of secretText holds one of secretClues, which are far quicker to look for.
var secretClues = []string{
	"://", "bearer ", "basic ", "private key", "eyj", "passw", "pwd=", "secret", "token", `" to `, "apikey", "api_key", "api-key", "key=", "sig=",
	"authorization", "pgp_sym_", "hmac", "crypt", "k_live_", "ghp_", "gho_", "ghs_", "xox", "akia", "hooks.slack",
}

// LackingSecrets names the secret options of want that have lacks, or has with another value. have may be nil.
func LackingSecrets(want, have *SchemaObject) []string {
	var names []string
	for _, secret := range want.List(PropSecrets) {
		if have == nil || !slices.Contains(have.List(PropSecrets), secret) {
			name, _, _ := strings.Cut(secret, "=")
			names = append(names, name)
		}
	}
	return names
}
