package publishing

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// idleEntry is an entry of exclude_columns or never_publish that matches no column.
type idleEntry struct {
	ir.Pattern
	// ofDataSource is set for exclude_columns, which is about this database. An entry of never_publish may be about another.
	ofDataSource bool
}

func (e idleEntry) argument() string {
	if e.ofDataSource {
		return "exclude_columns"
	}
	return "never_publish"
}

// unmatchedEntries finds the entries that protect nothing, while a column that they may well mean would start going out.
func (j withholdingJudge) unmatchedEntries() []check.Finding {
	var entries []idleEntry
	for _, pattern := range j.NeverPublish.Unmatched(j.Tables().All()) {
		entries = append(entries, idleEntry{Pattern: pattern})
	}
	for _, pattern := range j.Excluded.Unmatched(j.Tables().All()) {
		entries = append(entries, idleEntry{Pattern: pattern, ofDataSource: true})
	}
	var findings []check.Finding
	for _, entry := range entries {
		var meant []check.Finding
		for _, leaf := range j.Tables().All() {
			meant = append(meant, j.meantColumns(entry, leaf)...)
		}
		if len(meant) == 0 {
			meant = j.unprotectedTable(entry)
		}
		findings = append(findings, meant...)
	}
	return findings
}

// unprotectedTable is for an entry of exclude_columns whose own table starts going out. Any of its columns may be the one.
func (j withholdingJudge) unprotectedTable(entry idleEntry) []check.Finding {
	name, namesOneTable := entry.OneTable()
	table := j.Tables().Get(name)
	if !entry.ofDataSource || !namesOneTable || !entry.Column.IsLiteral() || table == nil {
		return nil
	}
	startsGoingOut := func(leaf *ir.Table) bool {
		_, wasPublished := j.Live.FlowOf(j.Tables(), leaf)
		return !wasPublished && len(j.unexplained[leaf]) > 0
	}
	if !slices.ContainsFunc(j.Tables().Leaves(table), startsGoingOut) {
		return nil
	}
	return []check.Finding{{
		Code: check.WithheldColumnUnmatched, Attribute: check.AtTables, Object: ir.Name(entry.Written),
		Problem: fmt.Sprintf("%s in exclude_columns matches no column, and %s would start going out", check.HCL(entry.Written), name),
		Remedy:  check.Advise("If the column has another name, write that in the entry. If the table no longer has the column, remove the entry."),
	}}
}

// meantColumns finds the columns of a table that an unmatched entry may be meant for. It tries the table's own name, and the
// names of its ancestors and inheritance parents.
func (j withholdingJudge) meantColumns(entry idleEntry, leaf *ir.Table) []check.Finding {
	if len(j.unexplained[leaf]) == 0 {
		return nil
	}
	var findings []check.Finding
	for _, name := range slices.Concat(j.Tables().Lineage(leaf), leaf.InheritsFrom) {
		likeness := tableLikeness(entry, name)
		for _, column := range j.unexplained[leaf] {
			if !j.mayMean(entry, name, likeness, column) {
				continue
			}
			route := column.flow.Route
			findings = append(findings, check.Finding{
				Code: check.WithheldColumnUnmatched, Attribute: argumentBehind(Block{Publication: j.Desired, Route: route}, j.Tables()), Object: ir.Name(entry.Written),
				Problem: fmt.Sprintf("%s in %s matches no column, and %s would send the column %s", check.HCL(entry.Written), entry.argument(), route.As.Name, column.name),
				Remedy: []check.Fix{{
					Text: "Names are exact, letter case included, and an entry without a schema is about public. Remove an entry that is no longer needed. " +
						"If it means the column that would go out, write in its place:",
					Code: check.HCL(columnEntry(route.As.Name, column.name)) + ",",
				}},
			})
		}
	}
	return findings
}

// likeness says how close a part of an entry is to a name.
type likeness int

const (
	unlike likeness = iota
	// mistyped is off by a letter or two.
	mistyped
	// alike differs at most in letter case, spaces and punctuation.
	alike
)

func (j withholdingJudge) mayMean(entry idleEntry, table ir.TableName, ofTable likeness, column releasedColumn) bool {
	named, namesOneTable := entry.OneTable()
	switch {
	case ofTable == alike && partLikeness(entry.Column, column.name, namesOneTable) != unlike:
		return true
	case ofTable == mistyped && partLikeness(entry.Column, column.name, namesOneTable) == alike:
		return true
	case !namesOneTable:
		return false
	case named == table:
		// The table has lost the column, perhaps to a rename or to a copy under another name.
		return column.wasWithheld || entry.Column.IsLiteral() && hasWord(column.name, entry.Column.Text)
	case j.Tables().Get(named) != nil:
		return false
	case named.Schema == ir.DefaultSchema && named.Name == table.Schema && entry.Column.Matches(table.Name):
		// The entry is written as schema.table, and lacks its column.
		return true
	}
	// The table is gone, perhaps to a rename, and another with such a column starts going out.
	if !entry.Column.Matches(column.name) {
		return false
	}
	if entry.ofDataSource {
		return j.Live != nil || entry.Column.IsLiteral()
	}
	return entry.Column.IsLiteral() && (column.wasWithheld || j.Live != nil && named.Schema == table.Schema)
}

func tableLikeness(entry idleEntry, table ir.TableName) likeness {
	_, namesOneTable := entry.OneTable()
	// Quotes around both parts make one name of them.
	if entry.Table.IsLiteral() && ir.Folded(entry.Table.Text) == ir.Folded(table.Schema+table.Name) {
		return alike
	}
	ofSchema := partLikeness(entry.Schema, table.Schema, namesOneTable)
	switch {
	case entry.LacksSchema():
		ofSchema = alike
	case ofSchema == unlike && (entry.Table.IsLiteral() || entry.ofDataSource):
		ofSchema = mistyped
	}
	ofTable := partLikeness(entry.Table, table.Name, namesOneTable)
	if ofSchema == mistyped && ofTable == mistyped {
		return unlike
	}
	return min(ofSchema, ofTable)
}

// partLikeness compares a part of an entry with a name. It is stricter for an entry with wildcards, which is compared with
// every name of the database: there, lsn does not count as a typing error for ssn.
func partLikeness(part ir.PatternPart, name ir.Name, namesOneTable bool) likeness {
	const shortestAmongMany = 4
	if part.MatchesFolded(name) {
		return alike
	}
	typed, meant := ir.Folded(part.Text), ir.Folded(name)
	if !part.IsLiteral() || check.DigitsOf(typed) != check.DigitsOf(meant) {
		return unlike
	}
	slip := check.IsTypo([]rune(typed), []rune(meant))
	_, near := check.Nearest(typed, []string{meant}, strings.ToLower)
	if namesOneTable && (slip || near) || slip && len(meant) >= shortestAmongMany {
		return mistyped
	}
	return unlike
}

// hasWord reports whether the name is the word with more before or after it, as ssn_old is for ssn.
func hasWord(name, word ir.Name) bool {
	return strings.Contains(strings.ToLower("_"+string(name)+"_"), strings.ToLower("_"+string(word)+"_"))
}
