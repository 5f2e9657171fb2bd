package pg

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Arg is a parameter in the server's text format.
type Arg string

// nulLiteral is refused in every encoding, as an invalid byte sequence. A NUL byte itself would break the message.
const nulLiteral = `E'\000'`

// literal quotes the argument with dollar quotes, which read the same whatever standard_conforming_strings,
// backslash_quote and client_encoding are. In some client encodings a backslash byte can be part of another character, but
// a dollar sign never is.
func (a Arg) literal() string {
	text := string(a)
	if strings.ContainsRune(text, 0) || !utf8.ValidString(text) {
		return nulLiteral
	}
	// The closing tag's first character could complete a tag that the text ends with.
	tag := "$v$"
	for n := 1; strings.Contains(text+"$", tag); n++ {
		tag = "$v" + strconv.Itoa(n) + "$"
	}
	return tag + text + tag
}

// Text makes a parameter of any string type.
func Text[S ~string](value S) Arg { return Arg(value) }

// Int makes an integer parameter.
func Int(value int) Arg { return Arg(strconv.Itoa(value)) }

// Bool makes a boolean parameter.
func Bool(value bool) Arg {
	if value {
		return "t"
	}
	return "f"
}

var arrayEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Array makes an array parameter.
func Array[S ~string](values []S) Arg {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = `"` + arrayEscaper.Replace(string(value)) + `"`
	}
	return Arg("{" + strings.Join(quoted, ",") + "}")
}
