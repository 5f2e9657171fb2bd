package pg_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/pg"
)

const waiting = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"

func waits(timeout, budget time.Duration) func(*pg.Settings) {
	return func(s *pg.Settings) { s.LockTimeout, s.LockRetryFor = timeout, budget }
}

func TestLockTimeoutReplaysTheWholeTransaction(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "CREATE TABLE t (id int); CREATE TABLE busy ()")
	holder, attempts := db.Conn(), 0
	holder.Exec("BEGIN; LOCK busy")
	must(t, open(t, paramsOf(db.Endpoint()), waits(20*time.Millisecond, time.Minute)).Write(t.Context(), db.Name, func(tx *pg.Tx) error {
		attempts++
		if attempts == 3 {
			holder.Exec("COMMIT")
		}
		return tx.Run(t.Context(), sql("INSERT INTO public.t VALUES (1)"), sql("LOCK public.busy"))
	}))
	equal(t, attempts >= 3, true)
	equal(t, db.Value("SELECT count(*) FROM t"), "1")
}

func TestConcurrentCatalogUpdateIsReplayed(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "CREATE PUBLICATION p")
	holder, cluster, done := db.Conn(), open(t, paramsOf(db.Endpoint())), make(chan error)
	holder.Exec("BEGIN; ALTER PUBLICATION p SET (publish = 'insert')")
	go func() { done <- write(t.Context(), cluster, sql("ALTER PUBLICATION p SET (publish = 'delete')")) }()
	db.WaitFor(waiting, "1")
	holder.Exec("COMMIT")
	must(t, <-done)
	equal(t, db.Value("SELECT pubinsert, pubdelete FROM pg_publication"), "f|t")
}

// The server lists a statement's event triggers before it calls the first, and locks none of their functions.
func TestStatementWhoseEventTriggerIsDroppedMeanwhileIsReplayed(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, `CREATE TABLE gate ();
		CREATE FUNCTION waits() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN LOCK public.gate; END';
		CREATE FUNCTION goes() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
		CREATE EVENT TRIGGER a ON ddl_command_end WHEN TAG IN ('CREATE PUBLICATION') EXECUTE FUNCTION waits();
		CREATE EVENT TRIGGER b ON ddl_command_end WHEN TAG IN ('CREATE PUBLICATION') EXECUTE FUNCTION goes()`)
	holder, cluster, done := db.Conn(), open(t, paramsOf(db.Endpoint())), make(chan error)
	holder.Exec("BEGIN; LOCK gate")
	go func() { done <- write(t.Context(), cluster, sql("CREATE PUBLICATION p")) }()
	db.WaitFor(waiting, "1")
	holder.Exec("DROP EVENT TRIGGER b; DROP FUNCTION goes; COMMIT")
	must(t, <-done)
	equal(t, db.Value("SELECT pubname FROM pg_publication"), "p")
}

func TestCacheLookupThatKeepsFailingIsReportedAsItIs(t *testing.T) {
	t.Parallel()
	db, attempts := pgtest.NewDB(t), 0
	err := open(t, paramsOf(db.Endpoint())).Write(t.Context(), db.Name, func(tx *pg.Tx) error {
		attempts++
		return tx.Run(t.Context(), sql("DO 'BEGIN RAISE internal_error USING MESSAGE = ''cache lookup failed for function 1''; END'"))
	})
	says(t, err, "cache lookup failed")
	equal(t, attempts, 2)
}

func TestLockErrorNamesTheBlockerAndNoBystander(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "CREATE TABLE t (id int); CREATE TABLE other (id int); CREATE PUBLICATION p FOR TABLE t")
	cluster := open(t, paramsOf(db.Endpoint()), waits(20*time.Millisecond, 0))
	db.Conn().Exec("BEGIN; LOCK other; INSERT INTO other VALUES (1)")
	blocked := func(statement pg.Statement, heading string, by *pgtest.Conn, lock string) {
		t.Helper()
		err := write(t.Context(), cluster, statement)
		says(t, err, heading, fmt.Sprintf("backend pid %d (role postgres", by.PID), lock)
		omits(t, err, "hunter2")
		stuck, _ := errors.AsType[*pg.LockError](err)
		equal(t, len(stuck.Blockers), 1)
	}

	reader := db.Conn()
	reader.Exec("BEGIN; SELECT 'hunter2' FROM t")
	blocked(pg.Statement{SQL: "LOCK public.t", Tables: []string{"public.t"}, Exclusive: true}, "In the way", reader, "holds AccessShareLock on public.t")

	migration, done := db.Conn(), make(chan error)
	go func() { done <- migration.TryExec("BEGIN; LOCK t") }()
	db.WaitFor(waiting, "1")
	blocked(sql("TABLE public.t"), "Possibly in the way", migration, "is queued for AccessExclusiveLock on public.t")
	reader.Close()
	must(t, <-done)

	run, lock := db.Conn(), pg.LockName("name")
	run.Exec("SELECT pg_advisory_lock($1, $2)", string(lock.Args[0]), string(lock.Args[1]))
	blocked(sql("TABLE public.t"), "Possibly in the way", migration, "holds AccessExclusiveLock on public.t")
	blocked(lock, "In the way", run, "another Terraform change")
}

func TestRetryEndsWithItsBudgetOrItsContext(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "CREATE TABLE t ()")
	db.Conn().Exec("BEGIN; LOCK t")
	const budget = 300 * time.Millisecond
	_, err := ask(t, open(t, paramsOf(db.Endpoint()), waits(10*time.Millisecond, budget)), "SELECT '' FROM public.t")
	stuck, ok := errors.AsType[*pg.LockError](err)
	// Without pauses, thirty attempts would fit.
	if !ok || stuck.Attempts > 7 || stuck.Waited < budget/2 {
		t.Fatalf("got %v, want a few attempts over the budget", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	is(t, open(t, paramsOf(db.Endpoint()), waits(10*time.Millisecond, time.Hour)).Write(ctx, db.Name, func(tx *pg.Tx) error {
		defer cancel()
		return tx.Run(ctx, sql("LOCK public.t"))
	}), context.Canceled)
}

func TestDeadlockIsReplayed(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t)
	db.Exec("ALTER DATABASE " + db.Name + " SET deadlock_timeout = '10ms'")
	rival, tries, done := db.Conn(), 0, make(chan error, 1)
	rival.Exec("SET deadlock_timeout = '1h'; SELECT pg_advisory_lock(2)")
	must(t, open(t, paramsOf(db.Endpoint())).Write(t.Context(), db.Name, func(tx *pg.Tx) error {
		tries++
		must(t, tx.Run(t.Context(), sql("SELECT pg_advisory_xact_lock(1)")))
		if tries == 1 {
			go func() { done <- rival.TryExec("SELECT pg_advisory_lock(1); SELECT pg_advisory_unlock_all()") }()
			db.WaitFor(waiting, "1")
		}
		return tx.Run(t.Context(), sql("SELECT pg_advisory_xact_lock(2)"))
	}))
	must(t, <-done)
	equal(t, tries, 2)
}
