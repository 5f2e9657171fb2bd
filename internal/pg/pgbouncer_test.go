//go:build extras

package pg_test

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestRunAloneThroughPgBouncer(t *testing.T) {
	t.Parallel()
	checkRunAlone(t, func(direct pgtest.Endpoint) pgtest.Endpoint { return pgtest.PgBouncer(t, direct) })
}
