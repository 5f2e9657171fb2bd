package ir

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const wildcards = "*?"

// Pattern is a dotted name of tables or of columns, whose unquoted parts may hold * and ?.
type Pattern struct {
	// Written is the user's own text.
	Written string
	// Column is zero in a pattern of tables.
	Schema, Table, Column PatternPart
}

// PatternPart matches one name.
type PatternPart struct {
	Text Name
	// wild is nil for a part that matches only its own text.
	wild *regexp.Regexp
	// unstyled is unstyled(Text), which inAnyStyle compares.
	unstyled string
}

func literalPart(text Name) PatternPart { return PatternPart{Text: text, unstyled: unstyled(text)} }

// ParseTablePattern reads "table" or "schema.table".
func ParseTablePattern(text string) (Pattern, error) {
	return parsePattern(text, 2, "schema.table, such as sales.*")
}

// ParseColumnPattern reads "table.column" or "schema.table.column".
func ParseColumnPattern(text string) (Pattern, error) {
	return parsePattern(text, 3, "schema.table.column, such as *.*.ssn for that column of every table")
}

func parsePattern(text string, count int, form string) (Pattern, error) {
	parts, err := parsePatternParts(text)
	if err != nil {
		return Pattern{}, err
	}
	if len(parts) == count-1 {
		parts = slices.Insert(parts, 0, literalPart(DefaultSchema))
	}
	if len(parts) != count {
		return Pattern{}, fmt.Errorf("%q has the wrong number of parts; write %s, with double quotes around a name that holds a dot", Abridge(text), form)
	}
	parts = append(parts, PatternPart{})
	return Pattern{Written: strings.Trim(text, Spaces), Schema: parts[0], Table: parts[1], Column: parts[2]}, nil
}

var wildcardsAsRegexp = strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".")

func parsePatternParts(text string) ([]PatternPart, error) {
	var parts []PatternPart
	for rest, more := text, true; more; {
		quoted := strings.HasPrefix(strings.TrimLeft(rest, Spaces), `"`)
		written, after, err := cutPart(rest)
		if err != nil {
			return nil, fmt.Errorf("%q %w", Abridge(text), err)
		}
		name, err := ParseName(written)
		if err != nil {
			return nil, err
		}
		part := literalPart(name)
		if !quoted && strings.ContainsAny(written, wildcards) {
			part.wild = regexp.MustCompile("^(?s)" + wildcardsAsRegexp.Replace(regexp.QuoteMeta(written)) + "$")
		}
		parts = append(parts, part)
		rest, more = strings.CutPrefix(after, ".")
	}
	return parts, nil
}

// Matches tests a name, letter case included.
func (p PatternPart) Matches(name Name) bool {
	if p.wild == nil {
		return name == p.Text
	}
	return p.Text == "*" || p.wild.MatchString(string(name))
}

var (
	likeEscaper     = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)
	wildcardsAsLike = strings.NewReplacer("*", "%", "?", "_")
)

// Like returns the part as a pattern for SQL's LIKE.
func (p PatternPart) Like() string {
	escaped := likeEscaper.Replace(string(p.Text))
	if p.wild == nil {
		return escaped
	}
	return wildcardsAsLike.Replace(escaped)
}

func (p PatternPart) String() string {
	if p.wild == nil && strings.ContainsAny(string(p.Text), wildcards) {
		return `"` + strings.ReplaceAll(string(p.Text), `"`, `""`) + `"`
	}
	return Dotted(p.Text)
}

// String is the same for every spelling of the pattern.
func (p Pattern) String() string {
	text := p.Schema.String() + "." + p.Table.String()
	if p.Column.Text == "" {
		return text
	}
	return text + "." + p.Column.String()
}

// OneTable returns the table that the pattern names. It reports false if the schema or the table has a wildcard.
func (p Pattern) OneTable() (TableName, bool) {
	return TableName{p.Schema.Text, p.Table.Text}, p.Schema.wild == nil && p.Table.wild == nil
}

// Patterns is a set of patterns. Those that name a single table are indexed by it, so that matching other tables does not try them.
type Patterns struct {
	sorted, wild []Pattern
	byTable      map[TableName][]Pattern
	// byFoldedTable holds the same as byTable, under folded names.
	byFoldedTable map[TableName][]Pattern
}

// NewPatterns makes a set from patterns in any order and spelling.
func NewPatterns(patterns ...Pattern) Patterns {
	sorted := slices.SortedFunc(slices.Values(patterns), func(a, b Pattern) int { return cmp.Compare(a.String(), b.String()) })
	set := Patterns{
		sorted:  slices.CompactFunc(sorted, func(a, b Pattern) bool { return a.String() == b.String() }),
		byTable: map[TableName][]Pattern{}, byFoldedTable: map[TableName][]Pattern{},
	}
	for _, pattern := range set.sorted {
		if table, isOne := pattern.OneTable(); isOne {
			set.byTable[table] = append(set.byTable[table], pattern)
			set.byFoldedTable[foldedTable(table)] = append(set.byFoldedTable[foldedTable(table)], pattern)
		} else {
			set.wild = append(set.wild, pattern)
		}
	}
	return set
}

// EveryTable is the pattern that an include defaults to.
const EveryTable = "*.*"

// All returns the patterns in order.
func (s Patterns) All() []Pattern { return s.sorted }

// Strings returns the patterns in order, each in its one spelling.
func (s Patterns) Strings() []string {
	texts := make([]string, len(s.sorted))
	for i, pattern := range s.sorted {
		texts[i] = pattern.String()
	}
	return texts
}

// Equal reports whether two sets hold the same patterns, however they are spelled.
func (s Patterns) Equal(other Patterns) bool { return slices.Equal(s.Strings(), other.Strings()) }

// Matching returns the patterns whose schema and table match one of the tables, once for each.
func (s Patterns) Matching(tables ...TableName) []Pattern {
	var found []Pattern
	for _, table := range tables {
		found = append(found, s.byTable[table]...)
		for _, pattern := range s.wild {
			if pattern.Schema.Matches(table.Schema) && pattern.Table.Matches(table.Name) {
				found = append(found, pattern)
			}
		}
	}
	return found
}

// Match reports whether any pattern matches any of the tables.
func (s Patterns) Match(tables ...TableName) bool { return len(s.Matching(tables...)) > 0 }

// ColumnsOf returns the table's columns that a pattern matches, under the name of the table or of one of its ancestors,
// whose queries show the same values. The tables must have been read with catalog.Scope.ForPatterns.
func (s Patterns) ColumnsOf(tables *Tables, table *Table) Names {
	own, inherited := s.Matching(tables.Lineage(table)...), s.Matching(table.InheritsFrom...)
	var names []Name
	for _, column := range table.Columns {
		matches := func(pattern Pattern) bool { return pattern.Column.Matches(column.Name) }
		if slices.ContainsFunc(own, matches) || column.Inherited && slices.ContainsFunc(inherited, matches) {
			names = append(names, column.Name)
		}
	}
	return NewNames(names...)
}

// Unmatched returns the table patterns that match none of the tables, and the column patterns that match none of their columns.
func (s Patterns) Unmatched(tables []*Table) []Pattern {
	matched := map[string]bool{}
	for _, table := range tables {
		for _, pattern := range s.Matching(table.Name) {
			matches := func(column Column) bool { return pattern.Column.Matches(column.Name) }
			matched[pattern.Written] = matched[pattern.Written] || pattern.Column.Text == "" || slices.ContainsFunc(table.Columns, matches)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.sorted), func(pattern Pattern) bool { return matched[pattern.Written] })
}
