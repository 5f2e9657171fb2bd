package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// The arguments of a switchover.
const (
	AtSubscription Attribute = "subscription"
	AtPrimary      Attribute = "primary"
)

// Switchover judges a switchover's two sides against what is desired of them.
type Switchover struct {
	*ir.Pair
	Desired *ir.Switchover
}

func ofTable(finding Finding, table ir.TableName) Finding {
	finding.Tables, finding.Problem = []ir.TableName{table}, table.String()+" "+finding.Problem
	return finding
}

// Standing finds what is wrong with the pair as it is, and what keeps it from being put in order.
func (s Switchover) Standing() []Finding {
	return slices.Concat(s.primaries(), s.identity(), s.strangers(), s.reverseGaps())
}

func (s Switchover) primaries() []Finding {
	leader, follower := s.Leader(), s.Follower()
	switch {
	case s.Disputed():
		return []Finding{{
			Code: SwitchoverIncomplete, Verdict: RefusesApply,
			Consequence: fmt.Sprintf("No switch leaves this behind, and each side may have rows that the other lacks. By the streams, the apply would take the %s for the primary:", leader.Side),
			Problem:     fmt.Sprintf("the fences of both sides are %s", leader.Gate()), Remedy: advise("Stop the application's writes, and compare the two sides first."),
		}}
	case leader.Gate() == ir.GateClosed:
		return []Finding{{
			Code: SwitchoverIncomplete, Verdict: RefusesApply, Title: "would open a former primary", Consequence: "Another server may be taking these writes:",
			Problem: fmt.Sprintf("an earlier switchover has left the %s fenced", leader.Side), Remedy: advise("Check that this is the server that has the latest rows."),
		}}
	case leader.Gate() == ir.GatePaused:
		return []Finding{{
			Code: SwitchoverIncomplete, Title: "takes no writes on either side", Consequence: "No acknowledged write is lost, and the application's writes fail until the next apply:",
			Problem: fmt.Sprintf("a switch from the %s has stopped in its pause, or another run is making it now", leader.Side),
			Remedy:  advise(fmt.Sprintf("Apply. That first lets the %s take writes again, and then switches if primary asks for it.", leader.Side)),
		}}
	case follower.Gate() == ir.GatePaused:
		return []Finding{{
			Code: SwitchoverIncomplete, Title: "has an unfinished switch",
			Problem: fmt.Sprintf("the %s takes the writes, and the stream has not been turned round", leader.Side), Remedy: advise("Apply. No change is lost meanwhile."),
		}}
	}
	return nil
}

// identity keeps a fence off a server that the subscription does not read.
func (s Switchover) identity() []Finding {
	forward := s.Subscriber.Incoming
	switch {
	case s.Publisher.Gate() != "":
		return nil
	case s.Leader() == s.Subscriber:
		return []Finding{{
			Code: PublisherMismatch, Verdict: RefusesApply, Title: "has no fence on its publisher", Consequence: "Either this is another server, or it has been open to writes that the primary lacks:",
			Problem: "the subscriber is the primary, and the publisher has no record of that", Remedy: advise("Check the entry in the provider's publishers, and compare the two sides."),
		}}
	case forward == nil:
		return nil
	}
	slot, database := s.Publisher.Slot, s.Publisher.Facts.Server.Database
	if slot != nil && (s.Subscriber.Status.Position == "" || ir.ParseLSN(s.Subscriber.Status.Position) <= slot.EndOfWAL()) {
		return nil
	}
	return refusingUnwaivably(Mismatch(fmt.Sprintf("database %s of the publisher has no slot %q that the subscription reads", database, forward.Slot))...)
}

func (s Switchover) strangers() []Finding {
	var findings []Finding
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		if end.Fence.Stranger != "" {
			findings = append(findings, Finding{
				Code: NameTaken, Title: "needs a schema that an ordinary role owns",
				Consequence: "That role could have the fence run its own code, with the rights of whoever writes to a table:",
				Problem:     fmt.Sprintf("on the %s, schema %s or the fence's function belongs to %s", end.Side, ir.OwnSchema, end.Fence.Stranger),
				Remedy:      advise("Rename or drop it. Or check what it holds, and hand it to the provider's role."),
			})
		}
	}
	return findings
}

