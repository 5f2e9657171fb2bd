package replicaidentity

import (
	"context"
	"errors"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Removal asks for an identity to go back to the default.
type Removal struct {
	Database ir.Name
	Identity ir.ReplicaIdentity
	Prior    *Prior
	Waivers  check.Waivers
	// Heirs are the identities of other resources, whose tables are left to them.
	Heirs []ir.ReplicaIdentity
	// Replaced is set when the same resource sets an identity again afterwards, and so is no heir of its own.
	Replaced bool
}

// removals holds the resets that the run has planned or begun.
func removals(c *reconcile.Client) *reconcile.Board[ir.TableName, Removal] {
	return reconcile.BoardOf[ir.TableName, Removal](c)
}

func (r Removal) toDefault() ir.ReplicaIdentity {
	return ir.ReplicaIdentity{Table: r.Identity.Table, Identity: ir.Identity{Mode: ir.IdentityDefault}, Partitions: r.Identity.Partitions}
}

func (r Removal) resets(tables *ir.Tables) ir.Identities {
	reset := r.toDefault().Spread(tables)
	for _, heir := range r.Heirs {
		for table := range heir.Spread(tables) {
			delete(reset, table)
		}
	}
	return reset
}

// withPlannedHeirs adds the identities that the run has planned so far.
func (r Removal) withPlannedHeirs(c *reconcile.Client, tables *ir.Tables) Removal {
	r.Heirs = slices.Clone(r.Heirs)
	for _, identity := range PlannedFor(c, r.Database, tables) {
		own := r.Replaced && identity.Table == r.Identity.Table
		if !own && !slices.Contains(r.Heirs, identity) {
			r.Heirs = append(r.Heirs, identity)
		}
	}
	return r
}

// guardedRemoval is a change to the default identity that gives way where any other would be refused.
type guardedRemoval struct {
	guardedChange
	removal Removal
}

// beginRemoval makes the removal known before it looks for heirs, so that it sees each one or is seen by it.
func beginRemoval(c *reconcile.Client, removal Removal, planning bool) guardedRemoval {
	removals(c).Put(removal.Database, removal.Identity.Table, removal)
	change := Change{Database: removal.Database, Desired: removal.toDefault(), Prior: removal.Prior, Waivers: removal.Waivers}
	return guardedRemoval{guardedChange{Change: change, client: c, planning: planning}, removal}
}

func (g guardedRemoval) Terms() reconcile.Terms {
	terms := g.guardedChange.Terms()
	terms.Subject.WaivedOnProvider = !g.removal.Replaced
	return terms
}

func (g guardedRemoval) Read(ctx context.Context, tx *pg.Tx, locks []pg.Statement) (*snapshot, error) {
	return readSnapshot(ctx, tx, g.Desired.Table, locks)
}

func (g guardedRemoval) Desire(_ context.Context, _ *pg.Tx, s *snapshot) (ir.Identities, error) {
	if s.table == nil || !s.table.IsTable() {
		return nil, nil
	}
	return g.removal.withPlannedHeirs(g.client, s.facts.Tables).resets(s.facts.Tables), nil
}

func (guardedRemoval) Diff(s *snapshot, target ir.Identities) []diff.Step {
	return diff.Identity(s.facts.Tables, target)
}

// Check leaves it to the apply to see whether the table is still published, since its publication may go in the same run.
func (g guardedRemoval) Check(ctx context.Context, tx *pg.Tx, p proposal) ([]check.Finding, error) {
	if !g.planning {
		if err := g.keepIfBlocked(p, p.Live.facts.Tables.WithIdentities(p.Target)); err != nil {
			return nil, err
		}
	}
	return g.checkSteps(ctx, tx, p)
}

func (g guardedRemoval) Guard(_ context.Context, _ *pg.Tx, p proposal, after *snapshot) ([]check.Finding, error) {
	return nil, g.keepIfBlocked(p, after.facts.Tables)
}

func (g guardedRemoval) keepIfBlocked(p proposal, after *ir.Tables) error {
	if guards := g.guards(p, after, false); len(guards) > 0 {
		return &keptError{guards}
	}
	return nil
}

// keptError rolls back a reset that would block writes.
type keptError struct{ guards []check.Finding }

func (*keptError) Error() string { return "the identity stays as it is" }

// PlanRemoval checks a reset, and returns its heirs for Remove. It only reads.
func PlanRemoval(ctx context.Context, c *reconcile.Client, removal Removal) (reconcile.Plan, []ir.ReplicaIdentity, error) {
	g := beginRemoval(c, removal, true)
	p, err := reconcile.Preview(ctx, c, g)
	if c.Offline() || reconcile.IsNoDatabase(err) {
		return reconcile.Plan{}, removal.withPlannedHeirs(c, onlyTable(removal.Identity.Table)).Heirs, nil
	} else if err != nil {
		return reconcile.Plan{}, nil, err
	}
	return c.Plan(g.Terms().Subject, p.Findings, removal.Waivers, p.Steps), removal.withPlannedHeirs(c, p.Live.facts.Tables).Heirs, nil
}

// Remove goes back to the default identity. Where that would block writes it changes nothing, whatever is waived, and
// returns the reasons.
func Remove(ctx context.Context, c *reconcile.Client, removal Removal) ([]check.Report, error) {
	_, err := reconcile.Commit(ctx, c, beginRemoval(c, removal, false))
	if kept, ok := errors.AsType[*keptError](err); ok {
		return check.Kept(Subject(removal.Identity.Table.String()), kept.guards), nil
	}
	return nil, reconcile.UnlessNoDatabase(err)
}
