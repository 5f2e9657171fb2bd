// Package switchover checks the two servers of a switchover, and whether the primary can move from one to the other.
package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Checker checks a switchover's two sides against its configuration.
type Checker struct {
	*ir.Pair
	Desired *ir.Switchover
}

func ofTable(finding check.Finding, table ir.TableName) check.Finding {
	finding.Tables, finding.Problem = []ir.TableName{table}, table.String()+" "+finding.Problem
	return finding
}

// PresentProblems finds what is wrong with the two sides as they are, and what keeps an apply from putting them in order.
func (s Checker) PresentProblems() []check.Finding {
	return slices.Concat(s.primaries(), s.identity(), s.Strangers(), s.reverseGaps())
}

func (s Checker) primaries() []check.Finding {
	leader, follower := s.Leader(), s.Follower()
	switch {
	case s.GatesConflict():
		return []check.Finding{{
			Code: check.SwitchoverIncomplete, Verdict: check.RefusesApply,
			Consequence: fmt.Sprintf("No switch leaves this behind, and each side may have rows that the other lacks. By the streams, the apply would take the %s for the primary:", leader.Side),
			Problem:     fmt.Sprintf("the fences of both sides are %s", leader.Gate()), Remedy: check.Advise("Stop the application's writes, and compare the two sides first."),
		}}
	case leader.Gate() == ir.GateClosed:
		return []check.Finding{{
			Code: check.SwitchoverIncomplete, Verdict: check.RefusesApply, Title: "would open a former primary", Consequence: "Another server may be taking these writes:",
			Problem: fmt.Sprintf("an earlier switchover has left the %s fenced", leader.Side), Remedy: check.Advise("Check that this is the server that has the latest rows."),
		}}
	case leader.Fence.Record.ClosedForGood():
		return []check.Finding{{
			Code: check.SwitchoverIncomplete, Title: "takes no writes on either side", Consequence: "No acknowledged write is lost, and the application's writes fail until the next apply:",
			Problem: fmt.Sprintf("a switch from the %s has stopped between closing it and opening the %s", leader.Side, follower.Side),
			Remedy: []check.Fix{
				{Text: fmt.Sprintf("Apply. That first lets the %s take writes again, and then switches if primary asks for it.", leader.Side)},
				{Text: fmt.Sprintf("If the apply cannot get this far, make sure that no other is running, and run on the %s:", leader.Side), Code: sqlgen.InWritingTransaction(sqlgen.Script([]diff.Step{diff.OpenLeader(s.Pair, s.Desired)}))},
			},
		}}
	case s.ReturnedUnfenced():
		return []check.Finding{{
			Code: check.SwitchoverIncomplete, Title: "has a former primary that is not fenced", Consequence: "What is written there does not reach the primary:",
			Problem: fmt.Sprintf("the %s is back after the failover to the %s", follower.Side, leader.Side),
			Remedy:  check.Advise("Apply. That fences it, and says what it alone holds."),
		}}
	case follower.Gate() == ir.GatePaused:
		return []check.Finding{{
			Code: check.SwitchoverIncomplete, Title: "has an unfinished switch",
			Problem: fmt.Sprintf("the %s takes the writes, and the stream has not been turned round", leader.Side), Remedy: check.Advise("Apply. No change is lost meanwhile."),
		}}
	}
	return nil
}

// identity checks that the server which Terraform reaches as the publisher is the one that the subscription reads, so that no
// other server is fenced.
func (s Checker) identity() []check.Finding {
	forward := s.Subscriber.Incoming
	switch {
	case s.Publisher.Gate() != "":
		return nil
	case s.Leader() == s.Subscriber:
		return []check.Finding{{
			Code: check.PublisherMismatch, Verdict: check.RefusesApply, Title: "has no fence on its publisher", Consequence: "Either this is another server, or it has been open to writes that the primary lacks:",
			Problem: "the subscriber is the primary, and the publisher has no record of that", Remedy: check.Advise("Check the entry in the provider's publishers, and compare the two sides."),
		}}
	case forward == nil:
		return nil
	}
	slot, database := s.Publisher.Slot, s.Publisher.Facts.Server.Database
	if slot != nil && (s.Subscriber.Status.Position == "" || ir.ParseLSN(s.Subscriber.Status.Position) <= slot.EndOfWAL()) {
		return nil
	}
	return refusingUnwaivably(linkcheck.PublisherMismatch(fmt.Sprintf("database %s of the publisher has no slot %q that the subscription reads", database, forward.Slot))...)
}

