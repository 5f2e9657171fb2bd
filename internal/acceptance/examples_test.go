package acceptance

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// exampleTests holds the test of each directory under examples/.
var exampleTests = map[string]func(*testing.T, *example){
	".":           exampleSchema,
	"provider":    exampleProvider,
	"replication": exampleReplication,

	"resources/postgresql_publication":      examplePublication,
	"resources/postgresql_replica_identity": exampleIdentity,
	"resources/postgresql_replication_slot": exampleSlot,
	"resources/postgresql_subscription":     exampleSubscription,

	"data-sources/postgresql_publication":       examplePublicationData,
	"data-sources/postgresql_publications":      examplePublicationsData,
	"data-sources/postgresql_replication_slots": exampleSlotsData,
	"data-sources/postgresql_subscriptions":     exampleSubscriptionsData,

	"list-resources/postgresql_publication":      exampleList(ordersPublicationSQL, ".orders"),
	"list-resources/postgresql_replica_identity": exampleList("ALTER TABLE sales.page_views REPLICA IDENTITY FULL", ".sales.page_views"),
	"actions/postgresql_retype_column":           exampleRetypeAction,

	"guides/busy-databases":  guideBusyDatabases,
	"guides/cdc":             guideCDC,
	"guides/consumers":       guideConsumers,
	"guides/findings":        guideFindings,
	"guides/privileges":      guidePrivileges,
	"guides/retype":          guideRetype,
	"guides/terraform-cloud": guideTerraformCloud,
}

// The tests of these need other programs, and so the build tag extras.
const (
	migratingExample = "guides/migrating"
	upgradeExample   = "guides/upgrade"
)

const (
	ordersPublicationSQL = "CREATE PUBLICATION orders FOR TABLE sales.orders"
	euPublicationSQL     = `ALTER TABLE sales.customers REPLICA IDENTITY USING INDEX customers_id_region;
		CREATE PUBLICATION eu_sales FOR TABLE sales.customers (id, name, region) WHERE (region = 'eu')`
	shopRowsSQL = `INSERT INTO sales.customers (name, region, tax_id) VALUES ('a', 'eu', 'secret'), ('b', 'us', 'secret');
		INSERT INTO sales.orders (customer_id, total) VALUES (1, 10); INSERT INTO sales.page_views VALUES ('/', 1)`
	shopPublished = "SELECT pubname, tablename FROM pg_publication_tables ORDER BY 1, 2"
)

func TestExamples(t *testing.T) {
	versionIndependent(t)
	needsPostgreSQL(t, 15)
	t.Parallel()
	for dir, test := range exampleTests {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			test(t, openExample(t, dir))
		})
	}
}

func TestEveryExampleHasATest(t *testing.T) {
	t.Parallel()
	root := filepath.Join(checkout, "examples")
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.Name() == ".terraform" {
			return fs.SkipDir
		}
		dir, err := filepath.Rel(root, filepath.Dir(path))
		if isExampleFile(entry) && exampleTests[dir] == nil && dir != migratingExample && dir != upgradeExample {
			t.Errorf("no test uses %s; add its directory to exampleTests", path)
		}
		return err
	}))
}

// imports takes the object at the address over in each of the three ways, starting from no state for it each time.
func (e *example) imports(f *fixture, address string, want tfcli.Action) {
	e.t.Helper()
	f.run("state", "rm", address).ok()
	f.write("import.tf", e.file("import-by-string-id.tf")).plan().quiet().plans(changes{address: want})
	if byIdentity := e.file("import-by-identity.tf"); !cli.OpenTofu && cli.Minor >= 12 {
		f.write("import.tf", byIdentity).plan().quiet().plans(changes{address: want})
	}
	e.script(f.remove("import.tf"), "import.sh")
	equal(e.t, f.state(address) != nil, true)
}

func exampleSchema(t *testing.T, e *example) {
	db := pgtest.NewDB(t, e.file("schema.sql"))
	equal(t, db.Strings(`SELECT relname FROM pg_class WHERE relnamespace = 'sales'::regnamespace AND relkind = 'r' AND NOT relhasindex`), []string{"page_views"})
}

// connectsOverTLS applies a publication through an example's provider block, on a server that refuses plain text.
func (e *example) connectsOverTLS(name, source string) {
	ca := pgtest.NewCA(e.t)
	f := e.ownShop(pgtest.Options{CA: ca, HBA: []string{"hostnossl all all 127.0.0.1/32 reject"}}).withSource(source)
	f.loginByVariables("disable").env("TF_VAR_host="+f.db.Endpoint().Host, "TF_VAR_ca_certificate="+ca.CertPEM).
		write(name, e.file(name)).write("orders.tf", `resource "postgresql_publication" "orders" {
			name   = "orders"
			tables = ["sales.orders"]
		}`).apply().quiet()
	equal(e.t, f.db.Strings(shopPublished), []string{"orders|orders"})
}

func exampleProvider(_ *testing.T, e *example) { e.connectsOverTLS("provider.tf", tfcli.Source) }

