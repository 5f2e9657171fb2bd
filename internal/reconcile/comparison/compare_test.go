package comparison_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/comparison"
)

var (
	cases = flag.Int("comparison.cases", 20, "how many random comparisons to run")
	seed  = flag.Uint64("comparison.seed", 1, "the seed of the first")
)

// watched is a subscription whose comparison lets a test act just before each statement, as no run of terraform can.
type watched struct {
	t                     testing.TB
	publisher, subscriber *pgtest.DB
	client                *reconcile.Client
	request               comparison.Request
	before                func(sql string)
}

func watch(t testing.TB, tables string) *watched {
	t.Helper()
	w := &watched{t: t, before: func(string) {}}
	w.publisher = pgtest.NewDB(t, tables, "CREATE PUBLICATION p FOR ALL TABLES")
	w.subscriber = pgtest.SharedSubscriber(t).NewDB(t, tables)
	name := w.subscriber.SubscribeTo(w.publisher, "p").Subscription
	w.client = reconcile.New(w.open(w.subscriber), check.Policy{}, nil)
	w.client.Publishers.ByName = map[string]*pg.Cluster{"source": w.open(w.publisher)}
	t.Cleanup(w.client.Close)
	w.request = comparison.Request{Database: ir.Name(w.subscriber.Name), Subscription: ir.Name(name), Publisher: "source"}
	return w
}

func (w *watched) open(db *pgtest.DB) *pg.Cluster {
	e := db.Endpoint()
	server, err := connect.Own(connect.Params{
		"host": e.Host, "port": strconv.Itoa(e.Port), "dbname": e.Database, "user": e.User, "password": e.Password, "sslmode": "disable",
	}, connect.Access{})
	acctest.Must(w.t, err)
	return pg.New(pg.Settings{
		Server: server, MaxConnections: 1, LockTimeout: 2 * time.Second, LockRetryFor: time.Minute,
		Log: func(_ context.Context, _, sql string) { w.before(sql) },
	})
}

func (w *watched) compare() []*comparison.Result {
	w.t.Helper()
	results, err := comparison.Compare(w.t.Context(), w.client, w.request)
	acctest.Must(w.t, err)
	return results
}

// Few keys and values make the coincidences likely in which one change could hide another.
func randomWrite(random *rand.Rand) string {
	a, b := random.IntN(4), random.IntN(4)
	oneRow := fmt.Sprintf("ctid = (SELECT m%s(ctid) FROM keyless WHERE n = %d)", []string{"in", "ax"}[random.IntN(2)], a)
	writes := []string{
		fmt.Sprintf("INSERT INTO keyed VALUES (%d, %d) ON CONFLICT DO NOTHING", a, b),
		fmt.Sprintf("UPDATE keyed SET n = %d WHERE id = %d", b, a),
		fmt.Sprintf("UPDATE keyed SET id = %d WHERE id = %d AND NOT EXISTS (SELECT FROM keyed WHERE id = %[1]d)", b, a),
		fmt.Sprintf("DELETE FROM keyed WHERE id = %d", a),
		fmt.Sprintf("INSERT INTO keyless VALUES (%d)", a),
		fmt.Sprintf("UPDATE keyless SET n = %d WHERE %s", b, oneRow),
		"DELETE FROM keyless WHERE " + oneRow,
	}
	return writes[random.IntN(len(writes))]
}

var faults = []string{
	"SELECT",
	"DELETE FROM keyed WHERE id = 1; DELETE FROM keyless WHERE n = 1",
	"UPDATE keyed SET n = 9 WHERE id = 1; INSERT INTO keyless VALUES (2)",
	"INSERT INTO keyed VALUES (9, 9); DELETE FROM keyless WHERE ctid = (SELECT min(ctid) FROM keyless WHERE n = 2)",
}

func TestWritesBetweenSnapshotsNeitherMakeNorHideADifference(t *testing.T) {
	w := watch(t, "CREATE TABLE keyed (id int PRIMARY KEY, n int); CREATE TABLE keyless (n int); ALTER TABLE keyless REPLICA IDENTITY FULL; CREATE TABLE turns (n int)")
	w.request.Tables = []ir.TableName{{Schema: "public", Name: "keyed"}, {Schema: "public", Name: "keyless"}}
	writer, reader, turn := w.publisher.Conn(), w.subscriber.Conn(), 0
	settle := func() {
		turn++
		writer.Exec("INSERT INTO turns VALUES ($1)", turn)
		pgtest.Eventually(t, "the writes arrive", func() bool { return reader.Value("SELECT count(*) FROM turns") == strconv.Itoa(turn) })
	}
	seen := map[comparison.Status]int{}
	for caseSeed := *seed; caseSeed < *seed+uint64(*cases); caseSeed++ {
		random := rand.New(rand.NewPCG(caseSeed, 0))
		writer.Exec("TRUNCATE keyed, keyless; INSERT INTO keyed VALUES (0, 0), (1, 1), (2, 2); INSERT INTO keyless VALUES (0), (1), (2), (2)")
		settle()
		fault, paused := random.IntN(len(faults)), false
		reader.Exec(faults[fault])
		w.request.MaxPause = time.Duration(random.IntN(2)) * 30 * time.Second
		w.before = func(sql string) {
			switch {
			case strings.Contains(sql, "IN SHARE MODE"):
				paused = true
			case strings.Contains(sql, "DECLARE") && !paused:
				for range random.IntN(4) {
					writer.Exec(randomWrite(random))
				}
			}
		}
		results := w.compare()
		settle()

		for _, r := range results {
			rows := "SELECT t::text FROM " + r.Table.String() + " t ORDER BY 1"
			stillDiffers := !slices.Equal(writer.Strings(rows), reader.Strings(rows))
			seen[r.Status()]++
			switch {
			case r.Status() == comparison.Different && fault == 0:
				t.Errorf("seed %d: a false difference in %+v", caseSeed, r)
			case r.Status() == comparison.Equal && stillDiffers:
				t.Errorf("seed %d: a missed difference in %+v", caseSeed, r)
			case r.Undecided > 0 && w.request.MaxPause > 0:
				t.Errorf("seed %d: undecided despite a pause: %+v", caseSeed, r)
			case paused && w.request.MaxPause == 0:
				t.Errorf("seed %d: writers were paused", caseSeed)
			}
		}
	}
	t.Log(seen)
	acctest.Equal(t, seen[comparison.Equal] > 0 && seen[comparison.Different] > 0, true)
}

