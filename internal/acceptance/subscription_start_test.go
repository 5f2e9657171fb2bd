package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const replicationLimit = "replication-limit"

// firstCode gives the first SQL or HCL that the finding with this code offers.
func firstCode(r acctest.Result, code string) string {
	return acctest.OfferedCode(r.Findings(code)[0])[0]
}

func TestTableThatWouldRoundIsRefusedWhereThatBegins(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("ALTER TABLE t ADD n numeric(10,2); ALTER TABLE u ADD n numeric(10,2); UPDATE t SET n = 9.49; UPDATE u SET n = 9.49")
	l.DB.Exec("ALTER TABLE t ADD n numeric(10,0); ALTER TABLE u ADD n numeric(10,0)")
	refused := l.Apply().Refuses(fitMismatch, "public.t", "silently rounded")
	l.LeavesNothing()
	l.DB.Exec(firstCode(refused, fitMismatch))
	l.Start()

	l.Set(`publications = ["p", "q"]`).Apply().Refuses(fitMismatch, "public.u")
	l.Publisher.Exec("ALTER PUBLICATION p ADD TABLE u")
	refused = l.Set(`publications = ["p"]`).Apply().Refuses(fitMismatch, "public.u")
	acctest.Equal(t, l.DB.Strings("SELECT n FROM u"), nil)
	l.DB.Exec(firstCode(refused, fitMismatch))
	l.Apply().Quiet()
	l.DB.WaitFor("SELECT t.n, u.n FROM t, u WHERE t.id = 1", "9.49|9.49")

	l.DB.Exec("ALTER TABLE t ALTER n TYPE numeric(10,0)")
	l.Set("enabled = false").Apply().OK().Warns(fitMismatch, "public.t")
	l.Set("enabled").Apply().Refuses(fitMismatch, "public.t")
	acctest.Equal(t, l.Catalog("subenabled"), "f")
	l.Set("enabled = false").Destroy().OK()
}

func TestNullsThatAreNotDistinctOnlyOnTheSubscriberAreRefused(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	l := acctest.NewLink(t).WithPublisher()
	l.Publisher.Exec("ALTER TABLE t ADD UNIQUE (s); INSERT INTO t VALUES (2), (3)")
	l.DB.Exec("ALTER TABLE t ADD UNIQUE NULLS NOT DISTINCT (s)")
	l.DB.Exec(firstCode(l.Apply().Refuses(fitMismatch, "unique index t_s_key"), fitMismatch))
	l.Start()
}

const pathlessFunctions = `CREATE SCHEMA app; CREATE TABLE app.banned (word text); CREATE TABLE audit (id int);
	CREATE FUNCTION app.helper(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 IS DISTINCT FROM ''bad''; END';
	CREATE FUNCTION for_check(text) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN NOT EXISTS (SELECT FROM banned WHERE word = $1); END';
	CREATE FUNCTION for_index(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN helper($1); END';
	CREATE FUNCTION nested(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN helper($1); END';
	CREATE FUNCTION for_domain(text) RETURNS bool IMMUTABLE LANGUAGE sql RETURN public.nested($1);
	CREATE FUNCTION for_generated(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN helper($1); END';
	CREATE FUNCTION for_default() RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN helper(''a''); END';
	CREATE FUNCTION for_trigger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO audit VALUES (NEW.id); RETURN NEW; END';
	CREATE FUNCTION sound(text) RETURNS bool LANGUAGE sql AS 'SELECT app.helper(lower($1))';
	CREATE FUNCTION never_run() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM audit; RETURN NEW; END';
	CREATE DOMAIN word AS text CHECK (for_domain(VALUE));`

