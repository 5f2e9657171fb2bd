package pg_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/pg"
)

func sql(text string) pg.Statement { return pg.Statement{SQL: text} }

func alone(ctx context.Context, cluster *pg.Cluster, statement pg.Statement) error {
	return cluster.RunAlone(ctx, cluster.Database(), statement)
}

func TestCommitsOnlyAWholeWrite(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "CREATE TABLE t (id int)")
	ctx, cluster, insert := t.Context(), open(t, paramsOf(db.Endpoint())), sql("INSERT INTO public.t VALUES (1)")

	equal(t, pg.State(cluster.Read(ctx, db.Name, func(tx *pg.Tx) error { return tx.Run(ctx, insert) })), "25006")
	must(t, cluster.WriteAndRollBack(ctx, db.Name, func(tx *pg.Tx) error { return tx.Run(ctx, insert) }))
	equal(t, pg.State(write(ctx, cluster, insert, sql("SELECT 1/0"))), "22012")
	for _, failing := range []string{"SELECT 1/0", "SELECT pg_terminate_backend(pg_backend_pid())"} {
		if cluster.Write(ctx, db.Name, func(tx *pg.Tx) error { _ = tx.Run(ctx, insert, sql(failing)); return nil }) == nil {
			t.Fatalf("a transaction in which %s failed was reported as committed", failing)
		}
	}
	equal(t, db.Value("SELECT count(*) FROM t"), "0")

	var refusals []string
	probe := func(text string) pg.Statement {
		return pg.Statement{SQL: text, Refused: func(err *pg.Error) { refusals = append(refusals, err.State) }}
	}
	must(t, write(ctx, cluster, insert, probe("SELECT 1/0"), probe("SELECT 1"), probe("SELECT nothing"), insert, probe("SELEC")))
	equal(t, strings.Join(refusals, " "), "22012 42703 42601")
	equal(t, db.Value("SELECT count(*) FROM t"), "2")
}

func TestWriteRespectsAReadOnlyRole(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t)
	role := db.NewRole("SUPERUSER")
	db.Exec("ALTER ROLE " + role.User + " SET default_transaction_read_only = on")
	equal(t, pg.State(write(t.Context(), open(t, paramsOf(role)), sql("CREATE PUBLICATION p"))), "25006")
}

func TestLostConnectionSaysWhetherTheOutcomeIsKnown(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "CREATE TABLE t (id int)")
	relay := pgtest.NewRelay(t, db.Endpoint(), 0)
	ctx, cluster, insert := t.Context(), open(t, paramsOf(relay.Endpoint)), sql("INSERT INTO public.t VALUES (1)")

	relay.CutAfter("INSERT")
	err := write(ctx, cluster, insert)
	is(t, err, pg.ErrConnectionLost)
	equal(t, errors.Is(err, pg.ErrOutcomeUnknown), false)
	equal(t, db.Value("SELECT count(*) FROM t"), "0")

	relay.CutAfter(pgtest.Commit)
	is(t, write(ctx, cluster, insert), pg.ErrOutcomeUnknown)
	relay.CutAfter("INSERT")
	is(t, alone(ctx, cluster, insert), pg.ErrOutcomeUnknown)
	must(t, write(ctx, cluster, insert))
}

func TestSecretsStayOutOfLogsAndErrors(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, "CREATE TABLE t (s text UNIQUE DEFERRABLE INITIALLY DEFERRED)")
	var log strings.Builder
	cluster := open(t, paramsOf(db.Endpoint()), func(s *pg.Settings) {
		s.Log = func(_ context.Context, _, sql string) { log.WriteString(sql) }
	})
	// The second fails only as it commits.
	for _, text := range []string{"SELECT 'hunter2'::int", "INSERT INTO public.t VALUES ('hunter2'), ('hunter2')"} {
		err := alone(t.Context(), cluster, pg.Statement{SQL: text, Redacted: "the stand-in", Secrets: []string{"", "hunter2"}})
		says(t, err, "(hidden)", "SQLSTATE")
		omits(t, err, "hunter2")
	}
	equal(t, strings.Contains(log.String(), "the stand-in"), true)
	equal(t, strings.Contains(log.String(), "hunter2"), false)
}

func TestRunAlone(t *testing.T) {
	t.Parallel()
	checkRunAlone(t, func(direct pgtest.Endpoint) pgtest.Endpoint { return direct })
}

// checkRunAlone uses CREATE INDEX CONCURRENTLY, which a transaction block refuses and only the table's owner may run.
func checkRunAlone(t *testing.T, route func(pgtest.Endpoint) pgtest.Endpoint) {
	db := pgtest.NewDB(t, "CREATE TABLE t (id int)")
	owner, login := db.NewRole("").User, db.NewRole("NOINHERIT")
	db.Exec("ALTER TABLE t OWNER TO " + owner + "; GRANT CREATE ON SCHEMA public TO " + owner + "; GRANT " + owner + " TO " + login.User)
	ctx, params, index := t.Context(), paramsOf(route(login)), sql("CREATE INDEX CONCURRENTLY ON public.t (id)")
	as := func(role string, lockTimeout time.Duration) *pg.Cluster {
		return open(t, params, func(s *pg.Settings) {
			s.Role, s.LockTimeout, s.LockRetryFor, s.MaxConnections = role, lockTimeout, 0, 1
		})
	}
	clean := func(cluster *pg.Cluster) {
		t.Helper()
		for range 5 {
			var session string
			must(t, alone(ctx, cluster, into(&session, "SELECT current_user::text")))
			equal(t, session, login.User)
		}
	}

	plain, impatient := as("", time.Minute), as(owner, 20*time.Millisecond)
	equal(t, pg.State(alone(ctx, plain, index)), "42501")
	must(t, alone(ctx, as(owner, time.Minute), index))
	clean(plain)

	equal(t, pg.State(alone(ctx, as(pgtest.Superuser, time.Minute), sql("CREATE TEMP TABLE ran ()"))), "42501")
	equal(t, db.Value("SELECT count(*) FROM pg_class WHERE relname = 'ran'"), "0")

	holder := db.Conn()
	holder.Exec("BEGIN; LOCK t")
	_, locked := errors.AsType[*pg.LockError](alone(ctx, impatient, index))
	equal(t, locked, true)
	clean(plain)

	// A cancel request that is handled wrongly brings PgBouncer down only now and then.
	patient := as(owner, time.Hour)
	for range 8 {
		interrupted, interrupt := context.WithCancel(ctx)
		go func() {
			defer interrupt()
			_ = db.TryWaitFor(waiting, "1")
		}()
		is(t, alone(interrupted, patient, index), context.Canceled)
		db.WaitFor(waiting, "0")
	}
	clean(plain)
}
