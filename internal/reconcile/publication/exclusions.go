package publication

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// Exclusions is the exclude_columns of the data sources that choose a publication's tables. The publication's own
// arguments show only the column lists that come of them.
type Exclusions struct {
	// Seen is set if there is such a data source, with or without entries.
	Seen bool `json:"seen,omitempty"`
	// Entries are as the user wrote them.
	Entries []string `json:"entries,omitempty"`
}

// choice is one reading of the data source.
type choice struct {
	chosen   *ir.Publication
	excluded ir.Patterns
}

// choices holds the run's readings by their rules. Terraform makes one before it refreshes or plans what refers to it.
func choices(c *reconcile.Client) *reconcile.RunMap[string, choice] {
	return reconcile.RunMapOf[string, choice](c)
}

func noteChoice(c *reconcile.Client, database ir.Name, selection ir.Selection, chosen *ir.Publication) {
	const separator = "\x00"
	rules := slices.Concat(selection.Include.Strings(), []string{""}, selection.Exclude.Strings(), []string{""}, selection.ExcludeColumns.Strings())
	choices(c).Put(database, strings.Join(rules, separator), choice{chosen: chosen, excluded: selection.ExcludeColumns})
}

// exclusionsOf assumes that the publication refers to each data source that has chosen any of its tables.
func exclusionsOf(c *reconcile.Client, database ir.Name, p *ir.Publication) Exclusions {
	var found Exclusions
	for _, reading := range choices(c).All(database) {
		if !slices.ContainsFunc(ir.SortedTables(p.Tables), reading.chosen.Lists) {
			continue
		}
		own := Exclusions{Seen: true}
		for _, pattern := range reading.excluded.All() {
			own.Entries = append(own.Entries, pattern.Written)
		}
		found = found.with(own)
	}
	return found
}

func (e Exclusions) with(other Exclusions) Exclusions {
	entries := slices.Concat(e.Entries, other.Entries)
	slices.Sort(entries)
	return Exclusions{Seen: e.Seen || other.Seen, Entries: slices.Compact(entries)}
}

func (e Exclusions) patterns() ir.Patterns {
	var patterns []ir.Pattern
	for _, entry := range e.Entries {
		if pattern, err := ir.ParseColumnPattern(entry); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return ir.NewPatterns(patterns...)
}
