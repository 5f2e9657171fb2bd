package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// stagedMigration needs several rounds, a stand-in of each kind, and steps after the stream has caught up.
const stagedMigration = `UPDATE t SET n = 5 | ALTER TABLE t ADD a int NOT NULL DEFAULT 1, ADD tmp int | UPDATE t SET a = 2, tmp = 1 WHERE id = 1 | ALTER TABLE t DROP tmp |
CREATE TABLE scratch AS SELECT 1 AS n | DROP TABLE scratch | ALTER TABLE t RENAME n TO k | INSERT INTO t (id, k) VALUES (3, 3) | ALTER TABLE u RENAME TO w | INSERT INTO w (t) VALUES (3) |
ALTER TABLE t ADD UNIQUE (a, k)`

func TestMigrationIsFollowedUnderOtherSettings(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	for name, arguments := range map[string][]string{
		"binary":           {"binary = true"},
		"disable_on_error": {"disable_on_error = true"},
		"check_publisher":  {"publisher", "check_publisher = true"},
		"no wait":          {"wait_for_sync"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			acctest.NeedsPostgreSQL(t, 15)
			f := newFollower(t, "tables", followedShop)
			f.Apply().Quiet()
			f.Set(arguments...).Apply().Quiet()
			f.migrate(strings.Split(stagedMigration, "|")...).follows()
			acctest.Equal(t, f.DB.Strings(definitions), f.Publisher.Strings(definitions))
		})
	}
}

// The role may not see how far the stream has got, and recopies by way of a placeholder.
func TestMigrationIsFollowedWithoutASuperuser(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	f := newFollower(t, "tables", followedShop)
	operator, replicator := f.DB.NewRole("IN ROLE pg_create_subscription"), f.Publisher.NewRole("REPLICATION IN ROLE pg_read_all_data")
	f.DB.Exec("ALTER DATABASE " + f.DB.Name + " OWNER TO " + operator.User)
	f.ProviderAt(operator, "publishers = { source = "+acctest.PublisherHCL(replicator)+" }")
	f.Via(replicator).Apply().Quiet()
	f.StopByHand()
	f.migrate(strings.Split(stagedMigration, "|")...).follows()
	f.migrate("ALTER TABLE w ADD r uuid DEFAULT gen_random_uuid()", "INSERT INTO w (t) VALUES (1)").needsRecopy("w")
	acctest.Equal(t, f.DB.Strings(definitions), f.Publisher.Strings(definitions))
}

func TestApplyThatIsCutShortIsFinishedByTheNext(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	for _, statement := range []string{"RENAME COLUMN", "RENAME TO", "DROP COLUMN", "VALIDATE CONSTRAINT", "INDEX CONCURRENTLY", "USING INDEX"} {
		t.Run(statement, func(t *testing.T) {
			t.Parallel()
			f := newFollower(t, "tables", followedShop)
			relay := pgtest.NewRelay(t, f.DB.Endpoint(), 0)
			f.ProviderAt(relay.Endpoint, "publishers = { source = "+acctest.PublisherHCL(f.Publisher.Endpoint())+" }").Apply().Quiet()
			f.migrate(strings.Split(stagedMigration, "|")...)
			state, wasCut := f.Read("terraform.tfstate"), relay.CutAfter(statement)
			f.Apply().Fails("sync_schema could not")
			acctest.Equal(t, wasCut(), true)
			// A killed run stores nothing.
			f.Write("terraform.tfstate", state)
			acctest.Equal(t, f.follows().DB.Strings(definitions), f.Publisher.Strings(definitions))
		})
	}
}

func TestIndexOnATableInUseHoldsUpNeitherReadersNorTheStream(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	// On the subscriber, the function waits for a lock of the test's whenever the provider's session runs it.
	f := newFollower(t, "tables", followedShop, `CREATE FUNCTION slow(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$BEGIN
IF current_setting('application_name') = 'terraform-provider-postgresql' THEN PERFORM pg_advisory_xact_lock_shared(1); END IF; RETURN $1; END$$`)
	f.Apply().Quiet()
	holder := f.DB.Conn()
	holder.Exec("SELECT pg_advisory_lock(1)")
	f.migrate("CREATE INDEX by_slow ON t (slow(n))")
	apply := f.StartApply()
	f.DB.WaitFor(acctest.ProviderWaits+" AND wait_event = 'advisory' AND query LIKE 'CREATE INDEX CONCURRENTLY%'", "1")
	f.migrate("INSERT INTO t (id) VALUES (3)")
	f.DB.WaitFor("SELECT count(*) FROM t", "3")

	f.DB.Exec("SELECT pg_cancel_backend(pid) " + acctest.ProviderBackends + " AND wait_event = 'advisory'")
	f.Outcome(apply.Wait()).Fails("could not create index public.by_slow")
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_class WHERE relname = 'by_slow'"), "0")
	holder.Exec("SELECT pg_advisory_unlock(1)")
	acctest.Equal(t, f.follows().DB.Strings(definitions), f.Publisher.Strings(definitions))
}

