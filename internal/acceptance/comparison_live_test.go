package acceptance

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// repeatWrites runs each statement over and over on a connection of its own, with a random number up to 100 for %d.
func repeatWrites(t *testing.T, db *pgtest.DB, statements ...string) {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	var writers sync.WaitGroup
	for i, statement := range statements {
		conn, random := db.Conn(), rand.New(rand.NewPCG(1, uint64(i)))
		writers.Go(func() {
			for ctx.Err() == nil {
				if err := conn.TryExec(fmt.Sprintf(statement, 1+random.IntN(100))); err != nil {
					t.Errorf("a writer failed: %v", err)
					return
				}
				time.Sleep(time.Millisecond)
			}
		})
	}
	t.Cleanup(func() {
		stop()
		writers.Wait()
	})
}

func TestComparisonUnderWriters(t *testing.T) {
	t.Parallel()
	var tables, rows string
	var writes []string
	for _, state := range []string{"broken", "sound"} {
		tables += fmt.Sprintf(`CREATE TABLE %[1]s_keyed (id int PRIMARY KEY, n int); CREATE TABLE %[1]s_keyless (id int, n int);
			ALTER TABLE %[1]s_keyless REPLICA IDENTITY FULL;`, state)
		rows += fmt.Sprintf(`INSERT INTO %[1]s_keyed SELECT n, 0 FROM generate_series(-5, 100) n;
			INSERT INTO %[1]s_keyless SELECT n / 2, 0 FROM generate_series(-10, 200) n;`, state)
		writes = append(writes,
			"UPDATE "+state+"_keyed SET n = n + 1 WHERE id IN (0, %d)",
			"UPDATE "+state+"_keyless SET n = n + 1 WHERE id IN (-5, %d)")
	}
	l := newComparedLink(t, tables, rows)
	// Of each table, one row that is missing is one that never rests.
	l.DB.Exec(`DELETE FROM broken_keyed WHERE id IN (0, -1); UPDATE broken_keyed SET n = 1 WHERE id = -2; INSERT INTO broken_keyed VALUES (-9, 0);
		DELETE FROM broken_keyless WHERE id IN (-5, -1); INSERT INTO broken_keyless VALUES (-2, 0)`)
	repeatWrites(t, l.Publisher, writes...)
	exact := []string{
		"broken_keyed different 106/105 -2 +1 ~1 ?0", "broken_keyless different 211/209 -3 +1 ~0 ?0",
		"sound_keyed equal 106/106 -0 +0 ~0 ?0", "sound_keyless equal 211/211 -0 +0 ~0 ?0",
	}
	// decided requires that whatever is claimed is true, and that no fault passes for equal.
	decided := func(got comparisonOutput) bool {
		undecided := 0
		for i, r := range got.Results {
			undecided += r.Undecided
			planted := [][3]int{{2, 1, 1}, {3, 1, 0}, {}, {}}[i]
			if r.Missing > planted[0] || r.Missing+r.Undecided < planted[0] || r.Extra != planted[1] || r.Different != planted[2] {
				t.Fatalf("got %s, and the truth is %s", got.lines()[i], exact[i])
			}
		}
		return undecided == 0
	}
	// On an overloaded machine a pause may fail, which the result then says.
	pgtest.Eventually(t, "a comparison that decides every row", func() bool {
		got := l.compare(`max_pause = "5s"`)
		if decided(got) {
			acctest.Equal(t, got.lines(), exact)
		}
		return decided(got)
	})

	reader := l.Publisher.NewRole("")
	l.Publisher.Exec("GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + reader.User)
	l.as(reader, l.DB.Endpoint())
	pgtest.Eventually(t, "a comparison that lacks the right to pause", func() bool {
		got := l.compare()
		return !decided(got) && acctest.Holds(got.Summary, "role "+reader.User+" may not lock the table")
	})
}

func TestComparisonPausesWritersOnlyBrieflyIfCutOff(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"autovacuum": "off"}})
	const table = "CREATE TABLE t (id int PRIMARY KEY, n int)"
	publisher := server.NewDB(t, table, "INSERT INTO t VALUES (1, 0); CREATE PUBLICATION p FOR TABLE t")
	l := subscribeForComparison(t, publisher, pgtest.SharedSubscriber(t).NewDB(t, table), "p")
	l.DB.Exec("DELETE FROM t")
	// The writer fails if it waits as long as an idle transaction of the provider's may otherwise last.
	repeatWrites(t, publisher, "SET lock_timeout = '9s'; UPDATE t SET n = n + %d")
	relay := pgtest.NewRelay(t, publisher.Endpoint(), 20*time.Millisecond)
	fired := relay.SilenceAfter("IN SHARE MODE", 1)
	l.as(relay.Endpoint, l.DB.Endpoint()).configure(`max_pause = "600ms"`)
	process := l.StartApply()
	pgtest.Eventually(t, "a pause", func() bool {
		if process.Exited() {
			process = l.StartApply()
		}
		return fired()
	})
	pgtest.Eventually(t, "the server's end of the pause", func() bool { return acctest.Holds(server.Log(), "idle-in-transaction timeout") })
	publisher.WaitFor("SELECT n > "+publisher.Value("SELECT n FROM t")+" FROM t", "t")
}

func TestComparisonDoubtsACommitThatAwaitsAStandby(t *testing.T) {
	t.Parallel()
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"synchronous_standby_names": "absent", "synchronous_commit": "local"}})
	publisher := server.NewDB(t, acctest.LinkTables, "CREATE PUBLICATION p FOR TABLE t")
	l := subscribeForComparison(t, publisher, pgtest.SharedSubscriber(t).NewDB(t, acctest.LinkTables), "p")
	writer, committed := publisher.Conn(), make(chan error, 1)
	go func() { committed <- writer.TryExec("SET synchronous_commit = on; INSERT INTO t VALUES (1, 'first')") }()
	l.DB.WaitFor("SELECT count(*) FROM t", "1")

	got := l.compare(`max_pause = "100ms"`)
	publisher.Exec("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
	acctest.Must(t, <-committed)
	acctest.Equal(t, got.lines(), []string{"t undecided 0/1 -0 +0 ~0 ?1"})
	acctest.Equal(t, got.Equal, false)
	acctest.Equal(t, acctest.Holds(got.Summary, "a long transaction (pid"), true)
	acctest.Equal(t, l.compare().Equal, true)
}
