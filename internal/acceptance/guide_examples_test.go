package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func guideFindings(t *testing.T, e *acctest.Example) {
	f := e.Shop().Config(e.File("waive.tf"))
	f.Apply().Quiet()
	acctest.Equal(t, f.DB.Strings(shopPublished), []string{"traffic|orders", "traffic|page_views"})
}

// guideConsumers renames a publication by the guide's steps and then swaps it, with a write before each step.
func guideConsumers(t *testing.T, e *acctest.Example) {
	publication := func(name string) string {
		return fmt.Sprintf("resource \"postgresql_publication\" %[1]q {\nname = %[1]q\ntables = [\"sales.orders\"]\n}\n", name)
	}
	f := e.Shop().Config(publication("former"))
	write := func() { f.DB.Exec("INSERT INTO sales.orders (customer_id, total) VALUES (1, 1)") }
	f.Apply().Quiet()
	subscriber := f.DB.Subscribe("former")

	write()
	f.Config(publication("former") + publication("orders")).Apply().Quiet()
	write()
	f.DB.WaitFor(fmt.Sprintf("SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots WHERE slot_name = '%s'",
		f.DB.Value("SELECT pg_current_wal_lsn()"), subscriber.Subscription), "t")
	write()
	subscriber.Exec("ALTER SUBSCRIPTION " + subscriber.Subscription + " SET PUBLICATION orders")
	write()
	f.Config(e.File("swap.tf")).Apply().OK().Lacks("publication-in-use").Lacks("unidentified-published-table")
	acctest.Equal(t, f.DB.Value("SELECT pubname, puballtables FROM pg_publication"), "orders|t")
	write()
	subscriber.WaitSame("SELECT * FROM sales.orders ORDER BY id")
}

func guideTerraformCloud(_ *testing.T, e *acctest.Example) {
	connectsOverTLS(e, "main.tf", "app.terraform.io/my-organization/postgresql")
}

func guidePrivileges(t *testing.T, e *acctest.Example) {
	f := e.OwnShop(pgtest.Options{}, acctest.ShopRowsSQL,
		"CREATE ROLE app_owner; ALTER TABLE sales.customers OWNER TO app_owner; ALTER TABLE sales.orders OWNER TO app_owner", e.File("publisher.sql"))
	as := func(role string) pgtest.Endpoint {
		login := f.DB.Endpoint()
		login.User = role
		f.DB.Exec("ALTER ROLE " + role + " PASSWORD " + pgtest.Literal(login.Password))
		return login
	}
	f.Config(acctest.CheckoutFile(t, "examples/resources/postgresql_publication/resource.tf")).ProviderAt(as("terraform")).Apply().Quiet()
	f.ProviderAt(as("planner")).Plan().Quiet().Empty()

	subscriber := f.DB.Replica()
	subscriber.Exec("CREATE SUBSCRIPTION s CONNECTION " + pgtest.Literal(as("replicator").ConnInfo()) + " PUBLICATION eu_sales")
	subscriber.WaitFor("SELECT name, total FROM sales.customers, sales.orders", "a|10.00")
}

func guideCDC(t *testing.T, e *acctest.Example) {
	f := e.OwnShop(pgtest.Options{}).Config(e.File("main.tf"))
	properties := acctest.Output[map[string]string](f.Apply().Quiet(), "connector_properties")
	acctest.Equal(t, properties["table.include.list"], `sales\.customers,sales\.orders`)

	f.DB.Exec(acctest.ShopRowsSQL)
	const inserts = `SELECT count(*) FROM pg_logical_slot_peek_binary_changes($1, NULL, NULL, 'proto_version', '1', 'publication_names', $2)
		WHERE get_byte(data, 0) = ascii('I')`
	acctest.Equal(t, f.DB.Value(inserts, properties["slot.name"], properties["publication.name"]), "3")
}

func guideBusyDatabases(t *testing.T, e *acctest.Example) {
	f := e.Shop().LoginByVariables("disable").Config(e.File("main.tf"))
	f.Apply().Quiet()
	acctest.Equal(t, f.DB.Value("SELECT relreplident FROM pg_class WHERE oid = 'sales.orders'::regclass"), "f")
}

func guideRetype(t *testing.T, e *acctest.Example) {
	db := e.Shop(euPublicationSQL).DB
	acctest.Equal(t, db.Value(e.File("find.sql")), "eu_sales|id, name, region|(region = 'eu'::text)")
	requireRetyped(t, db, func() { db.Exec(e.File("retype.sql")) })
}

// requireRetyped requires that retype makes sales.customers.id a bigint, and changes no publication or identity.
func requireRetyped(t *testing.T, db *pgtest.DB, retype func()) {
	t.Helper()
	before := db.Dump()
	retype()
	acctest.Equal(t, acctest.TypeOfColumn(db, "sales.customers", "id"), "bigint")
	acctest.Equal(t, db.Dump(), before)
}

func TestReadmeConfigurationDrawsNoWarning(t *testing.T) {
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	_, rest, _ := strings.Cut(acctest.CheckoutFile(t, "README.md"), "```hcl\n")
	config, _, _ := strings.Cut(rest, "```")
	f := acctest.NewFixture(t, acctest.CheckoutFile(t, "examples", "schema.sql")).LoginByVariables("disable").Remove("versions.tf").Config(config)
	f.Apply().Quiet()
	f.Plan().Quiet().Empty()
	acctest.Equal(t, f.DB.Strings(shopPublished), []string{"eu_sales|customers", "eu_sales|orders"})
}
