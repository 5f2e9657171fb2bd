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
	"terraform-provider-postgresql/internal/sqlgen"
)

const (
	rowsDiffer = "switchover-rows-differ"
	pastFence  = "SET LOCAL pgrepl.pass_fence TO on; "

	keylessLog = "CREATE TABLE log (n int); ALTER TABLE log REPLICA IDENTITY FULL"
	twoMonths  = `CREATE TABLE days (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE days_old PARTITION OF days FOR VALUES FROM (0) TO (31); CREATE TABLE days_new PARTITION OF days DEFAULT`
)

// comparisonSummary reads the comparison data source in a module of its own, so that no apply of the pair changes what it sees.
func comparisonSummary(t *testing.T, p *acctest.Pair) string {
	t.Helper()
	link := &comparedLink{Fixture: acctest.FixtureOn(t, p.DB), Publisher: p.Publisher, Name: p.Name}
	got := link.as(p.Publisher.Endpoint(), p.DB.Endpoint()).compare()
	acctest.Equal(t, got.Equal, got.Summary == "")
	return got.Summary
}

func TestSwitchoverRefusesOtherRowsInEitherDirection(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	p := acctest.NewPair(t, keylessLog, twoMonths)
	p.Publisher.Exec("INSERT INTO log VALUES (1), (1); INSERT INTO days VALUES (1), (40)")
	p.DB.Exec("INSERT INTO t VALUES (1, 'older'); INSERT INTO log VALUES (1), (1), (1); INSERT INTO days VALUES (1)")
	p.Set("copy_data = false").Apply().OK()

	refusal := p.Want(onSubscriber).Apply().Refuses(rowsDiffer, "the publisher is still the primary",
		"public.u has other rows on the subscriber: 1 missing, 0 extra, 0 different", "public.t has other rows on the subscriber: 0 missing, 0 extra, 1 different",
		"public.log has other rows on the subscriber: 0 missing, 1 extra", "public.days_new has other rows", rowsDiffer+":public.u").Omits("days_old")
	p.Publisher.Exec("UPDATE u SET s = s")
	p.Set(acctest.OfferedCode(refusal.Findings(rowsDiffer)[0])[0]).Apply().OK()
	p.Matches("u")
	p.HasPrimary(onSubscriber)

	// The publisher is now as if it had been restored from a snapshot.
	p.Publisher.Exec(pastFence + "DELETE FROM t WHERE id > 1; DELETE FROM log; UPDATE days SET id = 41 WHERE id = 40")
	p.Switchover(`waive = ["` + rowsDiffer + `:days"]`)
	refusal = p.Want(onPublisher).Apply().Refuses(rowsDiffer, "public.t has other rows on the publisher: 1 missing", "public.log has other rows on the publisher: 2 missing").Omits("days_new")
	remedy := acctest.OfferedCode(refusal.Findings(rowsDiffer)[0])
	p.DB.Exec(remedy[0])
	p.DB.Exec("INSERT INTO log VALUES (2)")
	p.Publisher.Exec(remedy[1])
	p.Publisher.Exec(remedy[2])
	p.Apply().OK()
	p.HasPrimary(onPublisher)
	acctest.Equal(t, p.Publisher.Value("SELECT (SELECT count(*) FROM t), (SELECT sum(n) FROM log), (SELECT max(id) FROM days)"), "3|4|41")
}

func TestSwitchoverRefusesToBringBackADroppedPartition(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t, twoMonths)
	p.Publisher.Exec("INSERT INTO days VALUES (1), (40)")
	p.Apply().Quiet()
	acctest.Equal(t, comparisonSummary(t, p), "")
	p.Publisher.Exec("DROP TABLE days_old")
	p.Apply().OK().Warns(rowsDiffer, "public.days_old holds rows of public.days on the subscriber").Lacks(notReady)
	acctest.Equal(t, acctest.Holds(comparisonSummary(t, p), "public.days_old: it is a partition that holds rows"), true)

	refusal := p.Want(onSubscriber).Apply().Refuses(rowsDiffer, "public.days_old")
	p.DB.Exec(acctest.OfferedCode(refusal.Findings(rowsDiffer)[0])[0])
	p.Apply().OK()
	acctest.Equal(t, p.HasPrimary(onSubscriber).DB.Strings("SELECT id FROM days"), []string{"40"})
}

