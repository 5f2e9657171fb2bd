package acceptance

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// exampleTests holds the test of each directory under examples/.
var exampleTests = map[string]func(*testing.T, *acctest.Example){
	".":           exampleSchema,
	"provider":    exampleProvider,
	"replication": exampleReplication,

	"resources/postgresql_publication":             examplePublication,
	"resources/postgresql_replica_identity":        exampleIdentity,
	"resources/postgresql_publication_table":       examplePublicationTable,
	"resources/postgresql_replica_identity_policy": examplePolicy,
	"resources/postgresql_replication_slot":        exampleSlot,
	"resources/postgresql_subscription":            exampleSubscription,
	"resources/postgresql_switchover":              exampleSwitchover,

	"data-sources/postgresql_publication":        examplePublicationData,
	"data-sources/postgresql_publications":       examplePublicationsData,
	"data-sources/postgresql_publishable_tables": examplePublishableTables,
	"data-sources/postgresql_replication_slots":  exampleSlotsData,
	"data-sources/postgresql_subscription":       exampleSubscriptionData,
	"data-sources/postgresql_subscriptions":      exampleSubscriptionsData,

	"data-sources/postgresql_subscription_comparison": exampleComparison,

	"list-resources/postgresql_publication":      exampleList(ordersPublicationSQL, ".orders"),
	"list-resources/postgresql_replica_identity": exampleList("ALTER TABLE sales.page_views REPLICA IDENTITY FULL", ".sales.page_views"),
	"actions/postgresql_retype_column":           exampleRetypeAction,

	"guides/busy-databases":  guideBusyDatabases,
	"guides/cdc":             guideCDC,
	"guides/ci":              guideCI,
	"guides/connecting":      guideConnecting,
	"guides/schema-changes":  guideSchemaChanges,
	"guides/rows":            guideRows,
	"guides/consumers":       guideConsumers,
	"guides/findings":        guideFindings,
	"guides/large-schemas":   guideLargeSchemas,
	"guides/privileges":      guidePrivileges,
	"guides/repair":          guideRepair,
	"guides/retype":          guideRetype,
	"guides/terraform-cloud": guideTerraformCloud,
}

const (
	ordersPublicationSQL = "CREATE PUBLICATION orders FOR TABLE sales.orders"
	euPublicationSQL     = `ALTER TABLE sales.customers REPLICA IDENTITY USING INDEX customers_id_region;
		CREATE PUBLICATION eu_sales FOR TABLE sales.customers (id, name, region) WHERE (region = 'eu')`
	shopPublished = "SELECT pubname, tablename FROM pg_publication_tables ORDER BY 1, 2"
)

func TestExamples(t *testing.T) {
	pgtest.AlsoOn(t, 19)
	pgtest.Long(t)
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	for dir, test := range exampleTests {
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			if dir != "resources/postgresql_publication" {
				acctest.VersionIndependent(t)
			}
			test(t, acctest.OpenExample(t, dir))
		})
	}
}

func TestEveryExampleHasATest(t *testing.T) {
	t.Parallel()
	root := filepath.Join(acctest.Checkout, "examples")
	testedWithExtras := []string{acctest.BastionExample, acctest.MigratingExample, acctest.UpgradeExample}
	acctest.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.Name() == ".terraform" {
			return fs.SkipDir
		}
		dir, err := filepath.Rel(root, filepath.Dir(path))
		if acctest.IsExampleFile(entry) && exampleTests[dir] == nil && !slices.Contains(testedWithExtras, dir) {
			t.Errorf("no test uses %s; add its directory to exampleTests", path)
		}
		return err
	}))
}

// requireImports takes the object at the address over in each of the three ways, starting from no state for it each time.
func requireImports(e *acctest.Example, f *acctest.Fixture, address string, want tfcli.Action) {
	e.T.Helper()
	f.Run("state", "rm", address).OK()
	f.Write("import.tf", e.File("import-by-string-id.tf")).Plan().Quiet().Plans(acctest.Changes{address: want})
	if byIdentity := e.File("import-by-identity.tf"); !acctest.CLI.OpenTofu && acctest.CLI.Minor >= 12 {
		f.Write("import.tf", byIdentity).Plan().Quiet().Plans(acctest.Changes{address: want})
	}
	e.Script(f.Remove("import.tf"), "import.sh")
	acctest.Equal(e.T, f.State(address) != nil, true)
}

