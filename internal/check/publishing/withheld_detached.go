package publishing

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Detached is NoLongerWithheld for the recorded partitions alone. It is for a partition and its former root that two different
// resources list.
func Detached(c check.Checker, release WithholdingChange) []check.Finding {
	judge := newWithholdingJudge(c, release)
	var findings []check.Finding
	for _, record := range release.Recorded {
		findings = append(findings, judge.detachedFrom(record)...)
	}
	return check.DistinctProblems(findings)
}

func (j withholdingJudge) detachedFrom(record ir.WithheldColumns) []check.Finding {
	var findings []check.Finding
	for _, oid := range record.Partitions {
		if table := j.byOID[oid]; table != nil {
			findings = append(findings, j.detached(table, j.byOID[record.OID], record)...)
		}
	}
	return findings
}

// detached checks a table that was recorded as a partition of root. root is nil if it is gone or was not read. Columns are
// matched by name, since a partition has its own column numbers.
func (j withholdingJudge) detached(table, root *ir.Table, record ir.WithheldColumns) []check.Finding {
	flow, published := j.Desired.FlowOf(j.Tables(), table)
	if !published || root != nil && slices.Contains(j.Tables().Lineage(table), root.Name) {
		return nil
	}
	withheld := slices.Sorted(maps.Values(record.Names))
	var findings []check.Finding
	for _, column := range withheld {
		_, named := j.entryFor([]ir.TableName{record.Table}, column)
		if named && len(j.take(table, func(released releasedColumn) bool { return released.name == column })) > 0 {
			// The new entry is for the table that goes out, which may be another root.
			findings = append(findings, j.sentUnderAnotherName(flow.Route.As.Name, column, columnEntry(record.Table, column)))
		}
	}
	// Without the data source, someone has written the table into the list.
	if _, wasPublished := j.Live.FlowOf(j.Tables(), table); wasPublished || !j.Selected || root == nil {
		return findings
	}
	return append(findings, j.leftRestrictions(flow, root, withheld)...)
}

// leftRestrictions finds what a former partition would send that its former root goes on withholding.
func (j withholdingJudge) leftRestrictions(flow ir.Flow, root *ir.Table, withheld ir.Names) []check.Finding {
	lacking, name := j.Desired.Tables[root.Name], flow.Route.As.Name
	if flow.Filter() != "" {
		lacking.Filter = ""
	}
	leftOut := func(column releasedColumn) bool {
		return withheld.Has(column.name) && !lacking.Columns.Has(column.name)
	}
	if len(lacking.Columns) > 0 && (len(flow.Route.Member.Columns) > 0 || len(j.take(flow.Route.Table, leftOut)) == 0) {
		lacking.Columns = nil
	}
	if !lacking.Restricted() {
		return nil
	}
	problem := fmt.Sprintf("has a former partition of %s, and would go out without that table's %s", root.Name, restrictionsOf(lacking))
	if flow.Route.As.Kind != ir.KindPartitioned {
		problem = fmt.Sprintf("was a partition of %s, and would go out without its %s", root.Name, restrictionsOf(lacking))
	}
	finding := j.About(check.ChildrenNotRestricted, restrictedAt(lacking), name, problem, check.Fix{
		Text: "Give the table a row filter or column list of its own. Or leave it out, with this in the data source's exclude:",
		Code: check.HCL(ir.Pattern{Schema: ir.PatternPart{Text: name.Schema}, Table: ir.PatternPart{Text: name.Name}}.String()) + ",",
	})
	finding.Title, finding.Verdict = "restricts a table and not its former partitions", check.RefusesApply
	finding.Consequence = "A row filter or a column list does not follow a partition that is detached. What it holds would leave the database, and nothing takes it back:"
	return []check.Finding{finding}
}
