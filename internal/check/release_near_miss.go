package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

const nearMissConsequence = "Names are exact, letter case included, so the entry does not withhold it. Nothing takes back what has left the database:"

// nearMisses finds the columns that would start going out because an entry has their names in another style. An entry
// that matches nothing at all has its own finding.
func (j releaseJudge) nearMisses() []Finding {
	return slices.Concat(j.releasedNearMisses(j.NeverPublish, "never_publish"), j.releasedNearMisses(j.Excluded, "exclude_columns"))
}

func (j releaseJudge) releasedNearMisses(entries ir.Patterns, argument string) []Finding {
	entries = j.matching(entries)
	var findings []Finding
	for _, leaf := range j.Tables().All() {
		released := j.unexplained[leaf]
		if len(released) == 0 {
			continue
		}
		for _, miss := range entries.NearMisses(j.Tables(), leaf) {
			if at := slices.IndexFunc(released, func(column releasedColumn) bool { return column.name == miss.Column }); at >= 0 {
				findings = append(findings, j.nearMiss(released[at].flow, "would send", miss, argument))
			}
		}
	}
	return findings
}

// matching leaves out the entries that match no column of the facts' tables.
func (c Checker) matching(entries ir.Patterns) ir.Patterns {
	idle := map[string]bool{}
	for _, entry := range entries.Unmatched(c.Tables().All()) {
		idle[entry.Written] = true
	}
	return ir.NewPatterns(slices.DeleteFunc(slices.Clone(entries.All()), func(entry ir.Pattern) bool { return idle[entry.Written] })...)
}

// SentNearMisses warns of the near misses of never_publish that live, which may be nil, sends and desired goes on sending.
func (c Checker) SentNearMisses(live, desired *ir.Publication) []Finding {
	findings := c.nearMissesSentBy(c.NeverPublish, "never_publish", "already sends", desired, live)
	for i := range findings {
		findings[i].Title = "sends a column that an entry may be meant to withhold"
	}
	return findings
}

// chosenNearMisses warns in the data source, since a column that a migration adds goes out with no change to refuse.
func (c Checker) chosenNearMisses(excluded ir.Patterns, chosen *ir.Publication) []Finding {
	findings := c.nearMissesSentBy(c.matching(excluded), "exclude_columns", "keeps", chosen, chosen)
	for i := range findings {
		findings[i].Attribute, findings[i].Title = AtExcludeColumns, "keeps a column that an entry may be meant to withhold"
	}
	return findings
}

// nearMissesSentBy warns of those that both publications send.
func (c Checker) nearMissesSentBy(entries ir.Patterns, argument, verb string, p, other *ir.Publication) []Finding {
	var findings []Finding
	for _, leaf := range c.Tables().All() {
		for _, miss := range entries.NearMisses(c.Tables(), leaf) {
			route, sent := c.sentAmong(p, leaf, ir.Names{miss.Column})
			if _, byBoth := c.sentAmong(other, leaf, sent); len(byBoth) > 0 && len(c.Tables().Partitions(leaf)) == 0 {
				finding := c.nearMiss(ir.Flow{Publication: p, Route: route}, verb, miss, argument)
				finding.Verdict = Warns
				findings = append(findings, finding)
			}
		}
	}
	return DistinctProblems(findings)
}

func (c Checker) nearMiss(flow ir.Flow, verb string, miss ir.NearMiss, argument string) Finding {
	table := flow.Route.As.Name
	problem := fmt.Sprintf("%s the column %s, which %s in %s misses only by letter case, spaces or punctuation", verb, miss.Column, HCL(miss.Entry.Written), argument)
	finding := c.About(WithheldColumnUnmatched, source(Block{Publication: flow.Publication, Route: flow.Route}, c.Tables()), table, problem,
		Fix{Text: "To withhold the column, add to " + argument + ":", Code: HCL(columnEntry(table, miss.Column)) + ","})
	finding.Consequence = nearMissConsequence
	return finding
}
