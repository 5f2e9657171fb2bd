package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestComparisonRefusesBadArguments(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	l := newComparedLink(t, "CREATE TABLE orders (id int)", "SELECT")
	l.configure("tables = []", "sample_keys = 1001", `max_pause = "2m"`).Validate().
		Fails("Invalid tables", "nothing would be compared").Fails("Invalid sample_keys").Fails("Invalid max_pause")
	l.Config(`
data "postgresql_subscription_comparison" "table" {
  subscription = "`+l.Name+`"
  publisher    = "source"
  tables       = ["order"]
}
data "postgresql_subscription_comparison" "publisher" {
  subscription = "`+l.Name+`"
  publisher    = "sauce"
}
data "postgresql_subscription_comparison" "subscription" {
  subscription = "other"
  publisher    = "source"
}`).Plan().Fails("neither has nor is sent", "did you mean `public.orders`").Fails(`no entry "sauce"`).Fails("does not exist in database")
}

func TestComparisonNeedsEveryRow(t *testing.T) {
	t.Parallel()
	l := newComparedLink(t, acctest.LinkTables, acctest.LinkRows)
	there, here := l.Publisher.NewRole(""), l.DB.NewRole("")
	const hide = "; ALTER TABLE t ENABLE ROW LEVEL SECURITY"
	l.Publisher.Exec("GRANT SELECT ON t TO " + there.User + hide)
	l.DB.Exec("GRANT SELECT ON t TO " + here.User + hide)
	remedies := map[*pgtest.DB][]string{
		l.Publisher: {`GRANT SELECT ON "public"."u" TO "` + there.User + `"`, `ALTER ROLE "` + there.User + `" BYPASSRLS`},
		l.DB:        {`GRANT SELECT ON "public"."u" TO "` + here.User + `"`, `ALTER ROLE "` + here.User + `" BYPASSRLS`},
	}
	refused := l.as(there, here).configure().Plan().Fails(
		`On publisher "source", role `+there.User+" is subject to row security", "On the subscriber, role "+here.User+" is subject to row security")
	for db, statements := range remedies {
		refused.Fails(statements...)
		db.Exec(strings.Join(statements, ";"))
	}
	acctest.Equal(t, l.compare().Equal, true)
}

func TestComparisonKeepsValuesOutOfErrors(t *testing.T) {
	t.Parallel()
	publisher := pgtest.NewDB(t, "CREATE TABLE t (id int PRIMARY KEY, day date); CREATE PUBLICATION p FOR TABLE t")
	l := subscribeForComparison(t, publisher, pgtest.SharedSubscriber(t).NewDB(t, "CREATE TABLE t (id int PRIMARY KEY, day text)"), "p")
	l.DB.Exec("INSERT INTO t VALUES (1, 'private')")
	failed := l.configure().Plan().Fails("On the subscriber: a row of public.t has a value", "22007")
	failed.Omits("private")
	l.DB.Exec("ALTER TABLE t DROP day")
	l.Plan().Fails("lacks columns that are sent (day)")
}

func TestComparisonNeedsTheRightPublisher(t *testing.T) {
	t.Parallel()
	l := newComparedLink(t, acctest.LinkTables, acctest.LinkRows)
	lookalike := []string{acctest.LinkTables, acctest.LinkRows, "CREATE PUBLICATION p FOR ALL TABLES"}
	l.as(pgtest.NewDB(t, lookalike...).Endpoint(), l.DB.Endpoint()).configure().Plan().Fails("does not seem to be what the subscription reads", "has no slot "+l.Name)

	// The clone has the same rows, and a slot of the same name with a reader.
	clone := pgtest.NewServer(t, pgtest.Options{}).NewDB(t, lookalike...)
	acctest.Must(t, pgtest.SharedSubscriber(t).NewDB(t, acctest.LinkTables).TrySubscribe(l.Name, clone.Database, "p"))
	l.as(clone.Endpoint(), l.DB.Endpoint()).Plan().Fails("does not seem to be what the subscription reads")
}

func TestComparisonOfAStoppedSubscription(t *testing.T) {
	t.Parallel()
	l := newComparedLink(t, acctest.LinkTables, acctest.LinkRows)
	holder := l.DB.Conn()
	holder.Exec("BEGIN; INSERT INTO t VALUES (2, 'in the way')")
	l.Publisher.Exec("INSERT INTO t VALUES (2, 'second')")
	l.configure(`timeouts { read = "1s" }`).Plan().Fails("Time ran out while", "timeouts block")
	holder.Exec("COMMIT")
	l.configure().Plan().Fails("It is not replicating", "subscriber's log")
	l.DB.Exec("ALTER SUBSCRIPTION " + l.Name + " DISABLE")
	l.Plan().Fails("It is disabled", "Enable it")
}

func TestComparisonOfABlockedSubscription(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	l := newComparedLink(t, acctest.LinkTables, acctest.LinkRows)
	l.DB.Conn().Exec("BEGIN; LOCK t IN SHARE MODE")
	l.Publisher.Exec("INSERT INTO t VALUES (2, 'second')")
	l.configure().Plan().Fails("is waiting for a lock on the subscriber", "pg_blocking_pids")
}
