package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// upgradeProvider switches to the current build, and requires that it has nothing to say or change. It leaves the
// state as the release wrote it.
func upgradeProvider(f *acctest.Fixture) {
	f.T.Helper()
	f.UseBuild(tfcli.Provider)
	f.Plan("-refresh=false").Quiet().Empty()
	f.Plan().Quiet().Empty()
}

func TestCompatibilityOfPublicationsIdentitiesAndASlot(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	const schema = acctest.ShopSchema + "CREATE UNIQUE INDEX people_key ON people (id)"
	f := acctest.NewFixture(t, schema).UseBuild(tfcli.Release010.Build)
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
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	const (
		address = "postgresql_publication.restricted"
		filter  = "ID between 1 and 9"
		sql     = `CREATE PUBLICATION restricted FOR TABLE t WHERE (id BETWEEN 1 AND 9), people (id, name);
			CREATE PUBLICATION whole FOR TABLE kept, TABLES IN SCHEMA sales, audit`
	)
	f := acctest.NewFixture(t, acctest.ShopSchema).UseBuild(tfcli.Release010.Build)
	relay := pgtest.NewRelay(t, f.DB.Endpoint(), 0)
	f.ProviderAt(relay.Endpoint, "max_connections = 1")
	config := acctest.PublicationHCL("restricted", `tables = ["t", "people"]`,
		"row_filters = { t = "+tfcli.Quote(filter)+" }", `column_lists = { people = ["name", "id"] }`) +
		acctest.PublicationHCL("whole", `tables = ["kept"]`, `schemas = ["sales", "audit"]`)
	requireSameAs := acctest.DumpOracle(t, f.DB, acctest.ShopSchema)
	f.Config(config).Apply().Quiet()
	requireSameAs(sql)

	upgradeProvider(f)

	// Private state holds the server's text for the filter. A build that ignored the release's would still plan
	// nothing, but only after asking the server to compare the two spellings.
	roundTripsOfPlan := func() int {
		relay.TakeTraffic()
		f.Plan("-target=" + address).Empty()
		return relay.TakeTraffic().RoundTrips
	}
	onReleasedState := roundTripsOfPlan()
	f.Apply("-refresh-only").Quiet()
	acctest.Equal(t, onReleasedState, roundTripsOfPlan())
	acctest.Equal[any](t, f.State(address)["row_filters"], map[string]any{"t": filter})

	edited := strings.NewReplacer("and 9", "and 5", `"name", "id"`, `"id"`, `, "audit"`, "").Replace(config)
	f.Converge(edited).Warns(sendsMore, "may send").Plans(acctest.PublicationChanges(tfcli.Update, "restricted", "whole"))
	requireSameAs(strings.NewReplacer("AND 9", "AND 5", "id, name", "id", ", audit", "").Replace(sql))

	f.Destroy().OK()
	acctest.Equal(t, f.DB.Dump(), "")
}

// newReleasedLink is a link whose commands run the release.
func newReleasedLink(t *testing.T) *acctest.Link {
	t.Helper()
	acctest.VersionIndependent(t)
	acctest.NeedsCLI(t, 11)
	l := acctest.NewLink(t)
	l.UseBuild(tfcli.Release010.Build)
	return l
}

func TestCompatibilityOfASubscription(t *testing.T) {
	t.Parallel()
	l := newReleasedLink(t).Start("password_wo_version = 1", "binary = true", `comment = "ours"`, "wait_for_sync = true")
	before := l.Catalog("oid, subslotname")

	upgradeProvider(l.Fixture)

	role := l.Replicator()
	l.Via(role).Set("password_wo_version = 2", `publications = ["p", "q"]`).Apply().Plans(acctest.LinkUpdate).Warns(changesMissed)
	l.Streams("t", "u").Settled()
	acctest.Equal(t, l.Catalog("oid, subslotname"), before)
	acctest.Equal(t, acctest.Holds(l.Catalog("subconninfo"), role.User), true)

	l.Destroy().OK()
	l.LeavesNothing()
}

func TestCompatibilityOfAnImportedSubscription(t *testing.T) {
	t.Parallel()
	// These arguments plan an update, unless private state says that the subscription was imported.
	l := newReleasedLink(t).SubscribeByHand().Set("password_wo_version = 1", "copy_data = false", "wait_for_sync = true")
	l.Run("import", acctest.LinkAddress, l.Name).Quiet()
	before := l.Settled().Catalog("oid, xmin")

	upgradeProvider(l.Fixture)

	l.Apply().Quiet().Empty()
	acctest.Equal(t, l.Settled().Catalog("oid, xmin"), before)
	l.Set("binary = true").Apply().Quiet().Plans(acctest.LinkUpdate)
	acctest.Equal(t, l.Streams("t").Settled().Catalog("subbinary"), "t")

	l.Destroy().OK()
	l.LeavesNothing()
}

func TestCompatibilityOfASubscriptionThatIsOwedARefresh(t *testing.T) {
	t.Parallel()
	const subscribedTables = "SELECT srrelid::regclass::text FROM pg_subscription_rel ORDER BY 1"
	l := newReleasedLink(t).Start()
	l.Publisher.Exec("ALTER PUBLICATION p ADD TABLE u")
	l.Set("enabled = false", "refresh_triggers = { round = 2 }").Apply().Quiet()
	acctest.Equal(t, l.DB.Strings(subscribedTables), []string{"t"})

	upgradeProvider(l.Fixture)

	// Only private state tells that a refresh is owed.
	l.Set("enabled").Apply().Quiet().Plans(acctest.LinkUpdate)
	acctest.Equal(t, l.DB.Strings(subscribedTables), []string{"t", "u"})
	l.Streams("t", "u").Settled()

	l.Destroy().OK()
	l.LeavesNothing()
}
