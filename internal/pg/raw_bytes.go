package pg

import (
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

// restoreBytes is the inverse of escapeBytes.
func restoreBytes(text string) string {
	var out strings.Builder
	for _, letter := range text {
		if letter >= escapeBase+utf8.RuneSelf {
			out.WriteByte(byte(letter & 0xFF))
		} else {
			out.WriteRune(letter)
		}
	}
	return out.String()
}

// askForRawBytes stops a SQL_ASCII database from failing a whole query over one name that is not UTF-8. It is a message
// of its own, since the server checks a message before it runs any of it. A pooler keeps this setting for each client.
func (t *Tx) askForRawBytes() []message {
	if t.encoding() != encodingNone || t.conn.PgConn().ParameterStatus("client_encoding") == encodingNone {
		return nil
	}
	return []message{{{SQL: "SET client_encoding = 'SQL_ASCII'"}}}
}

// decode makes UTF-8 of the values of a row.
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