// Strangers finds the provider's schema or the fence's function in the hands of an ordinary role.
func (s Checker) Strangers() []check.Finding {
	var findings []check.Finding
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		if end.Fence.UntrustedOwner != "" {
			findings = append(findings, check.Finding{
				Code: check.NameTaken, Title: "needs a schema that an ordinary role owns",
				Consequence: "That role could have the fence run its own code, with the rights of whoever writes to a table:",
				Problem:     fmt.Sprintf("on the %s, schema %s or the fence's function belongs to %s", end.Side, ir.OwnSchema, end.Fence.UntrustedOwner),
				Remedy:      check.Advise("Rename or drop it. Or check what it holds, and hand it to the provider's role."),
			})
		}
	}
	return findings
}

// reverseGaps finds the gaps in a reverse stream, which an apply could only start again from the present.
func (s Checker) reverseGaps() []check.Finding {
	if s.Leader() != s.Subscriber || s.Desired.Reverse == nil || s.FailedOver() {
		return nil
	}
	gap := check.Finding{
		Code: check.ChangesMissed, Verdict: check.RefusesApply, Title: "has a gap in its reverse stream",
		Consequence: "The publisher has missed what was written meanwhile, and going back would lose it:",
		Remedy:      check.Advise("Remove reverse_conninfo, which gives up the way back. Or stop the application's writes, load the publisher's tables anew, and start the stream from the present with the waiver."),
	}
	switch {
	case s.Reverse == nil && s.Subscriber.Slot == nil && s.Publisher.Incoming == nil:
		gap.Problem = "the subscriber has been the primary without a reverse stream"
	case s.Subscriber.Slot != nil && s.Subscriber.Slot.Lost():
		gap.Problem = fmt.Sprintf("slot %s on the subscriber has the wal_status lost", s.Desired.ReverseName())
	case !s.HasStream():
		gap.Problem = fmt.Sprintf("the publication, the slot or the subscription named %s has been dropped", s.Desired.ReverseName())
	default:
		var findings []check.Finding
		gap.Problem = "is no longer published whole by " + string(s.Desired.ReverseName())
		for _, table := range s.ReverseGaps() {
			findings = append(findings, ofTable(gap, table))
		}
		return findings
	}
	return []check.Finding{gap}
}

// FilledOnPublisher is for new tables of the reverse stream, whose first copy would add to rows that the publisher has.
func FilledOnPublisher(tables []ir.TableName) []check.Finding {
	findings := make([]check.Finding, len(tables))
	for i, table := range tables {
		findings[i] = ofTable(check.Finding{
			Code: check.CopyIntoFilledTable, Verdict: check.RefusesApply, Problem: "joins the reverse stream, and holds rows on the publisher",
			Remedy: []check.Fix{{Text: "The subscriber is the primary, so first load into it any of those rows that it should have. Then empty the table on the publisher, in a transaction that begins with:", Code: sqlgen.BeginPastFence}},
		}, table)
	}
	return findings
}

// NoEventTrigger warns, when the fence is first installed, that the role may not install the event trigger that fences new tables.
func (s Checker) NoEventTrigger() []check.Finding {
	var findings []check.Finding
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		if server := end.Facts.Server; !end.MayCreateEventTrigger() && !end.Fence.Exists() {
			findings = append(findings, check.Finding{
				Code: check.MissingPrivilege, Title: "cannot fence new tables as they are created", Consequence: "A new table there takes writes until the next apply, which every switch begins with:",
				Problem: fmt.Sprintf("on the %s, %s may not create an event trigger, which takes a superuser on most servers", end.Side, server.Role),
				Remedy:  check.Advise("Apply after each migration that adds a table or a partition."),
			})
		}
	}
	return findings
}

