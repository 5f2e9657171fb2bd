package acceptance

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const invokeRetype = "-invoke=action.postgresql_retype_column.it"

func retypeBlock(arguments ...string) string {
	return "\naction \"postgresql_retype_column\" \"it\" {\nconfig {\n" + strings.Join(arguments, "\n") + "\n}\n}\n"
}

// retypeOnCreate has an ordinary apply run the action.
func retypeOnCreate(arguments ...string) string {
	return retypeBlock(arguments...) + `resource "terraform_data" "trigger" {
		lifecycle {
			action_trigger {
				events  = [before_create]
				actions = [action.postgresql_retype_column.it]
			}
		}
	}`
}

func (f *fixture) retype(table, column, to string, more ...string) result {
	f.t.Helper()
	arguments := append([]string{"table = " + tfcli.Quote(table), "column = " + tfcli.Quote(column), "type = " + tfcli.Quote(to)}, more...)
	return f.write("retype.tf", retypeBlock(arguments...)).apply(invokeRetype)
}

func typeOfColumn(db *pgtest.DB, table, column string) string {
	return db.Value("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = $1::regclass AND attname = $2", table, column)
}

func TestRetypeLosesNoRowAndPlansEmpty(t *testing.T) {
	needsTerraform(t, 14)
	needsPostgreSQL(t, 15)
	t.Parallel()
	f := newFixture(t, "CREATE TABLE t (id int, s varchar(10), n numeric(6,2), hidden text, PRIMARY KEY (id, s, n))", secondFeedTable)
	f.config(`
		resource "postgresql_publication" "feed" {
			name         = "feed"
			tables       = ["t", "u"]
			row_filters  = { t = "id % 2 = 0 AND s <> 'no' AND n > 1" }
			column_lists = { t = ["id", "s", "n"] }
		}
		resource "postgresql_publication" "other" {
			name        = "other"
			tables      = ["t"]
			row_filters = { t = "id BETWEEN 1 AND 9 AND s::text IN ('a', 'b')" }
		}`).apply().quiet()
	subscriber := f.db.Subscribe("feed")

	var stop atomic.Bool
	var writing sync.WaitGroup
	writer := f.db.Conn()
	writing.Go(func() {
		for id := 0; !stop.Load(); id++ {
			if err := writer.TryExec(fmt.Sprintf("INSERT INTO t VALUES (%d, 'yes', 2, 'secret'); COMMIT; SELECT pg_sleep(0.001)", id)); err != nil {
				t.Error(err)
				return
			}
		}
	})
	finish := func() { stop.Store(true); writing.Wait() }
	defer finish()
	for _, change := range [][2]string{{"id", "bigint"}, {"s", "character varying(20)"}, {"s", "text"}, {"n", "numeric(12,2)"}, {"s", "character varying"}, {"id", "numeric"}} {
		f.retype("t", change[0], change[1]).quiet().says("DROP TABLE", "ADD TABLE")
		equal(t, typeOfColumn(f.db, "t", change[0]), change[1])
		f.plan().quiet().empty()
	}
	finish()

	f.db.Exec("INSERT INTO u VALUES (1)")
	subscriber.WaitSame("TABLE u")
	sent := f.db.Strings("SELECT id, NULL FROM t WHERE id % 2 = 0 ORDER BY id")
	equal(t, len(sent) > 1, true)
	equal(t, subscriber.Strings("SELECT id, hidden FROM t ORDER BY id"), sent)
}

// The server rebuilds the indexes of partitions without marking them as the replica identity again.
func TestRetypeKeepsTheIdentityOfPartitions(t *testing.T) {
	needsTerraform(t, 14)
	t.Parallel()
	f := newFixture(t, `CREATE TABLE ev (id int NOT NULL, d int NOT NULL) PARTITION BY LIST (d);
		CREATE TABLE ev1 PARTITION OF ev FOR VALUES IN (1); CREATE UNIQUE INDEX own_name ON ev1 (id, d);
		CREATE TABLE ev2 PARTITION OF ev FOR VALUES IN (2) PARTITION BY LIST (d); CREATE TABLE ev21 PARTITION OF ev2 DEFAULT;
		CREATE UNIQUE INDEX a_twin ON ev (d, id); CREATE UNIQUE INDEX ev_key ON ev (id, d); INSERT INTO ev VALUES (1, 1), (2, 2)`)
	f.config(`
		resource "postgresql_replica_identity" "ev" {
			table = "ev"
			mode  = "index"
			index = "ev_key"
		}
		resource "postgresql_publication" "feed" {
			name   = "feed"
			tables = [postgresql_replica_identity.ev.table]
		}`).apply().quiet()
	f.retype("ev", "id", "bigint").quiet()
	f.db.Exec("UPDATE ev SET id = id + 10")
	f.plan().quiet().empty()
}

func TestRetypeThatFailsChangesNothing(t *testing.T) {
	needsTerraform(t, 14)
	needsPostgreSQL(t, 15)
	versionIndependent(t)
	t.Parallel()
	f := newFixture(t, feedTable, "INSERT INTO t VALUES (1, '7'); ALTER TABLE t REPLICA IDENTITY FULL; CREATE TYPE mood AS ENUM ('7')",
		"CREATE PUBLICATION p FOR TABLE t WHERE (s IS NOT NULL AND id > 0)")
	before := f.db.Dump()
	f.retype("t", "S", "int").fails(`did you mean`)
	f.retype("absent", "s", "int").fails("absent")
	f.retype("t", "s", "int, DROP COLUMN id").fails("Invalid type")
	f.retype("t", "s", "int").fails("42804", "using argument")
	f.retype("t", "s", "mood", `using = "s::mood"`).fails("0A000", "row filter")
	f.retype("t", "id", "text").fails("42883", "row filter")
	equal(t, f.db.Dump(), before)
	equal(t, typeOfColumn(f.db, "t", "s"), "text")

	relay := pgtest.NewRelay(t, f.db.Endpoint(), 0)
	holder := holdDDL(f.db)
	f.providerAt(relay.Endpoint, `lock_timeout = "1h"`).write("retype.tf", retypeOnCreate(`table = "t"`, `column = "s"`, `type = "int"`, `using = "s::int * 2"`))
	apply := f.startApply()
	f.db.WaitFor(providerWaits, "1")
	fired := relay.CutAfter(pgtest.Commit)
	holder.Close()
	f.outcome(apply.Wait()).quiet().require(fired(), "the answer to the commit to be lost")
	equal(t, f.db.Value("SELECT s FROM t"), "14")
	equal(t, f.db.Dump(), before)
}