func TestARowThatTakesALostRowsKeyDoesNotHideTheLoss(t *testing.T) {
	w := watch(t, "CREATE TABLE t (id int PRIMARY KEY)")
	w.publisher.Exec("INSERT INTO t VALUES (1), (2)")
	w.subscriber.WaitFor("SELECT count(*) FROM t", "2")
	w.subscriber.Exec("DELETE FROM t WHERE id = 2")
	marks := 0
	w.before = func(sql string) {
		if !strings.Contains(sql, "pg_logical_emit_message") {
			return
		}
		// The third mark lies between the two snapshots whose rows are compared.
		marks++
		if marks == 3 {
			w.publisher.Exec("UPDATE t SET id = 3 WHERE id = 2; UPDATE t SET id = 2 WHERE id = 1; INSERT INTO t VALUES (1)")
		}
	}
	acctest.Equal(t, comparison.Summary(w.compare()), "public.t: 1 missing, 0 extra, 0 different.")
}

func TestRowsThatComeAndGoNeedNoPause(t *testing.T) {
	w := watch(t, "CREATE TABLE keyed (n int PRIMARY KEY); CREATE TABLE keyless (n int); ALTER TABLE keyless REPLICA IDENTITY FULL")
	w.publisher.Exec("INSERT INTO keyed SELECT generate_series(1, 100); INSERT INTO keyless TABLE keyed")
	writer, oldest := w.publisher.Conn(), 0
	w.before = func(sql string) {
		if strings.Contains(sql, "DECLARE") {
			oldest++
			for _, table := range []string{"keyed", "keyless"} {
				writer.Exec(fmt.Sprintf("DELETE FROM %s WHERE n = %d; INSERT INTO %[1]s VALUES (%[2]d + 100)", table, oldest))
			}
		}
	}
	acctest.Equal(t, comparison.Summary(w.compare()), "")
	acctest.Equal(t, oldest > 0, true)
}

func TestATruncateCannotComeBetweenTheSnapshots(t *testing.T) {
	w := watch(t, acctest.LinkTables)
	writer := w.publisher.Conn()
	writer.Exec("SET lock_timeout = 1")
	var refused []bool
	w.before = func(sql string) {
		if strings.Contains(sql, "DECLARE") {
			refused = append(refused, writer.TryExec("TRUNCATE t") != nil)
		}
	}
	acctest.Equal(t, comparison.Summary(w.compare()), "")
	acctest.Equal(t, refused[1:], []bool{true, true, true, true})
}

func TestBothSidesHashAtOnceAndMemoryStaysFlat(t *testing.T) {
	const rows, mostBytes = 60_000, 6 << 20
	w := watch(t, "CREATE TABLE t (id int PRIMARY KEY, n int)")
	w.publisher.Exec("INSERT INTO t SELECT generate_series(1, $1), 0", rows)
	w.subscriber.WaitFor("SELECT count(*) FROM t", strconv.Itoa(rows))
	w.subscriber.Exec("UPDATE t SET n = 1")

	liveBytes := func() uint64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return stats.HeapAlloc
	}
	var mu sync.Mutex
	atStart, peak, meeting := liveBytes(), uint64(0), make(chan struct{})
	w.before = func(sql string) {
		switch {
		case strings.Contains(sql, `FROM "buckets_`):
			select {
			case meeting <- struct{}{}:
			case <-meeting:
			case <-time.After(time.Minute):
				t.Error("one side was to hash before the other had been asked to")
			}
		case strings.Contains(sql, `FROM "keys_`):
			mu.Lock()
			defer mu.Unlock()
			peak = max(peak, liveBytes())
		}
	}
	found := w.compare()[0]
	acctest.Equal(t, []int64{found.PublisherRows, found.SubscriberRows, found.Different}, []int64{rows, rows, rows})
	acctest.Equal(t, found.Missing+found.Extra+found.Undecided, 0)
	if peak == 0 || peak > atStart+mostBytes {
		t.Errorf("the heap went from %d to %d bytes", atStart, peak)
	}
}
