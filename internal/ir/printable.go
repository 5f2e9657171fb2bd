package ir

import (
	"fmt"
	"strings"
	"unicode"
)

// IsUnprintable reports whether a terminal or an editor would act on the character, rather than show it.
func IsUnprintable(letter rune) bool {
	return unicode.In(letter, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// EscapeUnprintable replaces each unprintable character with its code point in the given format, such as `\u%04X`.
func EscapeUnprintable(text, format string) string {
	var out strings.Builder
	for _, letter := range text {
		if IsUnprintable(letter) {
			fmt.Fprintf(&out, format, letter)
		} else {
			out.WriteRune(letter)
		}
	}
	return out.String()
}

var lineBreaksToSpaces = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")

// OneLine keeps a name in a sentence or a comment from starting a line of its own, where it could pass for code.
func OneLine[S ~string](text S) string {
	return EscapeUnprintable(lineBreaksToSpaces.Replace(string(text)), `\u%04X`)
}

// PrintableLines is OneLine for each line of a text.
func PrintableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = OneLine(line)
	}
	return strings.Join(lines, "\n")
}
