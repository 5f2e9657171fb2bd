package identitypolicy

import (
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
)

// Memory is what the state keeps for a policy. With the catalog, it is all that a refresh and a plan decide by.
type Memory struct {
	// Given holds the tables that have FULL from the policy, and so go back to the default when it ends. The trigger's
	// marks take its place where they can be read.
	Given []ir.TableName `json:"given,omitempty"`
	// Declared holds the identity resources that version 0.2.0 saw in the policy's runs. Those left no note in the catalog.
	Declared []ir.ReplicaIdentity `json:"declared,omitempty"`
}

// stillDeclared leaves out the resources that have a note by now, and those whose table has another mode. The destroy of a
// resource with the mode default changes nothing, so such a resource also counts as gone once that mode blocks writes.
func (m Memory) stillDeclared(s *snapshot) []ir.ReplicaIdentity {
	return slices.DeleteFunc(slices.Clone(m.Declared), func(resource ir.ReplicaIdentity) bool {
		table, mode := s.facts.Tables.Get(resource.Table), resource.Identity.Mode
		hasNote := slices.ContainsFunc(s.notes, func(note ir.ReplicaIdentity) bool { return note.Table == resource.Table })
		if table == nil || table.Identity.Mode != mode || hasNote {
			return true
		}
		return mode == ir.IdentityDefault && len(publishing.BlocksUnder(mode, &s.facts, table)) > 0
	})
}

// withoutTakenOver takes out of Given the tables for which the run has planned a resource with the mode full so far. The
// policy then does not take FULL back from them. A resource that is planned later sees to that itself.
func (m Memory) withoutTakenOver(c *reconcile.Client, database ir.Name, tables *ir.Tables) Memory {
	declared := ir.Identities{}
	for _, resource := range replicaidentity.PlannedFor(c, database, tables) {
		maps.Copy(declared, resource.PerTable(tables))
	}
	m.Given = slices.DeleteFunc(slices.Clone(m.Given), func(table ir.TableName) bool { return declared[table].Mode == ir.IdentityFull })
	return m
}

func (c Change) memory(marks ir.PolicyMarks) Memory {
	given := slices.DeleteFunc(ir.SortedTables(marks), func(table ir.TableName) bool { return marks[table] != ir.IdentityFull })
	return Memory{Given: given, Declared: c.Memory.Declared}
}
