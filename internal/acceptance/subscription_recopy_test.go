package acceptance

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	tableEmptied     = "table-emptied"
	recopyImpossible = "recopy-impossible"
	tablesAside      = "SELECT relname FROM pg_class WHERE relname LIKE 'pgrepl%' OR relpersistence = 'u'"
)

// copiesOfTables gives what changes whenever a table is copied. It waits until each table is ready, since the server moves
// the position once more on the way there, when the publisher next writes.
func copiesOfTables(l *acctest.Link) []string {
	l.T.Helper()
	pgtest.Eventually(l.T, "every table to be ready", func() bool {
		l.Publisher.Exec("SELECT pg_logical_emit_message(true, 'test', '')")
		return l.DB.Value("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel") == "t"
	})
	return l.DB.Strings("SELECT srrelid::regclass, srsublsn FROM pg_subscription_rel ORDER BY srsubid, srrelid")
}

// asOrdinaryOwner gives the subscriber's tables to a role that is no superuser, and has Terraform log in as that.
func asOrdinaryOwner(l *acctest.Link) pgtest.Endpoint {
	role := l.DB.NewRole("IN ROLE pg_create_subscription")
	l.DB.Exec(fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %[2]s; GRANT CREATE ON SCHEMA public TO %[2]s", l.DB.Name, role.User))
	for _, table := range l.DB.Strings("SELECT oid::regclass FROM pg_class WHERE relkind IN ('r', 'p') AND relnamespace = 'public'::regnamespace") {
		l.DB.Exec("ALTER TABLE " + table + " OWNER TO " + role.User)
	}
	l.ProviderAt(role)
	return role
}

// forBothRoles runs a test with each of the two ways in which a table is copied again.
func forBothRoles(t *testing.T, test func(t *testing.T, l *acctest.Link, login func() pgtest.Endpoint, superuser bool)) {
	t.Parallel()
	t.Run("superuser", func(t *testing.T) {
		t.Parallel()
		l := acctest.NewLinkFromOwnServer(t)
		test(t, l, l.DB.Endpoint, true)
	})
	t.Run("owner", func(t *testing.T) {
		t.Parallel()
		acctest.NeedsPostgreSQL(t, 16)
		l := acctest.NewLink(t)
		test(t, l, func() pgtest.Endpoint { return asOrdinaryOwner(l) }, false)
	})
}

// churnRows inserts, updates and deletes in each table from two connections, until stop is called.
func churnRows(t *testing.T, db *pgtest.DB, tables ...string) (stop func()) {
	writing, cancel := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for writer := range 2 {
		conn := db.Conn()
		writers.Go(func() {
			for id := 1000 + writer; writing.Err() == nil; id += 2 {
				var sql strings.Builder
				for _, table := range tables {
					fmt.Fprintf(&sql, "INSERT INTO %[1]s VALUES (%[2]d, 'new'); UPDATE %[1]s SET s = s || '+' WHERE id = %[2]d - 4; DELETE FROM %[1]s WHERE id = %[2]d - 10 AND id %% 3 = 0;", table, id)
				}
				if err := conn.TryExec(sql.String()); err != nil {
					t.Error(err)
					return
				}
				time.Sleep(10 * time.Millisecond)
			}
		})
	}
	stop = func() {
		cancel()
		writers.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func TestRecopyConvergesUnderWriters(t *testing.T) {
	forBothRoles(t, func(t *testing.T, l *acctest.Link, login func() pgtest.Endpoint, superuser bool) {
		const tables = `CREATE TABLE keyless (id int, s text); ALTER TABLE keyless REPLICA IDENTITY FULL;
			CREATE TABLE leaves (id int PRIMARY KEY, s text) PARTITION BY HASH (id);
			CREATE TABLE "Le'af" PARTITION OF leaves FOR VALUES WITH (MODULUS 2, REMAINDER 0);
			CREATE TABLE leaf PARTITION OF leaves FOR VALUES WITH (MODULUS 2, REMAINDER 1);
			CREATE TABLE root (id int PRIMARY KEY, s text) PARTITION BY RANGE (id); CREATE TABLE branch PARTITION OF root DEFAULT;`
		l.Publisher.Exec(tables + `ALTER PUBLICATION p ADD TABLE keyless, leaves, u; CREATE PUBLICATION r FOR TABLE root WITH (publish_via_partition_root);
			INSERT INTO keyless VALUES (1, 'twice'), (1, 'twice'); INSERT INTO leaves VALUES (1, 'a'), (2, 'b'), (3, 'c'); INSERT INTO root VALUES (1, 'a')`)
		l.DB.Exec(tables + `CREATE TABLE notes (id int REFERENCES t ON DELETE CASCADE, leaf int REFERENCES leaves ON DELETE SET NULL);
			CREATE TABLE heir () INHERITS (keyless);
			CREATE FUNCTION wipe() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN DELETE FROM public.notes; RETURN NULL; END';
			CREATE TRIGGER wipe AFTER TRUNCATE ON keyless EXECUTE FUNCTION wipe()`)
		role := login()
		l.Set(`publications = ["p", "r"]`, "wait_for_sync = true").Apply().Quiet()
		l.DB.Exec(`INSERT INTO notes VALUES (1, 1); INSERT INTO heir VALUES (0, 'own'); INSERT INTO u VALUES (0, 'own');
			UPDATE t SET s = 'wrong'; INSERT INTO keyless VALUES (1, 'twice'); DELETE FROM leaves WHERE id > 1; DELETE FROM root`)
		published := l.Publisher.Strings("SELECT xmin FROM pg_publication UNION ALL SELECT xmin FROM pg_publication_rel")

		l.Set("wait_for_sync", `recopy = { t = "1", keyless = "1", leaves = "1", root = "1" }`)
		if !superuser {
			l.Apply().Refuses("missing-privilege", "session_replication_role", "public.t", "public.keyless")
			acctest.Equal(t, l.DB.Value("SELECT s FROM t"), "wrong")
			l.DB.Exec("GRANT SET ON PARAMETER session_replication_role TO " + role.User)
			t.Cleanup(func() { l.DB.Exec("REVOKE SET ON PARAMETER session_replication_role FROM " + role.User) })
		}
		stop := churnRows(t, l.Publisher, "t", "u", "keyless", "leaves", "root")
		l.ProviderAt(role, "show_sql = true").Apply().OK().Warns(tableEmptied, "public.t is emptied", "public.leaf is", "public.root is").Lacks("recopy-loses-rows").
			Says(`DELETE FROM ONLY "public"."t"`, `TRUNCATE ONLY "public"."keyless", "public"."root"`)
		acctest.Equal(t, l.DB.Value("SELECT (SELECT s FROM t WHERE id = 1), (SELECT count(*) FROM keyless WHERE id = 1), (SELECT s FROM root WHERE id = 1)"), "first|2|a")
		stop()

		for _, table := range []string{"t", "ONLY keyless", "leaves", "root"} {
			l.Matches(table)
		}
		acctest.Equal(t, l.DB.Value("SELECT (SELECT id + leaf FROM notes), (SELECT s FROM heir), (SELECT s FROM u WHERE id = 0)"), "2|own|own")
		l.DB.Exec("DELETE FROM u WHERE id = 0")
		l.Matches("u")
		acctest.Equal(t, l.DB.Strings(tablesAside), nil)
		acctest.Equal(t, l.Publisher.Strings("SELECT xmin FROM pg_publication UNION ALL SELECT xmin FROM pg_publication_rel"), published)
		l.Publisher.WaitFor(acctest.LinkSlots, l.Name)
	})
}

func TestMainPathRecopyActsOnlyOnANewOrChangedEntry(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	l := acctest.NewLink(t)
	// Terraform 1.5 has no write-only arguments.
	l.Provider(`waive = ["subscription-password-in-state"]`)
	l.Set("password_wo", "conninfo = "+tfcli.Quote(l.Publisher.Endpoint().ConnInfo()))
	l.Start(`publications = ["p", "q"]`, `recopy = { t = "1", u = "1" }`).Streams("u")
	l.DB.Exec("UPDATE t SET s = 'wrong'; UPDATE u SET s = 'wrong'")
	l.Set(`recopy = { "public.t" = "1" }`).Apply().Quiet()
	acctest.Equal(t, l.DB.Value("SELECT min(s), max(s) FROM (TABLE t UNION TABLE u) both_tables"), "wrong|wrong")

	l.Write("when.tf", `resource "terraform_data" "when" {}`)
	l.Set(`recopy = { t = terraform_data.when.id, u = null }`).Apply().OK().Warns(tableEmptied, "public.t is emptied")
	acctest.Equal(t, l.DB.Value("SELECT (SELECT min(s) FROM t), (SELECT min(s) FROM u)"), "first|wrong")
	l.Streams("t").Settled()
}

func TestRecopyIsOnlyRecordedByAnImport(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).SubscribeByHand()
	l.DB.Exec("UPDATE t SET s = 'own'")
	l.Set(`recopy = { t = "1" }`, `skip_lsn = "0/1"`, `start_lsn = "0/1"`).Write("import.tf", "import {\nto = "+acctest.LinkAddress+"\nid = \""+l.Name+"\"\n}")
	l.Apply().OK().Warns("recopy-not-run", "public.t is not copied again").Lacks(tableEmptied)
	acctest.Equal(t, l.DB.Value("SELECT s FROM t"), "own")
	l.Set(`recopy = { t = "2" }`).Apply().OK().Lacks("recopy-not-run")
	acctest.Equal(t, l.DB.Value("SELECT s FROM t"), "first")
}

func TestRecopyMendsASubscriptionThatIsStuckOnTheTable(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	forBothRoles(t, func(t *testing.T, l *acctest.Link, login func() pgtest.Endpoint, superuser bool) {
		l.ProviderAt(login(), "publishers = { source = "+acctest.PublisherHCL(l.Publisher.Endpoint())+" }")
		l.Set(`publisher = "source"`, `publications = ["p", "q"]`, "wait_for_sync = true")
		stopsItself := l.DB.Server.AtLeast(15)
		l.Set(fmt.Sprintf("disable_on_error = %t", stopsItself)).Apply().Quiet()
		l.DB.Exec("INSERT INTO t VALUES (7, 'in the way')")
		l.Publisher.Exec("INSERT INTO u VALUES (7, 'beside it'); INSERT INTO t VALUES (7, 'clashes')")
		l.DB.WaitFor("SELECT count(pid) FROM pg_stat_subscription WHERE subname = "+pgtest.Literal(l.Name), "0")

		stuck := l.Set(`recopy = { t = "1" }`).Apply().OK()
		if superuser {
			stuck.Warns(linkNotRunning, `recopy = { "public.t" = "2" }`)
		} else {
			stuck.Warns(linkNotRunning, "GRANT SELECT ON pg_catalog.pg_replication_origin_status")
		}
		acctest.Equal(t, l.DB.Value("SELECT t.s, u.s FROM t JOIN u USING (id) WHERE id = 7"), "clashes|beside it")
		l.Streams("t", "u").Settled()
	})
}

func TestRecopyByAnOwnerDoesNotRaceDisableOnError(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 16)
	l := acctest.NewLink(t)
	relay := pgtest.NewRelay(t, asOrdinaryOwner(l), 0)
	l.ProviderAt(relay.Endpoint)
	l.Start("disable_on_error = true", "wait_for_sync = true")
	l.DB.Exec("INSERT INTO t VALUES (7, 'in the way')")
	l.Publisher.Exec("INSERT INTO t VALUES (7, 'clashes')")
	l.DB.WaitFor(acctest.LinkCatalog("subenabled"), "f")

	// Over a slow link, the worker gets to the failing transaction before the first refresh gets to the server.
	relay.Intercept([]string{"REFRESH PUBLICATION"}, pgtest.Delivered, func() { time.Sleep(2 * time.Second) })
	l.Set(`recopy = { t = "1" }`).Apply().OK()
	l.Streams("t")
}

func TestRecopyIsRefusedWhereAnotherTableWouldStopIt(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	l := acctest.NewLink(t).WithPublisher().Start(`publications = ["p", "q"]`, "disable_on_error = true", "wait_for_sync = true")
	l.DB.Exec("INSERT INTO u VALUES (7, 'in the way')")
	l.Publisher.Exec("INSERT INTO u VALUES (7, 'clashes')")
	l.DB.WaitFor(acctest.LinkCatalog("subenabled"), "f")

	l.Set(`recopy = { t = "1" }`).Apply().Refuses(recopyImpossible, "duplicate key in public.u")
	l.Matches("t").Set(`recopy = { t = "1", u = "1" }`).Apply().OK()
	l.Streams("t", "u")
}

func TestRecopyMendsAFirstCopyAndAReplacedTable(t *testing.T) {
	forBothRoles(t, func(t *testing.T, l *acctest.Link, login func() pgtest.Endpoint, _ bool) {
		role := login()
		l.DB.Exec("INSERT INTO u VALUES (1, 'in the way')")
		l.Set(`publications = ["p", "q"]`, acceptFilled).Apply().OK()
		l.Set("waive").Streams("t").DB.WaitFor("SELECT srsubstate FROM pg_subscription_rel ORDER BY srrelid", "r", "d")
		l.DB.Exec("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, s text); INSERT INTO t VALUES (1, 'stale'); ALTER TABLE t OWNER TO " + role.User)

		l.Set(`recopy = { t = "1", u = "1" }`).Apply().OK().Lacks(changesMissed).Lacks("subscription-copy-into-filled-table")
		acctest.Equal(t, l.DB.Value("SELECT t.s, u.s FROM t JOIN u USING (id)"), "first|first")
		l.Streams("t", "u").Settled().Publisher.WaitFor(acctest.LinkSlots, l.Name)
	})
}

func TestRecopyThatIsCutOffIsFinishedByTheNextApply(t *testing.T) {
	forBothRoles(t, func(t *testing.T, l *acctest.Link, login func() pgtest.Endpoint, superuser bool) {
		role := login()
		l.Start(`publications = ["p", "q"]`)
		l.DB.Exec("UPDATE t SET s = 'wrong'")
		relay := pgtest.NewRelay(t, role, 0)
		halfWay := "DROP TABLE"
		if superuser {
			halfWay = "TRUNCATE ONLY"
		}
		reached := relay.SilenceAfter(halfWay, 0)
		apply := l.Set(`recopy = { t = "1" }`).ProviderAt(relay.Endpoint).StartApply()
		pgtest.Eventually(t, halfWay, reached)
		apply.Kill()
		relay.Close()
		l.Publisher.Exec("INSERT INTO t VALUES (100, 'meanwhile'); INSERT INTO u VALUES (100, 'meanwhile')")
		// The catalog alone must show a table that stands aside.
		if !superuser {
			acctest.Equal(t, len(l.DB.Strings(tablesAside)) > 0, true)
			l.Set("recopy")
		}
		l.ProviderAt(role).Apply("-lock=false").OK().Warns(tableEmptied, "public.t")
		acctest.Equal(t, l.DB.Strings("SELECT * FROM t ORDER BY id"), l.Publisher.Strings("SELECT * FROM t ORDER BY id"))

		// A failure is remembered, even once the entry is gone.
		if superuser {
			l.DB.Exec("ALTER TABLE t ADD CONSTRAINT refuses CHECK (id <> 100) NOT VALID")
			l.Set(`recopy = { t = "last" }`, `timeouts = { update = "8s" }`).Apply().Refuses(linkNotRunning, "The wait for the new copy failed")
			l.DB.Exec("ALTER TABLE t DROP CONSTRAINT refuses")
		} else {
			relay = pgtest.NewRelay(t, role, 0)
			relay.CutBefore("DROP TABLE")
			l.Set(`recopy = { t = "last" }`).ProviderAt(relay.Endpoint).Apply().Fails("public.t may have been emptied")
			acctest.Equal(t, l.DB.Strings(tablesAside), nil)
			l.Streams("u")
		}
		l.Set("recopy", "timeouts").Apply().Plans(acctest.LinkUpdate)
		acctest.Equal(t, l.DB.Strings("SELECT * FROM t ORDER BY id"), l.Publisher.Strings("SELECT * FROM t ORDER BY id"))
		l.Streams("t", "u").Settled()
	})
}

func TestRecopyIsRefusedBeforeAnythingIsLost(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := acctest.NewLink(t)
	const root = "CREATE TABLE root (id int PRIMARY KEY, s text) PARTITION BY RANGE (id); CREATE TABLE branch PARTITION OF root DEFAULT;"
	l.Publisher.Exec(root + "ALTER PUBLICATION p ADD TABLE root; ALTER PUBLICATION p SET (publish_via_partition_root)")
	l.DB.Exec(root + "INSERT INTO u VALUES (1, 'own'); CREATE TABLE notes (id int REFERENCES t ON DELETE CASCADE); CREATE PUBLICATION onward FOR TABLE t")
	l.Start()
	other := l.Publisher.Server.NewDB(t, acctest.LinkTables, "INSERT INTO t VALUES (50, 'other'); CREATE PUBLICATION p FOR TABLE t")
	l.DB.SubscribeTo(other, "p")
	l.DB.Exec("ALTER TABLE t ENABLE ALWAYS TRIGGER " + l.DB.Value("SELECT quote_ident(tgname) FROM pg_trigger WHERE tgrelid = 't'::regclass AND tgtype & 8 <> 0"))
	before := copiesOfTables(l)

	l.Set(`recopy = { t = "1", "public.t" = "2" }`, `skip_lsn = "16B3748"`).Validate().Fails("the same table").Fails("not a position in the WAL")
	l.Set(`recopy = { t = "1", u = "1", branch = "1", missing = "1" }`, "skip_lsn", "enabled = false").Apply().
		Refuses(recopyImpossible, "public.u is in none of", "public.branch gets its rows as a part of public.root", "public.missing is not a table",
			"is to be disabled", "enabled for replicas").
		Refuses("recopy-loses-rows", "public.t also gets rows from subscription").Warns(tableEmptied, "publication onward")

	if l.DB.Server.AtLeast(18) {
		l.Set(`recopy = { root = "1" }`, "enabled", "two_phase = true").Plan().Warns(recopyImpossible, "two_phase")
		l.Set("two_phase")
	}

	login := l.Replicator()
	l.Publisher.Exec("GRANT SELECT ON root TO " + login.User + "; ALTER TABLE root ENABLE ROW LEVEL SECURITY")
	l.Via(login).WithPublisher().Set(`recopy = { root = "1" }`, "enabled").Apply().Refuses("row-security-hides-rows", "public.root")
	acctest.Equal(t, copiesOfTables(l), before)
	acctest.Equal(t, l.DB.Value("SELECT (SELECT count(*) FROM t), (SELECT s FROM u)"), "3|own")
	acctest.Equal(t, l.Catalog("bool_and(subenabled)"), "t")
}

func TestRecopyDoesNotEmptyThePublisherOfATwoWayLink(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t).Start()
	l.DB.Exec("CREATE PUBLICATION back FOR TABLE t")
	l.Set(`recopy = { t = "1" }`).Apply().Refuses("recopy-loses-rows", "Set publisher")
	l.WithPublisher().Plan().OK().Lacks("recopy-loses-rows")

	back := pgtest.UniqueName("back")
	l.Publisher.Exec(fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION %s PUBLICATION back WITH (enabled = false, create_slot = false, slot_name = NONE)", back, pgtest.Literal(l.DB.Endpoint().ConnInfo())))
	l.Apply().Refuses("recopy-loses-rows", "the publisher's subscription "+back)
	l.Publisher.Exec("DROP SUBSCRIPTION " + back)
	acctest.Equal(t, l.DB.Value("SELECT count(*) FROM t"), "2")
}

func TestRecopyOfALockedTableChangesNothing(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).Start()
	l.DB.Conn().Exec("BEGIN; TABLE t")
	l.Provider(`lock_timeout = "100ms"`, `lock_retry_for = "200ms"`)
	l.Set(`recopy = { t = "1" }`).Apply().Fails("No table was emptied")
	l.Streams("t").Set("recopy").Settled()
}

func guideRepair(t *testing.T, e *acctest.Example) {
	f, _ := warehouse(t, e, acctest.CheckoutFile(t, "examples", "guides", "rows", "main.tf"))
	f.Apply().OK()
	f.DB.Exec("DELETE FROM sales.orders")
	settings, _, _ := strings.Cut(f.Read("main.tf"), `resource "postgresql_subscription"`)
	f.Config(settings+e.File("recopy.tf")).Apply().OK().Warns(tableEmptied, "sales.orders")
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM sales.orders"), "1")
}
