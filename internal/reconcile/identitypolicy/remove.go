package identitypolicy

import (
	"context"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// Removal asks for a policy to end.
type Removal struct {
	Database ir.Name
	Prior    *ir.IdentityPolicy
	Memory   Memory
	Waivers  check.Waivers
	// KeepsIdentities is set where a successor takes over the same tables.
	KeepsIdentities bool
}

// asChange is a change to a policy that covers nothing.
func (r Removal) asChange() Change {
	return Change{
		Database: r.Database, Desired: &ir.IdentityPolicy{Name: r.Prior.Name}, Prior: r.Prior, Memory: r.Memory, Waivers: r.Waivers,
		isRemoval: true, keepsIdentities: r.KeepsIdentities,
	}
}

// PlanRemoval checks the end of a policy, and returns the memory that Remove is to go by. It only reads.
func PlanRemoval(ctx context.Context, c *reconcile.Client, removal Removal) (reconcile.Plan, Memory, error) {
	plan, tables, err := readAndPlan(ctx, c, removal.asChange())
	if tables == nil {
		return plan, removal.Memory, err
	}
	return plan, removal.Memory.withoutTakenOver(c, removal.Database, tables), err
}

// Remove drops the trigger, and gives the default identity back to the tables that have FULL from the policy. It leaves
// those where that would block writes, and returns the reasons.
func Remove(ctx context.Context, c *reconcile.Client, removal Removal) ([]check.Report, error) {
	change := removal.asChange()
	_, kept, err := apply(ctx, c, change)
	return check.IdentitiesKept(change.subject(), "left FULL on some tables", kept), reconcile.UnlessNoDatabase(err)
}