func exampleSchema(t *testing.T, e *acctest.Example) {
	db := pgtest.NewDB(t, e.File("schema.sql"))
	acctest.Equal(t, db.Strings(`SELECT relname FROM pg_class WHERE relnamespace = 'sales'::regnamespace AND relkind = 'r' AND NOT relhasindex`), []string{"page_views"})
}

// connectsOverTLS applies a publication through an example's provider block, on a server that refuses plain text.
func connectsOverTLS(e *acctest.Example, name, source string) {
	ca := pgtest.NewCA(e.T)
	f := e.OwnShop(pgtest.Options{CA: ca, HBA: []string{"hostnossl all all 127.0.0.1/32 reject"}}).WithSource(source)
	f.LoginByVariables("disable").Env("TF_VAR_host="+f.DB.Endpoint().Host, "TF_VAR_ca_certificate="+ca.CertPEM).
		Write(name, e.File(name)).Write("orders.tf", `resource "postgresql_publication" "orders" {
			name   = "orders"
			tables = ["sales.orders"]
		}`).Apply().Quiet()
	acctest.Equal(e.T, f.DB.Strings(shopPublished), []string{"orders|orders"})
}

func exampleProvider(_ *testing.T, e *acctest.Example) {
	connectsOverTLS(e, "provider.tf", tfcli.Source)
}

func exampleReplication(t *testing.T, e *acctest.Example) {
	f, subscriber := e.OwnShop(pgtest.Options{}, acctest.ShopRowsSQL), e.OwnShop(pgtest.Options{}).DB
	f.Remove("provider.tf").Write("versions.tf", e.File("providers.tf")).Config(e.File("main.tf")).
		Env("TF_VAR_publisher="+f.DB.Endpoint().ConnInfo(), "TF_VAR_subscriber="+subscriber.Endpoint().ConnInfo()).Apply().Quiet()
	acctest.Equal(t, subscriber.Strings("SELECT * FROM sales.customers"), []string{"1|a|eu|NULL"})
}

func examplePublication(t *testing.T, e *acctest.Example) {
	f := e.Shop().Write("forms.tf", e.File("resource-forms.tf")).Config(e.File("resource.tf"))
	f.Apply().Quiet()
	acctest.Equal(t, f.DB.Strings("SELECT attnames, rowfilter FROM pg_publication_tables WHERE pubname = 'eu_sales' AND tablename = 'customers'"),
		[]string{"{id,name,region}|(region = 'eu'::text)"})
	acctest.Equal(t, slices.DeleteFunc(f.DB.Strings(shopPublished), func(row string) bool { return strings.HasPrefix(row, "archive|") }),
		[]string{"eu_sales|customers", "eu_sales|orders", "ledger|payments", "search|orders", "search|products"})
	f.DB.Exec(acctest.ShopRowsSQL + "; UPDATE sales.customers SET name = 'c'; UPDATE sales.page_views SET views = 2")
	requireImports(e, f, "postgresql_publication.eu", tfcli.Import)

	if excepting := e.File("resource-exceptions.tf"); f.DB.Server.AtLeast(19) {
		f = e.Shop().Config(excepting)
		f.Apply().Quiet()
		f.DB.Exec(acctest.ShopRowsSQL + "; UPDATE sales.page_views SET views = 2")
		acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_publication_sequences"), "2")
	}
}

func exampleIdentity(t *testing.T, e *acctest.Example) {
	f := e.Shop().Config(e.File("resource.tf"))
	f.Apply().Quiet()
	acctest.Equal(t, f.DB.Strings("SELECT relname, relreplident FROM pg_class WHERE relreplident IN ('f', 'i') ORDER BY 1"),
		[]string{"customers|i", "page_views|f", "payments|f", "payments_2025|f", "payments_2026|f"})
	requireImports(e, f, "postgresql_replica_identity.customers", tfcli.Import)
}

func exampleSlot(t *testing.T, e *acctest.Example) {
	f := e.OwnShop(pgtest.Options{}).Config(e.File("resource.tf"))
	f.Apply().Quiet()
	acctest.Equal(t, f.DB.Value("SELECT slot_name, plugin FROM pg_replication_slots"), "orders_reader|pgoutput")
	requireImports(e, f, "postgresql_replication_slot.orders", tfcli.Import)
}

