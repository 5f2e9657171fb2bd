package publishing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Selection checks the patterns by which the data source has chosen tables from among all of the database's.
func Selection(c check.Checker, selection ir.Selection, chosen *ir.Publication) []check.Finding {
	c.NeedTableDetails(ir.InheritanceParents)
	all := c.Tables().All()
	return slices.Concat(
		unmatchedPatterns(c, check.AtInclude, selection.Include.Unmatched(all)), unselectable(c, selection.Include),
		unmatchedPatterns(c, check.AtExclude, selection.Exclude.Unmatched(all)), excludedPartitions(c, selection.Exclude, chosen),
		unmatchedPatterns(c, check.AtExcludeColumns, selection.ExcludeColumns.Unmatched(all)), chosenNearMisses(c, selection.ExcludeColumns, chosen),
		listsOutsideIdentity(c, chosen),
	)
}

// unselectable finds the patterns that match tables, but none that can be chosen.
func unselectable(c check.Checker, include ir.Patterns) []check.Finding {
	var selectable []*ir.Table
	examples := map[string]*ir.Table{}
	for _, table := range slices.Backward(c.Tables().All()) {
		if table.Selectable() {
			selectable = append(selectable, table)
			continue
		}
		for _, pattern := range include.Matching(table.Name) {
			examples[pattern.Written] = table
		}
	}
	var findings []check.Finding
	for _, pattern := range include.Unmatched(selectable) {
		if example := examples[pattern.Written]; example != nil {
			problem := fmt.Sprintf("%s matches only tables that are left out: %s %s", check.HCL(pattern.Written), example.Name, whyUnselectable(c, example))
			findings = append(findings, unmatchedFinding(check.AtInclude, pattern, problem, check.Fix{Text: "Name a partition's root, or list such a table in the publication itself."}))
		}
	}
	return findings
}

func whyUnselectable(c check.Checker, table *ir.Table) string {
	switch {
	case !table.Parent.IsZero():
		return "is a partition of " + rootOf(c, table).String()
	case table.OfExtension:
		return "belongs to an extension"
	}
	return "is " + string(table.Persistence)
}

func rootOf(c check.Checker, table *ir.Table) ir.TableName {
	lineage := c.Tables().Lineage(table)
	return lineage[len(lineage)-1]
}

// excludedPartitions finds the excluded partitions that go out all the same, because their root is chosen.
func excludedPartitions(c check.Checker, exclude ir.Patterns, chosen *ir.Publication) []check.Finding {
	var findings []check.Finding
	for _, table := range c.Tables().All() {
		if table.Parent.IsZero() || !exclude.Match(table.Name) || !chosen.Lists(rootOf(c, table)) {
			continue
		}
		finding := c.About(check.PatternMatchesNothing, check.AtExclude, table.Name, fmt.Sprintf("is a partition of %s, which is chosen", rootOf(c, table)),
			check.Fix{Text: "Exclude the root, and list the partitions that you want in the publication itself. Or hold the rows back with a row filter."})
		finding.Title, finding.Consequence = "excludes a partition, which has no effect", "A published table sends the rows of all of its partitions:"
		findings = append(findings, finding)
	}
	return findings
}

// listsOutsideIdentity finds the chosen tables whose column list does not cover the replica identity, and says why, once for
// each table.
func listsOutsideIdentity(c check.Checker, chosen *ir.Publication) []check.Finding {
	var findings []check.Finding
	explained := map[*ir.Table]bool{}
	for _, route := range chosen.Routes(c.Tables()) {
		if len(route.Member.Columns) == 0 || explained[route.As] {
			continue
		}
		problem, remedy := whyNoList(route)
		if problem == "" {
			continue
		}
		explained[route.As] = true
		finding := c.About(check.ColumnListOutsideIdentity, check.AtExcludeColumns, route.As.Name, problem,
			check.Fix{Text: remedy}, check.Fix{Text: `Or exclude the table, or publish only its inserts, with publish = ["insert"], and waive this.`})
		finding.Verdict, finding.Title = check.Warns, "excludes columns that updates and deletes need"
		finding.Consequence = "A column list must hold the whole replica identity. A publication of updates or deletes with these lists would " +
			"block the application's writes, and is refused:"
		findings = append(findings, finding)
	}
	return findings
}

func whyNoList(route ir.Route) (problem, remedy string) {
	key := route.Table.IdentityKey()
	switch missing := key.Without(route.Member.Columns); {
	case len(missing) > 0:
		return fmt.Sprintf("loses %s, of its identity (%s)", check.NamedColumns(missing), key),
			"Let those columns go out, or make a unique index on other NOT NULL columns the table's identity."
	case route.Table.Keyless():
		return "has no usable key, so its identity has to be FULL, which no column list can cover",
			"Give the table a primary key or an identity index, on columns that may go out."
	case len(key) == 0:
		return "has the identity FULL, which no column list can cover", "Set its identity back to the default."
	}
	return "", ""
}
