package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// Snapshot is the oldest snapshot of one session.
type Snapshot struct {
	PID  int
	XMin string
}

// ReadSnapshots reads those of the database's other sessions that a concurrent build of an index waits for. Autovacuum has no
// role, and the build does not wait for it.
func ReadSnapshots(into map[Snapshot]bool) pg.Statement {
	return pg.Query(`
SELECT pid, backend_xmin::text FROM pg_stat_activity
WHERE datname = current_database() AND backend_xmin IS NOT NULL AND usesysid IS NOT NULL AND pid <> pg_backend_pid()
  AND pid NOT IN (SELECT pid FROM pg_stat_subscription WHERE pid IS NOT NULL UNION ALL SELECT active_pid FROM pg_replication_slots WHERE active)`,
		func(snapshot Snapshot) error {
			into[snapshot] = true
			return nil
		})
}

// ReadLargeTables marks those of the tables that have at least so many bytes.
func ReadLargeTables(tables []ir.TableName, bytes int, into map[ir.TableName]bool) pg.Statement {
	schemas, names := splitNames(tables)
	return pg.Query(`
SELECT nspname, relname FROM unnest($1::name[], $2::name[]) named(nspname, relname)
WHERE pg_relation_size(to_regclass(format('%I.%I', nspname, relname))) >= $3::int8`, func(table ir.TableName) error {
		into[table] = true
		return nil
	}, schemas, names, pg.Int(bytes))
}
