package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// RowDifference is how the follower's table differs from the leader's.
type RowDifference struct {
	Table ir.TableName
	// Missing counts the rows that only the leader has, and Extra those that only the follower has.
	Missing, Extra, Different int64
	// Partial is set if only some rows were looked at, and Estimated if the numbers come from counting some pages.
	Partial, Estimated bool
	// Empty is set if no row was compared, and only the leader's table has any pages in use.
	Empty bool
}

// Describe says what the follower has otherwise.
func (d RowDifference) Describe(follower ir.Side) string {
	switch {
	case d.Empty:
		return fmt.Sprintf("is empty on the %s, and does not seem so on the %s", follower, follower.Other())
	case d.Estimated && d.Missing > 0:
		return fmt.Sprintf("has about %d rows fewer on the %s", d.Missing, follower)
	case d.Estimated:
		return fmt.Sprintf("has about %d rows more on the %s", d.Extra, follower)
	}
	counts := fmt.Sprintf("has other rows on the %s: %d missing, %d extra, %d different", follower, d.Missing, d.Extra, d.Different)
	if d.Partial {
		return counts + ", among those that were compared"
	}
	return counts
}

// RowsOf starts a finding about the rows of a table. A waiver may name any table that it is a partition of.
func (s Checker) RowsOf(table ir.TableName, problem string, remedy ...check.Fix) check.Finding {
	finding := check.AboutTable(check.SwitchoverRowsDiffer, "", table, problem, remedy...)
	if tables := s.Follower().Facts.Tables; tables.Get(table) != nil {
		finding.Tables = tables.Lineage(tables.Get(table))
	}
	return finding
}

// RowsDiffer refuses a switch for the differences in the stream's tables.
func (s Checker) RowsDiffer(differences []RowDifference) []check.Finding {
	differences = slices.DeleteFunc(slices.Clone(differences), s.isFilteredOut)
	var whole []*ir.Table
	for _, difference := range differences {
		if s.isSentWhole(difference.Table) {
			whole = append(whole, s.Publisher.Facts.Tables.Get(difference.Table))
		}
	}
	emptyAll := sqlgen.EmptyPastFence(whole)
	var findings []check.Finding
	for _, difference := range differences {
		table := difference.Table
		finding := s.RowsOf(table, difference.Describe(s.Follower().Side))
		switch {
		case s.Leader() == s.Publisher:
			finding.Remedy = []check.Fix{check.CopyAgain("If the publisher's rows are the right ones, copy the tables again before you switch,", table)}
		case s.isSentWhole(table):
			finding.Remedy = s.rejoinReverseStream(table, emptyAll)
		default:
			finding.Remedy = []check.Fix{{
				Text: "Of a table that is published only in part, the publisher has data that no copy brings back. Mend those rows by hand on the publisher, in a transaction that begins with:",
				Code: sqlgen.BeginPastFence,
			}}
		}
		findings = append(findings, finding)
	}
	return findings
}

// isFilteredOut reports whether the difference is only in rows that a row filter has kept from the subscriber.
func (s Checker) isFilteredOut(d RowDifference) bool {
	source := s.Sent.Sources[d.Table]
	return s.Leader() == s.Subscriber && source != nil && len(source.Filtered) > 0 && d.Missing+d.Different == 0 && !d.Empty
}

// isSentWhole reports whether the subscriber was meant to have every row and column of the publisher's table.
func (s Checker) isSentWhole(table ir.TableName) bool {
	source := s.Sent.Sources[table]
	return s.Publisher.Has(table) && (source == nil || len(source.Filtered) == 0 && len(s.Withheld(table)) == 0 && source.Actions == ir.AllActions)
}

// rejoinReverseStream takes a table out of the reverse stream, which has no recopy. An apply takes it in again with its rows.
// emptyAll is one statement for all such tables, since foreign keys may join them.
func (s Checker) rejoinReverseStream(table ir.TableName, emptyAll string) []check.Fix {
	name := s.Desired.ReverseName()
	unpublish := check.Fix{
		Text: "If the subscriber's rows are the right ones, have them replace the publisher's. Treat alike each table whose foreign key refers to one of these. First run on the subscriber:",
		Code: sqlgen.Unpublish(name, table),
	}
	refresh := check.Fix{Text: "Then run on the publisher:", Code: sqlgen.RefreshPublication(name)}
	empty := check.Fix{Text: "Last, empty the tables on the publisher. The next apply copies them, and then switches:", Code: emptyAll}
	return []check.Fix{unpublish, refresh, empty}
}

// NotCompared is for a table of the stream whose rows could not be compared. That refuses only a switch that is to compare every row.
func (s Checker) NotCompared(table ir.TableName, why string) check.Finding {
	finding := s.RowsOf(table, "was not compared: "+why, check.Fix{
		Text: `The provider's roles need SELECT on both sides, and BYPASSRLS under row security. With compare_rows = "all", a switch takes the time to compare every table.`,
	})
	finding.Verdict = check.RefusesApplyIf(s.Desired.CompareRows == ir.CompareAll)
	finding.Title, finding.Consequence = "could not compare all its tables", "It is not known whether both sides hold the same rows in these:"
	return finding
}
