package reconcile_test

import (
	"fmt"
	"strconv"
	"testing"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

const (
	tableCount = 40
	// lockSlack allows for what any transaction locks, such as its own id and the publication.
	lockSlack = 8
)

// forEachTable runs SQL in which %1$s is a table's number.
func forEachTable(sql string) string {
	return fmt.Sprintf("DO $$ BEGIN FOR i IN 1..%d LOOP EXECUTE format(%s, i); END LOOP; END $$", tableCount, pgtest.Literal(sql))
}

func numberedTable(number int) ir.TableName {
	return ir.TableName{Schema: "public", Name: ir.Name("t" + strconv.Itoa(number))}
}

// heldLocks runs the steps and rolls them back. The lock table has one entry for an object, but pg_locks has a row
// for each mode in which it is held.
func heldLocks(t *testing.T, db *pgtest.DB, steps []diff.Step) (objects, rows int) {
	t.Helper()
	conn := db.For(t).Conn()
	conn.Exec("BEGIN")
	conn.Exec(sqlgen.Script(steps))
	const held = " FROM pg_locks WHERE pid = pg_backend_pid()"
	objects, err := strconv.Atoi(conn.Value("SELECT count(DISTINCT (locktype, database, relation, classid, objid, objsubid, transactionid::text))" + held))
	acctest.Must(t, err)
	rows, err = strconv.Atoi(conn.Value("SELECT count(*)" + held))
	acctest.Must(t, err)
	conn.Exec("ROLLBACK")
	return objects, rows
}

func wantCloseEstimate(t *testing.T, db *pgtest.DB, steps []diff.Step, estimate int) {
	t.Helper()
	objects, rows := heldLocks(t, db, steps)
	t.Logf("estimate %d, locked objects %d, rows in pg_locks %d", estimate, objects, rows)
	if estimate < objects-lockSlack || estimate > objects+lockSlack {
		t.Errorf("the estimate is %d, and the server locked %d objects", estimate, objects)
	}
}

func readFamily(t *testing.T, db *pgtest.DB, root ir.TableName) *ir.Tables {
	t.Helper()
	var tables *ir.Tables
	statement := catalog.ReadTables(ir.Major(db.Server.Major()), catalog.Scope{Tables: []ir.TableName{root}, ForAlter: true}, &tables)
	err := acctest.Cluster(t, db).Read(t.Context(), db.Name, func(tx *pg.Tx) error { return tx.Run(t.Context(), statement) })
	acctest.Must(t, err)
	return tables
}

func TestPublicationLockEstimate(t *testing.T) {
	db := pgtest.NewDB(t, forEachTable("CREATE TABLE t%1$s (id int PRIMARY KEY, note text)"))
	listing := func(first, last int) *ir.Publication {
		publication := &ir.Publication{Name: "p", Publish: ir.AllActions, Tables: map[ir.TableName]ir.Member{}}
		for number := first; number <= last; number++ {
			publication.Tables[numberedTable(number)] = ir.Member{}
		}
		return publication
	}
	for _, test := range []struct {
		name          string
		live, desired *ir.Publication
	}{
		{"create", nil, listing(1, 40)},
		{"add tables", listing(1, 10), listing(1, 40)},
		{"drop tables", listing(1, 40), listing(1, 10)},
		{"set tables", listing(1, 20), listing(21, 40)},
		{"swap to all tables", listing(1, 40), &ir.Publication{Name: "p", Publish: ir.AllActions, AllTables: true}},
		{"drop publication", listing(1, 40), nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			db.For(t).Exec("DROP PUBLICATION IF EXISTS p;" + sqlgen.Script(diff.Publication(nil, test.live)))
			steps := diff.Publication(test.live, test.desired)
			wantCloseEstimate(t, db, steps, diff.PublicationLocks(test.live, steps))
		})
	}
}

var partitionedRoot = ir.TableName{Schema: "public", Name: "root"}

func newPartitionedDB(t *testing.T, columns string) *pgtest.DB {
	t.Helper()
	return pgtest.NewDB(t, "CREATE TABLE root ("+columns+") PARTITION BY LIST (part)", forEachTable("CREATE TABLE t%1$s PARTITION OF root FOR VALUES IN (%1$s)"))
}

func TestIdentityLockEstimate(t *testing.T) {
	pgtest.AlsoOn(t, 14, 19)
	db := newPartitionedDB(t, "part int PRIMARY KEY, id int NOT NULL, CONSTRAINT by_id UNIQUE (id, part)")
	tables := readFamily(t, db, partitionedRoot)
	for _, identity := range []ir.Identity{{Mode: ir.IdentityFull}, {Mode: ir.IdentityIndex, Index: "by_id"}} {
		t.Run(string(identity.Mode), func(t *testing.T) {
			desired := ir.ReplicaIdentity{Table: partitionedRoot, Identity: identity, Partitions: true}
			steps := diff.Identity(tables, desired.PerTable(tables))
			wantCloseEstimate(t, db, steps, diff.IdentityLocks(steps))
		})
	}
}
