//go:build pg19

package acceptance

import (
	"os"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestSubscriptionBetween19AndOlder(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.Equal(t, pgtest.Shared(t).UncheckedMajor(), 19)
	for major, variable := range map[int]string{14: "PGREPL_PG14_BIN", 18: "PGREPL_PG18_BIN"} {
		t.Run(variable, func(t *testing.T) {
			t.Parallel()
			old := pgtest.NewServer(t, pgtest.Options{BinDir: os.Getenv(variable)})
			acctest.Equal(t, old.Major(), major)
			acctest.ReplicateThroughTwoAliases(acctest.LinkBetween(t, old, pgtest.SharedSubscriber(t)))

			up := acctest.LinkBetween(t, old, pgtest.SharedSubscriber(t)).WithPublisher()
			up.Set("retain_dead_tuples = true").Apply().Refuses("subscription-feature-requires-pg-version", "needs a publisher of PostgreSQL 19")
			up.Start("retain_dead_tuples", "wait_for_sync = true").Set(`publications = ["p", "q"]`).Apply().Quiet()
			up.Streams("t", "u").Settled()

			down := acctest.LinkBetween(t, pgtest.SharedPublisher(t), old).WithPublisher()
			down.Publisher.Exec("CREATE SEQUENCE a; DROP PUBLICATION p; CREATE PUBLICATION p FOR ALL TABLES EXCEPT (TABLE u), ALL SEQUENCES")
			down.Set("wait_for_sync = true").Apply().OK().Warns(notCopied, "passes over them")
			down.Streams("t").Set(`waive = ["sequences-not-copied"]`).Apply().Quiet()
			down.Settled()
			acctest.Equal(t, down.DB.Value("SELECT count(*) FROM u"), "0")
		})
	}
}

func TestSwitchoverFrom18To19(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	pgtest.Long(t)
	switchThereAndBack(newPairFrom(t, os.Getenv("PGREPL_PG18_BIN")), 1)
}
