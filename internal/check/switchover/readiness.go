package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

func notReady(problem, remedy string) check.Finding {
	return check.Finding{Code: check.SwitchoverNotReady, Attribute: check.AtPrimary, Problem: problem, Remedy: check.Advise(remedy)}
}

// refusing makes the findings refuse a switch, unless they are waived.
func refusing(findings ...check.Finding) []check.Finding {
	return check.AtLeast(check.RefuseApply, findings)
}

// refusingUnwaivably is for what makes a switch impossible.
func refusingUnwaivably(findings ...check.Finding) []check.Finding {
	return check.WithVerdict(check.RefusesApplyUnwaivable, findings)
}

// Stream finds what keeps the stream from proving that the other side has every row of the primary.
func (s Checker) Stream() []check.Finding {
	if s.Leader() == s.Subscriber {
		return s.streamBack()
	}
	forward, status := s.Subscriber.Incoming, s.Subscriber.Status
	var findings []check.Finding
	switch slot := s.Publisher.Slot; {
	case slot == nil || slot.Lost():
		findings = append(findings, notReady(fmt.Sprintf("slot %q is missing on the publisher, or lost", forward.Slot), "Mend the subscription first. Its own plan says how."))
	case !forward.Enabled:
		findings = append(findings, notReady("the subscription is disabled", "Enable the subscription."))
	}
	const refresh = "Give the subscriber every published table, and refresh the subscription. With publisher set, its apply does that."
	added, removed := linkcheck.TableChanges(&ir.Publisher{Sent: s.Sent}, status)
	for _, table := range added {
		findings = append(findings, ofTable(notReady("is published and not subscribed", refresh), table))
	}
	for _, table := range removed {
		findings = append(findings, ofTable(notReady("is subscribed and no longer published", refresh), table))
	}
	findings = append(findings, s.missingPublications()...)
	findings = append(findings, uncopied(status)...)
	unlogged := refusing(s.unloggedOnSubscriber()...)
	if s.Desired.Reverse != nil {
		unlogged = refusingUnwaivably(unlogged...)
	}
	return slices.Concat(refusingUnwaivably(findings...), refusing(s.partlySent()...), unlogged)
}

// unloggedOnSubscriber finds the unlogged tables on the subscriber, among them the placeholder of a recopy that was cut short.
func (s Checker) unloggedOnSubscriber() []check.Finding {
	var findings []check.Finding
	for _, table := range ir.SortedTables(s.Fenced(s.Subscriber)) {
		if s.Subscriber.Facts.Tables.Get(table).Persistence != ir.Permanent {
			findings = append(findings, ofTable(notReady("is unlogged on the subscriber, where a crash empties it and no stream can read it",
				"Make the table logged. If a recopy of it was cut short, apply the subscription first."), table))
		}
	}
	return findings
}

func (s Checker) missingPublications() []check.Finding {
	var findings []check.Finding
	for _, name := range s.Subscriber.Incoming.Publications {
		if !slices.ContainsFunc(s.Forward, func(p *ir.Publication) bool { return p.Name == name }) {
			findings = append(findings, notReady(fmt.Sprintf("publication %s does not exist on the publisher", name), "Create the publication."))
		}
	}
	return findings
}

func uncopied(status ir.Status) []check.Finding {
	var findings []check.Finding
	for _, table := range status.Uncopied() {
		findings = append(findings, ofTable(notReady("has not finished its first copy", "Wait for the copy. With wait_for_sync, the subscription's apply does that."), table))
	}
	return findings
}

func (s Checker) partlySent() []check.Finding {
	var findings []check.Finding
	const remedy = "Publish every row, column and operation, and copy the table again."
	for _, table := range ir.SortedTables(s.Sent.Sources) {
		source := s.Sent.Sources[table]
		if len(source.Filtered) > 0 {
			findings = append(findings, ofTable(notReady("has a row filter, so the subscriber has only some of its rows", remedy), table))
		}
		if withheld := s.Withheld(table); len(withheld) > 0 {
			findings = append(findings, ofTable(notReady("is published without "+check.NamedColumns(withheld), remedy), table))
		}
		if lacking := ir.AllActions &^ source.Actions; lacking != 0 {
			findings = append(findings, ofTable(notReady("is published without "+lacking.String(), remedy), table))
		}
	}
	return findings
}

