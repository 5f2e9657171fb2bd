package publishing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Unconfirmed says which of a table's restrictions a change must not loosen.
type Unconfirmed struct {
	Filter, Columns bool
	// UnclaimedColumns is Columns without those that an entry has named, or that the table has gained since its import.
	UnclaimedColumns bool
}

var agreeFirst = check.Fix{Text: "Terraform records nothing of a plan without changes, so a configuration that has only matched the server does not count yet. " +
	"After this apply has been refused, apply one that matches. From then on, lifting the restriction is your own edit, and needs no waiver."}

// unconfirmedRestrictions finds the row filters, column lists and exceptions that a change would lift, and that the
// configuration has never applied.
func (j withholdingJudge) unconfirmedRestrictions() []check.Finding {
	var findings []check.Finding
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

func (j withholdingJudge) liftedException(table *ir.Table) []check.Finding {
	if !j.Live.Except[table.Name] || len(j.take(table, func(releasedColumn) bool { return true })) == 0 {
		return nil
	}
	return []check.Finding{j.About(check.RestrictionNotConfigured, check.AtExceptTables, table.Name, "is excepted on the server, and would start going out", check.Fix{
		Text: "To keep the exception, keep all_tables, and add to except_tables:", Code: check.HCL(table.Name.String()) + ",",
	})}
}

func (j withholdingJudge) liftedColumnList(table *ir.Table) []check.Finding {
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
	problem := fmt.Sprintf("would send %s, which its column list on the server withholds", check.NamedColumns(columns))
	return []check.Finding{j.About(check.RestrictionNotConfigured, check.AtColumnLists, table.Name, problem, keepColumnList(j.Checker, table.Name, list))}
}

func keepColumnList(c check.Checker, table ir.TableName, list ir.Names) check.Fix {
	if c.OfOneTable {
		return check.Fix{Text: "To keep the column list, set:", Code: "columns = " + check.HCLList(list)}
	}
	return check.Fix{Text: "To keep the column list, have the table in tables, and this in column_lists:", Code: check.HCL(table.String()) + " = " + check.HCLList(list)}
}

func keepFilter(c check.Checker, table ir.TableName, filter ir.Expression) check.Fix {
	if c.OfOneTable {
		return check.Fix{Text: "To keep the row filter, set:", Code: "row_filter = " + check.HCL(filter)}
	}
	return check.Fix{Text: "To keep the row filter, have the table in tables, and this in row_filters:", Code: check.HCL(table.String()) + " = " + check.HCL(filter)}
}

// isUnclaimed reports whether no entry has named a withheld column. That holds for every column of a table that has no record
// yet.
func (j withholdingJudge) isUnclaimed(table *ir.Table, name ir.Name) bool {
	column, _ := table.Column(name)
	at := slices.IndexFunc(j.Recorded, func(record ir.WithheldColumns) bool { return record.OID == table.OID })
	return at < 0 || slices.Contains(j.Recorded[at].Unclaimed, column.Number)
}

func (j withholdingJudge) liftedFilter(table *ir.Table) []check.Finding {
	filter := j.Live.Tables[table.Name].Filter
	after, changes := j.filterInPlaceOf(table, filter)
	if !changes || !j.Unconfirmed[table.Name].Filter {
		return nil
	}
	problem := "would send the rows outside its row filter on the server, " + check.ShortFilter(filter)
	if after != "" {
		problem = "would get another row filter, and may send rows outside the one on the server, " + check.ShortFilter(filter)
	}
	return []check.Finding{j.About(check.RestrictionNotConfigured, check.AtRowFilters, table.Name, problem, keepFilter(j.Checker, table.Name, filter))}
}

// filterInPlaceOf gives the other filter, or none, under which rows that pass the table's filter now would go on being sent.
func (j withholdingJudge) filterInPlaceOf(table *ir.Table, filter ir.Expression) (other ir.Expression, changes bool) {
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
