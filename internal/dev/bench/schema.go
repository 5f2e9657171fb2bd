package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/schema"
)

// An application's table has more than columns, and each of these parts is printed and compared.
const applicationTable = `CREATE TABLE t%[1]d (id bigserial PRIMARY KEY, parent bigint REFERENCES t%[1]d, name text NOT NULL, note text,
  amount numeric(12, 2) CHECK (amount >= 0), created timestamptz NOT NULL DEFAULT now());
CREATE INDEX ON t%[1]d (parent); GRANT SELECT ON t%[1]d TO PUBLIC`

// printSchema times what a plan does to compare two schemas: it reads both at once, and then compares them.
func (b bench) printSchema() error {
	const targetPerThousand = time.Second
	servers, stop, err := startServers(pgtest.Options{Settings: map[string]string{"autovacuum": "off"}})
	if err != nil {
		return err
	}
	defer stop()
	printHeading("Tables", "Objects", "Seconds", "Target")
	for _, tables := range []int{100, 1000, 10000} {
		objects, took, err := b.measureSchemas(servers, tables)
		if err != nil {
			return err
		}
		target := targetPerThousand * time.Duration(max(1, tables/1000))
		printRow(strconv.Itoa(tables), strconv.Itoa(objects), fmt.Sprintf("%.2f", took.Seconds()), fmt.Sprintf("%g, %s", target.Seconds(), verdictOf(took <= target)))
	}
	return nil
}

func (b bench) measureSchemas(servers [2]*pgtest.Server, tables int) (objects int, took time.Duration, err error) {
	var statements []string
	for i := range tables {
		statements = append(statements, fmt.Sprintf(applicationTable, i))
		if i%10 == 0 {
			statements = append(statements, fmt.Sprintf("CREATE VIEW v%[1]d AS SELECT id, name FROM t%[1]d WHERE amount > 0", i))
		}
	}
	var sides [2]*pgtest.Database
	name := pgtest.UniqueName("bench")
	for i, server := range servers {
		if sides[i], err = server.CreateDatabase(name, statements...); err != nil {
			return 0, 0, err
		}
		defer func() { err = errors.Join(err, sides[i].Drop()) }()
	}
	var times []time.Duration
	for range b.runs {
		var schemas [2]*ir.Schema
		var group errgroup.Group
		start := time.Now()
		for i, side := range sides {
			group.Go(func() (err error) {
				schemas[i], err = readSchema(side.Endpoint())
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return 0, 0, err
		}
		if differences := schema.Compare(schemas[0], schemas[1], schema.Options{}).Differences; len(differences) > 0 {
			return 0, 0, fmt.Errorf("equal schemas have %d differences", len(differences))
		}
		objects, times = len(schemas[0].Objects), append(times, time.Since(start))
	}
	return objects, median(times), nil
}

// readSchema has a new session, whose caches are as cold as those of a plan.
func readSchema(at pgtest.Endpoint) (read *ir.Schema, err error) {
	server, err := connect.Own(connect.Params{
		"host": at.Host, "port": strconv.Itoa(at.Port), "dbname": at.Database, "user": at.User, "password": at.Password, "sslmode": "disable",
	}, connect.Access{})
	if err != nil {
		return nil, err
	}
	cluster := pg.New(pg.Settings{Server: server, MaxConnections: 1, LockTimeout: time.Second, Log: func(context.Context, string, string) {}})
	defer cluster.Close()
	ctx := context.Background()
	err = cluster.Read(ctx, at.Database, func(tx *pg.Tx) (err error) {
		read, err = schema.Read(ctx, tx)
		return err
	})
	return read, err
}
