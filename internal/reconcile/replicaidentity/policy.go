package replicaidentity

import (
	"context"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// PolicyPlan is what a policy of the run means to do. A policy leaves alone what resources declare, but its apply knows
// only of those that its refresh saw, and of those that are applied too.
type PolicyPlan struct {
	Name ir.Name
	// Policy is nil for a removal.
	Policy *ir.IdentityPolicy
	// NewRule is set for a create or a change of rule, which no refresh has looked at.
	NewRule bool
	Changes ir.Identities
}

func policies(c *reconcile.Client) *reconcile.RunMap[ir.Name, PolicyPlan] {
	return reconcile.RunMapOf[ir.Name, PolicyPlan](c)
}

// AnnouncePolicy makes a policy's plan known to the rest of the run.
func AnnouncePolicy(c *reconcile.Client, database ir.Name, plan PolicyPlan) {
	policies(c).Put(database, plan.Name, plan)
}

// WantedByPolicy reports whether a policy that the run has planned so far, other than the named one, wants FULL on the table.
func WantedByPolicy(c *reconcile.Client, database, except ir.Name, tables *ir.Tables, table *ir.Table) bool {
	return slices.ContainsFunc(policies(c).All(database), func(plan PolicyPlan) bool { return plan.Name != except && plan.wantsFull(tables, table) })
}

func (p PolicyPlan) wantsFull(tables *ir.Tables, table *ir.Table) bool {
	parent := tables.Parent(table)
	return p.Policy != nil && p.Policy.WantsFull(tables, table, parent != nil && (parent.Identity.Mode == ir.IdentityFull || p.wantsFull(tables, parent)))
}

// PlannedWithPolicies is PlannedFor, after what the run's policies will set.
func PlannedWithPolicies(c *reconcile.Client, database ir.Name, tables *ir.Tables) []ir.ReplicaIdentity {
	var identities []ir.ReplicaIdentity
	for _, plan := range policies(c).All(database) {
		for _, table := range tables.All() {
			if identity, changes := plan.Changes[table.Name]; changes {
				identities = append(identities, ir.ReplicaIdentity{Table: table.Name, Identity: identity})
			}
		}
	}
	return append(identities, PlannedFor(c, database, tables)...)
}

// NoteWritten keeps what a policy has set from counting as a change behind a resource's back.
func NoteWritten(c *reconcile.Client, database ir.Name, identities ir.Identities) {
	for table, identity := range identities {
		written(c).Put(database, table, identity)
	}
}

type beginnings struct{}

// WhileNoneBegins runs work while no resource begins its apply, so that each is either known to work or comes after it.
func WhileNoneBegins(c *reconcile.Client, database ir.Name, work func()) {
	reconcile.RunMapOf[struct{}, beginnings](c).Update(database, struct{}{}, func(*beginnings) { work() })
}

type leftOutOfApply bool

// settled holds the resources that have planned no change, of which the apply will therefore know nothing.
func settled(c *reconcile.Client) *reconcile.RunMap[ir.TableName, leftOutOfApply] {
	return reconcile.RunMapOf[ir.TableName, leftOutOfApply](c)
}

// IsSettled reports whether the table's resource has planned no change.
func IsSettled(c *reconcile.Client, database ir.Name, table ir.TableName) bool {
	return bool(settled(c).Get(database, table))
}

// PeerWait is how long a resource or a policy gives the other kind to begin its plan, where the two could disagree.
const PeerWait = 300 * time.Millisecond

type policyDeadline struct{ time.Time }

// awaitPolicy waits once in a run.
func (g guardedChange) awaitPolicy(ctx context.Context) {
	deadline := reconcile.RunMapOf[struct{}, policyDeadline](g.client).Update(g.Database, struct{}{}, func(deadline *policyDeadline) {
		if deadline.IsZero() {
			deadline.Time = time.Now().Add(PeerWait)
		}
	})
	for len(policies(g.client).All(g.Database)) == 0 && time.Now().Before(deadline.Time) && ctx.Err() == nil {
		_ = pg.Sleep(ctx, PeerWait/10) // The loop ends with ctx.
	}
}

// againstPolicies reports whether an identity that needs no change must be applied all the same, for a policy to know of it.
func (g guardedChange) againstPolicies(ctx context.Context, p proposal) (takesPart bool, findings []check.Finding) {
	if g.Prior == nil || len(p.Steps) > 0 {
		return false, nil
	}
	mayDisagree := g.Desired.Identity.Mode == ir.IdentityDefault || g.Desired.Identity.Mode == ir.IdentityNothing
	if mayDisagree {
		g.awaitPolicy(ctx)
	}
	settled(g.client).Put(g.Database, g.Desired.Table, true)
	tables := p.Live.facts.Tables
	for _, plan := range policies(g.client).All(g.Database) {
		for table, identity := range p.Target {
			to, changes := plan.Changes[table]
			overrides := changes && to != identity
			takesPart = takesPart || overrides || plan.NewRule && mayDisagree && plan.wantsFull(tables, tables.Get(table))
			if overrides && !plan.NewRule && plan.Policy != nil {
				findings = []check.Finding{publishing.PolicyOverrides(plan.Name, g.Desired.Table, check.AtTable)}
			}
		}
	}
	settled(g.client).Put(g.Database, g.Desired.Table, leftOutOfApply(!takesPart))
	return takesPart, findings
}

// stepsUnderTrigger tells the policies' triggers whose identities these are. With again, the tables that are right
// already get their ALTER too, since a trigger learns of them in no other way.
func stepsUnderTrigger(tables *ir.Tables, target ir.Identities, setBy diff.IdentitySetter, again bool) []diff.Step {
	names := slices.DeleteFunc(ir.SortedTables(target), func(name ir.TableName) bool {
		table := tables.Get(name)
		isRight := table.Identity == target[name] && !table.Identity.Dangling()
		return isRight && (!again || !table.Owned || table.Identity.Mode == ir.IdentityIndex)
	})
	if len(names) == 0 {
		return nil
	}
	return append([]diff.Step{diff.TellPolicies{SetBy: setBy}}, diff.SetIdentities(tables, target, names)...)
}
