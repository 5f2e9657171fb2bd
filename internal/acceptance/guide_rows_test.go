package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func guideCI(t *testing.T, e *acctest.Example) {
	f := e.Shop().LoginByVariables("disable").Write("provider.tf", e.File("provider.tf"))
	f.Config(acctest.PublicationHCL("p", `tables = ["sales.page_views"]`))
	f.Plan("-var", `fail_on=["guard"]`).Refuses("unidentified-published-table")

	f.Config(acctest.PublicationHCL("p", `tables = ["sales.orders"]`))
	e.Script(f, "pull-request.sh")
	e.Script(f, "merge.sh")
	acctest.Equal(t, f.DB.Strings("SELECT tablename FROM pg_publication_tables"), []string{"orders"})
}

// warehouse writes the guide's module. Its publisher is a server of its own, since the example names its slot.
func warehouse(t *testing.T, e *acctest.Example, module string) (subscriber *acctest.Fixture, publisher *pgtest.DB) {
	publisher = e.OwnShop(pgtest.Options{}, acctest.ShopRowsSQL, "CREATE PUBLICATION orders FOR TABLE sales.customers, sales.orders").DB
	subscriber = acctest.FixtureOn(t, pgtest.SharedSubscriber(t).NewDB(t, acctest.CheckoutFile(t, "examples", "schema.sql")))
	from := publisher.Endpoint().ConnInfo()
	subscriber.Remove("provider.tf").Config(module).Env("TF_VAR_subscriber="+subscriber.DB.Endpoint().ConnInfo(), "TF_VAR_publisher="+from, "TF_VAR_conninfo="+from)
	return subscriber, publisher
}

func guideRows(t *testing.T, e *acctest.Example) {
	const count = "SELECT count(*) FROM sales.orders"
	f, publisher := warehouse(t, e, e.File("main.tf"))
	f.Apply().OK()
	acctest.Equal(t, f.DB.Value(count), "1")
	publisher.Exec("INSERT INTO sales.orders (customer_id, total) SELECT 1, n FROM generate_series(1, 500) n")
	f.Destroy().OK()
	acctest.Equal(t, f.DB.Value(count), "501")
}

func exampleSubscriptionData(t *testing.T, e *acctest.Example) {
	const failure = "The warehouse is not replicating"
	f, _ := warehouse(t, e, acctest.CheckoutFile(t, "examples", "guides", "rows", "main.tf"))
	f.Apply().OK()
	running := f.Write("check.tf", e.File("data-source.tf")).Plan().OK()
	running.Omits("Check block")
	f.DB.Exec("ALTER SUBSCRIPTION warehouse DISABLE")
	f.Apply("-refresh-only").OK().Says(failure)
}
