//go:build extras

package pgtest_test

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestPgBouncerSharesABackendBetweenClients(t *testing.T) {
	t.Parallel()
	pooled := pgtest.PgBouncer(t, pgtest.NewDB(t).Endpoint())
	var backends [2]int
	for i := range backends {
		conn, err := pooled.Connect(t.Context())
		equal(t, err, nil)
		t.Cleanup(func() { conn.Close(t.Context()) })
		equal(t, conn.QueryRow(t.Context(), "SELECT pg_backend_pid()").Scan(&backends[i]), nil)
	}
	equal(t, backends[0], backends[1])
}
