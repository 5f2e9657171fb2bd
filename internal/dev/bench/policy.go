package main

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// ownTable is a case that prints a table of its own.
type ownTable struct {
	name, title string
	print       func(bench) error
}

func ownTables() []ownTable {
	return []ownTable{
		{"copy-binary", "A first copy of 1,000,000 rows with `sync_schema`, and with `binary`", bench.printFirstCopy},
		{"copy-pgcopydb", "That copy against pgcopydb, on PostgreSQL 15", bench.printFirstCopyAgainstPgcopydb},
		{"policy", "One policy against an identity resource for each table", bench.printPolicy},
		{"trigger", "What `on_ddl` adds to each DDL statement", bench.printTrigger},
		{"rows", "Comparing a subscription's rows, against an ordered md5 of each side", bench.printRows},
		{"switchover", "The pause that a writer sees in a switchover", bench.printSwitchover},
		{"switchover-fence", "What an open fence adds to a one-row INSERT", bench.printFence},
		{"switchover-schema", "What comparing the two sides' schemas adds to a plan", bench.printSchema},
	}
}

// printPolicy compares whole applies, in turn and without metering.
func (b bench) printPolicy() error {
	const size, target = 500, 0.10
	var trials []*trial
	for _, w := range []work{identities(size), policy(size), policyOnDDL(size)} {
		t, err := b.prepare(w, b.ours)
		if err != nil {
			return err
		}
		defer t.close()
		trials = append(trials, t)
	}
	times := make([][]time.Duration, len(trials))
	for range b.runs {
		for i, t := range trials {
			s, err := t.run(0, false)
			if err != nil {
				return err
			}
			times[i] = append(times[i], s.wall)
		}
	}
	printHeading(fmt.Sprintf("Giving FULL to %d keyless tables", size), "Seconds", "Ratio", "Target")
	resources := median(times[0]).Seconds()
	printRow("An identity resource for each", fmt.Sprintf("%.2f", resources), "", "")
	for i, title := range []string{"One policy", "One policy with `on_ddl`"} {
		seconds, verdict := median(times[i+1]).Seconds(), "met"
		if seconds/resources > target {
			verdict = "missed"
		}
		printRow(title, fmt.Sprintf("%.2f", seconds), fmt.Sprintf("%.3f", seconds/resources), fmt.Sprintf("%.2f, %s", target, verdict))
	}
	return nil
}

// migration leaves the database as it found it. Those of its statements that have a title are timed.
var migration = []struct{ title, sql string }{
	{"`CREATE TABLE` with a key", "CREATE TABLE keyed (id int PRIMARY KEY, k int NOT NULL)"},
	{"`ADD COLUMN`", "ALTER TABLE keyed ADD s text"},
	{"", "CREATE UNIQUE INDEX by_k ON keyed (k); ALTER TABLE keyed REPLICA IDENTITY USING INDEX by_k"},
	{"`DROP INDEX` of the identity", "DROP INDEX by_k"},
	{"`CREATE TABLE` without a key", "CREATE TABLE keyless (id int)"},
	{"`ADD PRIMARY KEY`", "ALTER TABLE keyless ADD PRIMARY KEY (id)"},
	{"", "CREATE TABLE root (id int) PARTITION BY LIST (id)"},
	{"`PARTITION OF`", "CREATE TABLE leaf PARTITION OF root DEFAULT"},
	{"`DROP TABLE`", "DROP TABLE keyed, keyless, root"},
}

func (b bench) printTrigger() error {
	const usual, tenfold = 1000, 10_000
	var columns [][]time.Duration
	for _, w := range []work{policy(tenfold), policyOnDDL(usual), policyOnDDL(tenfold)} {
		w.schema = append(w.schema, "CREATE PUBLICATION p FOR ALL TABLES")
		t, err := b.prepare(w.replanned(), b.ours)
		if err != nil {
			return err
		}
		medians, err := timeMigration(t.db.Endpoint())
		t.close()
		if err != nil {
			return err
		}
		columns = append(columns, medians)
	}
	printHeading("Milliseconds for", fmt.Sprintf("No trigger, %d tables", tenfold), fmt.Sprintf("`on_ddl`, %d tables", usual), fmt.Sprintf("`on_ddl`, %d tables", tenfold))
	for i, step := range migration {
		cells := []string{step.title}
		for _, column := range columns {
			cells = append(cells, fmt.Sprintf("%.2f", column[i].Seconds()*1000))
		}
		if step.title != "" {
			printRow(cells...)
		}
	}
	return nil
}

// timeMigration gives the median time of each statement, over many rounds on one connection.
func timeMigration(endpoint pgtest.Endpoint) ([]time.Duration, error) {
	const rounds = 200
	ctx := context.Background()
	conn, err := endpoint.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	times := make([][]time.Duration, len(migration))
	for range rounds {
		for i, step := range migration {
			start := time.Now()
			if _, err := conn.Exec(ctx, step.sql, pgx.QueryExecModeSimpleProtocol); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(migration))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians, nil
}