// reverseGaps is for a reverse stream that an apply could only start afresh.
func (s Switchover) reverseGaps() []Finding {
	if s.Leader() != s.Subscriber || s.Desired.Reverse == nil {
		return nil
	}
	gap := Finding{
		Code: ChangesMissed, Verdict: RefusesApply, Title: "has a gap in its reverse stream",
		Consequence: "The publisher has missed what was written meanwhile, and going back would lose it:",
		Remedy:      advise("Remove reverse_conninfo, which gives up the way back. Or stop the application's writes, load the publisher's tables anew, and start the stream from the present with the waiver."),
	}
	switch {
	case s.Reverse == nil && s.Subscriber.Slot == nil && s.Publisher.Incoming == nil:
		gap.Problem = "the subscriber has been the primary without a reverse stream"
	case s.Subscriber.Slot != nil && s.Subscriber.Slot.Lost():
		gap.Problem = fmt.Sprintf("slot %s on the subscriber has the wal_status lost", s.Desired.ReverseName())
	case !s.Streams():
		gap.Problem = fmt.Sprintf("the publication, the slot or the subscription named %s has been dropped", s.Desired.ReverseName())
	default:
		var findings []Finding
		gap.Problem = "is no longer published whole by " + string(s.Desired.ReverseName())
		for _, table := range s.ReverseGaps() {
			findings = append(findings, ofTable(gap, table))
		}
		return findings
	}
	return []Finding{gap}
}

// FilledOnPublisher is for new tables of the reverse stream, whose first copy would add to rows that the publisher has.
func FilledOnPublisher(tables []ir.TableName) []Finding {
	findings := make([]Finding, len(tables))
	for i, table := range tables {
		findings[i] = ofTable(Finding{
			Code: CopyIntoFilledTable, Verdict: RefusesApply, Problem: "joins the reverse stream, and holds rows on the publisher",
			Remedy: []Fix{{"The subscriber is the primary, so first load into it any of those rows that it should have. Then empty the table on the publisher, in a transaction that begins with:", sqlgen.PassFence + ";"}},
		}, table)
	}
	return findings
}

// Unwatched says, once, what a role that may not install an event trigger does without.
func (s Switchover) Unwatched() []Finding {
	var findings []Finding
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		if server := end.Facts.Server; !end.MayWatch() && !end.Fence.Exists() {
			findings = append(findings, Finding{
				Code: MissingPrivilege, Title: "cannot fence new tables as they are created", Consequence: "A new table there takes writes until the next apply, which every switch begins with:",
				Problem: fmt.Sprintf("on the %s, %s is not a superuser, which an event trigger takes", end.Side, server.Role),
				Remedy:  advise("Apply after each migration that adds a table or a partition."),
			})
		}
	}
	return findings
}

// StalePrimary is for a plan that showed no switch, where the primary has moved since.
func StalePrimary(now ir.Side) Finding {
	return Finding{
		Code: StalePlan, Attribute: AtPrimary, Verdict: RefusesApplyUnwaivable, Problem: fmt.Sprintf("the %s has become the primary", now),
		Remedy: advise("Plan again, and check that the configuration names the primary that you want."),
	}
}

// NoSubscription is for a switchover whose subscription does not exist.
func NoSubscription(name ir.Name, existing ir.Names) Finding {
	return Finding{
		Code: SwitchoverNotReady, Attribute: AtSubscription, Verdict: RefusesApplyUnwaivable, Title: "has no subscription", Consequence: "The primary cannot be moved:",
		Problem: fmt.Sprintf("the subscriber's database has no subscription %s%s", name, DidYouMean(name, existing)),
		Remedy:  advise("Correct subscription or database, and use the subscriber's provider. If this run creates the subscription, refer to its resource."),
	}
}

