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
	for i := range findings {
		findings[i].Title, findings[i].Consequence = "cannot move the clients", "move_clients makes a whole database read-only, and clients go by that:"
	}
	return refusing(findings...)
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
