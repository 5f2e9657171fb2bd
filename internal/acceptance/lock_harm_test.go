package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// The tests here keep write transactions open or fill the lock table, so each has a server of its own.

func TestApplicationLosesNoDeadlock(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	const reads, maintains = "BEGIN; TABLE ", "BEGIN; ANALYZE "
	for name, c := range map[string]struct {
		config string
		// The provider needs the gate's lock after the one that the application asks for last, and before its first.
		gate, first, last string
	}{
		"identity":    {acctest.IdentityHCL("ev", "ev", "full"), reads + "ev1", reads + "ev2", "UPDATE ev SET v = v + 1"},
		"retype":      {acctest.RetypeOnCreate(`table = "ev"`, `column = "v"`, `type = "bigint"`), reads + "ev1", reads + "ev2", "UPDATE ev SET v = v + 1"},
		"publication": {acctest.PublicationHCL("p", `tables = ["ev1", "t", "u"]`), maintains + "t", maintains + "u", "TRUNCATE ev1"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "retype" {
				acctest.NeedsTerraform(t, 14)
			}
			t.Parallel()
			server := pgtest.NewServer(t, pgtest.Options{})
			f := acctest.FixtureOn(t, server.NewDB(t, acctest.LeavesSchema)).Config(c.config)
			gate, application := f.DB.Conn(), f.DB.Conn()
			gate.Exec(c.gate)
			application.Exec(c.first)
			apply := f.StartApply()
			f.DB.WaitFor(acctest.ProviderWaits, "1")

			done := make(chan error, 1)
			go func() { done <- application.TryExec(c.last) }()
			pgtest.Eventually(t, "the application to queue or finish", func() bool {
				return len(done) > 0 || f.DB.Value("SELECT count(*) FROM pg_locks WHERE NOT granted AND pid = $1", application.PID) == "1"
			})
			gate.Close()
			acctest.Must(t, <-done)
			application.Exec("COMMIT")
			f.Outcome(apply.Wait()).Quiet()
			acctest.Equal(t, strings.Contains(server.Log(), "deadlock detected"), false)
		})
	}
}

func TestLocksOfAVanishedRunnerAreFreed(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	const exclusiveLocks = "SELECT count(*) > 0 FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND granted AND relation = 'ev'::regclass"
	for name, c := range map[string]struct {
		after      string
		extraBytes int
	}{
		"in the LOCK":         {"IN ACCESS EXCLUSIVE MODE", 40},
		"in an ALTER":         {`"t20" REPLICA IDENTITY`, 2},
		"between two ALTERs":  {`"t20" REPLICA IDENTITY FULL`, 1},
		"in the reading back": {`"t9" REPLICA IDENTITY FULL`, 300},
		"before the commit":   {`"t9" REPLICA IDENTITY FULL`, 1 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := acctest.FixtureOn(t, pgtest.NewServer(t, pgtest.Options{}).NewDB(t,
				"CREATE TABLE ev (id int) PARTITION BY LIST (id)", acctest.CreateTables(40, "PARTITION OF ev FOR VALUES IN (%1$s)")))
			relay := pgtest.NewRelay(t, f.DB.Endpoint(), 0)
			relay.SilenceAfter(c.after, c.extraBytes)
			apply := f.ProviderAt(relay.Endpoint).Config(acctest.IdentityHCL("ev", "ev", "full")).StartApply()
			f.DB.WaitFor(exclusiveLocks, "t")
			apply.Kill()

			f.DB.Exec("INSERT INTO ev VALUES (1)")
			acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_class WHERE relreplident = 'f'"), "0")
			f.Provider().Apply().Quiet()
		})
	}
}

// newSmallServer has a lock table that holds some 500 locks.
func newSmallServer(t *testing.T) *pgtest.Server {
	t.Helper()
	settings := map[string]string{
		"max_locks_per_transaction": "10", "max_connections": "20", "max_wal_senders": "1", "max_worker_processes": "1",
		"autovacuum_max_workers": "6", "autovacuum": "off",
	}
	if pgtest.Shared(t).AtLeast(19) {
		settings["max_locks_per_transaction"] = "16"
	}
	return pgtest.NewServer(t, pgtest.Options{Settings: settings})
}

