package subscription

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/subscription"
)

// NewInventory makes the data source that names all subscriptions.
func NewInventory(session *base.Session) datasource.DataSource {
	return base.NewInventory(session, base.Inventory{Plural: "subscriptions", Unmanaged: check.UnmanagedSubscription, Names: subscription.Names})
}
