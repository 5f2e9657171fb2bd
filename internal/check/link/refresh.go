package link

import (
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// RefreshDue reports whether a refresh would succeed and change the subscribed tables or sequences, and which tables it would
// add. No refresh is due while a publication is missing, since it would unsubscribe that publication's tables. isCreated says
// which of the subscriber's missing relations the change makes first.
func RefreshDue(c check.Checker, link ir.Link, status ir.Status, isCreated func(ir.TableName) bool) (due bool, added []ir.TableName) {
	added, removed := TableChanges(link.Publisher, status)
	sequences := ir.SortedTables(link.SentSequences())
	lacking := slices.ContainsFunc(added, func(name ir.TableName) bool { return c.Tables().Get(name) == nil && !isCreated(name) })
	lacksSequence := slices.ContainsFunc(sequences, func(name ir.TableName) bool {
		_, exists := c.Sequences()[name]
		return !exists && !isCreated(name)
	})
	possible := !lacking && !lacksSequence && len(link.Subscription.Publications.Without(link.Publisher.Publications)) == 0
	differs := len(added)+len(removed) > 0 || !slices.Equal(sequences, ir.SortedTables(status.Sequences))
	return possible && differs, added
}

// TableChanges compares the subscribed tables with the published ones.
func TableChanges(publisher *ir.Publisher, status ir.Status) (added, removed []ir.TableName) {
	added = slices.DeleteFunc(ir.SortedTables(publisher.Tables), func(name ir.TableName) bool {
		_, subscribed := status.Copied[name]
		return subscribed || publisher.Covered[name]
	})
	removed = slices.DeleteFunc(ir.SortedTables(status.Copied), func(name ir.TableName) bool {
		_, published := publisher.Tables[name]
		return published
	})
	return added, removed
}

// Unsubscribed is for published tables that a subscription has not taken on.
func Unsubscribed(tables []ir.TableName) []check.Finding {
	findings := make([]check.Finding, len(tables))
	for i, table := range tables {
		findings[i] = check.AboutTable(check.SubscriberRefreshNeeded, "", table, "is published and not subscribed",
			check.Fix{Text: "Apply the subscription's resource with publisher set, or change its refresh_triggers."})
		findings[i].Title, findings[i].Consequence = "needs a refresh", "Nothing arrives in these tables:"
	}
	return findings
}

// DroppedByHand is for a subscription that has vanished, and is not seen to come back to its former slot. filled holds its
// former tables that have rows, which a new copy cannot bring up to date until they are emptied.
func DroppedByHand(filled []ir.TableName, copyData bool) []check.Finding {
	if copyData && len(filled) == 0 {
		return nil
	}
	problem := "it has been dropped outside Terraform, which takes its slot too unless that was detached first, and a new slot starts at the present"
	if len(filled) > 0 {
		problem += "; rows from before are still in " + check.TableList(filled)
	}
	return []check.Finding{{Code: check.ChangesMissed, Attribute: check.AtCopyData, Problem: problem, Remedy: check.Advise("Empty its tables before the apply, and have copy_data = true.")}}
}

// ReplacedTables is for tables that have left the subscription because a migration replaced them on the subscriber.
func ReplacedTables(tables []ir.TableName) []check.Finding {
	findings := make([]check.Finding, len(tables))
	for i, table := range tables {
		findings[i] = check.AboutTable(check.ChangesMissed, "", table, "has been replaced by another table of that name, which is not subscribed",
			check.CopyAgain("Subscribe the table and copy it again", table))
		findings[i].Consequence = "The subscription silently skips every change to these tables:"
	}
	return findings
}
