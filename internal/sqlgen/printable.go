package sqlgen

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// Printable respells SQL for a message, so that it means the same after it has been indented, shown and pasted. No
// name or string then holds a line break or a control character. The SQL that the provider sends is not respelled,
// since regclass and the replication protocol do not read U&"...".
func Printable(sql string) string {
	tokens := sqlscan.Scan(ir.Expression(sql))
	var out strings.Builder
	done := 0
	for i, token := range tokens {
		out.WriteString(printableGap(sql[done:token.Start]))
		out.WriteString(printableToken(tokens, i))
		done = token.End
	}
	return out.String() + printableGap(sql[done:])
}

// A carriage return ends a comment, as a line feed does.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// printableGap takes the white space and the comments between two tokens.
func printableGap(gap string) string { return ir.PrintableLines(lineEnds.Replace(gap)) }

func printableToken(tokens sqlscan.Tokens, i int) string {
	token, previous := tokens[i], tokens.At(i-1)
	isBody := strings.HasPrefix(token.Text, "$") && (previous.Is("as") || previous.Is("do"))
	if isBody && ir.PrintableLines(token.Text) == token.Text || !strings.ContainsFunc(token.Text, ir.IsUnprintable) {
		return token.Text
	}

	const unicodeEscape = `\%04X`
	hasUnicodeEscapes := previous.Is("&") && tokens.At(i-2).Is("u") && tokens.At(i-2).End+1 == token.Start
	// A prefix must not run into the word or the number before it.
	var space string
	if i > 0 && previous.End == token.Start && previous.Kind != sqlscan.Symbol {
		space = " "
	}
	switch {
	case token.Kind == sqlscan.Symbol:
		return ir.OneLine(token.Text)
	case hasUnicodeEscapes && token.Kind == sqlscan.Literal:
		return "'" + ir.EscapeUnprintable(joinParts(token.Text, false), unicodeEscape) + "'"
	case hasUnicodeEscapes:
		return ir.EscapeUnprintable(token.Text, unicodeEscape)
	case token.Kind == sqlscan.Literal:
		return space + "E'" + escapeInString(escapedContent(token.Text)) + "'"
	}
	quoted := Ident(ir.Name(token.Spelling()))
	return space + "U&" + ir.EscapeUnprintable(strings.ReplaceAll(quoted, `\`, `\\`), unicodeEscape)
}

// escapedContent gives what would stand between the quotes if the string were written with the prefix E.
func escapedContent(literal string) string {
	switch literal[0] {
	case '\'':
		return strings.ReplaceAll(joinParts(literal, false), `\`, `\\`)
	case '$':
		tagLength := strings.IndexByte(literal[1:], '$') + 2
		return strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(literal[tagLength : len(literal)-tagLength])
	}
	return joinParts(literal[1:], true)
}

var betweenParts = ir.LazyRegexp(`^(?:[\s\v]|--[^\r\n]*)*`)

// joinParts returns a string literal without its quotes. SQL lets a literal continue in another pair of quotes after a line end.
func joinParts(literal string, backslashEscapes bool) string {
	var content strings.Builder
	for literal != "" {
		end := ir.ClosingQuote(literal, '\'', backslashEscapes)
		content.WriteString(literal[1 : end-1])
		literal = betweenParts().ReplaceAllString(literal[end:], "")
	}
	return content.String()
}

var characterOrEscape = ir.LazyRegexp(`(?s)\\?.`)

// escapeInString drops a backslash that stands before an unprintable character, where it has no effect.
func escapeInString(content string) string {
	return characterOrEscape().ReplaceAllStringFunc(content, func(piece string) string {
		if !strings.ContainsFunc(piece, ir.IsUnprintable) {
			return piece
		}
		return ir.EscapeUnprintable(strings.TrimPrefix(piece, `\`), `\u%04X`)
	})
}
