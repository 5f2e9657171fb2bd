package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const publishedColumns = "SELECT tablename, attnames FROM pg_publication_tables ORDER BY 1"

func guideLargeSchemas(t *testing.T, e *acctest.Example) {
	f := e.Shop(acctest.ShopRowsSQL).LoginByVariables("disable").Write("provider.tf", e.File("provider.tf"))
	f.Config(e.File("main.tf")).Apply().Quiet()
	f.DB.Exec("CREATE TABLE sales.clicks (url text)")
	f.Apply().Quiet().Plans(acctest.PublicationChanges(tfcli.Update, "sales"))
	acctest.RequireWrites(f, "sales.page_views", "sales.clicks", "sales.customers")
	acctest.Equal(t, f.DB.Strings(publishedColumns), []string{"clicks|{url}", "customers|{id,name,region}", "orders|{id,customer_id,total}", "page_views|{url,views}"})

	f.DB.Exec("CREATE TABLE sales.logins (id int PRIMARY KEY, password_hash text)")
	f.Plan().Refuses("forbidden-column-published", "password_hash")
}

func examplePublishableTables(t *testing.T, e *acctest.Example) {
	f := e.Shop().Config(e.File("data-source.tf"))
	f.Apply().Quiet()
	acctest.Equal(t, f.DB.Strings(publishedColumns),
		[]string{"customers|{id,name,region}", "orders|{id,customer_id,total}", "payments_2025|{id,paid_on,amount}", "payments_2026|{id,paid_on,amount}"})
}

func examplePolicy(_ *testing.T, e *acctest.Example) {
	f := e.Shop().Config(e.File("resource.tf"))
	f.Apply().Quiet()
	f.DB.Exec("CREATE TABLE later (id int)")
	acctest.RequireWrites(f, "sales.page_views", "later")
	requireImports(e, f, "postgresql_replica_identity_policy.keyless", tfcli.Import)
}

func examplePublicationTable(t *testing.T, e *acctest.Example) {
	owner := e.Shop().Config(e.File("owner.tf"))
	owner.Apply().Quiet()
	team := acctest.FixtureOn(t, owner.DB).Config(e.File("resource.tf"))
	team.Apply().Quiet()
	owner.Plan().Quiet().Empty()
	acctest.Equal(t, owner.DB.Strings(publishedColumns), []string{"orders|{id,total}", "products|{sku,name}"})
	requireImports(e, team, "postgresql_publication_table.orders", tfcli.Import)
}
