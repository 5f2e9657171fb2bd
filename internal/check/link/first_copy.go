package link

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/ir"
)

// Copies holds the tables whose first copy a change of a subscription starts.
type Copies struct {
	// Added are newly subscribed, Pending were subscribed earlier and wait for the subscription to be enabled, and
	// Recopied are those of recopy.
	Added, Pending, Recopied []ir.TableName
	// Due holds the tables that are still to be copied. Unless the change starts that, they only warn.
	Due []ir.TableName
}

// IsEmpty reports whether the change starts no copy.
func (c Copies) IsEmpty() bool { return len(c.Added)+len(c.Pending)+len(c.Recopied) == 0 }

// UnrestrictedCopies finds the copies in which the subscriber would ask for what the publications withhold.
func UnrestrictedCopies(subscriber ir.Major, sent ir.Sent, copies Copies) []check.Finding {
	if subscriber.Has(ir.CopyHonoursRestrictions) {
		return nil
	}
	const loadByHand = "load the rows and columns that may leave yourself, while the table takes no writes."
	upgrade := check.Fix{Text: fmt.Sprintf("Or upgrade the subscriber to PostgreSQL %d or later, whose first copy keeps to the publication.", ir.CopyHonoursRestrictions.Since)}
	var findings []check.Finding
	add := func(tables []ir.TableName, verdict check.Verdict, remedy check.Fix) {
		for _, table := range tables {
			if withheld := sent.Withheld[table]; !withheld.IsEmpty() {
				finding := check.AboutTable(check.CopyIgnoresRestriction, check.AtPublications, table, "would be copied with "+publishing.DescribeWithheld(withheld), remedy, upgrade)
				finding.Verdict = verdict
				findings = append(findings, finding)
			}
		}
	}
	add(copies.Recopied, check.RefusesApply, check.Fix{Text: "Take the table out of recopy, and " + loadByHand})
	replace := check.Fix{Text: "Its copy is due as soon as the subscription runs. Replace the subscription with one that has copy_data = false, and " + loadByHand}
	add(copies.Pending, check.RefusesApply, replace)
	add(copies.Added, check.RefusesApply, check.Fix{
		Text: "Later changes keep to the publication. To take only those, set the following. No newly subscribed table is copied then, so " + loadByHand,
		Code: "copy_data = false",
	})
	add(copies.Due, check.Warns, replace)
	return check.DistinctProblems(findings)
}
