package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Rights finds the grants that the steps lack on either side.
func (s Checker) Rights(steps []diff.SideStep) []check.Finding {
	var findings []check.Finding
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		findings = append(findings, s.rightsOn(end, steps)...)
	}
	return refusing(findings...)
}

func (s Checker) rightsOn(end *ir.End, steps []diff.SideStep) []check.Finding {
	checker := check.NewChecker(check.Policy{}, &end.Facts)
	// The only subscription that a switchover creates is the reverse one.
	checker.Side, checker.Sides = end.Side, check.Reverse
	n, server := checker.MissingRights(), end.Facts.Server
	var findings []check.Finding
	var ofSubscription []diff.Step
	for _, placed := range steps {
		if _, copies := placed.Step.(diff.CopySequences); copies {
			s.sequenceRights(n, end)
		}
		if placed.On != end.Side {
			continue
		}
		switch step := placed.Step.(type) {
		case diff.ShareOwnSchema:
			n.NeedCreateOnDatabase("", server.Role, server.CanCreate)
		case diff.SetGate:
			gateRights(n, end, step)
		case diff.DropGate:
			gateRights(n, end, diff.SetGate{EndsReadOnly: step.ReadOnlyDatabase != ""})
		case diff.EndSessions:
			if !step.OnlyReadOnly {
				sessionRights(n, end)
			}
		case diff.TakeOver:
			gateRights(n, end, step.Open)
			if end.Incoming != nil {
				ofSubscription = append(ofSubscription, step.Alongside()...)
			}
		case diff.FenceTables:
			for _, table := range step.Tables {
				n.NeedTableOwnership("", table)
			}
		case diff.CreatePublication:
			n.NeedCreateOnDatabase("", server.Role, server.CanCreate)
		case diff.CreateSlot, diff.DropSlot:
			findings = append(findings, linkcheck.SlotPrivileges(checker, end.Replicators, []diff.Step{step})...)
		case diff.CreateSubscription, diff.SetEnabled, diff.SetConnection, diff.Refresh, diff.SetSlot:
			ofSubscription = append(ofSubscription, step)
		}
	}
	if slices.ContainsFunc(steps, func(step diff.SideStep) bool { return step.On == end.Side }) {
		n.NeedWritableServer()
	}

	findings = check.Distinct(slices.Concat(n.Findings, findings, subscribing.SubscriptionChange(checker, end.Incoming, ofSubscription)))
	for i, finding := range findings {
		findings[i] = onSide(finding, end.Side)
	}
	return findings
}

func onSide(finding check.Finding, side ir.Side) check.Finding {
	finding.Attribute, finding.Problem = "", fmt.Sprintf("on the %s, %s", side, finding.Problem)
	if finding.Code == check.MissingPrivilege {
		finding.Consequence = "Without them the fences cannot be set, or the primary cannot be moved:"
	}
	return finding
}

func gateRights(n *check.MissingRights, end *ir.End, step diff.SetGate) {
	role, fence := n.Server().Role, end.Fence
	if step.Record.ReadOnly || step.EndsReadOnly {
		readOnlyRights(n, end)
	}
	if fence.HasSchema && !fence.MayCreateInSchema {
		n.Add("", fmt.Sprintf("%s lacks CREATE on schema %s", role, ir.OwnSchema), sqlgen.GrantUsage(ir.OwnSchema, role)+"\n"+sqlgen.GrantCreateInSchema(ir.OwnSchema, role))
	}
	if fence.HasFunction {
		n.NeedOwnership("", "the fence's function", fence.Owner, fence.Owned)
	}
}

// sequenceRights reads on the leader and writes on the follower. With a reverse stream, each needs both for the way back.
func (s Checker) sequenceRights(n *check.MissingRights, end *ir.End) {
	role, leads, returns := end.Facts.Server.Role, end == s.Leader(), s.Desired.Reverse != nil
	for _, pair := range s.SequenceCopies(s.Leader(), s.Follower()) {
		if pair.To == nil {
			continue
		}
		sequence := pair.To
		if leads {
			sequence = pair.From
		}
		lacks := func(privilege ir.Privilege) {
			n.Add("", fmt.Sprintf("%s lacks %s on sequence %s", role, privilege, sequence.Name), sqlgen.GrantOnSequence(privilege, sequence.Name, role))
		}
		reads, writes := leads || returns || !pair.Exact, !leads || returns
		n.NeedSchemaUsage("", sequence.Name.Schema)
		if reads && !sequence.MayRead {
			lacks(ir.MaySelect)
		}
		if writes && !sequence.MayUpdate {
			lacks(ir.MayUpdate)
		}
		if writes && sequence.Cached && !sequence.Owned {
			n.LacksOwnership("", "sequence "+sequence.Name.String()+", which has a cache", sequence.Owner, check.Fix{Text: check.AskAdministrator(n.Side), Code: sqlgen.DropCache(sequence.Name)})
		}
	}
}
