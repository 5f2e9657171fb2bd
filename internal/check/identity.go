package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// Identity checks that the tables can have the identity.
func (c Checker) Identity(desired ir.ReplicaIdentity) []Finding {
	if findings := c.Table(desired.Table); len(findings) > 0 || desired.Identity.Mode != ir.IdentityIndex {
		return findings
	}
	remedy := Fix{Text: "Name, without its schema, a valid unique index of the table that is not deferrable, not partial, " +
		"free of expressions and on NOT NULL columns. Or use mode = \"full\"."}
	var findings []Finding
	spread := desired.Spread(c.Tables())
	for _, name := range ir.SortedTables(spread) {
		table, wanted := c.Tables().Get(name), spread[name].Index
		switch index, exists := table.Index(wanted); {
		case wanted == "" && name != desired.Table:
			findings = append(findings, c.About(UnknownIndex, AtIndex, name, fmt.Sprintf("has no index attached to %s", desired.Identity.Index),
				Fix{Text: "Create the index on the partition, and attach it with ALTER INDEX ... ATTACH PARTITION."}))
		case !exists:
			var names []ir.Name
			for _, index := range table.Indexes {
				names = append(names, index.Name)
			}
			return []Finding{c.About(UnknownIndex, AtIndex, name, fmt.Sprintf("has no index %s%s", wanted, DidYouMean(wanted, names)), remedy)}
		case index.Flaw() != "":
			findings = append(findings, c.About(UnknownIndex, AtIndex, name, fmt.Sprintf("has the index %s, but it %s", wanted, index.Flaw()), remedy))
		}
	}
	return findings
}

// Table checks that a table argument names a table.
func (c Checker) Table(name ir.TableName) []Finding {
	switch table := c.Tables().Get(name); {
	case table == nil:
		return c.missingTables(AtTable, name)
	case !table.IsTable() || table.System:
		return []Finding{c.unpublishable(AtTable, table)}
	}
	return nil
}

// Column checks that a table argument and a column argument name a column.
func (c Checker) Column(name ir.TableName, column ir.Name) []Finding {
	if findings := c.Table(name); len(findings) > 0 {
		return findings
	}
	table := c.Tables().Get(name)
	if _, exists := table.Column(column); exists {
		return nil
	}
	problem, remedy := c.unlistable(table, column)
	return []Finding{c.About(UnknownColumn, AtColumn, name, problem, Fix{Text: remedy})}
}
