package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestComparisonWithAStandbyAsPublisher(t *testing.T) {
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	primary := pgtest.NewServer(t, pgtest.Options{}).NewDB(t, acctest.LinkTables, acctest.LinkRows, "CREATE PUBLICATION p FOR TABLE t")
	standby := primary.Standby()
	// A standby can make a slot only once the primary has logged its running transactions.
	repeatWrites(t, primary, "SELECT pg_log_standby_snapshot(), pg_sleep(0.05), %d")
	l := subscribeForComparison(t, standby, pgtest.SharedSubscriber(t).NewDB(t, acctest.LinkTables), "p")
	l.DB.Exec("INSERT INTO t VALUES (2, 'extra')")
	acctest.Equal(t, l.compare().lines(), []string{"t different 1/2 -0 +1 ~0 ?0"})
}
