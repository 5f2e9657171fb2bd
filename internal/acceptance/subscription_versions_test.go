//go:build extras

package acceptance

import (
	"os"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestSubscriptionAcrossMajors(t *testing.T) {
	t.Parallel()
	programs := os.Getenv("PGREPL_PG14_BIN")
	if programs == "" {
		t.Fatal("PGREPL_PG14_BIN is not set: `make test-tools` installs PostgreSQL 14 and sets it")
	}
	old := pgtest.NewServer(t, pgtest.Options{BinDir: programs})
	equal(t, old.Major(), 14)
	t.Run("from 14", func(t *testing.T) {
		t.Parallel()
		replicateThroughTwoAliases(linkBetween(t, old, pgtest.SharedSubscriber(t)))
	})
	t.Run("from 14, checking the publisher", func(t *testing.T) {
		t.Parallel()
		linkBetween(t, old, pgtest.SharedSubscriber(t)).start("check_publisher = true").settled()
	})
	t.Run("back to 14", func(t *testing.T) {
		t.Parallel()
		to := pgtest.NewServer(t, pgtest.Options{BinDir: programs})
		linkBetween(t, pgtest.Shared(t), to).start("check_publisher = true").settled()
	})
}
