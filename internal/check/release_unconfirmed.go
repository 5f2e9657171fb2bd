package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// Unconfirmed says which of a table's restrictions a change must not loosen.
type Unconfirmed struct {
	Filter, Columns bool
	// UnclaimedColumns is Columns without those that an entry has named, or that the table has gained since its import.
	UnclaimedColumns bool
}

var agreeFirst = Fix{Text: "Terraform records nothing of a plan without changes, so a configuration that has only matched the server does not count yet. " +
	"After this apply has been refused, apply one that matches. From then on, lifting the restriction is your own edit, and needs no waiver."}

// unconfirmedRestrictions finds the row filters, column lists and exceptions that a change would lift, and that the
// configuration has never applied.
func (j releaseJudge) unconfirmedRestrictions() []Finding {
	var findings []Finding
	for _, name := range ir.SortedTables(j.Unconfirmed) {
		table := j.Tables().Get(name)
		if table == nil || j.Live == nil {
			continue
		}
		// A listing that stays as it is can only be overridden, which has its own finding.
		if j.Desired.Lists(name) && j.Live.Lists(name) && j.Desired.Tables[name].Equal(j.Live.Tables[name]) {
			continue
		}
		findings = slices.Concat(findings, j.liftedException(table), j.liftedColumnList(table), j.liftedFilter(table))
	}
	for i := range findings {
		findings[i].Remedy = append(findings[i].Remedy, agreeFirst)
	}
	return findings
}

func (j releaseJudge) liftedException(table *ir.Table) []Finding {
	if !j.Live.Except[table.Name] || len(j.take(table, func(releasedColumn) bool { return true })) == 0 {
		return nil
	}
	return []Finding{j.About(RestrictionNotConfigured, AtExceptTables, table.Name, "is excepted on the server, and would start going out", Fix{
		Text: "To keep the exception, keep all_tables, and add to except_tables:", Code: HCL(table.Name.String()) + ",",
	})}
}

func (j releaseJudge) liftedColumnList(table *ir.Table) []Finding {
	list, unconfirmed := j.Live.Tables[table.Name].Columns, j.Unconfirmed[table.Name]
	if len(list) == 0 {
		return nil
	}
	columns := j.take(table, func(column releasedColumn) bool {
		return column.wasWithheld && (unconfirmed.Columns || unconfirmed.UnclaimedColumns && j.isUnclaimed(table, column.name))
	})
	if len(columns) == 0 {
		return nil
	}
	problem := fmt.Sprintf("would send %s, which its column list on the server withholds", namedColumns(columns))
	return []Finding{j.About(RestrictionNotConfigured, AtColumnLists, table.Name, problem, j.keepColumnList(table.Name, list))}
}

func (c Checker) keepColumnList(table ir.TableName, list ir.Names) Fix {
	if c.OfOneTable {
		return Fix{Text: "To keep the column list, set:", Code: "columns = " + hclList(list)}
	}
	return Fix{Text: "To keep the column list, have the table in tables, and this in column_lists:", Code: HCL(table.String()) + " = " + hclList(list)}
}

func (c Checker) keepFilter(table ir.TableName, filter ir.Expression) Fix {
	if c.OfOneTable {
		return Fix{Text: "To keep the row filter, set:", Code: "row_filter = " + HCL(filter)}
	}
	return Fix{Text: "To keep the row filter, have the table in tables, and this in row_filters:", Code: HCL(table.String()) + " = " + HCL(filter)}
}

// isUnclaimed holds for every column of a table that has no record yet.
func (j releaseJudge) isUnclaimed(table *ir.Table, name ir.Name) bool {
	column, _ := table.Column(name)
	at := slices.IndexFunc(j.Recorded, func(record ir.WithheldColumns) bool { return record.OID == table.OID })
	return at < 0 || slices.Contains(j.Recorded[at].Unclaimed, column.Number)
}

func (j releaseJudge) liftedFilter(table *ir.Table) []Finding {
	filter := j.Live.Tables[table.Name].Filter
	after, changes := j.filterInPlaceOf(table, filter)
	if !changes || !j.Unconfirmed[table.Name].Filter {
		return nil
	}
	problem := "would send the rows outside its row filter on the server, " + shortFilter(filter)
	if after != "" {
		problem = "would get another row filter, and may send rows outside the one on the server, " + shortFilter(filter)
	}
	return []Finding{j.About(RestrictionNotConfigured, AtRowFilters, table.Name, problem, j.keepFilter(table.Name, filter))}
}

// filterInPlaceOf gives the other filter, or none, under which rows that pass the table's filter now would go on being sent.
func (j releaseJudge) filterInPlaceOf(table *ir.Table, filter ir.Expression) (other ir.Expression, changes bool) {
	if filter == "" {
		return "", false
	}
	for _, leaf := range j.Tables().Leaves(table) {
		before, wasPublished := j.Live.FlowOf(j.Tables(), leaf)
		after, published := j.Desired.FlowOf(j.Tables(), leaf)
		if wasPublished && published && before.Filter() == filter && after.Filter() != filter {
			return after.Filter(), true
		}
	}
	return "", false
}
