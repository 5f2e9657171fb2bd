package follow

import (
	"slices"

	"terraform-provider-postgresql/internal/sqlgen"
)

// This file decides which tables get statistics.

// analyze gathers statistics once after each copy. Autovacuum never does so for a partitioned table.
func (p *planner) analyze(t *table) {
	if t.source != nil && t.isUnanalyzed() && !t.root().isAnalyzedWhole() || t.isAnalyzedWhole() {
		s := p.stepOn(t, analyzing, "analyze "+t.name.String(), plain(sqlgen.Analyze(t.name))...)
		s.manner = scans
		p.add(s)
	}
}

// isAnalyzedWhole reports whether the table is a root whose partitions are sent under their own names, and have all been copied.
func (t *table) isAnalyzedWhole() bool {
	return t.source == nil && len(t.parents) == 0 && !slices.ContainsFunc(t.sources(), func(source *table) bool { return !source.isUnanalyzed() })
}
