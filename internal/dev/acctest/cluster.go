package acctest

import (
	"context"
	"strconv"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/pg"
)

// Cluster connects as the provider does, for tests that judge too many cases to run terraform on each.
func Cluster(t *testing.T, db *pgtest.DB) *pg.Cluster {
	t.Helper()
	e := db.Endpoint()
	server, err := connect.Own(connect.Params{
		"host": e.Host, "port": strconv.Itoa(e.Port), "dbname": e.Database, "user": e.User, "password": e.Password, "sslmode": "disable",
	}, connect.Access{})
	Must(t, err)
	cluster := pg.New(pg.Settings{
		Server: server, MaxConnections: 2, LockTimeout: 2 * time.Second, LockRetryFor: time.Minute, Log: func(context.Context, string, string) {},
	})
	t.Cleanup(cluster.Close)
	return cluster
}
