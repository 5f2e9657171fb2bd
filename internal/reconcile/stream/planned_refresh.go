package stream

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// PlannedRefresh is what a subscription's planned change does to its list of tables.
type PlannedRefresh struct {
	// Refreshes is set if the subscription exists, and the change makes the list what the publications send by then.
	Refreshes bool
	// Added holds the tables that are known to be taken on.
	Added []ir.TableName
}

// PlannedRefreshes is by the subscription's name. A switchover that refers to the subscription is planned after it.
func PlannedRefreshes(c *reconcile.Client) *reconcile.RunMap[ir.Name, PlannedRefresh] {
	return reconcile.RunMapOf[ir.Name, PlannedRefresh](c)
}
