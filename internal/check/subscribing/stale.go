package subscribing

import (
	"cmp"
	"maps"
	"strconv"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// StaleSubscription finds the changes since Terraform read a subscription that the apply would undo. It leaves out the
// arguments that desired leaves alone.
func StaleSubscription(prior, live, desired *ir.Subscription) []check.Finding {
	var stale check.StaleChanges
	stale.CompareSets(check.AtPublications, prior.Publications, live.Publications, desired.Publications)
	stale.Compare(check.AtEnabled, strconv.FormatBool(prior.Enabled), strconv.FormatBool(live.Enabled), strconv.FormatBool(desired.Enabled))
	stale.Compare(check.AtSlotName, string(prior.Slot), string(live.Slot), string(cmp.Or(desired.Slot, live.Slot)))
	if desired.Server != "" || desired.Connection != nil {
		stale.Compare(check.AtServer, string(prior.Server), string(live.Server), string(desired.Server))
	}
	if leadsElsewhere(live, prior) && leadsElsewhere(live, desired) {
		stale.Add("", "conninfo has changed")
	}
	stale.CompareOptions(prior.Options, live.Options, desired.Options)
	stale.Compare(check.AtComment, prior.Comment, live.Comment, desired.Comment)
	stale.CompareOwner(prior.Owner, live.Owner, desired.Owner)
	return stale
}

// StaleSubscriptionDrop finds what a drop would undo: any change but a removal. Disabling a subscription is a step
// towards its destroy, but a replacement would enable it again.
func StaleSubscriptionDrop(prior, live *ir.Subscription, replaced bool) []check.Finding {
	kept := *prior
	kept.Owner, kept.Publications = "", prior.Publications.Among(live.Publications)
	if !replaced {
		kept.Enabled = live.Enabled
	}
	if live.Slot == "" {
		kept.Slot = ""
	}
	return StaleSubscription(prior, live, &kept)
}

// leadsElsewhere reports whether two subscriptions are known to have different connection strings. It ignores passwords, which
// the state may lack.
func leadsElsewhere(one, other *ir.Subscription) bool {
	return len(one.Connection) > 0 && len(other.Connection) > 0 && !maps.Equal(one.Connection.Public(), other.Connection.Public())
}