// Removal says what a destroy leaves.
func (s Switchover) Removal() []Finding {
	follower := s.Follower()
	if !follower.Fence.Record.WasPrimary {
		return nil
	}
	finding := Finding{
		Code: SwitchoverRemoved, Problem: fmt.Sprintf("the %s stays the primary, and the %s refuses writes", follower.Side.Other(), follower.Side),
		Remedy: []Fix{{fmt.Sprintf("Once nothing would write there by mistake, this lifts the fence on the %s:", follower.Side), sqlgen.LiftFence(s.Desired.Stem())}},
	}
	if follower == s.Subscriber {
		finding.Consequence = "The subscription goes on, and the former primary stays fenced:"
	} else {
		finding.Remedy = append(finding.Remedy, Fix{Text: "Remove the subscription's resource too. Its slot is gone, so it cannot run again."})
	}
	return []Finding{finding}
}

// Replacement refuses to drop a reverse stream that the configuration goes on asking for.
func (s Switchover) Replacement() []Finding {
	if s.Leader() != s.Subscriber || !s.Streams() {
		return nil
	}
	return []Finding{{
		Code: SwitchoverRemoved, Verdict: FailsPlan, Title: "would lose its reverse stream by being replaced", Consequence: "The publisher would miss what is written between the drop and the create:",
		Problem: "the subscriber is the primary", Remedy: advise("Keep subscription and database as they are, and run terraform untaint if the resource is tainted."),
	}}
}

// Abandoned is for a destroy that cannot reach a former primary.
func Abandoned(switchover *ir.Switchover, cause error) Finding {
	left := sqlgen.Script(diff.Unsubscribe(diff.ReverseSubscription(switchover), true)) + "\n" + sqlgen.LiftFence(switchover.Stem())
	return Finding{
		Code: PublisherUnreachable, Verdict: RefusesApply, Title: "cannot reach its publisher", Consequence: "Its fence, and any reverse subscription, would stay there:", Problem: cause.Error(),
		Remedy: []Fix{{"If it is gone for good, the waiver removes only what the subscriber has. Should it come back, run there:", left}},
	}
}

// Held refuses a change to a forward subscription that a switchover holds.
func Held(attribute Attribute, problem string) Finding {
	return Finding{
		Code: HeldBySwitchover, Attribute: attribute, Problem: problem,
		Remedy: advise(`Take the change out, or first switch back with primary = "publisher".`),
	}
}

// HeldAgainstReplacement stops the plan, since the new subscription would copy the former primary into the present one.
func HeldAgainstReplacement() Finding {
	finding := Held("", "a new subscription would write the former primary's rows into it")
	finding.Verdict = FailsPlanUnwaivable
	finding.Remedy = advise("Keep the subscription as it is. If it has been dropped, there is no way back: remove its resource and the switchover's.")
	return finding
}

// HandedOver is for a subscription that would be enabled after its switchover has been destroyed.
func HandedOver() Finding {
	finding := Held(AtEnabled, "a switchover has made its subscriber the primary, and the publisher is still fenced")
	finding.Title, finding.Consequence = "cannot run again", "It would write the former primary's changes over newer ones:"
	finding.Remedy = advise("Remove the subscription's resource.")
	return finding
}

// NotRehearsed is for a plan that cannot reach the publisher.
func NotRehearsed(cause error) Finding {
	finding := Unreachable(AtPublisher, cause)
	finding.Consequence = "The plan cannot tell whether its fence is in order, or whether a switch would succeed:"
	return finding
}

// ReversePassword is Password for reverse_conninfo.
func ReversePassword(conninfo ir.ConnInfo) []Finding {
	findings := Password(conninfo)
	for i := range findings {
		findings[i].Attribute, findings[i].Problem = "", "reverse_conninfo holds a password"
		findings[i].Remedy = []Fix{{
			"With Terraform or OpenTofu 1.11 or later, take it out and pass it as a write-only argument:",
			"reverse_password_wo         = var.replication_password\nreverse_password_wo_version = 1",
		}}
	}
	return findings
}

// Distinct keeps the first of the findings that say the same.
func Distinct(findings []Finding) []Finding {
	seen := map[[2]string]bool{}
	return slices.DeleteFunc(slices.Clone(findings), func(finding Finding) bool {
		key := [2]string{string(finding.Code), finding.Problem}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
