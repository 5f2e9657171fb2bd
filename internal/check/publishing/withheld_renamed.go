package publishing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// renamedColumns finds the withheld columns that would go out because the name by which they were withheld is no longer
// theirs: the column, its table or its schema was renamed, or the table has left its parent. A partition that has left
// takes its rows from under a filter too.
func (j withholdingJudge) renamedColumns() []check.Finding {
	var findings []check.Finding
	for _, record := range j.Recorded {
		if table := j.byOID[record.OID]; table != nil {
			findings = append(findings, j.renamedIn(table, record)...)
		}
		findings = append(findings, j.detachedFrom(record)...)
	}
	return findings
}

func (j withholdingJudge) renamedIn(table *ir.Table, record ir.WithheldColumns) []check.Finding {
	formerTables := append([]ir.TableName{record.Table}, record.Parents...)
	for _, partition := range j.Tables().Tree(table)[1:] {
		formerTables = append(formerTables, partition.Name)
	}
	var findings []check.Finding
	for _, column := range table.Columns {
		former, withheld := record.Names[column.Number]
		renamed := former != column.Name || record.Table != table.Name
		if !withheld || !renamed && slices.Equal(record.Parents, table.InheritsFrom) {
			continue
		}
		// The column has taken a name that the list had all along. If the list came of an entry, that was taken out since.
		tookListedName := renamed && j.Desired.Tables[table.Name].Columns.Has(column.Name) && record.Listed.Has(column.Name)
		lostEntry := j.Selected && !slices.Contains(record.Unclaimed, column.Number)
		// A list that is computed from the column's name, by other means than this provider's data source, goes with that name.
		lostList := former != column.Name && len(j.Desired.Tables[table.Name].Columns) == 0 && !j.Selected
		if entry, named := j.entryFor(formerTables, former); named {
			findings = append(findings, j.renamedColumn(table, column.Name, columnEntry(entry, former))...)
		} else if tookListedName && !lostEntry || lostList {
			findings = append(findings, j.renamedColumn(table, column.Name, columnEntry(record.Table, former))...)
		}
	}
	return findings
}

// entryFor finds the table under whose name exclude_columns or never_publish has the column.
func (j withholdingJudge) entryFor(tables []ir.TableName, column ir.Name) (table ir.TableName, named bool) {
	for _, table := range tables {
		entries := slices.Concat(j.Excluded.Matching(table), j.NeverPublish.Matching(table))
		if slices.ContainsFunc(entries, func(entry ir.Pattern) bool { return entry.Column.Matches(column) }) {
			return table, true
		}
	}
	return ir.TableName{}, false
}

// renamedColumn gives the finding for a renamed column, if the change starts sending the column.
func (j withholdingJudge) renamedColumn(table *ir.Table, column ir.Name, formerName string) []check.Finding {
	if len(j.take(table, func(released releasedColumn) bool { return released.name == column })) == 0 {
		return nil
	}
	return []check.Finding{j.sentUnderAnotherName(table.Name, column, formerName)}
}

func (j withholdingJudge) sentUnderAnotherName(table ir.TableName, column ir.Name, formerName string) check.Finding {
	problem := fmt.Sprintf("would send the column %s, which was withheld as %s", column, formerName)
	return j.About(check.WithheldColumnRenamed, check.AtColumnLists, table, problem, check.Fix{
		Text: "To go on withholding it, keep it out of the table's column list. Where exclude_columns or never_publish has its former name, add the new one:",
		Code: check.HCL(columnEntry(table, column)) + ",",
	})
}

// renamedTables finds the tables that would lose their row filter or column list along with their former name, as where
// the configuration computes those from the names. Another filter or list says what may leave.
func (j withholdingJudge) renamedTables() []check.Finding {
	var findings []check.Finding
	for _, record := range j.Recorded {
		table, former := j.byOID[record.OID], record.NameInConfiguration()
		if table == nil || table.Name == former {
			continue
		}
		if _, judged := j.Unconfirmed[table.Name]; judged {
			continue
		}
		live, desired := j.Live.Tables[table.Name], j.Desired.Tables[table.Name]
		if after, changes := j.filterInPlaceOf(table, live.Filter); changes && after == "" {
			problem := fmt.Sprintf("was %s, and would send the rows outside its row filter, %s", former, check.ShortFilter(live.Filter))
			findings = append(findings, j.About(check.RestrictedTableRenamed, check.AtRowFilters, table.Name, problem, keepFilter(j.Checker, table.Name, live.Filter), restrictFirst))
		}
		// To take a column's entry out is an edit.
		columns := j.take(table, func(column releasedColumn) bool {
			return column.wasWithheld && len(desired.Columns) == 0 && j.isUnclaimed(table, column.name)
		})
		if len(columns) > 0 {
			problem := fmt.Sprintf("was %s, and would send %s, which its column list withholds", former, check.NamedColumns(columns))
			findings = append(findings, j.About(check.RestrictedTableRenamed, check.AtColumnLists, table.Name, problem, keepColumnList(j.Checker, table.Name, live.Columns), restrictFirst))
		}
	}
	return findings
}

var restrictFirst = check.Fix{Text: "Once an apply has had the restriction under the new name, lifting it is your own edit, and needs no waiver."}