// No count of some pages shows so few rows of so large a table.
func TestSwitchoverRefusesADroppedPartitionOfALargeRoot(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t, `CREATE TABLE visits (id int, s text) PARTITION BY RANGE (id); CREATE TABLE visits_old PARTITION OF visits FOR VALUES FROM (-9) TO (0);
CREATE TABLE visits_new PARTITION OF visits DEFAULT WITH (fillfactor = 10); INSERT INTO visits SELECT n, repeat('x', 300) FROM generate_series(-1, 34000) n;
ALTER TABLE visits REPLICA IDENTITY FULL; ALTER TABLE visits_old REPLICA IDENTITY FULL; ALTER TABLE visits_new REPLICA IDENTITY FULL`,
		twoMonths, "INSERT INTO days VALUES (1)", "CREATE TABLE days_ahead PARTITION OF days FOR VALUES FROM (90) TO (99)")
	p.Publisher.Exec("ALTER PUBLICATION p SET (publish_via_partition_root); TRUNCATE t, u; DROP TABLE visits_old, days_ahead")
	p.Set("copy_data = false")
	p.Switchover("move_clients = true", anySchema).Apply().OK()
	// The publisher keeps this row in its default partition, so it is no difference.
	p.Publisher.Exec("INSERT INTO days VALUES (90)")

	refusal := p.Want(onSubscriber).Apply().Refuses(rowsDiffer, "public.visits_old holds rows of public.visits on the subscriber").Omits("days_ahead")
	runInOneSession(p.DB, acctest.OfferedCode(refusal.Findings(rowsDiffer)[0])[0], "DROP TABLE visits_old")
	p.Apply().OK()
	acctest.Equal(t, p.DB.Value("SELECT (SELECT min(id) FROM visits), (SELECT max(id) FROM days)"), "0|90")

	// The way to copy a table again works on a publisher that is read-only by default too.
	runInOneSession(p.Publisher, sqlgen.AllowWrites, "CREATE TABLE days_ahead PARTITION OF days FOR VALUES FROM (91) TO (99)")
	p.DB.Exec("INSERT INTO u VALUES (1)")
	p.Publisher.WaitFor("SELECT id FROM u", "1")
	runInOneSession(p.Publisher, sqlgen.BeginPastFence, "DELETE FROM u; COMMIT")
	refusal = p.Want(onPublisher).Apply().Refuses(rowsDiffer, "public.u has other rows on the publisher")
	remedy := acctest.OfferedCode(refusal.Findings(rowsDiffer)[0])
	p.DB.Exec(remedy[0])
	runInOneSession(p.Publisher, remedy[1], remedy[2])
	p.Apply().OK()
	acctest.Equal(t, p.Publisher.Value("UPDATE u SET s = s RETURNING id"), "1")
}

// runInOneSession runs each statement alone, as psql does.
func runInOneSession(db *pgtest.DB, scripts ...string) {
	session := db.Conn()
	defer session.Close()
	for sql := range strings.SplitSeq(strings.Join(scripts, "\n"), ";\n") {
		session.Exec(sql)
	}
}

// A role that sees no other role's state cannot tell an open transaction from a commit that waits for a standby.
func TestSwitchoverRefusesOtherRowsBesideASynchronousStandby(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	from := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"synchronous_standby_names": "absent", "synchronous_commit": "local"}})
	p := acctest.PairBetween(t, from, pgtest.NewServer(t, pgtest.Options{}))
	publishAsOwnerOf(p, "t", "u")
	p.Switchover("reverse_conninfo").Apply().OK()
	p.DB.Exec(pastFence + "DELETE FROM u")

	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for range 3 {
		writer := p.Publisher.Conn()
		writers.Go(func() {
			for ctx.Err() == nil {
				if err := writer.TryExec("LOCK t IN ROW EXCLUSIVE MODE; SELECT pg_sleep(0.9)"); err != nil {
					return
				}
			}
		})
		time.Sleep(300 * time.Millisecond)
	}
	defer writers.Wait()
	defer stop()
	p.Want(onSubscriber).Apply().Refuses(rowsDiffer, "public.u has other rows on the subscriber: 1 missing").Omits("public.t has")
	p.DB.Exec(pastFence + "INSERT INTO u VALUES " + p.Publisher.Value("SELECT format('(%s, %L)', id, s) FROM u"))
	p.Apply().OK()
}

