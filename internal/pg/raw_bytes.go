package pg

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// A SQL_ASCII catalog may hold any bytes, and so may the catalogs that all databases share, but Terraform takes only
// UTF-8. Each byte that is not part of a character is read as the private-use character escapeBase plus that byte.
const escapeBase = 0x10FF00

func escapeBytes(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for text != "" {
		letter, size := utf8.DecodeRuneInString(text)
		if letter == utf8.RuneError && size == 1 {
			letter = escapeBase + rune(text[0])
		}
		out.WriteRune(letter)
		text = text[size:]
	}
	return out.String()
}

var escapedBytes = regexp.MustCompile(`[\x{10FF80}-\x{10FFFF}]+`)

// restoreBytes is the inverse of escapeBytes.
func restoreBytes(text string) string { return escapedBytes.ReplaceAllStringFunc(text, restoreRun) }

// restoreRun turns consecutive escapes back into bytes. It leaves alone any whose bytes would together form a UTF-8
// character: escapeBytes never writes those, and they would be read back as that character.
func restoreRun(run string) string {
	escapes := []rune(run)
	raw := make([]byte, len(escapes))
	for i, escape := range escapes {
		raw[i] = byte(escape - escapeBase)
	}
	var out strings.Builder
	for at := 0; at < len(raw); {
		_, size := utf8.DecodeRune(raw[at:])
		if size == 1 {
			out.WriteByte(raw[at])
		} else {
			out.WriteString(string(escapes[at : at+size]))
		}
		at += size
	}
	return out.String()
}

// setClientEncoding returns the message that corrects client_encoding, if that is needed. A SQL_ASCII database gets
// SQL_ASCII, so that one name which is not UTF-8 does not fail a whole query. The SET is a message of its own, since the
// server validates a whole message before it runs any of it. A pooler keeps this setting for each client.
//
// In any database it also undoes a change of client_encoding by a function or a login trigger, under which the server
// would misread what the provider has quoted.
func (t *Tx) setClientEncoding() []message {
	wanted := encodingUTF8
	if t.encoding() == encodingNone {
		wanted = encodingNone
	}
	if t.conn.PgConn().ParameterStatus("client_encoding") == wanted {
		return nil
	}
	return []message{{{SQL: "SET client_encoding = '" + wanted + "'"}}}
}

// decode converts the values of a row to valid UTF-8.
func (t *Tx) decode(r *row) {
	for i, value := range r.values {
		switch {
		case value != nil && r.fields[i].Name == databaseColumn:
			r.values[i] = []byte(t.cluster.databaseName(value))
		case !utf8.Valid(value):
			r.values[i] = []byte(escapeBytes(string(value)))
		}
	}
}
