package acctest

import (
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/pg"
)

// WriteFailure deletes from and updates a table, undoes that, and gives the SQLSTATE of a failure or "".
func WriteFailure(db *pgtest.DB, table string) string {
	column := db.Value("SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum LIMIT 1", table)
	err := db.TryExec("BEGIN; UPDATE " + table + " SET " + column + " = " + column + "; DELETE FROM " + table + "; ROLLBACK")
	if err != nil && pg.State(err) == "" {
		return err.Error()
	}
	return pg.State(err)
}

// RequireWrites requires that UPDATE and DELETE work on each table.
func RequireWrites(f *Fixture, tables ...string) {
	f.T.Helper()
	for _, table := range tables {
		if failure := WriteFailure(f.DB, table); failure != "" {
			f.T.Fatalf("writes to %s fail: %s", table, failure)
		}
	}
}

// TypeOfColumn gives a column's type as SQL spells it.
func TypeOfColumn(db *pgtest.DB, table, column string) string {
	return db.Value("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = $1::regclass AND attname = $2", table, column)
}

// CreateTables makes the tables t0, t1 and so on, each in a transaction of its own. more follows each one's name, and
// may hold %1$s for its number.
func CreateTables(count int, more string) string {
	return fmt.Sprintf(`DO $$ BEGIN FOR i IN 0..%d LOOP EXECUTE format('CREATE TABLE t%%1$s %s', i); COMMIT; END LOOP; END $$`, count-1, more)
}

// IdentityOf gives the letters of pg_class.relreplident for the tables, in order.
func IdentityOf(db *pgtest.DB, tables ...string) string {
	var letters strings.Builder
	for _, table := range tables {
		letters.WriteString(db.Value("SELECT relreplident FROM pg_class WHERE oid = $1::regclass", table))
	}
	return letters.String()
}
