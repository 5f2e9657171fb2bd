package ir

import (
	"math/big"
	"slices"
	"strings"
)

// Implies reports whether every row that passes the filter is sure to pass the other. It knows AND, OR, lists of values
// and numeric bounds, so false proves nothing. Both must be the server's own text, whose parentheses leave no doubt
// about precedence.
func (e Expression) Implies(other Expression) bool {
	return implies(string(e), string(other))
}

func implies(premise, conclusion string) bool {
	premise, conclusion = withoutParentheses(premise), withoutParentheses(conclusion)
	if premise == conclusion || conclusion == "true" {
		return true
	}
	follows := func(part string) bool { return implies(premise, part) }
	suffices := func(part string) bool { return implies(part, conclusion) }
	if parts := splitOutside(conclusion, " AND "); len(parts) > 1 {
		return holdsForAll(parts, follows)
	}
	if parts := alternatives(premise); len(parts) > 1 {
		return holdsForAll(parts, suffices)
	}
	if parts := alternatives(conclusion); len(parts) > 1 && slices.ContainsFunc(parts, follows) {
		return true
	}
	if parts := splitOutside(premise, " AND "); len(parts) > 1 {
		return slices.ContainsFunc(parts, suffices)
	}
	return isTighterBound(premise, conclusion)
}

func holdsForAll(parts []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !holds(part) })
}

var valueList = LazyRegexp(`^(\w+) = ANY \(ARRAY\[([^][]*)\]\)$`)

// alternatives splits an OR, or the form in which the server prints IN.
func alternatives(text string) []string {
	match := valueList().FindStringSubmatch(text)
	if match == nil {
		return splitOutside(text, " OR ")
	}
	var parts []string
	for _, value := range splitOutside(match[2], ", ") {
		parts = append(parts, match[1]+" = "+value)
	}
	return parts
}

var numericBound = LazyRegexp(`^(\w+) ([<>])(=?) ([0-9]+)$`)

// isTighterBound compares two bounds on the same side of one column.
func isTighterBound(premise, conclusion string) bool {
	const column, side, orEqual, limit = 1, 2, 3, 4
	tight, loose := numericBound().FindStringSubmatch(premise), numericBound().FindStringSubmatch(conclusion)
	if tight == nil || loose == nil || tight[column] != loose[column] || tight[side] != loose[side] {
		return false
	}
	tightLimit, _ := new(big.Int).SetString(tight[limit], 10)
	looseLimit, _ := new(big.Int).SetString(loose[limit], 10)
	order := tightLimit.Cmp(looseLimit)
	if order == 0 {
		return loose[orEqual] != ""
	}
	return (order > 0) == (tight[side] == ">")
}

func withoutParentheses(text string) string {
	for strings.HasPrefix(text, "(") && endOfPiece(text) == len(text) {
		text = strings.TrimSuffix(text[1:], ")")
	}
	return text
}

// splitOutside splits at the separators that stand outside quotes and brackets.
func splitOutside(text, separator string) []string {
	var parts []string
	start := 0
	for at := 0; at < len(text); {
		if !strings.HasPrefix(text[at:], separator) {
			at += endOfPiece(text[at:])
			continue
		}
		parts = append(parts, text[start:at])
		at += len(separator)
		start = at
	}
	return append(parts, text[start:])
}

// endOfPiece gives the offset just past the quoted or bracketed text that starts here, and otherwise 1.
func endOfPiece(text string) int {
	switch text[0] {
	case '\'', '"':
		if end := ClosingQuote(text, text[0], false); end >= 0 {
			return end
		}
		return len(text)
	case '(', '[':
		at := 1
		for at < len(text) && text[at] != ')' && text[at] != ']' {
			at += endOfPiece(text[at:])
		}
		return min(at+1, len(text))
	}
	return 1
}