func TestSchemaChangeGivesWayToALongReader(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "minimal", followedShop)
	f.Apply().Quiet()
	reader := f.DB.Conn()
	reader.Exec("BEGIN; SELECT FROM t")
	f.migrate("ALTER TABLE t ADD a int DEFAULT 1")
	f.WithPublisher(`lock_timeout = "100ms"`, `lock_retry_for = "1s"`).Apply().Fails("add column public.t.a", "lock")
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM t"), "2")
	reader.Exec("COMMIT")
	f.follows()
}

func TestSubscribersOwnObjectsStay(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "tables", followedShop)
	f.Apply().Quiet()
	f.DB.Exec(`ALTER TABLE t ADD own text DEFAULT 'mine', ALTER s SET DEFAULT 'here', ALTER n TYPE bigint, SET (fillfactor = 50), ADD CONSTRAINT positive CHECK (own <> '');
CREATE UNIQUE INDEX own_index ON t (id, own); CREATE TABLE own ()`)
	before := f.DB.Strings(definitions)
	f.migrate("ALTER TABLE t ALTER s SET DEFAULT 'other', SET (fillfactor = 70), ADD z int", "INSERT INTO t (id, z) VALUES (3, 3)").follows()
	acctest.Equal(t, f.DB.Strings(definitions), slices.Sorted(slices.Values(append(before, "t z integer"))))
	acctest.Equal(t, f.DB.Value("SELECT reloptions FROM pg_class WHERE relname = 't'"), "{fillfactor=50}")
}

func TestSyncSchemaTakesOverTablesThatWereMadeByHand(t *testing.T) {
	t.Parallel()
	f := follower{acctest.NewLink(t).WithPublisher().Start()}
	f.migrate("ALTER TABLE t ADD a int DEFAULT 1", "UPDATE t SET a = id + 1 WHERE id = 2", "ALTER TABLE t ALTER a SET NOT NULL")
	f.Set(`sync_schema = "tables"`)
	f.follows().migrate("ALTER TABLE t RENAME s TO body", "INSERT INTO t VALUES (3, 'x', 3)").follows()
	acctest.Equal(t, f.DB.Value("SELECT string_agg(attname, ' ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0"), "id body a")
}

func TestColumnThatAListBeginsToSendNeedsACopy(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	f := newFollower(t, "tables", followedShop, "CREATE PUBLICATION p FOR TABLE t (id, s)")
	f.Apply().Quiet()
	f.migrate("ALTER PUBLICATION p SET TABLE t", "INSERT INTO t (id, n) VALUES (3, 3)").needsRecopy("t")
}

func TestWaivedCopyLeavesNullInTheEarlierRows(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "minimal", followedShop)
	f.Apply().Quiet()
	f.migrate("ALTER TABLE t ADD r serial", "INSERT INTO t (id) VALUES (3)").Apply().Refuses("migration-needs-recopy", "public.t lacks the column r")
	f.Set(`waive = ["migration-needs-recopy:t"]`)
	f.WithPublisher("show_sql = true").Plan().Says(`ADD COLUMN "r"`)
	f.WithPublisher().Apply().Quiet()
	acctest.Equal(t, f.DB.Strings("SELECT id FROM t WHERE r IS NULL ORDER BY 1"), []string{"1", "2"})
	f.Set("waive").Apply().Quiet()
}

func TestSchemaPlanTakesTheSameRoundTripsAtAnySize(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	count := func(tables int) [2]int {
		f := newFollower(t, "tables", acctest.CreateTables(tables, "(id serial PRIMARY KEY, s text UNIQUE CHECK (length(s) > 1))"))
		publisher, subscriber := pgtest.NewRelay(t, f.Publisher.Endpoint(), 0), pgtest.NewRelay(t, f.DB.Endpoint(), 0)
		f.ProviderAt(subscriber.Endpoint, "show_sql = true", "publishers = { source = "+acctest.PublisherHCL(publisher.Endpoint)+" }")
		f.Plan().OK().Says(fmt.Sprintf(`CREATE TABLE "public"."t%d"`, tables-1))
		return [2]int{publisher.TakeTraffic().RoundTrips, subscriber.TakeTraffic().RoundTrips}
	}
	acctest.Equal(t, count(60), count(1))
}

func TestRewriteAloneCastsNoDoubt(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "tables", followedShop).follows()
	f.migrate("ALTER TABLE t ADD a int DEFAULT 1").follows().StopByHand()
	f.migrate("UPDATE t SET a = id", "VACUUM FULL t").follows()
	// An apply without changes stores what its refresh has seen.
	f.migrate("VACUUM FULL t").follows().StopByHand()
	f.migrate("ALTER TABLE t ADD b int", "UPDATE t SET b = id", "ALTER TABLE t ALTER b SET NOT NULL").follows()
}

