package check

import "terraform-provider-postgresql/internal/ir"

// Fit checks that the subscriber's tables, which Facts holds, can take what is sent.
func (c Checker) Fit(sent ir.Sent) []Finding {
	var findings []Finding
	remedy := Fix{Text: "Make the change on the subscriber first: add tables and columns there before the publisher sends them."}
	for _, name := range ir.SortedTables(sent.Tables) {
		switch table := c.Facts.Tables.Get(name); {
		case sent.Covered[name]:
		case table == nil || !table.IsTable():
			findings = append(findings, c.about(SubscriberSchemaMismatch, AtPublications, name, "does not exist as a table on the subscriber", remedy))
		default:
			if missing := sent.Tables[name].Without(ir.NewNames(columnNames(table)...)); len(missing) > 0 {
				findings = append(findings, c.about(SubscriberSchemaMismatch, AtPublications, name, "lacks the column "+missing.String(), remedy))
			}
		}
	}
	return findings
}