// publishAsOwnerOf has the provider reach the publisher as a role that is no superuser.
func publishAsOwnerOf(p *acctest.Pair, tables ...string) {
	owner := p.Publisher.NewRole("REPLICATION")
	p.Publisher.Exec("GRANT CREATE ON DATABASE " + owner.Database + " TO " + owner.User)
	p.DB.Exec("CREATE ROLE " + owner.User + " REPLICATION LOGIN; GRANT CREATE ON DATABASE " + p.DB.Name + " TO " + owner.User)
	for _, table := range tables {
		p.OnBoth("ALTER TABLE " + table + " OWNER TO " + owner.User)
	}
	p.PublisherAt(owner, acctest.PasswordsWaived)
}

func TestComparisonSeesTablesThatCameAfterASwitch(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t, "CREATE TABLE apart (id int PRIMARY KEY)")
	p.Publisher.Exec("DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE t, u")
	p.Want(onSubscriber).Apply().OK()
	p.OnBoth("CREATE TABLE published (id int PRIMARY KEY); CREATE TABLE forgotten (id int PRIMARY KEY)")
	p.Publisher.Exec("ALTER PUBLICATION p ADD TABLE published")
	p.DB.Exec("INSERT INTO apart VALUES (1); CREATE TABLE own AS SELECT 1")
	acctest.Equal(t, comparisonSummary(t, p), "")

	p.DB.Exec("INSERT INTO published VALUES (1); INSERT INTO forgotten VALUES (1)")
	acctest.Equal(t, acctest.Holds(comparisonSummary(t, p), "public.forgotten: it has come since the switch", "public.published: it has come since the switch"), true)
	p.Publisher.Exec("ALTER PUBLICATION p ADD TABLE forgotten")
	p.Apply().OK()
	acctest.Equal(t, comparisonSummary(t, p), "")
}

// A fill factor of 10 makes tables that are too large to be compared whole out of few rows.
func TestSwitchoverSamplesLargeTables(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	p := acctest.NewPair(t, `CREATE TABLE keyed (id int, "key" text, s text, PRIMARY KEY ("key", id)) PARTITION BY RANGE (id);
CREATE TABLE keyed_old PARTITION OF keyed FOR VALUES FROM (-9) TO (0); CREATE TABLE keyed_new PARTITION OF keyed DEFAULT WITH (fillfactor = 10);
CREATE TABLE keyless (id int, s text) WITH (fillfactor = 10); ALTER TABLE keyless REPLICA IDENTITY FULL`,
		`INSERT INTO keyed SELECT n, 'secret "' || n, repeat('x', 300) FROM generate_series(1, 34000) n;
INSERT INTO keyless SELECT n, repeat('x', 300) FROM generate_series(1, 34000) n`)
	p.Publisher.Exec("ALTER PUBLICATION p SET (publish_via_partition_root); TRUNCATE t, u; INSERT INTO t VALUES (1)")
	p.DB.Exec("INSERT INTO t VALUES (1); INSERT INTO keyed VALUES (-1, 'dropped'); DELETE FROM keyless WHERE id % 2 = 0")
	p.Set("copy_data = false")
	p.Want(onSubscriber).Apply().
		Refuses(rowsDiffer, "public.keyed has other rows on the subscriber: 0 missing, 1 extra, 0 different, among those", "public.keyless has about", "rows fewer")

	// Only a comparison of every row is sure to find one that is wrong.
	p.DB.Exec("DELETE FROM keyed WHERE id < 0 OR id % 20 = 0; INSERT INTO keyless SELECT 2 * n, repeat('x', 300) FROM generate_series(2, 17000) n")
	p.Apply().Refuses(rowsDiffer, "public.keyed has other rows").Omits("keyless", "secret")
	p.DB.Exec(`INSERT INTO keyed SELECT n, 'secret "' || n, repeat('x', 300) FROM generate_series(20, 34000, 20) n`)
	p.Switchover(`compare_rows = "all"`).Apply().Refuses(rowsDiffer, "public.keyless has other rows on the subscriber: 1 missing, 0 extra").Omits("public.keyed")
	p.Switchover("compare_rows").SwitchTo(onSubscriber)
}

