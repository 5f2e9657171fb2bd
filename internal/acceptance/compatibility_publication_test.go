package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestCompatibilityOfPublicationsIdentitiesAndASlot(t *testing.T) {
	forEachRelease(t, testCompatibilityOfPublicationsIdentitiesAndASlot)
}

func testCompatibilityOfPublicationsIdentitiesAndASlot(t *testing.T, release tfcli.Release) {
	const schema = acctest.ShopSchema + "CREATE UNIQUE INDEX people_key ON people (id)"
	f := acctest.NewFixture(t, schema).UseBuild(release.Build)
	slot, owner := pgtest.UniqueName("slot"), f.DB.NewRole("").User
	config := acctest.IdentityHCL("people", "people", "index", `index = "people_key"`) +
		acctest.IdentityHCL("ev", "public.ev", "full") +
		acctest.PublicationHCL("everything", "all_tables = true", `publish = ["insert"]`) +
		acctest.PublicationHCL("listed",
			`tables = [postgresql_replica_identity.people.table, postgresql_replica_identity.ev.table, "sales.orders"]`,
			`publish = ["insert", "update"]`, "publish_via_partition_root = true", `comment = "it's ours"`, "owner = "+tfcli.Quote(owner)) +
		acctest.SlotBlock(slot, "publications = [postgresql_publication.listed.name]")
	sql := `ALTER TABLE people REPLICA IDENTITY USING INDEX people_key;
		ALTER TABLE ev REPLICA IDENTITY FULL; ALTER TABLE ev1 REPLICA IDENTITY FULL; ALTER TABLE ev2 REPLICA IDENTITY FULL;
		CREATE PUBLICATION everything FOR ALL TABLES WITH (publish = 'insert');
		CREATE PUBLICATION listed FOR TABLE people, ev, sales.orders WITH (publish = 'insert, update', publish_via_partition_root);
		COMMENT ON PUBLICATION listed IS 'it''s ours'; ALTER PUBLICATION listed OWNER TO ` + owner + ";"
	requireSameAs := acctest.DumpOracle(t, f.DB, schema)
	f.Config(config).Apply().Quiet()
	requireSameAs(sql)
	const survivors = `SELECT oid::text FROM pg_publication UNION ALL
		SELECT slot_name || confirmed_flush_lsn FROM pg_replication_slots WHERE database = current_database() ORDER BY 1`
	before := f.DB.Strings(survivors)

	upgradeProvider(f)

	edited := strings.NewReplacer(`"sales.orders"`, `"kept"`, `mode = "full"`, `mode = "default"`).Replace(config)
	f.Converge(edited).Warns("subscriber-refresh-needed", "public.kept", slot).
		Plans(acctest.Changes{"postgresql_publication.listed": tfcli.Update, "postgresql_replica_identity.ev": tfcli.Update})
	requireSameAs(strings.NewReplacer("sales.orders", "kept", "IDENTITY FULL", "IDENTITY DEFAULT").Replace(sql))
	acctest.Equal(t, f.DB.Strings(survivors), before)

	f.Destroy().OK()
	acctest.Equal(t, f.DB.Dump(), "")
	acctest.Equal(t, f.DB.Strings(acctest.LinkSlots), nil)
}

func TestCompatibilityOfFiltersColumnListsAndSchemas(t *testing.T) {
	forEachRelease(t, testCompatibilityOfFiltersColumnListsAndSchemas)
}

func testCompatibilityOfFiltersColumnListsAndSchemas(t *testing.T, release tfcli.Release) {
	acctest.NeedsPostgreSQL(t, 15)
	const (
		address = "postgresql_publication.restricted"
		filter  = "ID between 1 and 9"
		sql     = `CREATE PUBLICATION restricted FOR TABLE t WHERE (id BETWEEN 1 AND 9), people (id, name);
			CREATE PUBLICATION whole FOR TABLE kept, TABLES IN SCHEMA sales, audit`
	)
	f := acctest.NewFixture(t, acctest.ShopSchema).UseBuild(release.Build)
	relay := pgtest.NewRelay(t, f.DB.Endpoint(), 0)
	f.ProviderAt(relay.Endpoint, "max_connections = 1")
	config := acctest.PublicationHCL("restricted", `tables = ["t", "people"]`,
		"row_filters = { t = "+tfcli.Quote(filter)+" }", `column_lists = { people = ["name", "id"] }`) +
		acctest.PublicationHCL("whole", `tables = ["kept"]`, `schemas = ["sales", "audit"]`)
	requireSameAs := acctest.DumpOracle(t, f.DB, acctest.ShopSchema)
	f.Config(config).Apply().Quiet()
	requireSameAs(sql)

	upgradeProvider(f)
	requireFilterTextFromRelease(f, relay, address)
	acctest.Equal[any](t, f.State(address)["row_filters"], map[string]any{"t": filter})

	edited := strings.NewReplacer("and 9", "and 5", `"name", "id"`, `"id"`, `, "audit"`, "").Replace(config)
	f.Converge(edited).Warns(sendsMore, "may send").Plans(acctest.PublicationChanges(tfcli.Update, "restricted", "whole"))
	requireSameAs(strings.NewReplacer("AND 9", "AND 5", "id, name", "id", ", audit", "").Replace(sql))

	f.Destroy().OK()
	acctest.Equal(t, f.DB.Dump(), "")
}

func TestCompatibilityOfAStateThatWasNotRefreshed(t *testing.T) {
	forEachRelease(t, testCompatibilityOfAStateThatWasNotRefreshed)
}

