package replicaidentity

import (
	"cmp"
	"slices"
	"sync"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// PolicyPlan is what a policy of the run means to do.
type PolicyPlan struct {
	Name ir.Name
	// Policy is nil for a removal.
	Policy *ir.IdentityPolicy
	// NewRule is set for a create, a removal, or a change of the rule.
	NewRule bool
	Changes ir.Identities
	Waivers check.Waivers
}

// policyRecord is what the policies and the identity resources of one database know of each other in a run.
type policyRecord struct {
	policies []PolicyPlan
	// unchanged holds the resources that have planned no change. Terraform leaves them out of the apply, so a policy's
	// apply knows of them only by their notes in the catalog.
	unchanged []declaration
	// applyStart is held by a resource while it makes its apply known, and by a policy that must see every such apply.
	applyStart *sync.Mutex
}

func updatePolicyRecord(c *reconcile.Client, database ir.Name, change func(*policyRecord)) policyRecord {
	return reconcile.RunMapOf[struct{}, policyRecord](c).Update(database, struct{}{}, change)
}

func plannedPolicies(c *reconcile.Client, database ir.Name) []PolicyPlan {
	return updatePolicyRecord(c, database, func(*policyRecord) {}).policies
}

// WhileNoApplyStarts runs work while no resource starts its apply, so that each is either known to work or comes after it.
func WhileNoApplyStarts(c *reconcile.Client, database ir.Name, work func()) {
	record := updatePolicyRecord(c, database, func(r *policyRecord) { r.applyStart = cmp.Or(r.applyStart, &sync.Mutex{}) })
	record.applyStart.Lock()
	defer record.applyStart.Unlock()
	work()
}

// AnnouncePolicy makes a policy's plan known to the rest of the run. It reports the resources that were planned earlier,
// and whose identity the policy's apply would override.
func AnnouncePolicy(c *reconcile.Client, database ir.Name, plan PolicyPlan) []check.Report {
	record := updatePolicyRecord(c, database, func(r *policyRecord) { r.policies = append(r.policies, plan) })
	var reports []check.Report
	for _, resource := range record.unchanged {
		// Unlike an update, a removal can tell its apply of the resources that its plan has seen.
		takesFullBack := plan.Policy != nil && plan.overrides(resource, ir.IdentityDefault)
		if takesFullBack || plan.overrides(resource, ir.IdentityFull) {
			reports = append(reports, reportOverridden(c, plan, resource)...)
		}
	}
	return reports
}

// checkPolicies is the counterpart of AnnouncePolicy, for a resource that is planned after a policy. It also reports
// whether a policy will take FULL back from the resource's tables, so that the resource must be applied again.
func (g guardedChange) checkPolicies(p proposal) (reports []check.Report, restores bool) {
	resource := g.declaration(p)
	isUnchanged := g.Prior != nil && !altersTables(p.Steps)
	record := updatePolicyRecord(g.client, g.Database, func(r *policyRecord) {
		if isUnchanged {
			r.unchanged = append(r.unchanged, resource)
		}
	})
	for _, plan := range record.policies {
		if isUnchanged && plan.overrides(resource, ir.IdentityFull) {
			reports = append(reports, reportOverridden(g.client, plan, resource)...)
		}
		restores = restores || plan.overrides(resource, ir.IdentityDefault)
	}
	return reports, restores
}

// overrides reports whether the policy gives the mode to a table for which the resource declares another.
func (p PolicyPlan) overrides(resource declaration, mode ir.IdentityMode) bool {
	for table, identity := range resource.target {
		if p.Changes[table].Mode == mode && identity.Mode != mode {
			return true
		}
	}
	return false
}

// reportOverridden gives the same report whichever of the two resources is planned second.
func reportOverridden(c *reconcile.Client, plan PolicyPlan, resource declaration) []check.Report {
	table := resource.identity.Table
	findings := []check.Finding{publishing.PolicyOverrides(plan.Name, table)}
	return c.Reports(Subject(table.String()), findings, slices.Concat(plan.Waivers, resource.waivers))
}

// WantedByPolicy reports whether a policy that the run has planned so far, other than the named one, wants FULL on the table.
func WantedByPolicy(c *reconcile.Client, database, except ir.Name, tables *ir.Tables, table *ir.Table) bool {
	return slices.ContainsFunc(plannedPolicies(c, database), func(plan PolicyPlan) bool { return plan.Name != except && plan.wantsFull(tables, table) })
}

func (p PolicyPlan) wantsFull(tables *ir.Tables, table *ir.Table) bool {
	parent := tables.Parent(table)
	return p.Policy != nil && p.Policy.WantsFull(tables, table, parent != nil && (parent.Identity.Mode == ir.IdentityFull || p.wantsFull(tables, parent)))
}

// PlannedWithPolicies returns the identities that the policies planned so far will set, and then those of PlannedFor.
func PlannedWithPolicies(c *reconcile.Client, database ir.Name, tables *ir.Tables) []ir.ReplicaIdentity {
	var identities []ir.ReplicaIdentity
	for _, plan := range plannedPolicies(c, database) {
		for _, table := range tables.All() {
			identity, changes := plan.Changes[table.Name]
			passesToAnother := plan.NewRule && identity.Mode == ir.IdentityDefault && WantedByPolicy(c, database, plan.Name, tables, table)
			if changes && !passesToAnother {
				identities = append(identities, ir.ReplicaIdentity{Table: table.Name, Identity: identity})
			}
		}
	}
	return append(identities, PlannedFor(c, database, tables)...)
}

// stepsUnderTrigger tells the policies' triggers who sets the identities. With alterAll, the tables that are right
// already get their ALTER too, since a trigger learns of them in no other way.
func stepsUnderTrigger(tables *ir.Tables, target ir.Identities, setBy diff.IdentitySetter, alterAll bool) []diff.Step {
	names := slices.DeleteFunc(ir.SortedTables(target), func(name ir.TableName) bool {
		table := tables.Get(name)
		isRight := table.Identity == target[name] && !table.Identity.Dangling()
		return isRight && (!alterAll || !table.Owned || table.Identity.Mode == ir.IdentityIndex)
	})
	if len(names) == 0 {
		return nil
	}
	return append([]diff.Step{diff.TellPolicies{SetBy: setBy}}, diff.SetIdentities(tables, target, names)...)
}
