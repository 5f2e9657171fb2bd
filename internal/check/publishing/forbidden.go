package publishing

import (
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Forbidden finds the columns under never_publish that desired sends. A column that live sends already only warns. live is nil
// for a create.
func Forbidden(c check.Checker, live, desired *ir.Publication) []check.Finding {
	if len(c.NeverPublish.All()) == 0 {
		return nil
	}
	c.NeedTableDetails(ir.InheritanceParents)
	var fresh, standing []check.Finding
	seen := map[string]bool{}
	add := func(findings []check.Finding, finding check.Finding) []check.Finding {
		if seen[finding.Problem] {
			return findings
		}
		seen[finding.Problem] = true
		return append(findings, finding)
	}
	for _, table := range c.Tables().All() {
		// A partitioned table that has no partitions yet stands for those to come.
		if len(c.Tables().Partitions(table)) > 0 {
			continue
		}
		forbidden := c.NeverPublish.ColumnsOf(c.Tables(), table)
		route, sent := sentAmong(c, desired, table, forbidden)
		_, sentBefore := sentAmong(c, live, table, sent)
		if columns := sent.Without(sentBefore); len(columns) > 0 {
			fresh = add(fresh, forbiddenFinding(c, desired, route, "would send "+check.NamedColumns(columns)))
		}
		if len(sentBefore) > 0 {
			finding := forbiddenFinding(c, desired, route, "already sends "+check.NamedColumns(sentBefore))
			finding.Verdict, finding.Title = check.Warns, "sends a column that never_publish forbids"
			finding.Consequence = "It leaves the database with each first copy and each write, and consumers keep what they have got:"
			standing = add(standing, finding)
		}
	}
	// A report takes the title of its first finding.
	return append(fresh, standing...)
}

// sentAmong gives those of the columns that the publication sends of the table.
func sentAmong(c check.Checker, p *ir.Publication, table *ir.Table, columns ir.Names) (ir.Route, ir.Names) {
	if len(columns) == 0 {
		return ir.Route{}, nil
	}
	flow, published := p.FlowOf(c.Tables(), table)
	if !published {
		return ir.Route{}, nil
	}
	return flow.Route, columns.Among(flow.Columns())
}

func forbiddenFinding(c check.Checker, p *ir.Publication, route ir.Route, problem string) check.Finding {
	attribute := argumentBehind(Block{Publication: p, Route: route}, c.Tables())
	remedy := "Give the table a column list without it, or take the table out."
	switch {
	case len(route.Member.Columns) > 0:
		attribute, remedy = check.AtColumnLists, "Take it out of the table's column list."
	case attribute != check.AtTables:
		remedy = "Neither all_tables nor schemas can hold a column back. List the tables instead: the data source " +
			"postgresql_publishable_tables gives them, and the column lists for its exclude_columns."
	case !p.Lists(route.As.Name):
		remedy = "A partitioned table's column list holds for its partitions only with publish_via_partition_root = true. Set that, and give it a list without the column."
	}
	return c.About(check.ForbiddenColumn, attribute, route.As.Name, problem, append(check.Advise(remedy), exceptInstead(c, p, route.Table)...)...)
}

// MistypedForbidden finds the patterns of never_publish that name one table and no column of it. It passes over a table
// that is missing and has no near match, which may be in another database, unless the pattern reads as schema.table.
func MistypedForbidden(c check.Checker) []check.Finding {
	mistyped := slices.DeleteFunc(c.NeverPublish.Unmatched(c.Tables().All()), func(pattern ir.Pattern) bool {
		table, isOne := pattern.OneTable()
		lacksColumn := func(name ir.TableName) bool { return name.Schema == table.Name && pattern.Column.Matches(name.Name) }
		return !isOne || c.Tables().Get(table) == nil && check.NearTable(table, c.TableNames()) == "" && !slices.ContainsFunc(c.TableNames(), lacksColumn)
	})
	findings := unmatchedPatterns(c, "", mistyped)
	for i := range findings {
		findings[i].Title = "has nothing that a pattern of never_publish matches"
	}
	return findings
}