func exampleSubscription(t *testing.T, e *acctest.Example) {
	acctest.NeedsCLI(t, 11)
	publisher := e.OwnShop(pgtest.Options{}, acctest.ShopRowsSQL, ordersPublicationSQL).DB.Endpoint()
	f := e.OwnShop(pgtest.Options{}).Config(e.File("resource.tf"))
	f.Env("TF_VAR_publisher_conninfo="+acctest.LinkConnInfo(publisher), "TF_VAR_replication_password="+publisher.Password).Apply().Quiet()
	acctest.Equal(t, f.DB.Value("SELECT total FROM sales.orders"), "10.00")
	acctest.Equal(t, strings.Contains(f.Read("terraform.tfstate"), publisher.Password), false)
	// No import can know the timeouts block.
	requireImports(e, f, "postgresql_subscription.warehouse", tfcli.Update)
}

func exampleSwitchover(t *testing.T, e *acctest.Example) {
	acctest.NeedsCLI(t, 11)
	const identity = "ALTER TABLE sales.page_views REPLICA IDENTITY FULL"
	old := e.OwnShop(pgtest.Options{}, acctest.ShopRowsSQL, identity, "CREATE PUBLICATION everything FOR ALL TABLES").DB
	f := e.OwnShop(pgtest.Options{}, identity).Remove("provider.tf").Config(e.File("resource.tf"))
	f.Env("TF_VAR_old="+acctest.LinkConnInfo(old.Endpoint()), "TF_VAR_new="+acctest.LinkConnInfo(f.DB.Endpoint()),
		"PGPASSWORD="+pgtest.Password, "TF_VAR_replication_password="+pgtest.Password).Apply().Quiet()
	acctest.Fenced(t, f.DB, "DELETE FROM sales.orders")
	requireImports(e, f, "postgresql_switchover.move", tfcli.Import)
}

func examplePublicationData(t *testing.T, e *acctest.Example) {
	applied := e.Shop(ordersPublicationSQL).Config(e.File("data-source.tf")).Apply().Quiet()
	acctest.Equal(t, acctest.Output[map[string][]string](applied, "published_columns"), map[string][]string{"sales.orders": {"id", "customer_id", "total"}})
}

func examplePublicationsData(t *testing.T, e *acctest.Example) {
	applied := e.Shop(ordersPublicationSQL, "CREATE PUBLICATION stray").Config(e.File("data-source.tf")).Apply().OK()
	acctest.Equal(t, acctest.Output[[]string](applied.Warns("unmanaged-publication", "stray"), "strays"), []string{"stray"})
}

func exampleSubscriptionsData(t *testing.T, e *acctest.Example) {
	f := e.Shop()
	for _, name := range []string{"warehouse", "stray"} {
		f.DB.Exec("CREATE SUBSCRIPTION " + name + " CONNECTION " + pgtest.Literal(f.DB.Endpoint().ConnInfo()) + " PUBLICATION orders WITH (connect = false)")
	}
	applied := f.Config(e.File("data-source.tf")).Apply().OK()
	acctest.Equal(t, acctest.Output[[]string](applied.Warns("unmanaged-subscription", "stray"), "strays"), []string{"stray"})
}

func exampleSlotsData(t *testing.T, e *acctest.Example) {
	f := e.OwnShop(pgtest.Options{}, "SELECT pg_create_logical_replication_slot('idle', 'pgoutput')", acctest.ShopRowsSQL)
	held := acctest.Output[map[string]int](f.Config(e.File("data-source.tf")).Apply().Quiet(), "bytes_held_by_idle_slots")
	acctest.Equal(t, len(held) == 1 && held["idle"] > 0, true)
}

func exampleList(setup, found string) func(*testing.T, *acctest.Example) {
	return func(t *testing.T, e *acctest.Example) {
		acctest.NeedsTerraform(t, 14)
		f := e.Shop(setup)
		f.Write("find.tfquery.hcl", e.File("list-resource.tfquery.hcl")).Run("query").Quiet().Says(f.DB.Name + found)
	}
}

func exampleRetypeAction(t *testing.T, e *acctest.Example) {
	acctest.NeedsTerraform(t, 14)
	f := e.Shop(euPublicationSQL).Config(e.File("action.tf"))
	requireRetyped(t, f.DB, func() { e.Script(f, "invoke.sh") })
}
