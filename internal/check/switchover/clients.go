package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Clients finds what move_clients would harm, or could not move.
func (s Checker) Clients() []check.Finding {
	if !s.Desired.MoveClients {
		return nil
	}
	var findings []check.Finding
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		findings = slices.Concat(findings, s.stayingTables(end), overridingRoles(end))
	}
	return againstMoving(findings)
}

func againstMoving(findings []check.Finding) []check.Finding {
	for i := range findings {
		findings[i].Title, findings[i].Consequence = "cannot move the clients", "move_clients makes a whole database read-only, and clients go by that:"
	}
	return refusing(findings...)
}

// ReadOnlyWorker finds what would stop the stream into the follower. Its worker is read-only by default too, which lets it
// apply changes, but not call nextval or run a trigger's statements. triggers holds the follower's that may change rows.
func (s Checker) ReadOnlyWorker(uses []ir.SequenceUse, triggers []ir.ReplicaTrigger) []check.Finding {
	follower := s.Follower()
	const remedy = "Turn move_clients off for as long as a table needs that, and until the stream has caught up."
	var findings []check.Finding
	for _, use := range uses {
		source := s.Leader().Facts.Tables.Get(use.Table)
		if source != nil && (!source.PlainColumns().Has(use.Column) || s.Withheld(use.Table).Has(use.Column)) {
			problem := fmt.Sprintf("fills its column %s from a sequence on the %s, which stops a read-only subscription at the first new row", use.Column, follower.Side)
			findings = append(findings, ofTable(notReady(problem, remedy), use.Table))
		}
	}
	fenced := s.Fenced(follower)
	for _, trigger := range triggers {
		if fenced[trigger.Table] {
			problem := fmt.Sprintf("has the trigger %s on the %s, which the subscription fires, and whose writes stop it while it is read-only", trigger.Name, follower.Side)
			findings = append(findings, ofTable(notReady(problem, remedy), trigger.Table))
		}
	}
	return againstMoving(findings)
}

func (s Checker) stayingTables(end *ir.End) []check.Finding {
	var findings []check.Finding
	for _, table := range s.Unfenced(end) {
		if table.Persistence == ir.Permanent {
			findings = append(findings, ofTable(notReady(fmt.Sprintf("does not switch, and its writes would fail while the %s is fenced", end.Side),
				"Publish and subscribe every table, or turn move_clients off."), table.Name))
		}
	}
	return findings
}

func overridingRoles(end *ir.End) []check.Finding {
	var findings []check.Finding
	for _, role := range end.Clients.Overriding {
		finding := notReady(fmt.Sprintf("role %s has default_transaction_read_only off on the %s, so its clients would stay there", role, end.Side), "")
		finding.Object = role
		finding.Remedy = []check.Fix{{Text: fmt.Sprintf("Remove the role's own setting on the %s:", end.Side), Code: sqlgen.LetRoleFollowDatabase(role, end.Facts.Server.Database)}}
		findings = append(findings, finding)
	}
	return findings
}

func readOnlyRights(n *check.MissingRights, end *ir.End) {
	n.NeedOwnership("", fmt.Sprintf("database %s, which move_clients alters", end.Facts.Server.Database), end.Clients.Owner, end.Clients.Owned)
}

func sessionRights(n *check.MissingRights, end *ir.End) {
	role := end.Facts.Server.Role
	for _, other := range end.Clients.OutOfReach {
		n.Add("", fmt.Sprintf("%s may not end the sessions of %s", role, other), sqlgen.GrantEndingSessions(role))
	}
}
