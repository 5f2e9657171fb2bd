package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Rights finds the grants that the steps lack on either side.
func (s Switchover) Rights(steps []diff.SideStep) []Finding {
	var findings []Finding
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		findings = append(findings, s.rightsOn(end, steps)...)
	}
	return refusing(findings...)
}

func (s Switchover) rightsOn(end *ir.End, steps []diff.SideStep) []Finding {
	checker := NewChecker(Policy{}, &end.Facts)
	// The only subscription that a switchover creates is the reverse one.
	checker.Side, checker.Sides = end.Side, Reverse
	n, server := checker.needs(), end.Facts.Server
	var findings []Finding
	var ofSubscription []diff.Step
	for _, placed := range steps {
		if _, copies := placed.Step.(diff.CopyCounters); copies {
			s.counterRights(n, end)
		}
		if placed.On != end.Side {
			continue
		}
		switch step := placed.Step.(type) {
		case diff.ShareOwnSchema:
			n.createOnDatabase("", server.Role, server.CanCreate)
		case diff.SetGate, diff.DropGate:
			n.gate(end.Fence)
		case diff.TakeOver:
			n.gate(end.Fence)
			if end.Incoming != nil {
				ofSubscription = append(ofSubscription, step.Alongside()...)
			}
		case diff.FenceTables:
			for _, table := range step.Tables {
				n.tableOwnership("", table)
			}
		case diff.CreatePublication:
			n.createOnDatabase("", server.Role, server.CanCreate)
		case diff.CreateSlot, diff.DropSlot:
			findings = append(findings, checker.SlotPrivileges(end.Replicators, []diff.Step{step})...)
		case diff.CreateSubscription, diff.SetEnabled, diff.SetConnection, diff.Refresh, diff.SetSlot:
			ofSubscription = append(ofSubscription, step)
		}
	}
	if slices.ContainsFunc(steps, func(step diff.SideStep) bool { return step.On == end.Side }) {
		n.writable()
	}

	findings = Distinct(slices.Concat(n.findings, findings, checker.SubscriptionChange(end.Incoming, ofSubscription)))
	for i, finding := range findings {
		findings[i] = onSide(finding, end.Side)
	}
	return findings
}

func onSide(finding Finding, side ir.Side) Finding {
	finding.Attribute, finding.Problem = "", fmt.Sprintf("on the %s, %s", side, finding.Problem)
	if finding.Code == MissingPrivilege {
		finding.Consequence = "Without them the fences cannot be set, or the primary cannot be moved:"
	}
	return finding
}

func (n *needs) gate(fence ir.Fence) {
	role := n.Server().Role
	if fence.HasSchema && !fence.MayCreateInSchema {
		n.add("", fmt.Sprintf("%s lacks CREATE on schema %s", role, ir.OwnSchema), sqlgen.GrantUsage(ir.OwnSchema, role)+"\n"+sqlgen.GrantCreateInSchema(ir.OwnSchema, role))
	}
	if fence.HasFunction {
		n.ownership("", "the fence's function", fence.Owner, fence.Owned)
	}
}

// counterRights reads on the leader and writes on the follower. With a reverse stream, each needs both for the way back.
func (s Switchover) counterRights(n *needs, end *ir.End) {
	role, leads, returns := end.Facts.Server.Role, end == s.Leader(), s.Desired.Reverse != nil
	for _, pair := range s.CounterCopies(s.Leader(), s.Follower()) {
		if pair.To == nil {
			continue
		}
		counter := pair.To
		if leads {
			counter = pair.From
		}
		lacks := func(privilege ir.Privilege) {
			n.add("", fmt.Sprintf("%s lacks %s on sequence %s", role, privilege, counter.Name), sqlgen.GrantOnSequence(privilege, counter.Name, role))
		}
		reads, writes := leads || returns, !leads || returns
		n.schemaUsage("", counter.Name.Schema)
		if reads && !counter.MayRead {
			lacks(ir.MaySelect)
		}
		if writes && !counter.MayUpdate {
			lacks(ir.MayUpdate)
		}
		if writes && counter.Cached && !counter.Owned {
			n.lacksOwnership("", "sequence "+counter.Name.String()+", which has a cache", counter.Owner, Fix{AskAdministrator(n.Side), sqlgen.DropCache(counter.Name)})
		}
	}
}

// ReverseWrites finds what the reverse publication would do to the subscriber, whose tables are as the facts have them.
func (c Checker) ReverseWrites(live, desired *ir.Publication) []Finding {
	major := c.Server().Major
	if !major.Has(ir.ColumnLists) && slices.Contains(desired.Features(), ir.ColumnLists) {
		return refusingUnwaivably(notReady(fmt.Sprintf("the reverse stream needs the forward one's column lists, which PostgreSQL %d on the subscriber lacks", major),
			"Upgrade the subscriber, or remove reverse_conninfo."))
	}
	blocks := NewBlocks(Blocks(major, c.Tables(), live), Blocks(major, c.Tables(), desired))
	advisor := c.advisor(blocks)
	var findings []Finding
	for _, block := range blocks {
		remedy, _ := advisor.newIdentity(block.Route.As, desired)
		remedy = append(remedy, Fix{Text: "That resource takes the subscriber's provider. Name it in the switchover's depends_on."})
		finding := c.guard(block, "", describeBlock(block), remedy)
		finding.Title = "would block writes on the subscriber with its reverse stream"
		findings = append(findings, finding)
	}
	for _, finding := range c.Forbidden(live, desired) {
		finding.Attribute, finding.Remedy = "", advise("Remove reverse_conninfo, or waive this if the publisher may have the column.")
		findings = append(findings, finding)
	}
	return findings
}

// OfStream makes the findings on a stream that a switch would start refuse the switch.
func OfStream(findings []Finding, sides Sides) []Finding {
	title := "could not start the forward stream again"
	if sides == Reverse {
		title = "cannot count on its reverse stream"
	}
	findings = refusing(findings...)
	for i := range findings {
		findings[i].Attribute, findings[i].Title = "", title
		findings[i].Consequence = "The former primary would stop following the new one:"
	}
	return findings
}

// SenderWALLevel checks that a stream's sender can stream at all. The problem names the server, since OfStream's title does not.
func SenderWALLevel(sender *ir.Publisher, sides Sides) []Finding {
	findings := PublisherWALLevel(sender)
	for i, finding := range findings {
		findings[i].Problem = fmt.Sprintf("on the %s, %s", sides.Sender, finding.Problem)
	}
	return findings
}
