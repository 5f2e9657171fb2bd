package replicaidentity

import (
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// tableRecord is what the resources of a run have done so far about one table.
type tableRecord struct {
	// refreshes counts the resources that have begun to refresh the table's identity.
	refreshes int
	// planned is the identity that a resource has planned, or has begun to apply.
	planned *ir.ReplicaIdentity
	// inState is set if a resource that has planned an identity has been applied before.
	inState bool
	// removal is the reset that a resource has planned or begun, and removalPlanned is set if this process has planned it.
	removal        *Removal
	removalPlanned bool
	// written is the identity that the run last gave the table.
	written ir.Identity
	// plannedInTree is set for the root of a partition tree. It holds the plans for the tree's tables, in their order.
	plannedInTree []declaration
}

// declaration is one resource's plan, for the checks of the resources that are planned after it.
type declaration struct {
	identity ir.ReplicaIdentity
	// target is the identity of each table that the resource manages.
	target  ir.Identities
	waivers check.Waivers
}

func tableRecords(c *reconcile.Client) *reconcile.RunMap[ir.TableName, tableRecord] {
	return reconcile.RunMapOf[ir.TableName, tableRecord](c)
}

// notePlanned makes a change known to the rest of the run.
func notePlanned(c *reconcile.Client, change Change) {
	tableRecords(c).Update(change.Database, change.Desired.Table, func(r *tableRecord) {
		r.planned = &change.Desired
		r.inState = r.inState || change.Prior != nil
	})
}

// PlannedFor returns the identities that the run has planned so far for any of the tables, parents first.
func PlannedFor(c *reconcile.Client, database ir.Name, tables *ir.Tables) []ir.ReplicaIdentity {
	var identities []ir.ReplicaIdentity
	for _, record := range tableRecords(c).Among(database, tables.Names()) {
		if record.planned != nil {
			identities = append(identities, *record.planned)
		}
	}
	depth := func(i ir.ReplicaIdentity) int { return len(tables.Lineage(tables.Get(i.Table))) }
	slices.SortStableFunc(identities, func(a, b ir.ReplicaIdentity) int { return depth(a) - depth(b) })
	return identities
}

// removalsOf returns the resets that the run has planned or begun so far for any of the tables.
func removalsOf(c *reconcile.Client, database ir.Name, tables *ir.Tables) []Removal {
	var removals []Removal
	for _, record := range tableRecords(c).Among(database, tables.Names()) {
		if record.removal != nil {
			removals = append(removals, *record.removal)
		}
	}
	return removals
}

// NoteWritten records identities that the run has set, so that no resource takes them for someone else's change.
func NoteWritten(c *reconcile.Client, database ir.Name, identities ir.Identities) {
	for table, identity := range identities {
		tableRecords(c).Update(database, table, func(r *tableRecord) { r.written = identity })
	}
}
