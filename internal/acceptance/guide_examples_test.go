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

// loginAs gives a password to a role that an example has made.
func loginAs(db *pgtest.DB, role string) pgtest.Endpoint {
	login := db.Endpoint()
	login.User = role
	db.Exec("ALTER ROLE " + role + " PASSWORD " + pgtest.Literal(login.Password))
	return login
}

const shopRowSecurity = "ALTER TABLE sales.orders ENABLE ROW LEVEL SECURITY"

func guidePrivileges(t *testing.T, e *acctest.Example) {
	acctest.NeedsPostgreSQL(t, 16)
	const owned = "CREATE ROLE app_owner; ALTER TABLE sales.customers OWNER TO app_owner; ALTER TABLE sales.orders OWNER TO app_owner"
	f := e.OwnShop(pgtest.Options{}, acctest.ShopRowsSQL, owned, shopRowSecurity, e.File("publisher.sql"))
	f.Config(acctest.CheckoutFile(t, "examples/resources/postgresql_publication/resource.tf")).ProviderAt(loginAs(f.DB, "terraform")).Apply().Quiet()
	f.ProviderAt(loginAs(f.DB, "planner")).Plan().Quiet().Empty()

	subscriber, replicator := e.OwnShop(pgtest.Options{}, owned, shopRowSecurity, e.File("subscriber.sql")), loginAs(f.DB, "replicator")
	subscriber.ProviderAt(loginAs(subscriber.DB, "terraform")).Config(fmt.Sprintf(`resource "postgresql_subscription" "eu" {
		name            = "eu"
		publications    = ["eu_sales"]
		conninfo        = %q
		password_wo     = %q
		check_publisher = true
	}`, acctest.LinkConnInfo(replicator), replicator.Password)).Apply().Quiet()
	subscriber.DB.WaitFor("SELECT name, total FROM sales.customers, sales.orders", "a|10.00")
	f.DB.Exec("UPDATE sales.customers SET name = 'c'; TRUNCATE sales.orders")
	subscriber.DB.WaitFor("SELECT name, (SELECT count(*) FROM sales.orders) FROM sales.customers", "c|0")
}

// guideCDC does, as the connector's role, what the connector would: a heartbeat, a snapshot, and a read of the slot.
func guideCDC(t *testing.T, e *acctest.Example) {
	f := e.OwnShop(pgtest.Options{}, shopRowSecurity, e.File("connector.sql")).Config(e.File("main.tf"))
	properties := acctest.Output[map[string]string](f.Apply().Quiet(), "connector_properties")
	acctest.Equal(t, properties["table.include.list"], `sales\.customers,sales\.heartbeat,sales\.orders`)

	connector := loginAs(f.DB, "debezium")
	read := func(sql string, args ...any) []string {
		rows, err := connector.TryStrings(sql, args...)
		acctest.Must(t, err)
		return rows
	}
	acctest.Must(t, connector.TryExec(properties["heartbeat.action.query"]))
	f.DB.Exec(acctest.ShopRowsSQL)
	acctest.Equal(t, read("SELECT count(*) FROM sales.customers, sales.heartbeat, sales.orders"), []string{"2"})
	const changes = `SELECT chr(get_byte(data, 0)) FROM pg_logical_slot_peek_binary_changes($1, NULL, NULL, 'proto_version', '1', 'publication_names', $2)
		WHERE chr(get_byte(data, 0)) IN ('I', 'U')`
	acctest.Equal(t, read(changes, properties["slot.name"], properties["publication.name"]), []string{"U", "I", "I", "I"})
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
