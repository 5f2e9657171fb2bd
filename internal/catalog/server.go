package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadServer reads the facts about the server, the database and the current role that do not depend on any table.
func ReadServer(major ir.Major, into *ir.Server) pg.Statement {
	type row struct {
		Database, Role                                      ir.Name
		WALLevel                                            string
		Superuser, CanCreate, Standby, ReadOnly, Privileged bool
		serviceEvidence
		strengthRow
	}
	return pg.Query(`
SELECT `+pg.DatabaseName("current_database()")+`, current_user, COALESCE(current_setting('effective_wal_level', true), current_setting('wal_level')),
  current_setting('is_superuser')::bool,
  has_database_privilege(current_database(), 'CREATE'), pg_is_in_recovery(),
  CASE WHEN current_setting('default_transaction_read_only')::bool THEN NOT `+pg.ReadOnlyByFence+` ELSE false END,
  EXISTS (SELECT FROM pg_roles WHERE rolname = current_setting('supautils.privileged_role', true) AND pg_has_role(oid, 'USAGE')),`+serviceColumns(major)+`,`+strengthColumns,
		func(r row) error {
			*into = ir.Server{
				Major: major, Database: r.Database, Role: r.Role, Superuser: r.Superuser, CanCreate: r.CanCreate, WALLevel: r.WALLevel,
				ReadOnly: r.Standby || r.ReadOnly, Standby: r.Standby,
				Service: r.service(r.Superuser), Admin: r.administers(r.Superuser),
				PrivilegedRole: r.PrivilegedRole, PublishesAsSuperuser: r.Privileged, Strengths: r.strengths(),
			}
			return nil
		}, pg.Array(adminRoles), pg.Array(signRoles), pg.Array(signSettings), pg.Array(serviceGroups))
}

// ReadSchemas reads which of the schemas exist, and whether the current role may use them.
func ReadSchemas(schemas ir.Names, facts *ir.Facts) pg.Statement {
	usable := map[ir.Name]bool{}
	facts.Schemas = ir.Loaded(usable)
	type row struct {
		Name   ir.Name
		Usable bool
	}
	return pg.Query(`SELECT nspname, has_schema_privilege(oid, 'USAGE') FROM pg_namespace WHERE nspname = ANY ($1::name[])`, func(r row) error {
		usable[r.Name] = r.Usable
		return nil
	}, pg.Array(schemas))
}

// ReadRoles reads, for each of the roles that exists, its rights and whether the current role is a member of it.
func ReadRoles(major ir.Major, roles ir.Names, facts *ir.Facts) pg.Statement {
	found := map[ir.Name]ir.Role{}
	facts.Roles = ir.Loaded(found)
	assume := "MEMBER"
	if major.Has(ir.SetOption) {
		assume = "SET"
	}
	type row struct {
		Name ir.Name
		ir.Role
	}
	return pg.Query(`
SELECT rolname, pg_has_role(oid, 'USAGE'), pg_has_role(oid, $2), has_database_privilege(oid, current_database(), 'CREATE'),
  rolsuper OR EXISTS (SELECT FROM unnest($3::text[]) r WHERE pg_has_role(oid, to_regrole(r), 'MEMBER'))
FROM pg_roles WHERE rolname = ANY ($1::name[])`, func(r row) error {
		found[r.Name] = r.Role
		return nil
	}, pg.Array(roles), pg.Text(assume), pg.Array(adminRoles))
}

// ReadLockTable reads the size and the use of the lock table. From PostgreSQL 18, autovacuum_worker_slots takes the
// place of autovacuum_max_workers in its size.
func ReadLockTable(major ir.Major, into *ir.LockTable) pg.Statement {
	return pg.Query(`
SELECT current_setting('max_locks_per_transaction')::int,
  current_setting('max_connections')::int + current_setting('max_worker_processes')::int + current_setting('max_wal_senders')::int
    + COALESCE(current_setting('autovacuum_worker_slots', true), current_setting('autovacuum_max_workers'))::int + 1
    + current_setting('max_prepared_transactions')::int,
  (SELECT count(*) FROM pg_locks WHERE NOT fastpath AND mode <> 'SIReadLock'), $1::bool`, func(table ir.LockTable) error {
		*into = table
		return nil
	}, pg.Bool(major.Has(ir.FixedLockTable)))
}
