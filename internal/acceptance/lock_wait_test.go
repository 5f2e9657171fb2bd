package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

const (
	providerBackends = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'terraform-provider-postgresql'"
	// providerWaits counts the provider's statements that are waiting for a lock.
	providerWaits = "SELECT count(*) " + providerBackends + " AND wait_event_type = 'Lock'"
	identityOfT   = "SELECT relreplident FROM pg_class WHERE relname = 't'"
)

// forEachExclusiveChange runs a test with each configuration whose apply takes ACCESS EXCLUSIVE on table t.
func forEachExclusiveChange(t *testing.T, test func(t *testing.T, config string)) {
	t.Run("identity", func(t *testing.T) {
		t.Parallel()
		test(t, feedIdentity)
	})
	t.Run("retype", func(t *testing.T) {
		needsTerraform(t, 14)
		t.Parallel()
		test(t, retypeOnCreate(`table = "t"`, `column = "s"`, `type = "varchar"`))
	})
}

func TestLockWaitLetsTheApplicationThrough(t *testing.T) {
	t.Parallel()
	f := newFixture(t, feedTable).config(feedIdentity)
	reader := f.db.Conn()
	reader.Exec("SET application_name = 'report'; BEGIN; TABLE t")

	f.provider(`lock_timeout = "50ms"`, `lock_retry_for = "200ms"`).apply().
		fails("55P03", fmt.Sprintf(`backend pid %d (role postgres, application "report", idle in transaction`, reader.PID), "AccessShareLock on public.t", "lock_retry_for")
	equal(t, f.db.Value(identityOfT), "d")

	apply := f.provider(`lock_timeout = "300ms"`, `lock_retry_for = "1h"`).startApply()
	for range 2 {
		f.db.WaitFor(providerWaits, "1")
		// This queues behind the provider, and would do so for as long as the reader stays.
		f.db.Exec("UPDATE t SET s = 'x'")
	}
	reader.Close()
	f.outcome(apply.Wait()).quiet()
	equal(t, f.db.Value(identityOfT), "f")
}

func TestLockTimeoutBoundsReads(t *testing.T) {
	needsPostgreSQL(t, 15)
	t.Parallel()
	f := newFixture(t, feedTable).config(feedWith(`row_filters = { t = "id > 0" }`))
	f.apply().quiet()
	migration := f.db.Conn()
	migration.Exec("BEGIN; LOCK t")
	f.provider(`lock_timeout = "50ms"`, `lock_retry_for = "0s"`).plan().
		fails("Cannot read publication", fmt.Sprint("backend pid ", migration.PID), "AccessExclusiveLock on public.t")

	hurried := feedWith(`row_filters = { t = "id > 0" }`, `timeouts { read = "500ms" }`)
	f.provider(`lock_timeout = "1h"`).config(hurried).plan("-refresh=false").fails("ran out of time", "timeouts block")
	f.config(feedWith(`row_filters = { t = "id > 0" }`))

	plan, err := f.provider(`lock_timeout = "300ms"`).tf.Start("plan", "-json")
	must(t, err)
	t.Cleanup(plan.Kill)
	f.db.WaitFor(providerWaits, "1")
	f.db.WaitFor(providerWaits, "0")
	migration.Close()
	f.outcome(plan.Wait()).empty()
}

func TestLockDeadlockIsReplayed(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	f := newFixture(t, feedTable, "CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE v (id int PRIMARY KEY)")
	f.db.Exec("ALTER DATABASE " + f.db.Name + " SET deadlock_timeout = '50ms'")
	gate, migration := f.db.Conn(), f.db.Conn()
	gate.Exec("BEGIN; LOCK u")
	migration.Exec("SET deadlock_timeout = '1h'; BEGIN; LOCK v")
	apply := f.provider(`lock_timeout = "1s"`).config(strings.Replace(feedConfig, `["t"]`, `["t", "u", "v"]`, 1)).startApply()

	// The provider holds t and waits at the gate. Once through, it closes the cycle, and so is the one to find it.
	for !strings.Contains(f.db.Server.Log(), f.db.Name+" ERROR:  deadlock detected") {
		f.db.WaitFor(providerWaits, "1")
		locked := make(chan error, 1)
		go func() { locked <- migration.TryExec("SAVEPOINT s; LOCK t; ROLLBACK TO s") }()
		pgtest.Eventually(t, "the migration to ask for t", func() bool {
			return len(locked) > 0 || f.db.Value("SELECT count(*) FROM pg_locks WHERE NOT granted AND pid = $1", migration.PID) == "1"
		})
		gate.Exec("ROLLBACK")
		must(t, <-locked)
		gate.Exec("BEGIN; LOCK u")
	}
	gate.Close()
	migration.Close()
	f.outcome(apply.Wait()).quiet()
	equal(t, f.db.Value("SELECT count(*) FROM pg_publication_tables"), "3")
}