func TestFunctionThatNeedsASearchPathIsNamed(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	pgtest.Long(t)
	l := acctest.NewLink(t)
	l.Publisher.Exec("ALTER TABLE t ADD CHECK (id < 100 AND s <> 'bad')")
	l.DB.Exec(pathlessFunctions + `ALTER TABLE t ALTER s TYPE word, ADD g bool GENERATED ALWAYS AS (for_generated(s)) STORED;
		ALTER TABLE t ADD CHECK (sound(id::text)); CREATE INDEX ON t (for_index(s));
		CREATE TRIGGER audits AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION for_trigger(); ALTER TABLE t ENABLE ALWAYS TRIGGER audits;
		CREATE TRIGGER local_only AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION never_run()`)
	refused := l.Apply().Refuses(fitMismatch, "search_path", "public.nested(text) for its domain", "public.for_generated(text) for its generated column g",
		"public.for_index(text) for its index", "public.for_trigger() for its trigger audits")
	refused.Omits("public.sound").Omits("never_run")
	l.LeavesNothing()
	l.DB.Exec(firstCode(refused, fitMismatch))
	l.Start()

	l.DB.Exec("ALTER TABLE t ADD CHECK (for_check(id::text)) NOT VALID, ADD d bool; ALTER TABLE t ALTER d SET DEFAULT for_default()")
	l.Publisher.Exec("INSERT INTO t VALUES (7, 'stops')")
	l.DB.WaitFor("SELECT count(pid) FROM pg_stat_subscription WHERE subname = "+pgtest.Literal(l.Name), "0")
	says := []string{"public.for_check(text) for its CHECK", "the relation banned", "public.for_default() for its default of column d", "search_path"}
	l.Plan().Empty().Warns(linkNotRunning, says...)
	stuck := l.WithPublisher().Plan().OK().Warns(linkNotRunning, says...).Omits("skip_lsn").Omits("found no cause")
	l.Set(`recopy = { t = "1" }`).Apply().Refuses(fitMismatch, "public.for_check")
	l.DB.Exec(firstCode(stuck, linkNotRunning))
	l.Streams("t")
}

