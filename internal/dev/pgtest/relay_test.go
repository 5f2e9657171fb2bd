package pgtest_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestRelayCountsAPipelineAsOneRoundTrip(t *testing.T) {
	t.Parallel()
	const delay = 20 * time.Millisecond
	relay := pgtest.NewRelay(t, pgtest.NewDB(t).Endpoint(), delay)
	conn, err := relay.Endpoint.Connect(t.Context())
	equal(t, err, nil)
	defer conn.Close(t.Context())
	equal(t, relay.Endpoint.TryExec("SELECT"), nil)
	traffic := relay.TakeTraffic()
	equal(t, traffic.Connections, 2)
	equal(t, traffic.PeakConnections, 2)

	start := time.Now()
	for range 3 {
		var batch pgx.Batch
		for range 50 {
			batch.Queue("SELECT repeat('x', 10000)")
		}
		equal(t, conn.SendBatch(t.Context(), &batch).Close(), nil)
	}
	equal(t, relay.TakeTraffic().RoundTrips, 3)
	equal(t, time.Since(start) >= 3*delay, true)
}

func TestRelayCutsAtCommit(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "CREATE TABLE t (id int)")
	relay := pgtest.NewRelay(t, db.Endpoint(), 0)
	const insert = "BEGIN ISOLATION LEVEL READ COMMITTED; INSERT INTO t VALUES (1); COMMIT"

	fired := relay.CutBefore(pgtest.Commit)
	equal(t, relay.Endpoint.TryExec("BEGIN ISOLATION LEVEL READ COMMITTED"), nil)
	equal(t, fired(), false)
	equal(t, relay.Endpoint.TryExec(insert) != nil, true)
	equal(t, fired(), true)
	equal(t, db.Value("SELECT count(*) FROM t"), "0")

	relay.CutAfter(pgtest.Commit)
	equal(t, relay.Endpoint.TryExec(insert) != nil, true)
	equal(t, db.Value("SELECT count(*) FROM t"), "1")

	equal(t, relay.Endpoint.TryExec(insert), nil)
}

// Each pipeline is far longer than one read, so that its first answers overtake its end.
func TestRelayCountsALongPipelineOnceAndNoPing(t *testing.T) {
	t.Parallel()
	const statements = 40
	sql := "SELECT length('" + strings.Repeat("x", 100_003) + "')"
	pipelines := map[string][]pgproto3.FrontendMessage{
		"simple":   {&pgproto3.Query{String: sql}},
		"extended": {&pgproto3.Parse{Query: sql}, &pgproto3.Bind{}, &pgproto3.Execute{}, &pgproto3.Sync{}},
	}
	for name, messages := range pipelines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			relay := pgtest.NewRelay(t, pgtest.NewDB(t).Endpoint(), 0)
			conn := connectThrough(t, relay)
			// The startup message, and two for SCRAM.
			equal(t, relay.TakeTraffic().RoundTrips, 3)
			for range 3 {
				sendBurst(t, conn, slices.Repeat(messages, statements)...)
				for answered := 0; answered < statements; {
					answer, err := conn.Frontend().Receive()
					equal(t, err, nil)
					if _, ready := answer.(*pgproto3.ReadyForQuery); ready {
						answered++
					}
				}
				equal(t, conn.Ping(t.Context()), nil)
			}
			equal(t, relay.TakeTraffic().RoundTrips, 3)
		})
	}
}

func TestRelayGoesSilent(t *testing.T) {
	t.Parallel()
	const (
		first = "BEGIN; INSERT INTO t VALUES (1)"
		// A Query has five bytes before its text, and one after.
		toEndOfFirst = 1
		toEndOfLong  = toEndOfFirst + 5 + 200_000 + 1
	)
	long := "SELECT" + strings.Repeat(" ", 200_000-len("SELECT"))
	const last = "SELECT repeat('x', 50000000)"
	cases := map[string]struct {
		extraBytes int
		// want is the session's state, what it waits for, and the start of its latest statement.
		want string
	}{
		"at the end of a message":    {toEndOfFirst, "idle in transaction|ClientRead|BEGIN;"},
		"a byte short of a message":  {toEndOfLong - 1, "idle in transaction|ClientRead|BEGIN;"},
		"several reads after a text": {toEndOfLong, "idle in transaction|ClientRead|SELECT"},
		"with an answer unread":      {1 << 30, "active|ClientWrite|SELECT repeat"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := pgtest.NewDB(t, "CREATE TABLE t (id int)")
			relay := pgtest.NewRelay(t, db.Endpoint(), 0)
			fired := relay.SilenceAfter("values (1)", c.extraBytes)
			conn := connectThrough(t, relay)
			session := fmt.Sprint("SELECT state, wait_event, trim(substring(query FROM '^[A-Z;]+ [a-z]*')) FROM pg_stat_activity WHERE pid = ", conn.PID())
			equal(t, fired(), false)

			sendBurst(t, conn, &pgproto3.Query{String: first}, &pgproto3.Query{String: long}, &pgproto3.Query{String: last})
			db.WaitFor(session, c.want)
			equal(t, fired(), true)
			equal(t, conn.Conn().SetReadDeadline(time.Now().Add(300*time.Millisecond)), nil)
			_, err := conn.Conn().Read(make([]byte, 1))
			equal(t, errors.Is(err, os.ErrDeadlineExceeded), true)

			sendBurst(t, conn, &pgproto3.Query{String: "COMMIT"}, &pgproto3.Terminate{})
			equal(t, conn.Conn().Close(), nil)
			equal(t, relay.Endpoint.TryExec(first), nil)
			time.Sleep(300 * time.Millisecond)
			equal(t, db.Value(session), c.want)

			relay.Close()
			db.WaitFor(session)
			equal(t, db.Value("SELECT count(*) FROM t"), "0")
		})
	}
}

func connectThrough(t *testing.T, relay *pgtest.Relay) *pgconn.PgConn {
	t.Helper()
	conn, err := relay.Endpoint.Connect(t.Context())
	equal(t, err, nil)
	t.Cleanup(func() { conn.PgConn().Conn().Close() })
	return conn.PgConn()
}

// sendBurst sends the messages in one write.
func sendBurst(t *testing.T, conn *pgconn.PgConn, messages ...pgproto3.FrontendMessage) {
	t.Helper()
	for _, message := range messages {
		conn.Frontend().Send(message)
	}
	equal(t, conn.Frontend().Flush(), nil)
}