// Each partition is let go well within lock_timeout, but all of them together are not.
func TestLockTimeoutCoversAllPartitions(t *testing.T) {
	t.Parallel()
	forEachExclusiveChange(t, func(t *testing.T, config string) {
		f := newFixture(t, "CREATE TABLE t (id int, s text) PARTITION BY LIST (id)")
		var readers []*pgtest.Conn
		for i := range 8 {
			f.db.Exec(fmt.Sprintf("CREATE TABLE t%[1]d PARTITION OF t FOR VALUES IN (%[1]d)", i))
			readers = append(readers, f.db.Conn())
			readers[i].Exec(fmt.Sprintf("BEGIN; TABLE t%d", i))
		}
		apply := f.provider(`lock_timeout = "600ms"`, `lock_retry_for = "0s"`).config(config).startApply()
		for _, reader := range readers {
			pgtest.Eventually(t, "the provider to wait for a partition, or to give up", func() bool {
				return apply.Exited() || f.db.Value(providerWaits+" AND $1 = ANY (pg_blocking_pids(pid))", reader.PID) == "1"
			})
			if !apply.Exited() {
				reader.Exec("SELECT pg_sleep(0.15); COMMIT")
			}
		}
		f.outcome(apply.Wait()).fails("waiting for a lock", "AccessShareLock on public.t")
		equal(t, f.db.Dump(), "")
	})
}

func TestLockWaitEndsWithTheTimeoutsBlock(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	f := newFixture(t, feedTable).provider(`lock_timeout = "1h"`)
	timed := func(config, operation string) string {
		return strings.Replace(config, "}", "timeouts { "+operation+" = \"500ms\" }\n}", 1)
	}
	blocked := func(lock, config string, args ...string) {
		t.Helper()
		before, holder := f.db.Dump(), f.db.Conn()
		holder.Exec("BEGIN; " + lock)
		f.config(config).apply(args...).fails("ran out of time", "timeouts block")
		f.db.WaitFor(providerWaits, "0")
		holder.Close()
		equal(t, f.db.Dump(), before)
	}
	blocked("LOCK t", timed(feedConfig, "create"))
	blocked("LOCK t", timed(feedIdentity, "create"))
	f.config(timed(feedConfig, "delete") + timed(feedIdentity, "delete")).apply().quiet()
	blocked("LOCK t; COMMENT ON PUBLICATION feed IS 'busy'", "")
	blocked("LOCK t", timed(strings.Replace(feedConfig, `["t"]`, `[]`, 1), "update")+feedIdentity)
}

func TestInterruptCancelsOnTheServer(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	forEachExclusiveChange(t, func(t *testing.T, config string) {
		f := newFixture(t, feedTable).provider(`lock_timeout = "1h"`).config(config)
		reader := f.db.Conn()
		reader.Exec("BEGIN; TABLE t")
		apply := f.startApply()
		f.db.WaitFor(providerWaits, "1")
		apply.Interrupt()
		pgtest.Eventually(t, "terraform to exit", apply.Exited)
		// Terraform does not show the error of an action that it has interrupted.
		if interrupted := f.outcome(apply.Wait()).fails(); config == feedIdentity {
			interrupted.fails("interrupted")
		}
		f.db.WaitFor(providerWaits, "0")
		interrupt := f.db.Name + " ERROR:  canceling statement due to user request"
		pgtest.Eventually(t, "the server to log the cancel", func() bool { return strings.Contains(f.db.Server.Log(), interrupt) })
		reader.Close()
		equal(t, f.db.Value(identityOfT)+" "+typeOfColumn(f.db, "t", "s"), "d text")
	})
}

func TestLockIsTakenFromAutovacuum(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"autovacuum_naptime": "1s"}})
	f := fixtureOn(t, server.NewDB(t, feedTable+" WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1, fillfactor = 10)",
		"INSERT INTO t SELECT i, repeat('x', 500) FROM generate_series(1, 3000) i"))
	f.db.WaitFor("SELECT backend_type FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE relation = 't'::regclass", "autovacuum worker")
	f.config(feedConfig).apply().quiet()
	equal(t, holds(server.Log(), "canceling autovacuum task"), true)
}

func TestLockTableFullNamesTheSetting(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{
		"max_locks_per_transaction": "10", "max_connections": "10", "max_wal_senders": "1", "max_worker_processes": "1",
	}})
	f := fixtureOn(t, server.NewDB(t, `DO $$ BEGIN FOR i IN 0..299 LOOP EXECUTE format('CREATE TABLE t%s ()', i); COMMIT; END LOOP; END $$`))
	// Other sessions take their share of the lock table, which keeps the configuration small.
	f.db.Conn().Exec(`DO $$ DECLARE n int := 0; BEGIN
		BEGIN LOOP n := n + 1; PERFORM pg_advisory_lock(n); END LOOP; EXCEPTION WHEN out_of_memory THEN END;
		FOR i IN 1..100 LOOP PERFORM pg_advisory_unlock(i); END LOOP; END $$`)
	f.config(`resource "postgresql_publication" "p" {
		name    = "p"
		tables  = [for i in range(300) : "t${i}"]
		publish = ["insert"]
	}`).apply().fails("53200", "Raise max_locks_per_transaction")
	equal(t, f.db.Value("SELECT count(*) FROM pg_publication"), "0")
}