func listedTables(name string, from, to int) string {
	return acctest.PublicationHCL(name, fmt.Sprintf(`tables = [for i in range(%d, %d) : "t${i}"]`, from, to), `publish = ["insert"]`)
}

func TestChangeThatWouldFillTheLockTableIsRefused(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	pgtest.Long(t)
	if testing.Short() && !pgtest.Shared(t).AtLeast(19) {
		t.Skip("the same on every version before 19")
	}
	const code, members = "lock-table-full", "SELECT count(*) FROM pg_publication_rel"
	server := newSmallServer(t)
	f := acctest.FixtureOn(t, server.NewDB(t,
		"CREATE TABLE ev (id int) PARTITION BY LIST (id)", acctest.CreateTables(600, "PARTITION OF ev FOR VALUES IN (%1$s)")))
	refused := func(config string, flags ...string) {
		t.Helper()
		f.Config(config).Apply(flags...).Refuses(code, "max_locks_per_transaction")
	}
	f.Config(listedTables("p", 0, 600)).Plan().OK().Warns(code, "about 600 locks", "will be refused")
	refused(listedTables("p", 0, 600))
	refused(acctest.IdentityHCL("ev", "ev", "full"))
	f.Config(listedTables("p", 0, 300)).Apply().Quiet()
	refused(listedTables("p", 0, 0))
	refused(listedTables("p", 0, 300), "-replace=postgresql_publication.p")
	f.Config(listedTables("p", 0, 600)).Apply().Quiet()
	refused("")
	acctest.Equal(t, f.DB.Value(members), "600")

	// In steps it works, and so do several changes that fit only one at a time.
	f.Config(listedTables("p", 0, 450)).Apply().Quiet()
	f.Config(listedTables("p", 0, 300)).Apply().Quiet()
	f.Config(listedTables("a", 0, 300) + listedTables("b", 300, 600)).Apply().OK().Lacks(code)
	acctest.Equal(t, f.DB.Value(members), "600")
	acctest.Equal(t, strings.Contains(server.Log(), "out of shared memory"), false)
}

func TestLockTableThatOthersHaveFilled(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	f := acctest.FixtureOn(t, newSmallServer(t).NewDB(t, acctest.CreateTables(300, "()")))
	// How many locks this gets varies with the free shared memory of the server.
	holder := f.DB.Conn()
	holder.Exec(`DO $$ DECLARE n int := 0; BEGIN
		BEGIN LOOP n := n + 1; PERFORM pg_advisory_lock(n); END LOOP; EXCEPTION WHEN out_of_memory THEN END;
		FOR i IN 1..100 LOOP PERFORM pg_advisory_unlock(i); END LOOP; END $$`)
	f.Config(listedTables("p", 0, 300)).Apply().Refuses("lock-table-full", "takes about 300 locks")
	f.Provider(`waive = ["lock-table-full"]`).Apply().Fails("53200", "Raise max_locks_per_transaction")
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_publication"), "0")

	holder.Exec("SELECT pg_advisory_unlock_all()")
	f.Provider().Apply().OK()
}

func TestPlanOfASubscriptionWaitsForNoTable(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.NewServer(t, pgtest.Options{}))
	l.Provider(`lock_timeout = "50ms"`, `lock_retry_for = "0s"`)
	if l.Publisher.Server.AtLeast(15) {
		l.Publisher.Exec("ALTER PUBLICATION p SET TABLE t WHERE (id > 0)")
	}
	l.DB.Conn().Exec("BEGIN; LOCK u")
	migration := l.Publisher.Conn()
	migration.Exec("BEGIN; LOCK t")
	l.Plan().Quiet()
	l.Set("check_publisher = true").Plan().Quiet()
	migration.Close()
	l.Provider()
	l.Start()
}