func testCompatibilityOfAStateThatWasNotRefreshed(t *testing.T, release tfcli.Release) {
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, acctest.FeedTable).UseBuild(release.Build).Provider("host = local.later.host")
	config := func(round int, filter string) string {
		host := acctest.LaterHCL(round, "host = "+tfcli.Quote(f.DB.Endpoint().Host))
		return host + acctest.FeedWith("row_filters = { t = "+tfcli.Quote(filter)+" }")
	}
	f.Config(config(0, "id BETWEEN 1 AND 9")).Apply().Quiet()
	f.Config(config(1, "id BETWEEN 1 AND 9")).Apply().Quiet()
	const listing = "SELECT oid, pg_get_expr(prqual, prrelid) FROM pg_publication_rel"
	before := f.DB.Strings(listing)

	upgradeProvider(f)

	// Private state says that the last refresh could not reach the server. Until one does, another spelling is an update.
	f.Config(config(1, "id >= 1 AND id <= 9")).Plan().Quiet().Empty()
	f.Apply("-refresh=false").Quiet().Plans(acctest.Changes{acctest.FeedAddress: tfcli.Update})
	acctest.Equal(t, f.DB.Strings(listing), before)
}

func TestCompatibilityOfASharedPublication(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, acctest.ShopSchema).UseBuild(tfcli.Release020.Build)
	relay := pgtest.NewRelay(t, f.DB.Endpoint(), 0)
	f.ProviderAt(relay.Endpoint, "max_connections = 1")
	config := acctest.PublicationHCL("shared", `tables = ["kept"]`, keepOthers) +
		acctest.MemberHCL("m", "people", ofShared, `row_filter = "ID between 1 and 9"`, `columns = ["name", "id"]`) +
		acctest.MemberHCL("whole", "t", ofShared)
	requireSameAs := acctest.DumpOracle(t, f.DB, acctest.ShopSchema)
	f.Config(config).Apply().Quiet()
	f.Apply("-refresh-only").Quiet()
	requireSameAs("CREATE PUBLICATION shared FOR TABLE kept, t, people (id, name) WHERE (id BETWEEN 1 AND 9)")

	upgradeProvider(f)
	requireFilterTextFromRelease(f, relay, memberAddress)

	edited := strings.Replace(config, `"name", "id"`, `"id"`, 1)
	f.Converge(edited).Plans(acctest.Changes{memberAddress: tfcli.Update})
	requireSameAs("CREATE PUBLICATION shared FOR TABLE kept, t, people (id) WHERE (id BETWEEN 1 AND 9)")

	f.Destroy().OK()
	acctest.Equal(t, f.DB.Dump(), "")
}

// requireFilterTextFromRelease requires that the server's text for a filter is taken from the release's private state. A
// build that ignored it would still plan nothing, but only after asking the server to compare the two spellings.
func requireFilterTextFromRelease(f *acctest.Fixture, relay *pgtest.Relay, address string) {
	f.T.Helper()
	roundTripsOfPlan := func() int {
		relay.TakeTraffic()
		f.Plan("-target=" + address).Empty()
		return relay.TakeTraffic().RoundTrips
	}
	onReleasedState := roundTripsOfPlan()
	f.Apply("-refresh-only").Quiet()
	acctest.Equal(f.T, onReleasedState, roundTripsOfPlan())
}

func TestCompatibilityOfGapsAndTableMarks(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, acctest.CreateTables(8, "(id int PRIMARY KEY, s text)"), "CREATE PUBLICATION shared").UseBuild(tfcli.Release020.Build)
	config := acctest.PublicationHCL("listed", `tables = ["t0", "t1", "t2", "t3", "t4"]`) + acctest.PublicationHCL("muted", `tables = ["t5"]`) +
		acctest.MemberHCL("narrowed", "t6") + acctest.MemberHCL("swapped", "t7")
	f.Config(config).Apply().Quiet()
	// Gaps are noted only under a consumer.
	slot := pgtest.UniqueName("slot")
	f.DB.Exec("SELECT pg_create_logical_replication_slot($1, 'pgoutput')", slot)
	swapTable := func(publication, table string) {
		f.DB.Exec("DROP TABLE " + table + "; CREATE TABLE " + table + " (id int PRIMARY KEY, s text)")
		f.DB.Exec("ALTER PUBLICATION " + publication + " ADD TABLE " + table)
	}

	// The release sees the drift, which is then undone by hand, so that only private state can tell of it.
	swapTable("listed", "t3")
	f.DB.Exec(`ALTER PUBLICATION listed SET TABLE t1 (id), t2 WHERE (id > 1), t3, t4; ALTER PUBLICATION muted SET (publish = 'update');
		ALTER PUBLICATION shared SET TABLE t6 (id), t7`)
	f.Apply("-refresh-only").OK()
	f.DB.Exec(`ALTER PUBLICATION listed SET TABLE t0, t1, t2, t3, t4; ALTER PUBLICATION muted SET (publish = 'insert, update, delete, truncate');
		ALTER PUBLICATION shared SET TABLE t6, t7`)
	// Only the release's marks can tell that these are other tables.
	swapTable("listed", "t4")
	swapTable("shared", "t7")

	plan := f.UseBuild(tfcli.Provider).Plan().Empty()
	for _, gap := range []string{
		"public.t0 left the publication",
		"public.t1 was changed outside Terraform: it stopped sending the column s",
		"public.t2 was changed outside Terraform: it got the filter (id > 1)",
		"public.t3 is another table",
		"public.t4 is another table",
		"public.t5 was changed outside Terraform: it stopped sending insert, delete, truncate",
		"public.t6 was changed outside Terraform: it stopped sending the column s",
		"public.t7 is another table",
	} {
		plan.Warns(missedChanges, gap)
	}

	f.DB.Exec("SELECT pg_drop_replication_slot($1)", slot)
	f.Destroy().OK()
	acctest.Equal(t, f.DB.Strings(listings), nil)
}
