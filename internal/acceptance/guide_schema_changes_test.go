package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// guideSchemaChanges starts from an empty subscriber, and requires that the guide shows the plan which its migration gives.
func guideSchemaChanges(t *testing.T, e *acctest.Example) {
	publisher := e.OwnShop(pgtest.Options{}, acctest.ShopRowsSQL, "CREATE PUBLICATION sales FOR TABLES IN SCHEMA sales").DB
	f, from := acctest.FixtureOn(t, pgtest.SharedSubscriber(t).NewDB(t)), publisher.Endpoint().ConnInfo()
	f.Remove("provider.tf").Config(e.File("main.tf")).Env("TF_VAR_subscriber="+f.DB.Endpoint().ConnInfo(), "TF_VAR_publisher="+from, "TF_VAR_conninfo="+from)
	f.Apply().OK()
	acctest.Equal(t, f.DB.Value("SELECT total FROM sales.orders"), "10.00")

	publisher.Exec(e.File("migration.sql"))
	publisher.Exec("INSERT INTO sales.invoices VALUES (1); INSERT INTO sales.orders (customer_id, total, tier) VALUES (1, 1, 'gold')")
	f.Apply("-refresh-only").OK()
	var shown strings.Builder
	for _, entry := range f.State("postgresql_subscription.replica")["pending"].([]any) {
		fmt.Fprintf(&shown, "    - %q,\n", entry)
	}
	if guide := acctest.CheckoutFile(t, "templates", "guides", "schema-changes.md.tmpl"); !strings.Contains(guide, "[\n"+shown.String()+"  ]") {
		t.Errorf("the guide does not show these entries of pending:\n%s", &shown)
	}
	f.Apply().OK()
	acctest.Equal(t, f.DB.Strings("SELECT order_id, tier FROM sales.invoices, sales.orders ORDER BY id"), []string{"1|free", "1|gold"})
	f.Plan().OK().Empty()
}
