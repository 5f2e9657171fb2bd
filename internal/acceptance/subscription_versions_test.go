//go:build extras

package acceptance

import (
	"os"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestSubscriptionAcrossMajors(t *testing.T) {
	t.Parallel()
	programs := os.Getenv("PGREPL_PG14_BIN")
	if programs == "" {
		t.Fatal("PGREPL_PG14_BIN is not set: `make test-tools` installs PostgreSQL 14 and sets it")
	}
	old := pgtest.NewServer(t, pgtest.Options{BinDir: programs})
	acctest.Equal(t, old.Major(), 14)
	t.Run("from 14", func(t *testing.T) {
		t.Parallel()
		acctest.ReplicateThroughTwoAliases(acctest.LinkBetween(t, old, pgtest.SharedSubscriber(t)))
	})
	t.Run("from 14, checking the publisher", func(t *testing.T) {
		t.Parallel()
		acctest.LinkBetween(t, old, pgtest.SharedSubscriber(t)).Start("check_publisher = true").Settled()
	})
	t.Run("back to 14", func(t *testing.T) {
		t.Parallel()
		to := pgtest.NewServer(t, pgtest.Options{BinDir: programs})
		acctest.LinkBetween(t, pgtest.SharedPublisher(t), to).Start("check_publisher = true").Settled()
	})
}
