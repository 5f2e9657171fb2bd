package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/pgtest"
)

func guideFindings(t *testing.T, e *example) {
	f := e.shop().config(e.file("waive.tf"))
	f.apply().quiet()
	equal(t, f.db.Strings(shopPublished), []string{"traffic|orders", "traffic|page_views"})
}

func guideConsumers(t *testing.T, e *example) {
	f := e.shop(shopRowsSQL).config(`resource "postgresql_publication" "orders" {
		name   = "orders"
		tables = ["sales.orders"]
	}`)
	f.apply().quiet()
	subscriber := f.db.Subscribe("orders")
	f.config(e.file("swap.tf")).apply().ok().lacks("publication-in-use").lacks("unidentified-published-table")
	equal(t, f.db.Value("SELECT puballtables FROM pg_publication"), "t")
	f.db.Exec("UPDATE sales.orders SET total = 11")
	subscriber.WaitFor("SELECT total FROM sales.orders", "11.00")
}

func guideTerraformCloud(_ *testing.T, e *example) {
	e.connectsOverTLS("main.tf", "app.terraform.io/my-organization/postgresql")
}

func guidePrivileges(t *testing.T, e *example) {
	f := e.ownShop(pgtest.Options{}, shopRowsSQL,
		"CREATE ROLE app_owner; ALTER TABLE sales.customers OWNER TO app_owner; ALTER TABLE sales.orders OWNER TO app_owner", e.file("publisher.sql"))
	as := func(role string) pgtest.Endpoint {
		login := f.db.Endpoint()
		login.User = role
		f.db.Exec("ALTER ROLE " + role + " PASSWORD " + pgtest.Literal(login.Password))
		return login
	}
	f.config(checkoutFile(t, "examples/resources/postgresql_publication/resource.tf")).providerAt(as("terraform")).apply().quiet()
	f.providerAt(as("planner")).plan().quiet().empty()

	subscriber := f.db.Replica()
	subscriber.Exec("CREATE SUBSCRIPTION s CONNECTION " + pgtest.Literal(as("replicator").ConnInfo()) + " PUBLICATION eu_sales")
	subscriber.WaitFor("SELECT name, total FROM sales.customers, sales.orders", "a|10.00")
}

func guideCDC(t *testing.T, e *example) {
	f := e.ownShop(pgtest.Options{}).config(e.file("main.tf"))
	properties := output[map[string]string](f.apply().quiet(), "connector_properties")
	equal(t, properties["table.include.list"], `sales\.customers,sales\.orders`)

	f.db.Exec(shopRowsSQL)
	const inserts = `SELECT count(*) FROM pg_logical_slot_peek_binary_changes($1, NULL, NULL, 'proto_version', '1', 'publication_names', $2)
		WHERE get_byte(data, 0) = ascii('I')`
	equal(t, f.db.Value(inserts, properties["slot.name"], properties["publication.name"]), "3")
}

func guideBusyDatabases(t *testing.T, e *example) {
	f := e.shop().loginByVariables("disable").config(e.file("main.tf"))
	f.apply().quiet()
	equal(t, f.db.Value("SELECT relreplident FROM pg_class WHERE oid = 'sales.orders'::regclass"), "f")
}

func guideRetype(t *testing.T, e *example) {
	db := e.shop(euPublicationSQL).db
	equal(t, db.Value(e.file("find.sql")), "eu_sales|id, name, region|(region = 'eu'::text)")
	requireRetyped(t, db, func() { db.Exec(e.file("retype.sql")) })
}

// requireRetyped requires that retype makes sales.customers.id a bigint, and changes no publication or identity.
func requireRetyped(t *testing.T, db *pgtest.DB, retype func()) {
	t.Helper()
	before := db.Dump()
	retype()
	equal(t, typeOfColumn(db, "sales.customers", "id"), "bigint")
	equal(t, db.Dump(), before)
}

func TestReadmeConfigurationDrawsNoWarning(t *testing.T) {
	versionIndependent(t)
	needsPostgreSQL(t, 15)
	t.Parallel()
	_, rest, _ := strings.Cut(checkoutFile(t, "README.md"), "```hcl\n")
	config, _, _ := strings.Cut(rest, "```")
	f := newFixture(t, checkoutFile(t, "examples", "schema.sql")).loginByVariables("disable").remove("versions.tf").config(config)
	f.apply().quiet()
	f.plan().quiet().empty()
	equal(t, f.db.Strings(shopPublished), []string{"eu_sales|customers", "eu_sales|orders"})
}