func TestSkipIsOnlyTheLastResort(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	l := acctest.NewLink(t).WithPublisher().Start("wait_for_sync = true")
	awaitFailure := func() {
		l.DB.WaitFor("SELECT count(pid) FROM pg_stat_subscription WHERE subname = "+pgtest.Literal(l.Name), "0")
	}
	l.DB.Exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''no''; END';
		CREATE TRIGGER refuses BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION refuse(); ALTER TABLE t ENABLE REPLICA TRIGGER refuses`)
	l.Publisher.Exec("UPDATE t SET s = 'changed'")
	awaitFailure()
	stuck := l.Plan().Warns(linkNotRunning, "log has the error", "As a last resort")
	offers := acctest.OfferedCode(stuck.Findings(linkNotRunning)[0])
	stuck.Require(strings.HasPrefix(offers[0], "recopy") && strings.HasPrefix(offers[1], "skip_lsn"), "recopy before skip_lsn")
	l.Set(offers[0]).Apply().OK()

	l.Streams("t").DB.Exec("CREATE TABLE notes (id int REFERENCES t)")
	l.Publisher.Exec("TRUNCATE t; INSERT INTO t VALUES (1, 'again')")
	awaitFailure()
	l.DB.Exec(firstCode(l.Plan().Warns(linkNotRunning, "public.t is truncated", "notes_id_fkey of public.notes"), linkNotRunning))
	l.Streams("t")
}

func TestSlowCopyAndShortTimeoutsAreReported(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	pgtest.Long(t)
	l := acctest.LinkBetween(t, pgtest.SharedPublisher(t), pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"max_logical_replication_workers": "2"}}))
	for i := range 5 {
		l.DB.Exec(fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY)", i))
		l.Publisher.Exec(fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY); ALTER PUBLICATION p ADD TABLE t%[1]d", i))
	}
	l.Apply().OK().Warns(replicationLimit, "room to copy 1 of 6 tables")
	l.DB.WaitFor("SELECT count(*) FROM pg_subscription_rel WHERE srsubstate NOT IN ('s', 'r')", "0")
	l.Settled().Destroy().OK()
	l.DB.Exec("TRUNCATE t")
	for line := range strings.Lines(firstCode(l.WithPublisher().Plan().OK().Warns(replicationLimit, "max_logical_replication_workers is 2"), replicationLimit)) {
		l.DB.Exec(line)
	}
	l.DB.WaitFor("SHOW max_sync_workers_per_subscription", "1")

	if l.DB.Server.AtLeast(17) {
		login := l.Publisher.NewRole("REPLICATION")
		l.Publisher.Exec("GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + login.User)
		l.Publisher.Exec("ALTER ROLE " + login.User + " SET transaction_timeout = '1s'")
		owner := l.DB.NewRole("SUPERUSER").User
		l.DB.Exec("ALTER ROLE " + owner + " SET transaction_timeout = 200")
		refused := l.Via(login).Set("owner = "+tfcli.Quote(owner)).Apply().Refuses(replicationLimit, "transaction_timeout of 1s that "+login.User, "200ms that its owner")
		l.LeavesNothing()
		offers := acctest.OfferedCode(refused.Findings(replicationLimit)[0])
		l.Publisher.Exec(offers[0])
		l.DB.Exec(offers[1])
	}
	l.Start()
}

func TestRecopyEmptiesNothingWhileItsCopyCouldNotStart(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	pgtest.Long(t)
	publisher := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"max_prepared_transactions": "1", "max_replication_slots": "3"}})
	l := acctest.LinkBetween(t, publisher, pgtest.SharedSubscriber(t)).Start(`publications = ["p", "q"]`, "wait_for_sync = true")
	l.DB.Exec("UPDATE t SET s = 'kept'")
	refuses := func(texts ...string) {
		t.Helper()
		l.Apply().Refuses(recopyImpossible, texts...)
		acctest.Equal(t, l.DB.Value("SELECT count(*) FROM t WHERE s = 'kept'"), "2")
		acctest.Equal(t, l.Catalog("subname, subenabled"), l.Name+"|t")
		l.Publisher.WaitFor(acctest.LinkSlots, l.Name)
	}
	elsewhere := publisher.NewDB(t, "CREATE TABLE x ()").Conn()
	elsewhere.Exec("BEGIN; INSERT INTO x DEFAULT VALUES; PREPARE TRANSACTION 'forgotten'")
	l.Set(`recopy = { t = "1" }`, `timeouts = { update = "8s" }`)
	refuses("lock timeout", "prepared transaction")
	l.WithPublisher()
	refuses("prepared transaction 'forgotten'")
	elsewhere.Exec("COMMIT PREPARED 'forgotten'")

	l.Publisher.Exec("SELECT pg_create_physical_replication_slot(name) FROM unnest('{a,b}'::name[]) name")
	l.Set("publisher")
	refuses("all replication slots are in use")
	l.Publisher.Exec("SELECT pg_drop_replication_slot(name) FROM unnest('{a,b}'::name[]) name")

	l.DB.Exec("INSERT INTO u VALUES (7, 'in the way')")
	l.Publisher.Exec("INSERT INTO u VALUES (7, 'clashes')")
	l.DB.WaitFor("SELECT count(pid) FROM pg_stat_subscription WHERE subname = "+pgtest.Literal(l.Name), "0")
	l.Set("timeouts").WithPublisher()
	refuses("stuck on a change to public.u")
	l.DB.Exec("DELETE FROM u WHERE id = 7")

	// A transaction that ends in time is only waited for.
	elsewhere.Exec("BEGIN; INSERT INTO x DEFAULT VALUES")
	apply := l.Matches("u").Set("publisher").StartApply()
	l.Publisher.WaitFor("SELECT count(*) FROM pg_replication_slots WHERE slot_name ^@ 'pgrepl_trial'", "1")
	acctest.Equal(t, l.DB.Value("SELECT count(*) FROM t WHERE s = 'kept'"), "2")
	elsewhere.Exec("COMMIT")
	l.Outcome(apply.Wait()).OK()
	l.Streams("t").Settled().Publisher.WaitFor(acctest.LinkSlots, l.Name)
}

func TestRecopyEmptiesNothingForAWorkerThatFailsOnNoRow(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.NeedsPostgreSQL(t, 15)
	l := acctest.NewLink(t).Start()
	l.Publisher.Exec("ALTER TABLE t ADD n int; INSERT INTO t VALUES (70, 'wider', 1)")
	l.DB.WaitFor("SELECT count(pid) FROM pg_stat_subscription WHERE subname = "+pgtest.Literal(l.Name), "0")
	l.Set(`recopy = { t = "1" }`).Apply().Refuses(recopyImpossible, "a column that the subscriber lacks")
	acctest.Equal(t, l.DB.Value("SELECT count(*) FROM t"), "2")
	l.DB.Exec("ALTER TABLE t ADD n int")
	l.Apply().OK()
	l.Matches("t")
}

func TestRecopyWithinOneServerDoesNotWaitForItself(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{})
	l := acctest.LinkBetween(t, server, server).Start()
	l.DB.Exec("UPDATE t SET s = 'wrong'")
	l.Set(`recopy = { t = "1" }`).Apply().OK()
	l.Matches("t")
}

func TestServerIsAskedWhatAServicesRolesMayDo(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 16)
	pgtest.Long(t)
	publisher := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"cloudsql.logical_decoding": "on"}})
	l := acctest.LinkBetween(t, publisher, pgtest.NewServer(t, pgtest.Options{}))
	l.Publisher.Exec("CREATE ROLE rds_superuser; CREATE ROLE rds_replication; CREATE ROLE cloudsqlsuperuser")
	login := l.Publisher.NewRole("IN ROLE rds_superuser, rds_replication, pg_read_all_data")
	slot := l.MakeSlot()
	l.Publisher.Exec("SET LOCAL synchronous_commit = on; INSERT INTO t VALUES (2, 'in the clone')")
	cloned := l.Publisher.Value("SELECT pg_current_wal_lsn()")
	l.DB.Exec("INSERT INTO t VALUES (1, 'first'), (2, 'in the clone'); CREATE ROLE neon_superuser")
	owner := asOrdinaryOwner(l)
	l.DB.Exec("GRANT neon_superuser TO " + owner.User)
	l.ProviderAt(owner, "publishers = { source = "+acctest.PublisherHCL(login)+" }")

	l.Via(login).Set(`publisher = "source"`, "create_slot = false", "copy_data = false", "slot_name = "+tfcli.Quote(slot), "start_lsn = "+tfcli.Quote(cloned))
	planned := l.Plan().OK().Warns(lacksPrivilege, "lacks REPLICATION", "pg_replication_origin_advance").Omits("GRANT")
	runRemedies(planned, lacksPrivilege, l.Publisher)
	l.Start("start_lsn")
}

func TestRecopyOutlastsTheLoginsTimeouts(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	pgtest.Long(t)
	l := acctest.NewLink(t)
	login := l.Replicator()
	l.Publisher.Exec("INSERT INTO t SELECT n, 'many' FROM generate_series(2, 300000) n")
	l.Via(login).SubscribeByHand().Run("import", acctest.LinkAddress, l.Name).OK()
	l.Set("wait_for_sync = true").Apply().OK()
	l.Publisher.Exec("ALTER ROLE " + login.User + " SET statement_timeout = 50")
	if l.Publisher.Server.AtLeast(17) {
		l.Publisher.Exec("ALTER ROLE " + login.User + " SET transaction_timeout = 200")
	}
	l.DB.Exec("UPDATE t SET s = 'wrong' WHERE id = 1")
	const rows = "SELECT count(*), min(s) FILTER (WHERE id = 1) FROM t"

	l.WithPublisher().Set(`recopy = { t = "1" }`).Apply().Refuses(replicationLimit, "statement_timeout of 50ms")
	acctest.Equal(t, l.DB.Value(rows), "300000|wrong")
	l.Set("publisher").Apply().OK()
	acctest.Equal(t, l.DB.Value(rows), "300000|first")
	l.Settled()
}
