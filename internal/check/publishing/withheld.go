package publishing

import (
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// WithholdingChange is a change of a publication that may stop withholding rows or columns. Its other fields tell the user's own edit
// from a change that comes of a migration, a mistyped entry or an import.
type WithholdingChange struct {
	// Live is nil for a create.
	Live, Desired *ir.Publication
	// Unconfirmed holds the tables with a row filter, a column list or an exception that the configuration has never had.
	Unconfirmed map[ir.TableName]Unconfirmed
	// Recorded holds the restricted tables, and what their column lists withheld, as they were before any rename.
	Recorded []ir.WithheldColumns
	// Selected is set if the data source postgresql_publishable_tables is known to choose the publication's tables, and
	// Excluded then holds its exclude_columns.
	Selected bool
	Excluded ir.Patterns
}

// releasedColumn is a column that a change starts sending.
type releasedColumn struct {
	// flow is the way that it would go out.
	flow ir.Flow
	name ir.Name
	// wasWithheld is set if a column list holds it back now. Otherwise its table does not go out at all.
	wasWithheld bool
}

// withholdingJudge gives each released column at most one finding.
type withholdingJudge struct {
	check.Checker
	WithholdingChange
	// unexplained holds, by the table that stores them, the released columns that have no finding yet.
	unexplained map[*ir.Table][]releasedColumn
	byOID       map[uint32]*ir.Table
}

// NoLongerWithheld finds what a change would stop withholding although no edit says so. An entry counts as matching nothing
// if it matches none of the tables that were loaded.
func NoLongerWithheld(c check.Checker, release WithholdingChange) []check.Finding {
	judge := newWithholdingJudge(c, release)
	renamed := judge.renamedColumns()
	unconfirmed := judge.unconfirmedRestrictions()
	renamedTables := judge.renamedTables()
	unmatched := judge.unmatchedEntries()
	return check.DistinctProblems(slices.Concat(renamed, unconfirmed, renamedTables, unmatched, judge.nearMisses()))
}

func newWithholdingJudge(c check.Checker, release WithholdingChange) withholdingJudge {
	c.NeedTableDetails(ir.AllColumns | ir.InheritanceParents)
	judge := withholdingJudge{Checker: c, WithholdingChange: release, unexplained: map[*ir.Table][]releasedColumn{}, byOID: map[uint32]*ir.Table{}}
	for _, table := range c.Tables().All() {
		judge.byOID[table.OID] = table
		if len(c.Tables().Partitions(table)) == 0 {
			judge.unexplained[table] = judge.releasedColumns(table)
		}
	}
	return judge
}

func (j withholdingJudge) releasedColumns(leaf *ir.Table) []releasedColumn {
	after, published := j.Desired.FlowOf(j.Tables(), leaf)
	if !published {
		return nil
	}
	names, hasList := after.Columns(), false
	if before, wasPublished := j.Live.FlowOf(j.Tables(), leaf); wasPublished {
		names, hasList = names.Without(before.Columns()), len(before.Route.Member.Columns) > 0
	}
	var columns []releasedColumn
	for _, name := range names {
		columns = append(columns, releasedColumn{flow: after, name: name, wasWithheld: hasList})
	}
	return columns
}

// take returns the unexplained columns of a table and its partitions for which fits is true, and counts them as explained.
func (j withholdingJudge) take(table *ir.Table, fits func(releasedColumn) bool) ir.Names {
	var names []ir.Name
	for _, leaf := range j.Tables().Leaves(table) {
		var left []releasedColumn
		for _, column := range j.unexplained[leaf] {
			if fits(column) {
				names = append(names, column.name)
			} else {
				left = append(left, column)
			}
		}
		j.unexplained[leaf] = left
	}
	return ir.NewNames(names...)
}

// columnEntry spells the entry of exclude_columns or never_publish that names just this column.
func columnEntry(table ir.TableName, column ir.Name) string {
	return ir.Pattern{Schema: ir.PatternPart{Text: table.Schema}, Table: ir.PatternPart{Text: table.Name}, Column: ir.PatternPart{Text: column}}.String()
}
