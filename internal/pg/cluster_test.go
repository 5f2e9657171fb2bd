package pg_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/pg"
)

func paramsOf(e pgtest.Endpoint) connect.Params {
	return connect.Params{"host": e.Host, "port": strconv.Itoa(e.Port), "dbname": e.Database, "user": e.User, "password": e.Password, "sslmode": "disable"}
}

func open(t *testing.T, params connect.Params, adjust ...func(*pg.Settings)) *pg.Cluster {
	t.Helper()
	server, err := connect.Own(params, connect.Access{})
	must(t, err)
	settings := pg.Settings{
		Server: server, MaxConnections: 2, LockTimeout: time.Minute, LockRetryFor: time.Minute, OldestMajor: 14,
		Log: func(context.Context, string, string) {},
	}
	for _, change := range adjust {
		change(&settings)
	}
	cluster := pg.New(settings)
	t.Cleanup(cluster.Close)
	return cluster
}

func into(text *string, sql string) pg.Statement {
	return pg.Query(sql, func(row struct{ Text string }) error {
		*text = row.Text
		return nil
	})
}

// ask runs a query of one text column in the cluster's own database.
func ask(t *testing.T, cluster *pg.Cluster, sql string) (text string, err error) {
	err = cluster.Read(t.Context(), cluster.Database(), func(tx *pg.Tx) error { return tx.Run(t.Context(), into(&text, sql)) })
	return text, err
}

func answers(t *testing.T, cluster *pg.Cluster, sql, want string) {
	t.Helper()
	got, err := ask(t, cluster, sql)
	must(t, err)
	equal(t, got, want)
}

func write(ctx context.Context, cluster *pg.Cluster, statements ...pg.Statement) error {
	return cluster.Write(ctx, cluster.Database(), func(tx *pg.Tx) error { return tx.Run(ctx, statements...) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func says(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("got %v, want an error with %q", err, text)
		}
	}
}

func omits(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want an error without %q", err, text)
	}
}

func TestConnectionLimitHoldsOverAllDatabases(t *testing.T) {
	t.Parallel()
	databases := []*pgtest.DB{pgtest.NewDB(t), pgtest.NewDB(t), pgtest.NewDB(t), pgtest.NewDB(t)}
	for _, limit := range []int{1, 3} {
		role := databases[0].NewRole("")
		cluster := open(t, paramsOf(role), func(s *pg.Settings) { s.MaxConnections = limit })
		var workers sync.WaitGroup
		for i := range 24 {
			workers.Go(func() {
				name := databases[i%len(databases)].Name
				var got string
				// A backend outlives its connection by a moment, so the count is asked for until it is down.
				err := cluster.Read(t.Context(), name, func(tx *pg.Tx) error {
					return pgtest.Wait(func() error {
						err := tx.Run(t.Context(), into(&got, "SELECT current_database() || ' ' || (count(*) <= "+strconv.Itoa(limit)+
							") FROM pg_stat_activity WHERE usename = current_user"))
						if err == nil && got != name+" true" {
							return errors.New(got)
						}
						return err
					})
				})
				if err != nil {
					t.Error(err)
				}
			})
		}
		workers.Wait()
	}
}

func TestOnlyAMissingDatabaseIsReportedAsOne(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t)
	params := paramsOf(db.Endpoint())
	params["dbname"] = pgtest.UniqueName("missing")
	_, err := ask(t, open(t, params), "SELECT ''")
	is(t, err, pg.ErrNoDatabase)

	params["password"] = "wrong"
	_, err = ask(t, open(t, params), "SELECT ''")
	is(t, err, pg.ErrConnect)
	equal(t, errors.Is(err, pg.ErrNoDatabase), false)
}

func TestOlderServerIsRefused(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 19)
	db := pgtest.NewDB(t)
	next := db.Server.Major() + 1
	_, err := ask(t, open(t, paramsOf(db.Endpoint()), func(s *pg.Settings) { s.OldestMajor = next }), "SELECT ''")
	is(t, err, pg.ErrUnsupportedServer)
	says(t, err, db.Value("SHOW server_version"), "PostgreSQL "+strconv.Itoa(next)+" or later")
}
