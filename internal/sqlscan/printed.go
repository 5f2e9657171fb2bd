package sqlscan

import "terraform-provider-postgresql/internal/ir"

var parameterNumber = ir.LazyRegexp(`^\$\d+`)

// ScanPrinted splits SQL that a server has printed, which unlike a configuration's may hold parameters such as $1. It gives
// nothing for text that does not scan.
func ScanPrinted(text string) Tokens {
	var tokens Tokens
	for at := 0; at < len(text); {
		kind, size, err := nextToken(text[at:])
		if err != nil {
			kind, size = Symbol, len(parameterNumber().FindString(text[at:]))
		}
		if size == 0 {
			return nil
		}
		if kind != 0 {
			tokens = append(tokens, Token{kind, text[at : at+size], at, at + size})
		}
		at += size
	}
	return tokens
}

// PrintedBody gives the body in a definition from pg_get_functiondef, or "" for a function that has none in dollar quotes.
func PrintedBody(definition string) string {
	tokens := ScanPrinted(definition)
	last := tokens.At(len(tokens) - 1)
	tag := dollarTagPattern.FindString(last.Text)
	if last.Kind != Literal || tag == "" {
		return ""
	}
	return last.Text[len(tag) : len(last.Text)-len(tag)]
}
