// Package sqlscan reads the SQL text that a configuration may hold, as the server would split it.
package sqlscan

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"terraform-provider-postgresql/internal/ir"
)

// TokenKind classifies a piece of SQL text.
type TokenKind uint8

// The kinds of token. Comments and white space yield none.
const (
	Word TokenKind = iota + 1
	QuotedName
	Literal
	Symbol
)

// Token is one lexical unit of an expression, with its byte offsets.
type Token struct {
	Kind       TokenKind
	Text       string
	Start, End int
}

// Name returns the identifier that the token spells, or "" if it is none. An ASCII name is truncated as the server would
// truncate it. Other names are not, since their length depends on the database's encoding.
func (t Token) Name() ir.Name {
	name := t.Spelling()
	if ir.IsASCII(name) && len(name) > ir.MaxNameBytes {
		name = name[:ir.MaxNameBytes]
	}
	return ir.Name(name)
}

// MayBeCutTo reports whether the server, in some encoding, cuts the token's identifier down to name.
func (t Token) MayBeCutTo(name ir.Name) bool {
	rest, begins := strings.CutPrefix(t.Spelling(), string(name))
	_, size := utf8.DecodeRuneInString(rest)
	return begins && rest != "" && (name+ir.Name(rest[:size])).MostBytes() > ir.MaxNameBytes
}

// Spelling is Name without truncation.
func (t Token) Spelling() string {
	var name string
	switch t.Kind {
	case Word:
		// The server folds ASCII letters only.
		name = strings.Map(func(r rune) rune {
			if 'A' <= r && r <= 'Z' {
				return r + 'a' - 'A'
			}
			return r
		}, t.Text)
	case QuotedName:
		name = strings.ReplaceAll(t.Text[1:len(t.Text)-1], `""`, `"`)
	case Literal, Symbol:
	}
	return name
}

// Is reports whether the token is the given symbol, or the given keyword in any letter case.
func (t Token) Is(text string) bool {
	return t.Kind == Symbol && t.Text == text || t.Kind == Word && strings.EqualFold(t.Text, text)
}

// Tokens is a scanned expression.
type Tokens []Token

// At returns token i, or the zero token past either end.
func (t Tokens) At(i int) Token {
	if i < 0 || i >= len(t) {
		return Token{}
	}
	return t[i]
}

// Closing returns the index of the parenthesis that closes token open, or len(t).
func (t Tokens) Closing(open int) int {
	depth := 0
	for i := open; i < len(t); i++ {
		if t[i].Is("(") {
			depth++
		} else if t[i].Is(")") {
			depth--
			if depth == 0 {
				return i
			}
		}
	}
	return len(t)
}

var (
	wordPattern      = regexp.MustCompile(`^[A-Za-z_[:^ascii:]][A-Za-z0-9_$[:^ascii:]]*`)
	numberPattern    = regexp.MustCompile(`^(?:0[xXoObB][0-9A-Fa-f_]+|(?:[0-9][0-9_]*(?:\.[0-9_]*)?|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?)`)
	dollarTagPattern = regexp.MustCompile(`^\$(?:[A-Za-z_[:^ascii:]][A-Za-z0-9_[:^ascii:]]*)?\$`)
	// A string continues, under the same escape rules, in a quote that follows a line end.
	continuationPattern = regexp.MustCompile(`^[ \t\f\v]*(?:--[^\r\n]*)?[\r\n](?:[ \t\f\v\r\n]|--[^\r\n]*[\r\n])*'`)

	errOpenQuote = errors.New("has a quote that is never closed; close it, and write a quote inside a string twice")
)

// scan splits text as the server does with standard_conforming_strings on, which every transaction pins.
func scan(text string) (Tokens, error) {
	var tokens Tokens
	for at := 0; at < len(text); {
		kind, size, err := nextToken(text[at:])
		if err != nil {
			return nil, err
		}
		if kind != 0 {
			tokens = append(tokens, Token{kind, text[at : at+size], at, at + size})
		}
		at += size
	}
	return tokens, nil
}

func nextToken(text string) (kind TokenKind, size int, err error) {
	switch {
	case strings.IndexByte(ir.Spaces, text[0]) >= 0:
		return 0, 1, nil
	case strings.HasPrefix(text, "--"):
		if end := strings.IndexAny(text, "\r\n"); end >= 0 {
			return 0, end, nil
		}
		return 0, len(text), nil
	case strings.HasPrefix(text, "/*"):
		size, err = blockComment(text)
		return 0, size, err
	case strings.HasPrefix(text, "::"):
		return Symbol, 2, nil
	case text[0] == '\'':
		size, err = stringLiteral(text, false)
		return Literal, size, err
	case strings.HasPrefix(text, "e'"), strings.HasPrefix(text, "E'"):
		size, err = stringLiteral(text[1:], true)
		return Literal, size + 1, err
	case text[0] == '"':
		size = ir.ClosingQuote(text, '"', false)
		if size < 0 {
			return 0, 0, errOpenQuote
		}
		return QuotedName, size, nil
	case text[0] == '$':
		size, err = dollarQuote(text)
		return Literal, size, err
	}
	if word := wordPattern.FindString(text); word != "" {
		return Word, len(word), nil
	}
	if number := numberPattern.FindString(text); number != "" {
		// Server versions disagree on where such a number ends, and so on whether a string follows it.
		if rest := text[len(number):]; wordPattern.MatchString(rest) || rest != "" && (rest[0] == '\'' || rest[0] == '$') {
			return 0, 0, errors.New("has a number that runs into other text; put a space after " + ir.Abridge(number))
		}
		return Literal, len(number), nil
	}
	return Symbol, 1, nil
}

func blockComment(text string) (int, error) {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			depth--
			if depth == 0 {
				return i + 1, nil
			}
		}
	}
	return 0, errors.New("has a /* comment that is never closed; close it with */")
}

func stringLiteral(text string, backslashEscapes bool) (int, error) {
	for at := 0; ; {
		end := ir.ClosingQuote(text[at:], '\'', backslashEscapes)
		if end < 0 {
			return 0, errOpenQuote
		}
		at += end
		gap := continuationPattern.FindString(text[at:])
		if gap == "" {
			return at, nil
		}
		at += len(gap) - 1
	}
}

func dollarQuote(text string) (int, error) {
	tag := dollarTagPattern.FindString(text)
	if tag == "" {
		return 0, errors.New("has a $ outside quotes; there are no parameters here, so write the value itself")
	}
	end := strings.Index(text[len(tag):], tag)
	if end < 0 {
		return 0, errOpenQuote
	}
	return end + 2*len(tag), nil
}