func TestSwitchoverFindsNoFalseDifferenceUnderWriters(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	p := acctest.NewPair(t, keylessLog, twoMonths)
	p.Publisher.Exec("INSERT INTO log SELECT n / 2 FROM generate_series(1, 40) n")
	p.Apply().Quiet()
	// A table whose rows never rest is often mostly bloat.
	p.OnBoth("ALTER TABLE u SET (vacuum_truncate = false, autovacuum_enabled = false)")
	p.Publisher.Exec("BEGIN; INSERT INTO u SELECT n, repeat('x', 1000) FROM generate_series(100, 3000) n; ROLLBACK")
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for _, write := range []string{
		"UPDATE u SET s = '%d'", "UPDATE log SET n = %d %% 20 WHERE ctid = (SELECT min(ctid) FROM log)",
		"WITH gone AS (DELETE FROM days RETURNING id) INSERT INTO days SELECT %[1]d %% 60 WHERE NOT EXISTS (SELECT FROM gone)",
	} {
		sides := []*pgtest.Conn{p.Publisher.Conn(), p.DB.Conn()}
		writers.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				for _, side := range sides {
					if err := side.TryExec(fmt.Sprintf(write, n)); err != nil && !strings.Contains(err.Error(), "25006") {
						t.Errorf("a writer failed: %v", err)
						return
					}
				}
				time.Sleep(2 * time.Millisecond)
			}
		})
	}
	defer writers.Wait()
	defer stop()
	p.SwitchTo(onSubscriber).Switchover(`compare_rows = "all"`).SwitchTo(onPublisher)

	// The rows that never rest do not hide the one that does, and one of them that is missing is found too.
	p.DB.Exec(pastFence + "INSERT INTO log VALUES (-1); DELETE FROM u")
	p.Want(onSubscriber).Apply().Refuses(rowsDiffer, "public.log has other rows on the subscriber: 0 missing, 1 extra, 0 different",
		"public.u has other rows on the subscriber: 1 missing").Omits("public.days")
}

