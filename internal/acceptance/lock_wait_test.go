package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

const identityOfT = "SELECT relreplident FROM pg_class WHERE relname = 't'"

// forEachExclusiveChange runs a test with each configuration whose apply takes ACCESS EXCLUSIVE on table t.
func forEachExclusiveChange(t *testing.T, test func(t *testing.T, config string)) {
	t.Run("identity", func(t *testing.T) {
		t.Parallel()
		test(t, acctest.FeedIdentity)
	})
	t.Run("retype", func(t *testing.T) {
		acctest.NeedsTerraform(t, 14)
		t.Parallel()
		test(t, acctest.RetypeOnCreate(`table = "t"`, `column = "s"`, `type = "varchar"`))
	})
}

func TestLockWaitLetsTheApplicationThrough(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable).Config(acctest.FeedIdentity)
	reader := f.DB.Conn()
	reader.Exec("SET application_name = 'report'; BEGIN; TABLE t")

	f.Provider(`lock_timeout = "50ms"`, `lock_retry_for = "200ms"`).Apply().
		Fails("55P03", fmt.Sprintf(`backend pid %d (role postgres, application "report", idle in transaction`, reader.PID), "AccessShareLock on public.t", "lock_retry_for")
	acctest.Equal(t, f.DB.Value(identityOfT), "d")

	apply := f.Provider(`lock_timeout = "300ms"`, `lock_retry_for = "1h"`).StartApply()
	for range 2 {
		f.DB.WaitFor(acctest.ProviderWaits, "1")
		// This queues behind the provider, and would do so for as long as the reader stays.
		f.DB.Exec("UPDATE t SET s = 'x'")
	}
	reader.Close()
	f.Outcome(apply.Wait()).Quiet()
	acctest.Equal(t, f.DB.Value(identityOfT), "f")
}

func TestLockTimeoutBoundsReads(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable).Config(acctest.FeedWith(`row_filters = { t = "id > 0" }`))
	f.Apply().Quiet()
	migration := f.DB.Conn()
	migration.Exec("BEGIN; LOCK t")
	f.Provider(`lock_timeout = "50ms"`, `lock_retry_for = "0s"`).Plan().
		Fails("Cannot read publication", fmt.Sprint("backend pid ", migration.PID), "AccessExclusiveLock on public.t")

	hurried := acctest.FeedWith(`row_filters = { t = "id > 0" }`, `timeouts { read = "500ms" }`)
	f.Provider(`lock_timeout = "1h"`).Config(hurried).Plan("-refresh=false").Fails("ran out of time", "timeouts block")
	f.Config(acctest.FeedWith(`row_filters = { t = "id > 0" }`))

	plan, err := f.Provider(`lock_timeout = "300ms"`).TF.Start("plan", "-json")
	acctest.Must(t, err)
	t.Cleanup(plan.Kill)
	f.DB.WaitFor(acctest.ProviderWaits, "1")
	f.DB.WaitFor(acctest.ProviderWaits, "0")
	migration.Close()
	f.Outcome(plan.Wait()).Empty()
}

// Each partition is let go well within lock_timeout, but all of them together are not.
func TestLockTimeoutCoversAllPartitions(t *testing.T) {
	t.Parallel()
	forEachExclusiveChange(t, func(t *testing.T, config string) {
		f := acctest.NewFixture(t, "CREATE TABLE t (id int, s text) PARTITION BY LIST (id)")
		var readers []*pgtest.Conn
		for i := range 8 {
			f.DB.Exec(fmt.Sprintf("CREATE TABLE t%[1]d PARTITION OF t FOR VALUES IN (%[1]d)", i))
			readers = append(readers, f.DB.Conn())
			readers[i].Exec(fmt.Sprintf("BEGIN; TABLE t%d", i))
		}
		apply := f.Provider(`lock_timeout = "600ms"`, `lock_retry_for = "0s"`).Config(config).StartApply()
		for _, reader := range readers {
			pgtest.Eventually(t, "the provider to wait for a partition, or to give up", func() bool {
				return apply.Exited() || f.DB.Value(acctest.ProviderWaits+" AND $1 = ANY (pg_blocking_pids(pid))", reader.PID) == "1"
			})
			if !apply.Exited() {
				reader.Exec("SELECT pg_sleep(0.15); COMMIT")
			}
		}
		f.Outcome(apply.Wait()).Fails("waiting for a lock", "AccessShareLock on public.t")
		acctest.Equal(t, f.DB.Dump(), "")
	})
}

func TestLockWaitEndsWithTheTimeoutsBlock(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable).Provider(`lock_timeout = "1h"`)
	timed := func(config, operation string) string {
		return strings.Replace(config, "}", "timeouts { "+operation+" = \"500ms\" }\n}", 1)
	}
	blocked := func(lock, config string, args ...string) {
		t.Helper()
		before, holder := f.DB.Dump(), f.DB.Conn()
		holder.Exec("BEGIN; " + lock)
		f.Config(config).Apply(args...).Fails("ran out of time", "timeouts block")
		f.DB.WaitFor(acctest.ProviderWaits, "0")
		holder.Close()
		acctest.Equal(t, f.DB.Dump(), before)
	}
	blocked("LOCK t", timed(acctest.FeedConfig, "create"))
	blocked("LOCK t", timed(acctest.FeedIdentity, "create"))
	f.Config(timed(acctest.FeedConfig, "delete") + timed(acctest.FeedIdentity, "delete")).Apply().Quiet()
	blocked("LOCK t; COMMENT ON PUBLICATION feed IS 'busy'", "")
	blocked("LOCK t", timed(strings.Replace(acctest.FeedConfig, `["t"]`, `[]`, 1), "update")+acctest.FeedIdentity)
}

func TestInterruptCancelsOnTheServer(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	forEachExclusiveChange(t, func(t *testing.T, config string) {
		f := acctest.NewFixture(t, acctest.FeedTable).Provider(`lock_timeout = "1h"`).Config(config)
		reader := f.DB.Conn()
		reader.Exec("BEGIN; TABLE t")
		apply := f.StartApply()
		f.DB.WaitFor(acctest.ProviderWaits, "1")
		apply.Interrupt()
		pgtest.Eventually(t, "terraform to exit", apply.Exited)
		// Terraform does not show the error of an action that it has interrupted.
		if interrupted := f.Outcome(apply.Wait()).Fails(); config == acctest.FeedIdentity {
			interrupted.Fails("interrupted")
		}
		f.DB.WaitFor(acctest.ProviderWaits, "0")
		interrupt := f.DB.Name + " ERROR:  canceling statement due to user request"
		pgtest.Eventually(t, "the server to log the cancel", func() bool { return strings.Contains(f.DB.Server.Log(), interrupt) })
		reader.Close()
		acctest.Equal(t, f.DB.Value(identityOfT)+" "+acctest.TypeOfColumn(f.DB, "t", "s"), "d text")
	})
}

func TestLockIsTakenFromAutovacuum(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"autovacuum_naptime": "1s"}})
	f := acctest.FixtureOn(t, server.NewDB(t, acctest.FeedTable+" WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1, fillfactor = 10)",
		"INSERT INTO t SELECT i, repeat('x', 500) FROM generate_series(1, 3000) i"))
	f.DB.WaitFor("SELECT backend_type FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE relation = 't'::regclass", "autovacuum worker")
	f.Config(acctest.FeedConfig).Apply().Quiet()
	acctest.Equal(t, acctest.Holds(server.Log(), "canceling autovacuum task"), true)
}