func exampleReplication(t *testing.T, e *example) {
	f, subscriber := e.ownShop(pgtest.Options{}, shopRowsSQL), e.ownShop(pgtest.Options{}).db
	f.remove("provider.tf").write("versions.tf", e.file("providers.tf")).config(e.file("main.tf")).
		env("TF_VAR_publisher="+f.db.Endpoint().ConnInfo(), "TF_VAR_subscriber="+subscriber.Endpoint().ConnInfo()).apply().quiet()
	equal(t, subscriber.Strings("SELECT * FROM sales.customers"), []string{"1|a|eu|NULL"})
}

func examplePublication(t *testing.T, e *example) {
	f := e.shop().write("forms.tf", e.file("resource-forms.tf")).config(e.file("resource.tf"))
	f.apply().quiet()
	equal(t, f.db.Strings("SELECT attnames, rowfilter FROM pg_publication_tables WHERE pubname = 'eu_sales' AND tablename = 'customers'"),
		[]string{"{id,name,region}|(region = 'eu'::text)"})
	equal(t, slices.DeleteFunc(f.db.Strings(shopPublished), func(row string) bool { return strings.HasPrefix(row, "archive|") }),
		[]string{"eu_sales|customers", "eu_sales|orders", "ledger|payments", "search|orders", "search|products"})
	f.db.Exec(shopRowsSQL + "; UPDATE sales.customers SET name = 'c'; UPDATE sales.page_views SET views = 2")
	e.imports(f, "postgresql_publication.eu", tfcli.Import)
}

func exampleIdentity(t *testing.T, e *example) {
	f := e.shop().config(e.file("resource.tf"))
	f.apply().quiet()
	equal(t, f.db.Strings("SELECT relname, relreplident FROM pg_class WHERE relreplident IN ('f', 'i') ORDER BY 1"),
		[]string{"customers|i", "page_views|f", "payments|f", "payments_2025|f", "payments_2026|f"})
	e.imports(f, "postgresql_replica_identity.customers", tfcli.Import)
}

func exampleSlot(t *testing.T, e *example) {
	f := e.ownShop(pgtest.Options{}).config(e.file("resource.tf"))
	f.apply().quiet()
	equal(t, f.db.Value("SELECT slot_name, plugin FROM pg_replication_slots"), "orders_reader|pgoutput")
	e.imports(f, "postgresql_replication_slot.orders", tfcli.Import)
}

func exampleSubscription(t *testing.T, e *example) {
	needsCLI(t, 11)
	publisher := e.ownShop(pgtest.Options{}, shopRowsSQL, ordersPublicationSQL).db.Endpoint()
	f := e.ownShop(pgtest.Options{}).config(e.file("resource.tf"))
	f.env("TF_VAR_publisher_conninfo="+conninfoWithoutPassword(publisher), "TF_VAR_replication_password="+publisher.Password).apply().quiet()
	equal(t, f.db.Value("SELECT total FROM sales.orders"), "10.00")
	equal(t, strings.Contains(f.read("terraform.tfstate"), publisher.Password), false)
	// No import can know the timeouts block.
	e.imports(f, "postgresql_subscription.warehouse", tfcli.Update)
}

func examplePublicationData(t *testing.T, e *example) {
	applied := e.shop(ordersPublicationSQL).config(e.file("data-source.tf")).apply().quiet()
	equal(t, output[map[string][]string](applied, "published_columns"), map[string][]string{"sales.orders": {"id", "customer_id", "total"}})
}

func examplePublicationsData(t *testing.T, e *example) {
	applied := e.shop(ordersPublicationSQL, "CREATE PUBLICATION stray").config(e.file("data-source.tf")).apply().ok()
	equal(t, output[[]string](applied.warns("unmanaged-publication", "stray"), "strays"), []string{"stray"})
}

func exampleSubscriptionsData(t *testing.T, e *example) {
	f := e.shop()
	for _, name := range []string{"warehouse", "stray"} {
		f.db.Exec("CREATE SUBSCRIPTION " + name + " CONNECTION " + pgtest.Literal(f.db.Endpoint().ConnInfo()) + " PUBLICATION orders WITH (connect = false)")
	}
	applied := f.config(e.file("data-source.tf")).apply().ok()
	equal(t, output[[]string](applied.warns("unmanaged-subscription", "stray"), "strays"), []string{"stray"})
}

func exampleSlotsData(t *testing.T, e *example) {
	f := e.ownShop(pgtest.Options{}, "SELECT pg_create_logical_replication_slot('idle', 'pgoutput')", shopRowsSQL)
	held := output[map[string]int](f.config(e.file("data-source.tf")).apply().quiet(), "bytes_held_by_idle_slots")
	equal(t, len(held) == 1 && held["idle"] > 0, true)
}

func exampleList(setup, found string) func(*testing.T, *example) {
	return func(t *testing.T, e *example) {
		needsTerraform(t, 14)
		f := e.shop(setup)
		f.write("find.tfquery.hcl", e.file("list-resource.tfquery.hcl")).run("query").quiet().says(f.db.Name + found)
	}
}

func exampleRetypeAction(t *testing.T, e *example) {
	needsTerraform(t, 14)
	f := e.shop(euPublicationSQL).config(e.file("action.tf"))
	requireRetyped(t, f.db, func() { e.script(f, "invoke.sh") })
}
