package subscribing

import (
	"terraform-provider-postgresql/internal/check"
)

// Held refuses a change to a forward subscription that a switchover holds.
func Held(attribute check.Attribute, problem string) check.Finding {
	return check.Finding{
		Code: check.HeldBySwitchover, Attribute: attribute, Problem: problem,
		Remedy: check.Advise(`Take the change out, or first switch back with primary = "publisher". ` +
			"After a failover, apply at once without the change: the switchover's turn comes later, and only that fences this server."),
	}
}

// HeldAgainstReplacement fails the plan of a replacement, since the new subscription would copy the former primary's rows into
// the present primary.
func HeldAgainstReplacement() check.Finding {
	finding := Held("", "a new subscription would write the former primary's rows into it")
	finding.Verdict = check.FailsPlanUnwaivable
	finding.Remedy = check.Advise("Keep the subscription as it is. If it has been dropped, there is no way back: remove its resource and the switchover's.")
	return finding
}

// EnabledAfterSwitchover is for a subscription that would be enabled after its switchover has been destroyed.
func EnabledAfterSwitchover() check.Finding {
	finding := Held(check.AtEnabled, "a switchover has made its subscriber the primary, and the publisher is still fenced")
	finding.Title, finding.Consequence = "cannot run again", "It would write the former primary's changes over newer ones:"
	finding.Remedy = check.Advise("Remove the subscription's resource.")
	return finding
}
