package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Failover finds what refuses to open the survivor without the other side. receives is set if its subscription is seen to
// go on getting changes.
func Failover(survivor *ir.End, desired *ir.Switchover, cause error, receives bool) []check.Finding {
	lost := survivor.Side.Other()
	findings := []check.Finding{{
		Code: check.PrimaryUnreachable, Attribute: check.AtPrimary, Problem: fmt.Sprintf("on the %s: %s", lost, cause),
		Remedy: []check.Fix{
			{Text: fmt.Sprintf("Bring the %s back. Or make sure that the application cannot write to it, and fail over with the waiver.", lost)},
			{Text: fmt.Sprintf("This is the same failover without Terraform, on the %s:", survivor.Side), Code: sqlgen.FailOver(desired.Stem())},
		},
	}}
	if receives {
		findings = append(findings, refusing(notReady(fmt.Sprintf("the %s still receives changes, so the %s is alive and would go on taking writes", survivor.Side, lost),
			fmt.Sprintf("Mend Terraform's connection to the %s, and switch without loss. Or stop that server first.", lost)))...)
	}
	if survivor.Incoming == nil && survivor.Gate() == ir.GateClosed || survivor.Fence.Record.LeftOut {
		findings = append(findings, check.Finding{
			Code: check.ChangesMissed, Attribute: check.AtPrimary, Verdict: check.RefusesApply, Title: "would fail over to a side that has not been following",
			Consequence: "It lacks all that was written since it was fenced:", Problem: fmt.Sprintf("the %s has had no stream from the %s", survivor.Side, lost),
			Remedy: check.Advise(fmt.Sprintf("Restore the %s from a backup instead, if that is more recent.", lost)),
		})
	}
	return slices.Concat(findings, refusing(uncopied(survivor.Status)...))
}

// AfterFailover finds what a failover leaves to its user. uses holds the columns by which it has moved sequences.
func AfterFailover(survivor *ir.End, uses []ir.SequenceUse) []check.Finding {
	moved := map[ir.TableName]bool{}
	for _, use := range uses {
		moved[use.Sequence.Name] = true
	}
	var findings []check.Finding
	for _, name := range ir.SortedTables(survivor.Sequences) {
		sequence := survivor.Sequences[name]
		switches := slices.ContainsFunc(sequence.Serves, func(table ir.TableName) bool { return survivor.Fence.Triggers[table] })
		if !moved[name] && !sequence.Cycles && (switches || len(sequence.Serves) == 0 && !sequence.OfExtension) {
			findings = append(findings, ofTable(leftBehind("is a sequence that is not the plain default of a numeric column, so no row shows how far it had come",
				"Move each such sequence past the values that the application has taken, with setval."), name))
		}
	}
	if prepared := survivor.Status.Prepared; prepared > 0 {
		findings = append(findings, leftBehind(fmt.Sprintf("the subscription has left %d prepared transactions, which hold their locks", prepared),
			"Commit or roll back those in pg_prepared_xacts whose gid starts with pg_gid_."))
	}
	for i := range findings {
		findings[i].Verdict, findings[i].Title, findings[i].Consequence = check.Warns, "has failed over", "These could not be put in order without the other side:"
	}
	return findings
}

// SideAway is for a plan that makes no failover, and cannot reach a side that is the primary or was until a failover.
func SideAway(survivor *ir.End, cause error) check.Finding {
	lost := survivor.Side.Other()
	finding := check.Finding{
		Code: check.PrimaryUnreachable, Verdict: check.Warns, Problem: fmt.Sprintf("on the %s: %s", lost, cause),
		Consequence: "The plan cannot tell whether it takes writes:",
		Remedy:      check.Advise(fmt.Sprintf("Bring the %s back. Or set primary = %q, which with the waiver is a failover.", lost, survivor.Side)),
	}
	if survivor.Fence.Record.FailedOver != 0 {
		finding.Title, finding.Consequence = "cannot reach its former primary", "If that comes back, it may take writes until an apply has fenced it:"
		finding.Remedy = check.Advise(fmt.Sprintf("Keep the application away from the %s, and apply as soon as it answers.", lost))
	}
	return finding
}

// LostSubscriber refuses a destroy that cannot fence the subscriber which a failover has left out.
func LostSubscriber(cause error) check.Finding {
	return check.Finding{
		Code: check.PrimaryUnreachable, Verdict: check.RefusesApply, Title: "cannot reach its former primary",
		Consequence: "If that comes back, it takes writes, and nothing fences it any more:", Problem: fmt.Sprintf("on the subscriber: %s", cause),
		Remedy: check.Advise("Bring the subscriber back. If it is gone for good, waive this, and remove its other resources with terraform state rm."),
	}
}

// Unsent is what the slot of a side that a failover has left out still holds.
type Unsent struct {
	ir.Tally
	// Known is set if the slot could be read, and Exact if the changes that the other side has applied could be left out.
	Known, Exact bool
}

// LeftOut says what the side that a failover has left out alone holds, and how it can follow again.
func (s Checker) LeftOut(unsent Unsent) []check.Finding {
	leader, follower := s.Leader(), s.Follower()
	finding := check.Finding{
		Code: check.ChangesMissed, Verdict: check.Warns, Title: "has failed over, and its former primary does not follow",
		Consequence: fmt.Sprintf("The %s is the primary, and the %s gets none of its changes:", leader.Side, follower.Side),
		Remedy:      []check.Fix{s.rejoining()},
	}
	switch {
	case !unsent.Known:
		finding.Problem = fmt.Sprintf("the %s has no slot that can be read, so only a comparison can tell what it alone holds", follower.Side)
		return []check.Finding{finding}
	case len(unsent.Changes) == 0:
		finding.Problem = fmt.Sprintf("the %s holds no change that the %s lacks", follower.Side, leader.Side)
		return []check.Finding{finding}
	}
	show := check.Fix{Text: fmt.Sprintf("First carry over what matters. This lists the changes, perhaps after some that did arrive, on the %s:", follower.Side), Code: sqlgen.ShowUnsent(follower.Slot.Name)}
	finding.Remedy = append([]check.Fix{show}, finding.Remedy...)
	var bound string
	if unsent.Cut {
		bound = "at least "
	} else if !unsent.Exact {
		bound = "up to "
	}
	var findings []check.Finding
	for _, table := range ir.SortedTables(unsent.Changes) {
		noun := "changes"
		if unsent.Changes[table] == 1 {
			noun = "change"
		}
		finding.Problem = fmt.Sprintf("has %s%d %s that only the %s holds", bound, unsent.Changes[table], noun, follower.Side)
		findings = append(findings, ofTable(finding, table))
	}
	return findings
}

func (s Checker) rejoining() check.Fix {
	switch {
	case s.Follower() == s.Subscriber:
		return check.Fix{Text: "To take the subscriber back, apply once with the waiver, which gives its subscription a new slot and drops its own. Then apply with every table in the subscription's recopy."}
	case s.Desired.Reverse == nil:
		return check.Fix{Text: "The waiver gives the publisher up, and drops its slot."}
	}
	return check.Fix{Text: "To have a way back, stop the application's writes, load the publisher's tables anew past the fence, and apply with the waiver. That starts the reverse stream from the present."}
}

// NoWayBackYet refuses a switch to the side that a failover has left out.
func (s Checker) NoWayBackYet() []check.Finding {
	finding := notReady(fmt.Sprintf("the %s has not followed the %s since the failover", s.Follower().Side, s.Leader().Side), "")
	finding.Remedy = []check.Fix{s.rejoining()}
	return refusingUnwaivably(finding)
}