func TestSwitchoverGoesOnPastTablesThatItCannotCompare(t *testing.T) {
	pgtest.Long(t)
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	p := acctest.NewPair(t, keylessLog)
	publishAsOwnerOf(p, "t", "u", "log")
	p.Switchover("reverse_conninfo", `compare_rows = "all"`).Apply().OK()
	p.OnBoth("ALTER TABLE u ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
	p.DB.Exec(pastFence + "DELETE FROM t")

	// A table that is locked for a while does not keep the others of its batch from being compared.
	locker := p.DB.Conn()
	locker.Exec("BEGIN; LOCK log")
	p.Want(onSubscriber).Apply().Refuses(rowsDiffer, "public.t has other rows", "public.u was not compared: on the publisher, row security applies",
		"public.log was not compared: on the subscriber, another session kept it locked")
	locker.Exec("COMMIT")
	p.DB.Exec(pastFence + "INSERT INTO t VALUES (1, 'first')")

	// It takes no reading of the publisher's rows to see that the subscriber has none.
	p.DB.Exec(pastFence + "TRUNCATE u")
	p.Switchover("compare_rows").Apply().Refuses(rowsDiffer, "public.u is empty on the subscriber")
	p.DB.Exec(pastFence + "INSERT INTO u VALUES (1)")
	p.Apply().OK().Warns(rowsDiffer, "public.u was not compared")
	p.DB.Exec("DELETE FROM t")
}

func TestSwitchoverRefusesToLeaveDataBehind(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	p := acctest.NewPair(t, "CREATE UNLOGGED TABLE cache (n int); CREATE TABLE apart (n int); CREATE TABLE emptied (n int); CREATE TABLE stale (n int)",
		"CREATE TABLE jobs (n int); CREATE TABLE codes AS SELECT random(); ALTER EXTENSION plpgsql ADD TABLE jobs; ALTER EXTENSION plpgsql ADD TABLE codes")
	p.Publisher.Exec(`DROP PUBLICATION p; CREATE PUBLICATION p FOR TABLE t, u; INSERT INTO cache VALUES (1); INSERT INTO apart VALUES (1);
INSERT INTO jobs VALUES (1); INSERT INTO emptied VALUES (1); DELETE FROM emptied; SELECT lo_from_bytea(9000, repeat('a', 70000)::bytea)`)
	p.DB.Exec("INSERT INTO stale VALUES (1)")
	p.Apply().OK()
	p.Want(onSubscriber).Plan().Warns(leavesBehind, "The apply will be refused")
	p.Apply().Refuses(leavesBehind, "public.cache is an unlogged table, and holds rows only on the publisher", "public.apart is a table that is not subscribed, and holds rows",
		"public.stale is a table that is not subscribed, and holds rows only on the subscriber", "the publisher has 1 large objects, and the subscriber has 0",
		"public.jobs is an extension's table, and holds rows only on the publisher").Omits("public.codes")

	p.DB.Exec("INSERT INTO jobs VALUES (2); INSERT INTO cache VALUES (1); INSERT INTO apart VALUES (2); SELECT lo_from_bytea(9000, (repeat('a', 69999) || 'b')::bytea)")
	p.Switchover(`waive = ["` + leavesBehind + `:stale"]`)
	refusal := p.Apply().Refuses(leavesBehind, "public.apart is a table that is not subscribed, and has other rows on the subscriber", "the large objects have another content")
	acctest.Equal(t, refusal.Has(tfcli.Error, "", []string{"public.cache"}), false)
	p.DB.Exec("UPDATE apart SET n = 1; SELECT lo_put(9000, 69999, 'a')")
	p.Apply().OK()
	p.HasPrimary(onSubscriber)
}

func TestSwitchoverAnalyzesTheNewPrimary(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	p := acctest.NewPair(t, twoMonths, "CREATE TABLE done (id int PRIMARY KEY)")
	p.Publisher.Exec("INSERT INTO days VALUES (1), (40); INSERT INTO done VALUES (1)")
	p.Apply().Quiet()
	stranger := p.DB.NewRole("")
	p.DB.Exec(`ANALYZE done; CREATE FUNCTION trap(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END'; ALTER FUNCTION trap OWNER TO ` + stranger.User + `;
CREATE TABLE trapped AS SELECT 1 AS n; CREATE INDEX ON trapped (trap(n)); CREATE TABLE busy AS SELECT 1 AS n`)
	p.DB.Exec(pastFence + `CREATE TABLE parts (n int) PARTITION BY LIST (n); CREATE TABLE parts_1 PARTITION OF parts FOR VALUES IN (1);
CREATE TABLE parts_busy PARTITION OF parts DEFAULT; INSERT INTO parts VALUES (1), (2); CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n`)
	p.DB.Conn().Exec("BEGIN; LOCK busy, parts_busy IN SHARE UPDATE EXCLUSIVE MODE")
	const lastOfDone = "SELECT xmin FROM pg_statistic WHERE starelid = 'done'::regclass"
	before := p.DB.Value(lastOfDone)

	p.Switchover(anySchema).SwitchTo(onSubscriber)
	acctest.Equal(t, p.DB.Strings("SELECT DISTINCT tablename FROM pg_stats WHERE schemaname = 'public' ORDER BY 1"), []string{"days", "days_new", "days_old", "done", "parts_1", "t", "totals", "u"})
	acctest.Equal(t, p.DB.Value(lastOfDone), before)
}
