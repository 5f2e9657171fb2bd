package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func guideFindings(t *testing.T, e *example) {
	f := e.shop().config(e.file("waive.tf"))
	f.apply().quiet()
	equal(t, f.db.Strings(shopPublished), []string{"traffic|orders", "traffic|page_views"})
}

// guideConsumers renames a publication by the guide's steps and then swaps it, with a write before each step.
func guideConsumers(t *testing.T, e *example) {
	publication := func(name string) string {
		return fmt.Sprintf("resource \"postgresql_publication\" %[1]q {\nname = %[1]q\ntables = [\"sales.orders\"]\n}\n", name)
	}
	f := e.shop().config(publication("former"))
	write := func() { f.db.Exec("INSERT INTO sales.orders (customer_id, total) VALUES (1, 1)") }
	f.apply().quiet()
	subscriber := f.db.Subscribe("former")

	write()
	f.config(publication("former") + publication("orders")).apply().quiet()
	write()
	f.db.WaitFor(fmt.Sprintf("SELECT confirmed_flush_lsn >= '%s' FROM pg_replication_slots WHERE slot_name = '%s'",
		f.db.Value("SELECT pg_current_wal_lsn()"), subscriber.Subscription), "t")
	write()
	subscriber.Exec("ALTER SUBSCRIPTION " + subscriber.Subscription + " SET PUBLICATION orders")
	write()
	f.config(e.file("swap.tf")).apply().ok().lacks("publication-in-use").lacks("unidentified-published-table")
	equal(t, f.db.Value("SELECT pubname, puballtables FROM pg_publication"), "orders|t")
	write()
	subscriber.WaitSame("SELECT * FROM sales.orders ORDER BY id")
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
