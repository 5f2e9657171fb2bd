package pgtest_test

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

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