func (s Checker) streamBack() []check.Finding {
	unwaivable := slices.Concat(s.missingPublications(), uncopied(s.Publisher.Status))
	for _, table := range ir.SortedTables(s.Sent.Sources) {
		if !s.Subscriber.Has(table) {
			unwaivable = append(unwaivable, ofTable(notReady("is published, and the subscriber lacks it", "Create the table on the subscriber too."), table))
		}
	}
	waivable := slices.Concat(s.partlySentBack(), s.blockedOnPublisher())
	for _, table := range ir.SortedTables(s.NewlyFencedTables(s.Subscriber)) {
		if s.Subscriber.Facts.Tables.Get(table).StoresRows() {
			waivable = append(waivable, ofTable(notReady("is new on the subscriber, and its rows do not reach the publisher", "Create the table on the publisher too, and apply."), table))
		}
	}
	if s.Desired.Reverse == nil {
		waivable = append(waivable, check.Finding{
			Code: check.ChangesMissed, Attribute: check.AtPrimary, Title: "would go back without a reverse stream", Consequence: "The publisher would take writes again without them, and the two sides would differ from then on:",
			Problem: "what was written on the subscriber has not reached the publisher", Remedy: check.Advise("Stay on the subscriber, unless nothing has been written there."),
		})
	}
	return slices.Concat(refusingUnwaivably(unwaivable...), refusing(waivable...))
}

func lackingOnPublisher(table ir.TableName) check.Finding {
	return ofTable(notReady("is on the subscriber, and the publisher lacks it", "Finish the migration on both sides."), table)
}

// Unrefreshable is for a reverse stream that is to gain tables. Its refresh fails while the publisher lacks any.
func (s Checker) Unrefreshable(reverse *ir.Publication) []check.Finding {
	var findings []check.Finding
	for _, table := range slices.DeleteFunc(ir.SortedTables(reverse.Tables), s.Publisher.Has) {
		findings = append(findings, lackingOnPublisher(table))
	}
	return refusingUnwaivably(findings...)
}

// partlySentBack finds the tables and columns that the subscriber has, and that the publisher would lack after a switch back.
func (s Checker) partlySentBack() []check.Finding {
	var findings []check.Finding
	for _, table := range ir.SortedTables(s.Tables()) {
		switch {
		case !s.Subscriber.Has(table):
		case !s.Publisher.Has(table):
			findings = append(findings, lackingOnPublisher(table))
		case s.Reverse != nil && len(s.Reverse.Tables[table].Columns) > 0:
			if withheld := s.Subscriber.Facts.Tables.Get(table).PlainColumns().Without(s.Reverse.Tables[table].Columns); len(withheld) > 0 {
				findings = append(findings, ofTable(notReady("is sent back without "+check.NamedColumns(withheld), "Bring over by hand what the application has written there."), table))
			}
		}
	}
	return findings
}

// blockedOnPublisher finds the writes that the forward publications would fail once the publisher is the primary again.
func (s Checker) blockedOnPublisher() []check.Finding {
	checker := check.NewChecker(check.Policy{}, &s.Publisher.Facts)
	var findings []check.Finding
	for _, block := range publishing.Blocks(checker.Server().Major, checker.Tables(), s.Forward...) {
		finding := publishing.GuardFinding(checker, block, "", fmt.Sprintf("is in publication %q and %s", block.Publication.Name, publishing.DescribeBlock(block)),
			check.Advise("Give the table a replica identity on the publisher too. The publication's own plan has the HCL."))
		finding.Title = "would go back to a publisher that blocks writes"
		findings = append(findings, finding)
	}
	return findings
}

// OtherSubscriptions finds the other subscriptions that write to the leader's tables, whose workers no fence stops.
func (s Checker) OtherSubscriptions(inflows []ir.IncomingSubscription) []check.Finding {
	leader := s.Leader()
	fenced := s.Fenced(leader)
	var findings []check.Finding
	for _, inflow := range inflows {
		own := leader.Incoming != nil && leader.Incoming.Name == inflow.Name
		if at := slices.IndexFunc(inflow.Tables, func(table ir.TableName) bool { return fenced[table] }); at >= 0 && inflow.Enabled && !own {
			finding := notReady(fmt.Sprintf("subscription %s writes to %s on the %s, and would go on past the fence", inflow.Name, inflow.Tables[at], leader.Side),
				"Drain and disable that subscription first, and subscribe the new primary in its place.")
			finding.Object = inflow.Name
			findings = append(findings, finding)
		}
	}
	return refusing(findings...)
}

// OtherFences finds the fences of other switchovers. They would keep the new primary closed, or show that a third server is the
// primary.
func (s Checker) OtherFences() []check.Finding {
	var findings []check.Finding
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		fenced, named := s.Fenced(end), map[ir.Name]bool{}
		for _, table := range ir.SortedTables(end.Fence.ClosedByOthers) {
			stem := end.Fence.ClosedByOthers[table]
			if !fenced[table] || named[stem] {
				continue
			}
			named[stem] = true
			findings = append(findings, check.Finding{
				Code: check.SwitchoverNotReady, Attribute: check.AtPrimary, Object: stem, Problem: fmt.Sprintf("on the %s, another switchover's fence, %s, closes %s", end.Side, stem, table),
				Remedy: []check.Fix{{Text: fmt.Sprintf("If that switchover has been destroyed, and no other server takes these writes, run on the %s:", end.Side), Code: sqlgen.LiftFence(stem)}},
			})
		}
	}
	return refusingUnwaivably(findings...)
}
