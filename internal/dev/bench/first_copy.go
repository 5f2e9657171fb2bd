package main

import (
	"fmt"
	"log"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

const (
	firstCopyRows = 1_000_000
	// firstCopyIndexes gives the table a key, and an index each of an integer, a UUID, a text and a time.
	firstCopyIndexes = `ALTER TABLE t ADD PRIMARY KEY (id);
CREATE INDEX ON t (customer); CREATE INDEX ON t (token); CREATE INDEX ON t (note); CREATE INDEX ON t (placed)`
	// firstCopyProof counts the table's rows, its valid indexes and its analyzed columns.
	firstCopyProof = `SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM pg_index WHERE indrelid = 't'::regclass AND indisvalid),
  (SELECT count(*) FROM pg_stats WHERE schemaname = 'public' AND tablename = 't')`
	// shareOfPlainTarget is the most that our time may be, as a share of a plain subscription's.
	shareOfPlainTarget = 0.4
)

// firstCopyOptions gives the intervals of a default installation, so that no wait is shorter than a user's. Autovacuum is
// off, so that each way must analyze the table itself.
func firstCopyOptions(binDir string) pgtest.Options {
	return pgtest.Options{BinDir: binDir, Settings: map[string]string{
		"wal_retrieve_retry_interval": "5s", "wal_receiver_status_interval": "10s", "autovacuum": "off",
	}}
}

// printFirstCopy sets sync_schema against a plain subscription, and shows what binary adds.
func (b bench) printFirstCopy() error {
	ways := []copyWay{plainSubscription(), b.syncSchema(false)}
	// An older server copies in text whatever the option says.
	if b.server.Major() >= 16 {
		ways = append(ways, b.syncSchema(true))
	}
	return b.printCopyWays(firstCopyOptions(""), ways)
}

// printFirstCopyAgainstPgcopydb uses PostgreSQL 15, the major that Debian 12 builds its pgcopydb for.
func (b bench) printFirstCopyAgainstPgcopydb() error {
	program, err := findTool("pgcopydb")
	if err != nil {
		return err
	}
	binDir, err := findTool("postgresql=15")
	if err != nil {
		return err
	}
	return b.printCopyWays(firstCopyOptions(binDir), []copyWay{plainSubscription(), pgcopydbClone(program), b.syncSchema(false)})
}

// printCopyWays runs the ways in turn from one publisher. The first way is the one that the ratios refer to.
func (b bench) printCopyWays(options pgtest.Options, ways []copyWay) error {
	server, err := pgtest.Start(options)
	if err != nil {
		return err
	}
	defer server.Stop()
	fill := fmt.Sprintf("INSERT INTO t %s FROM generate_series(1, %d) n", rowValues, firstCopyRows)
	publisher, err := server.CreateDatabase("published", "CREATE TABLE t ("+rowColumns+")", fill, firstCopyIndexes,
		"CREATE PUBLICATION p FOR TABLE t", "VACUUM ANALYZE", "CHECKPOINT")
	if err != nil {
		return err
	}
	times := make([][]time.Duration, len(ways))
	for range b.runs {
		for i, way := range ways {
			took, err := timeFirstCopy(options, publisher, way)
			if err != nil {
				return fmt.Errorf("%s: %w", way.title, err)
			}
			times[i] = append(times[i], took)
		}
	}

	printHeading("PostgreSQL", "Way", "Seconds", "Fastest", "Slowest", "Ratio", "Target")
	for i, way := range ways {
		took := median(times[i])
		ratio, target := took.Seconds()/median(times[0]).Seconds(), ""
		if way.kind == bySyncSchema {
			target = fmt.Sprintf("%.2f, %s", shareOfPlainTarget, verdictOf(ratio <= shareOfPlainTarget))
			if rival := slices.IndexFunc(ways, func(w copyWay) bool { return w.kind == byPgcopydb }); rival >= 0 {
				target += "; pgcopydb's time, " + verdictOf(took <= median(times[rival]))
			}
		}
		seconds := func(d time.Duration) string { return fmt.Sprintf("%.1f", d.Seconds()) }
		printRow(fmt.Sprint(server.Major()), way.title, seconds(took), seconds(slices.Min(times[i])), seconds(slices.Max(times[i])), fmt.Sprintf("%.2f", ratio), target)
	}
	return nil
}

// timeFirstCopy starts a new subscriber for each run, so that no run pays for another's checkpoint or worker restart.
func timeFirstCopy(options pgtest.Options, publisher *pgtest.Database, way copyWay) (time.Duration, error) {
	server, err := pgtest.Start(options)
	if err != nil {
		return 0, err
	}
	defer server.Stop()
	subscriber, err := server.CreateDatabase("subscribed")
	if err != nil {
		return 0, err
	}
	took, err := way.run(publisher, subscriber)
	if err != nil {
		return 0, err
	}
	log.Printf("  %.1f s: %s", took.Seconds(), way.title)
	counts, err := subscriber.TryStrings(firstCopyProof)
	if err != nil {
		return 0, err
	}
	if want := fmt.Sprintf("%d|5|6", firstCopyRows); counts[0] != want {
		return 0, fmt.Errorf("the counts of rows, indexes and analyzed columns are %s, and not %s", counts[0], want)
	}
	// The next run needs the slot's name.
	return took, subscriber.TryExec("DROP SUBSCRIPTION IF EXISTS s")
}
