package pg_test

import (
	"slices"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// oneConnectionToOwnedTable gives a table that is read as its owner.
func oneConnectionToOwnedTable(t *testing.T) (*pgtest.DB, *pg.Cluster) {
	t.Helper()
	db, asOwner := ownedTable(t)
	asOwner("CREATE STATISTICS s ON (constant() AND id > 0) FROM t")
	return db, open(t, paramsOf(db.Endpoint()), func(s *pg.Settings) { s.MaxConnections = 1 })
}

const holdsFewPlans = "SELECT (count(*) < 30)::text FROM pg_backend_memory_contexts WHERE name = 'CachedPlanSource'"

// countAsOwner counts the table's rows so many times in one call, and requires every answer.
func countAsOwner(t *testing.T, tx *pg.Tx, times int) error {
	t.Helper()
	answered := 0
	query := pg.Query(countOwned, func(row struct{ Count string }) error {
		equal(t, row.Count, "1")
		answered++
		return nil
	}).Reading(owned)
	query.Refused = func(refusal *pg.Error) { t.Error(refusal) }
	err := tx.Run(t.Context(), slices.Repeat([]pg.Statement{query}, times)...)
	equal(t, answered, times)
	return err
}

func TestQueriesAsOwnerLeaveTheSessionFewPlansAndNoObjects(t *testing.T) {
	t.Parallel()
	db, cluster := oneConnectionToOwnedTable(t)
	count := func(tx *pg.Tx) error { return countAsOwner(t, tx, 50) }
	must(t, cluster.Read(t.Context(), db.Name, count))
	must(t, cluster.Write(t.Context(), db.Name, count))
	answers(t, cluster, holdsFewPlans, "true")
	equal(t, db.Value("SELECT count(*) FROM pg_proc WHERE proname ~ '^terraform'"), "0")
	requireNoEscape(t, db)
}

func TestPagesOfACursorAsOwnerLeaveTheSessionFewPlans(t *testing.T) {
	t.Parallel()
	db, cluster := oneConnectionToOwnedTable(t)
	db.Exec("INSERT INTO t SELECT generate_series(2, 50)")
	owners, rows := map[ir.TableName]pg.CodeOwners{}, 0
	must(t, cluster.WriteAndRollBack(t.Context(), db.Name, func(tx *pg.Tx) error {
		must(t, tx.Run(t.Context(), pg.ReadCodeOwners([]ir.TableName{owned}, owners)))
		cursor := pg.Cursor{Name: "pages", Table: owned, Owners: owners[owned]}
		declaration, err := cursor.Declare("SELECT id FROM public.t")
		must(t, err)
		must(t, tx.Run(t.Context(), declaration...))
		page := pg.Fetch(cursor, 1, func(struct{ ID int }) error {
			rows++
			return nil
		}, func(refusal *pg.Error) { t.Error(refusal) })
		return tx.Run(t.Context(), slices.Repeat([]pg.Statement{page}, 50)...)
	}))
	equal(t, rows, 50)
	answers(t, cluster, holdsFewPlans, "true")
}

func TestConnectionIsReplacedAfterManyQueriesAsOwner(t *testing.T) {
	t.Parallel()
	db, cluster := oneConnectionToOwnedTable(t)
	first, err := ask(t, cluster, "SELECT pg_backend_pid()::text")
	must(t, err)
	isSameBackend := "SELECT (pg_backend_pid() = " + first + ")::text"
	must(t, cluster.Read(t.Context(), db.Name, func(tx *pg.Tx) error { return countAsOwner(t, tx, 1) }))
	answers(t, cluster, isSameBackend, "true")
	must(t, cluster.Read(t.Context(), db.Name, func(tx *pg.Tx) error { return countAsOwner(t, tx, 500) }))
	answers(t, cluster, isSameBackend, "false")
}