// StalePrimary is for a plan that showed no switch, where the primary has moved since.
func StalePrimary(now ir.Side) check.Finding {
	return check.Finding{
		Code: check.StalePlan, Attribute: check.AtPrimary, Verdict: check.RefusesApplyUnwaivable, Problem: fmt.Sprintf("the %s has become the primary", now),
		Remedy: check.Advise("Plan again, and check that the configuration names the primary that you want."),
	}
}

// NoSubscription is for a switchover whose subscription does not exist.
func NoSubscription(name ir.Name, existing ir.Names) check.Finding {
	return check.Finding{
		Code: check.SwitchoverNotReady, Attribute: check.AtSubscription, Verdict: check.RefusesApplyUnwaivable, Title: "has no subscription", Consequence: "The primary cannot be moved:",
		Problem: fmt.Sprintf("the subscriber's database has no subscription %s%s", name, check.DidYouMean(name, existing)),
		Remedy:  check.Advise("Correct subscription or database, and use the subscriber's provider. If this run creates the subscription, refer to its resource."),
	}
}

// Removal says what a destroy leaves.
func (s Checker) Removal() []check.Finding {
	follower := s.Follower()
	if !follower.Fence.Record.WasPrimary {
		return nil
	}
	finding := check.Finding{
		Code: check.SwitchoverRemoved, Problem: fmt.Sprintf("the %s stays the primary, and the %s refuses writes", follower.Side.Other(), follower.Side),
		Remedy: []check.Fix{{Text: fmt.Sprintf("Once nothing would write there by mistake, this lifts the fence on the %s:", follower.Side), Code: sqlgen.LiftFenceOf(follower.Fence.Record, s.Desired.Stem())}},
	}
	if follower == s.Subscriber {
		finding.Consequence = "The subscription goes on, and the former primary stays fenced:"
	} else {
		finding.Remedy = append(finding.Remedy, check.Fix{Text: "Remove the subscription's resource too. Its slot is gone, so it cannot run again."})
	}
	return []check.Finding{finding}
}

// Replacement refuses to drop a reverse stream that the configuration goes on asking for.
func (s Checker) Replacement() []check.Finding {
	if s.Leader() != s.Subscriber || !s.HasStream() {
		return nil
	}
	return []check.Finding{{
		Code: check.SwitchoverRemoved, Verdict: check.FailsPlan, Title: "would lose its reverse stream by being replaced", Consequence: "The publisher would miss what is written between the drop and the create:",
		Problem: "the subscriber is the primary", Remedy: check.Advise("Keep subscription and database as they are, and run terraform untaint if the resource is tainted."),
	}}
}

// FormerPrimaryUnreachable is for a destroy that cannot reach a former primary.
func FormerPrimaryUnreachable(switchover *ir.Switchover, cause error) check.Finding {
	left := sqlgen.Script(diff.Unsubscribe(diff.ReverseSubscription(switchover), true)) + "\n" + sqlgen.LiftFence(switchover.Stem())
	if switchover.MoveClients {
		left = sqlgen.InWritingTransaction(left + "\n" + sqlgen.EndReadOnlyHere)
	}
	return check.Finding{
		Code: check.PublisherUnreachable, Verdict: check.RefusesApply, Title: "cannot reach its publisher", Consequence: "Its fence, and any reverse subscription, would stay there:", Problem: cause.Error(),
		Remedy: []check.Fix{{Text: "If it is gone for good, the waiver removes only what the subscriber has. Should it come back, run on the publisher:", Code: left}},
	}
}

// PublisherUnreachable is for a plan that cannot reach the publisher.
func PublisherUnreachable(cause error) check.Finding {
	finding := linkcheck.Unreachable(check.AtPublisher, cause)
	finding.Consequence = "The plan cannot tell whether its fence is in order, or whether a switch would succeed:"
	return finding
}
