package reconcile_test

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/diff"
)

func TestRetypeLockEstimate(t *testing.T) {
	pgtest.AlsoOn(t, 14, 19)
	for _, noteType := range []string{"int", "text"} {
		db := newPartitionedDB(t, "part int, id int, note "+noteType)
		// Each case adds an index to those before it.
		for indexes, addIndex := range []string{"", "ALTER TABLE root ADD PRIMARY KEY (id, part)", "CREATE INDEX ON root (id)", "CREATE INDEX ON root (note)"} {
			db.Exec(addIndex)
			t.Run(fmt.Sprintf("%s column and %d indexes", noteType, indexes), func(t *testing.T) {
				tables := readFamily(t, db, partitionedRoot)
				estimate := diff.RetypeLocks(tables, tables.Names(), "id", nil)
				objects, rows := heldLocks(t, db, []diff.Step{
					diff.LockTables{Tables: tables.Names()}, diff.RetypeColumn{Table: partitionedRoot, Column: "id", Type: "bigint"},
				})
				t.Logf("estimate %d, locked objects %d, rows in pg_locks %d", estimate, objects, rows)
				if estimate < objects-lockSlack || estimate > 2*objects {
					t.Errorf("the estimate is %d, and the server locked %d objects", estimate, objects)
				}
			})
		}
	}
}
