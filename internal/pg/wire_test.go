package pg_test

import (
	"runtime"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/pg"
)

// The second run of a query on a direct connection goes through PREPARE, and the first has its arguments inline.
func TestArgumentsStayText(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	db := pgtest.NewDB(t)
	db.Exec("ALTER DATABASE " + db.Name + " SET standard_conforming_strings = " + db.Server.OldStringLiterals())
	for _, text := range []string{"", "it's", `\'; SELECT 1/0; --`, `\`, "$1 $2", "a\nb\r", "é€", `{"a"}`} {
		cluster := open(t, paramsOf(db.Endpoint()))
		for range 3 {
			type row struct {
				Text  string
				Array []string
			}
			var got row
			must(t, cluster.Read(t.Context(), db.Name, func(tx *pg.Tx) error {
				return tx.Run(t.Context(), pg.Query("SELECT $1::text, $2::text[]", func(r row) error {
					got = r
					return nil
				}, pg.Text(text), pg.Array([]string{text})))
			}))
			equal(t, got.Text, text)
			equal(t, got.Array[0], text)
		}
	}
}

// Each side writes more than the sockets hold before it reads.
func TestLongRequestAndLongAnswerDoNotDeadlock(t *testing.T) {
	t.Parallel()
	db, received := pgtest.NewDB(t), 0
	probe := pg.Query("SELECT '"+strings.Repeat("x", 100_000)+"'", func(row struct{ Text string }) error {
		received += len(row.Text)
		return nil
	})
	probe.Refused = func(err *pg.Error) { t.Error(err) }
	must(t, write(t.Context(), open(t, paramsOf(db.Endpoint())), slices.Repeat([]pg.Statement{probe}, 300)...))
	equal(t, received, 30_000_000)
}

// The server is then blocked in a write, and neither idle nor running a statement.
func TestRunnerThatStopsReadingLosesItsLocks(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only a Linux server has tcp_user_timeout")
	}
	db := pgtest.NewServer(t, pgtest.Options{}).NewDB(t, "CREATE TABLE t (id int)")
	relay := pgtest.NewRelay(t, db.Endpoint(), 0)
	relay.SilenceAfter("repeat(", 1<<20)
	cluster := open(t, paramsOf(relay.Endpoint))
	lock := pg.Statement{SQL: "LOCK public.t", DDL: true, Tables: []string{"public.t"}, Exclusive: true}
	done := make(chan error, 1)
	go func() {
		done <- write(t.Context(), cluster, lock, sql("SELECT repeat('x', 1000) FROM generate_series(1, 100000)"))
	}()
	db.WaitFor("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'ClientWrite'", "1")

	db.Exec("INSERT INTO t VALUES (1)")
	relay.Close()
	is(t, <-done, pg.ErrConnectionLost)
}
