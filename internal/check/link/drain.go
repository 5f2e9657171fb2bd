package link

import (
	"fmt"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Undrainable finds what keeps a wait from proving that every change has arrived. In these cases the slot would pass the mark
// in the WAL though changes are missing.
func Undrainable(live *ir.Subscription, status ir.Status, publisher *ir.Publisher) []check.Finding {
	if reason := (SourceChange{Live: live, Publisher: publisher}).whyCannotCatchUp(); reason != "" {
		return notDrained(reason, copyWhatDiffers)
	}
	if publisher.Capacity.Standby {
		return NotDrainedBecause("the publisher is a standby, which cannot know what its primary has committed",
			"Stop writes, and see that the standby has replayed them and that the subscription's lag_bytes is 0.")
	}
	const refresh = "Apply with enabled = true first, which refreshes the subscription once the subscriber has every published table."
	var findings []check.Finding
	added, removed := TableChanges(publisher, status)
	for _, table := range added {
		findings = append(findings, NotDrainedBecause(table.String()+" is published and not subscribed", refresh)...)
	}
	for _, table := range removed {
		findings = append(findings, NotDrainedBecause(table.String()+" is subscribed and no longer published", refresh)...)
	}
	return findings
}

// NotDrainedBecause refuses to disable or drop a subscription that has drain, whatever is waived.
func NotDrainedBecause(problem, remedy string) []check.Finding {
	return notDrained(problem, check.Fix{Text: remedy})
}

func notDrained(problem string, remedy check.Fix) []check.Finding {
	return []check.Finding{{
		Code: check.NotDrained, Attribute: check.AtDrain, Problem: problem,
		Remedy: []check.Fix{remedy, {Text: "To stop it as it is, keep the resource in the configuration, run terraform untaint if it is tainted, and apply this first:", Code: "drain = false"}},
	}}
}

// PreparedTransactions is for a drop that would leave prepared transactions on the subscriber, with nothing to commit them.
func PreparedTransactions(status ir.Status) []check.Finding {
	if status.Prepared == 0 {
		return nil
	}
	return NotDrainedBecause(fmt.Sprintf("%d of its transactions are prepared on the subscriber, and wait for the publisher's decision", status.Prepared),
		"Commit or roll them back on the publisher, with the subscription enabled.")
}