func TestPausedSubscriptionFollowsOnceItIsEnabled(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "tables", followedShop).follows()
	f.Set("enabled = false", "wait_for_sync").Apply().OK()
	f.migrate("ALTER TABLE t ADD a int DEFAULT 1", "INSERT INTO t (id) VALUES (3)")
	acctest.Equal(t, len(f.Apply().OK().Findings("subscriber-schema-mismatch")), 0)
	f.Set("enabled", "wait_for_sync = true")
	f.follows()
}

func TestTableThatLosesItsKeyNeedsACopyIfItKeepsADroppedColumn(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "minimal", followedShop).follows()
	f.migrate("ALTER TABLE u DROP t").follows()
	f.migrate("ALTER TABLE u DROP CONSTRAINT u_pkey, REPLICA IDENTITY FULL", "UPDATE u SET id = 7").needsRecopy("u")
}

// The plan has the column in pending, and the publication's repair leaves the subscription nothing to do.
func TestColumnListThatTheSameRunRestoresGivesNoColumn(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	f := newFollower(t, "tables", followedShop, "CREATE PUBLICATION other")
	f.Write("source.tf", tfcli.ProviderBlock("postgresql", f.Publisher.Endpoint(), `alias = "source"`)+
		acctest.PublicationHCL("p", "provider = postgresql.source", `tables = ["public.t"]`, `column_lists = { "public.t" = ["id", "s"] }`))
	f.Set("publications = [postgresql_publication.p.name]").Apply().OK()
	f.migrate("ALTER PUBLICATION p SET TABLE t (id, s, n)").Apply().OK()
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0"), "2")
	f.Settled()
}

func TestReusedLabelIsNoticedInsideOtherTypes(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	f := newFollower(t, "minimal", `CREATE TYPE k AS ENUM ('a'); CREATE DOMAIN d AS k; CREATE TYPE pair AS (n int, k k); CREATE TABLE t (id int PRIMARY KEY, x d);
CREATE TABLE u (id int PRIMARY KEY, x pair[]); INSERT INTO t VALUES (1, 'a'); INSERT INTO u VALUES (1, ARRAY[(1, 'a')::pair])`).follows()
	f.migrate("ALTER TYPE k RENAME VALUE 'a' TO 'legacy'", "ALTER TYPE k ADD VALUE 'a'").needsRecopy("t", "u")
}

// The rows agree while the UPDATE is still on its way.
func TestRowsAreComparedAgainOnceEarlierChangesHaveArrived(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	f := newFollower(t, "minimal", followedShop).follows()
	f.migrate("ALTER TABLE u ADD z int", "UPDATE u SET z = 1", "UPDATE t SET n = n * 10", "ALTER TABLE t ALTER n TYPE int USING n / 10")
	f.Apply().Refuses("migration-needs-recopy", "public.t")
	f.Set(`recopy = { t = "1" }`).Apply().OK()
	f.isLevel()
}

func TestSubscribersOwnIndexKeepsItsNameFromANewConstraint(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "tables", followedShop).follows()
	f.DB.Exec("CREATE INDEX taken ON t (m)")
	f.migrate("ALTER TABLE t ADD CONSTRAINT taken UNIQUE (n)").follows()
	acctest.Equal(t, f.DB.Value("SELECT pg_get_indexdef('taken'::regclass)"), "CREATE INDEX taken ON public.t USING btree (m)")
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_constraint WHERE pg_get_constraintdef(oid) = 'UNIQUE (n)'"), "1")
}

func TestRecopyShowsNoSecretOfADefinition(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "tables", followedShop).follows()
	f.migrate("ALTER TABLE t ADD link text GENERATED ALWAYS AS ('password=hunter2 dbname=' || code) STORED").Set(`recopy = { t = "1" }`)
	f.WithPublisher("show_sql = true").Plan().Says("seems to hold a secret").Omits("hunter2")
	f.WithPublisher().Apply().OK()
	acctest.Equal(t, f.DB.Value("SELECT link FROM t WHERE id = 1"), "password=hunter2 dbname=x")
}

func TestRefreshNotesWhatAKilledApplyHasCreated(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "minimal", followedShop).follows()
	state := f.Read("terraform.tfstate")
	f.migrate("CREATE TABLE v (id int PRIMARY KEY, n int NOT NULL); INSERT INTO v VALUES (1, 1)").follows().Write("terraform.tfstate", state)
	f.follows().migrate("ALTER TABLE v DROP CONSTRAINT v_pkey, ADD PRIMARY KEY (n)", "INSERT INTO v VALUES (1, 2)", "ALTER TABLE v RENAME id TO k", "DELETE FROM v WHERE n = 1").follows()
}

func TestMigrationThatNeedsNoStepIsNotedByAnApply(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "minimal", followedShop).follows()
	f.DB.Exec("ALTER TABLE t ADD a int DEFAULT 1")
	f.migrate("ALTER TABLE t ADD a int DEFAULT 1", "ALTER TABLE u ADD gone int", "ALTER TABLE u DROP gone")
	acctest.Equal(t, f.pending(), []string{"see the stream past a migration of public.t", "see the stream past a migration of public.u"})
	f.follows().StopByHand()
	f.migrate("UPDATE t SET a = id", "VACUUM FULL t").follows()
}
