package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// StrayTables gives the follower's partitions and inheritance children that the leader lacks, and whose rows show in a table
// that the leader has. That is what a drop on the leader leaves.
func (s Checker) StrayTables() []*ir.Table {
	tables := s.Follower().Facts.Tables
	return slices.DeleteFunc(slices.Clone(tables.All()), func(table *ir.Table) bool {
		shows := slices.ContainsFunc(slices.Concat(tables.Lineage(table)[1:], table.InheritsFrom), s.Leader().Has)
		return table.Kind != ir.KindTable || table.OfExtension || !shows || s.Leader().Has(table.Name)
	})
}

// StrayRows refuses a switch that would bring back the rows of StrayTables. Those that the stream carries are left to the
// comparison, since the leader may hold the same rows in another partition.
func (s Checker) StrayRows(rest Unreplicated) []check.Finding {
	tables, carried := s.Follower().Facts.Tables, s.carried(rest)
	var findings []check.Finding
	for _, table := range s.StrayTables() {
		if rest.Follower.Filled[table.Name] && !slices.ContainsFunc(tables.Lineage(table), carried) {
			findings = append(findings, s.strayRowsOf(table))
		}
	}
	return findings
}

// UncomparedStrayRows is StrayRows for the partitions of the stream's tables in which the comparison has looked up no row.
func (s Checker) UncomparedStrayRows(rest Unreplicated, uncompared map[ir.TableName]bool) []check.Finding {
	isPartitionedAndUncompared := func(root ir.TableName) bool {
		return uncompared[root] && s.Leader().Facts.Tables.Get(root).Kind == ir.KindPartitioned
	}
	var findings []check.Finding
	for _, table := range s.StrayTables() {
		if rest.Follower.Filled[table.Name] && slices.ContainsFunc(s.Follower().Facts.Tables.Lineage(table), isPartitionedAndUncompared) {
			finding := s.strayRowsOf(table)
			finding.Remedy = append(finding.Remedy, check.Fix{Text: fmt.Sprintf(`If the %s holds those rows in another partition, compare_rows = "all" shows that.`, s.Leader().Side)})
			findings = append(findings, finding)
		}
	}
	return findings
}

func (s Checker) strayRowsOf(table *ir.Table) check.Finding {
	leader, follower := s.Leader().Side, s.Follower().Side
	parent := table.Parent
	if parent.IsZero() {
		parent = table.InheritsFrom[0]
	}
	remedy := check.Fix{
		Text: fmt.Sprintf("If the %s has dropped it, take it out of its parent too, which keeps its rows. Run on the %s:", leader, follower),
		Code: sqlgen.Disinherit(table, parent),
	}
	// InheritsFrom does not tell a child's own parents from theirs.
	if len(table.InheritsFrom) > 1 && table.Parent.IsZero() {
		remedy = check.Fix{Text: fmt.Sprintf("If the %s has dropped such a child, take it out of its parents on the %s with ALTER TABLE ... NO INHERIT.", leader, follower)}
	}
	return s.RowsOf(table.Name, fmt.Sprintf("holds rows of %s on the %s, and the %s does not have it", parent, follower, leader), remedy)
}
