package publishing

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Identity checks that the tables can have the identity.
func Identity(c check.Checker, desired ir.ReplicaIdentity) []check.Finding {
	if findings := NamesTable(c, desired.Table); len(findings) > 0 || desired.Identity.Mode != ir.IdentityIndex {
		return findings
	}
	remedy := check.Fix{Text: "Name, without its schema, a valid unique index of the table that is not deferrable, not partial, " +
		"free of expressions and on NOT NULL columns. Or use mode = \"full\"."}
	var findings []check.Finding
	spread := desired.PerTable(c.Tables())
	for _, name := range ir.SortedTables(spread) {
		table, wanted := c.Tables().Get(name), spread[name].Index
		switch index, exists := table.Index(wanted); {
		case wanted == "" && name != desired.Table:
			findings = append(findings, c.About(check.UnknownIndex, check.AtIndex, name, fmt.Sprintf("has no index attached to %s", desired.Identity.Index),
				check.Fix{Text: "Create the index on the partition, and attach it with ALTER INDEX ... ATTACH PARTITION."}))
		case !exists:
			var names []ir.Name
			for _, index := range table.Indexes {
				names = append(names, index.Name)
			}
			return []check.Finding{c.About(check.UnknownIndex, check.AtIndex, name, fmt.Sprintf("has no index %s%s", wanted, check.DidYouMean(wanted, names)), remedy)}
		case index.Flaw() != "":
			findings = append(findings, c.About(check.UnknownIndex, check.AtIndex, name, fmt.Sprintf("has the index %s, but it %s", wanted, index.Flaw()), remedy))
		}
	}
	return findings
}

// NamesTable checks that a table argument names a table.
func NamesTable(c check.Checker, name ir.TableName) []check.Finding {
	switch table := c.Tables().Get(name); {
	case table == nil:
		return missingTables(c, check.AtTable, name)
	case !table.IsTable() || table.System:
		return []check.Finding{unpublishableFinding(c, check.AtTable, table)}
	}
	return nil
}

// NamesColumn checks that a table argument and a column argument name a column.
func NamesColumn(c check.Checker, name ir.TableName, column ir.Name) []check.Finding {
	if findings := NamesTable(c, name); len(findings) > 0 {
		return findings
	}
	table := c.Tables().Get(name)
	if _, exists := table.Column(column); exists {
		return nil
	}
	problem, remedy := unlistable(c, table, column)
	return []check.Finding{c.About(check.UnknownColumn, check.AtColumn, name, problem, check.Fix{Text: remedy})}
}
