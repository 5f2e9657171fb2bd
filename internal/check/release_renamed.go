package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// renamedColumns finds the withheld columns that would go out because they, their table or their schema have another name.
func (j releaseJudge) renamedColumns() []Finding {
	byOID := map[uint32]*ir.Table{}
	for _, table := range j.Facts.Tables.All() {
		byOID[table.OID] = table
	}
	var findings []Finding
	for _, record := range j.Recorded {
		table := byOID[record.OID]
		if table == nil {
			continue
		}
		for _, column := range table.Columns {
			former, renamed := record.Renamed(table, column)
			if !renamed || j.editReleases(table, record.Table, former, column.Name) {
				continue
			}
			if len(j.take(table, func(released releasedColumn) bool { return released.name == column.Name })) == 0 {
				continue
			}
			problem := fmt.Sprintf("would send the column %s, which was withheld as %s", column.Name, columnEntry(record.Table, former))
			findings = append(findings, j.about(WithheldColumnRenamed, AtColumnLists, table.Name, problem, Fix{
				Text: "To go on withholding it, keep it out of the table's column list. Where exclude_columns or never_publish has its former name, add the new one:",
				Code: HCL(columnEntry(table.Name, column.Name)) + ",",
			}))
		}
	}
	return findings
}

// editReleases reports whether the configuration is seen to let a renamed column go. No entry may match its former name
// any more. And either the data source has lost that entry, or a column list has the new name.
func (j releaseJudge) editReleases(table *ir.Table, formerTable ir.TableName, former, name ir.Name) bool {
	tables := append([]ir.TableName{formerTable}, table.InheritsFrom...)
	for _, partition := range j.Facts.Tables.Tree(table)[1:] {
		tables = append(tables, partition.Name)
	}
	entries := slices.Concat(j.Excluded.Over(tables...), j.NeverPublish.Over(tables...))
	if slices.ContainsFunc(entries, func(entry ir.Pattern) bool { return entry.Column.Matches(former) }) {
		return false
	}
	return j.Selected || j.Desired.Tables[table.Name].Columns.Has(name)
}
