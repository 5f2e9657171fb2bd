package ir

import (
	"path"
	"strings"
	"unicode"
)

// Folded gives a name in lower case, with only its letters, digits and wildcards.
func Folded(name Name) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(wildcards, r) {
			return unicode.ToLower(r)
		}
		return -1
	}, string(name))
}

// IsLiteral reports whether the part has no wildcard.
func (p PatternPart) IsLiteral() bool { return p.wild == nil }

// MatchesFolded is Matches without regard to letter case, spaces or punctuation. Around a wildcard, punctuation counts,
// so that pass_* stays apart from passenger.
func (p PatternPart) MatchesFolded(name Name) bool {
	if p.Matches(name) {
		return true
	}
	if p.wild != nil {
		matches, _ := path.Match(strings.ToLower(string(p.Text)), strings.ToLower(string(name))) // A malformed pattern matches nothing.
		return matches
	}
	return Folded(name) != "" && Folded(p.Text) == Folded(name)
}

// LacksSchema reports whether a pattern of columns was written as table.column.
func (p Pattern) LacksSchema() bool {
	parts, err := parsePatternParts(p.Written)
	return err == nil && len(parts) == 2
}
