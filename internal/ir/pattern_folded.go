package ir

import (
	"path"
	"slices"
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

func foldedTable(table TableName) TableName {
	return TableName{Name(Folded(table.Schema)), Name(Folded(table.Name))}
}

// IsLiteral reports whether the part has no wildcard.
func (p PatternPart) IsLiteral() bool { return p.wild == nil }

// MatchesFolded is Matches without regard to letter case, spaces or punctuation. In a part with a wildcard only letter
// case is ignored, so that pass_* does not match passenger.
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

// unstyled is Folded, except that an underscore at either end stays, since _id is another name than id.
func unstyled(name Name) string {
	text := Folded(name)
	if text == "" {
		return string(name)
	}
	if strings.HasPrefix(string(name), "_") {
		text = "_" + text
	}
	if strings.HasSuffix(string(name), "_") {
		text += "_"
	}
	return text
}

// inAnyStyle returns a test of whether a part matches the name in any naming style, such as snake_case or camelCase.
func inAnyStyle(name Name) func(PatternPart) bool {
	text := unstyled(name)
	return func(p PatternPart) bool {
		if p.IsLiteral() {
			return p.unstyled == text
		}
		return p.MatchesFolded(name)
	}
}

// NearMiss is a column that a pattern would match but for letter case, spaces or punctuation.
type NearMiss struct {
	Entry  Pattern
	Column Name
}

// NearMisses returns a NearMiss for each column of the table that a pattern nearly matches and none matches exactly. The
// tables must have been read with catalog.Scope.ForPatterns.
func (s Patterns) NearMisses(tables *Tables, table *Table) []NearMiss {
	if len(s.sorted) == 0 {
		return nil
	}
	own, inherited := s.overInAnyStyle(tables.Lineage(table)), s.overInAnyStyle(table.InheritsFrom)
	matched := s.ColumnsOf(tables, table)
	var misses []NearMiss
	for _, column := range table.Columns {
		entries := own
		if column.Inherited {
			entries = slices.Concat(own, inherited)
		}
		isColumn := inAnyStyle(column.Name)
		at := slices.IndexFunc(entries, func(entry Pattern) bool { return isColumn(entry.Column) })
		if at >= 0 && !matched.Has(column.Name) {
			misses = append(misses, NearMiss{entries[at], column.Name})
		}
	}
	return misses
}

func (s Patterns) overInAnyStyle(tables []TableName) []Pattern {
	var found []Pattern
	for _, table := range tables {
		isSchema, isTable := inAnyStyle(table.Schema), inAnyStyle(table.Name)
		for _, pattern := range slices.Concat(s.byFoldedTable[foldedTable(table)], s.wild) {
			if isSchema(pattern.Schema) && isTable(pattern.Table) {
				found = append(found, pattern)
			}
		}
	}
	return found
}

// LacksSchema reports whether a pattern of columns was written as table.column.
func (p Pattern) LacksSchema() bool {
	parts, err := parsePatternParts(p.Written)
	return err == nil && len(parts) == 2
}
