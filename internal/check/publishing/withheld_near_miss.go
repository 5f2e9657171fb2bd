package publishing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

const nearMissConsequence = "Names are exact, letter case included, so the entry does not withhold it. Nothing takes back what has left the database:"

// nearMisses finds the columns that would start going out because an entry spells their names otherwise, as in another letter
// case. An entry that matches nothing at all has its own finding.
func (j withholdingJudge) nearMisses() []check.Finding {
	return slices.Concat(j.releasedNearMisses(j.NeverPublish, "never_publish"), j.releasedNearMisses(j.Excluded, "exclude_columns"))
}

func (j withholdingJudge) releasedNearMisses(entries ir.Patterns, argument string) []check.Finding {
	entries = matchingEntries(j.Checker, entries)
	var findings []check.Finding
	for _, leaf := range j.Tables().All() {
		released := j.unexplained[leaf]
		if len(released) == 0 {
			continue
		}
		for _, miss := range entries.NearMisses(j.Tables(), leaf) {
			if at := slices.IndexFunc(released, func(column releasedColumn) bool { return column.name == miss.Column }); at >= 0 {
				findings = append(findings, nearMissFinding(j.Checker, released[at].flow, "would send", miss, argument))
			}
		}
	}
	return findings
}

// matchingEntries leaves out the entries that match no column of the facts' tables.
func matchingEntries(c check.Checker, entries ir.Patterns) ir.Patterns {
	idle := map[string]bool{}
	for _, entry := range entries.Unmatched(c.Tables().All()) {
		idle[entry.Written] = true
	}
	return ir.NewPatterns(slices.DeleteFunc(slices.Clone(entries.All()), func(entry ir.Pattern) bool { return idle[entry.Written] })...)
}

// SentNearMisses warns of the columns that an entry of never_publish misses only by its spelling, and that both live and
// desired send.
func SentNearMisses(c check.Checker, live, desired *ir.Publication) []check.Finding {
	findings := nearMissesSentBy(c, c.NeverPublish, "never_publish", "already sends", desired, live)
	for i := range findings {
		findings[i].Title = "sends a column that an entry may be meant to withhold"
	}
	return findings
}

// chosenNearMisses warns of the columns that an entry of exclude_columns misses only by its spelling. The data source warns of
// them, since a column that a migration adds goes out with no change that could be refused.
func chosenNearMisses(c check.Checker, excluded ir.Patterns, chosen *ir.Publication) []check.Finding {
	findings := nearMissesSentBy(c, matchingEntries(c, excluded), "exclude_columns", "keeps", chosen, chosen)
	for i := range findings {
		findings[i].Attribute, findings[i].Title = check.AtExcludeColumns, "keeps a column that an entry may be meant to withhold"
	}
	return findings
}

// nearMissesSentBy warns of the columns that an entry misses only by its spelling, and that both publications send.
func nearMissesSentBy(c check.Checker, entries ir.Patterns, argument, verb string, p, other *ir.Publication) []check.Finding {
	var findings []check.Finding
	for _, leaf := range c.Tables().All() {
		for _, miss := range entries.NearMisses(c.Tables(), leaf) {
			route, sent := sentAmong(c, p, leaf, ir.Names{miss.Column})
			if _, byBoth := sentAmong(c, other, leaf, sent); len(byBoth) > 0 && len(c.Tables().Partitions(leaf)) == 0 {
				finding := nearMissFinding(c, ir.Flow{Publication: p, Route: route}, verb, miss, argument)
				finding.Verdict = check.Warns
				findings = append(findings, finding)
			}
		}
	}
	return check.DistinctProblems(findings)
}

func nearMissFinding(c check.Checker, flow ir.Flow, verb string, miss ir.NearMiss, argument string) check.Finding {
	table := flow.Route.As.Name
	problem := fmt.Sprintf("%s the column %s, which %s in %s misses only by letter case, spaces or punctuation", verb, miss.Column, check.HCL(miss.Entry.Written), argument)
	finding := c.About(check.WithheldColumnUnmatched, argumentBehind(Block{Publication: flow.Publication, Route: flow.Route}, c.Tables()), table, problem,
		check.Fix{Text: "To withhold the column, add to " + argument + ":", Code: check.HCL(columnEntry(table, miss.Column)) + ","})
	finding.Consequence = nearMissConsequence
	return finding
}
