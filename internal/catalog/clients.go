package catalog

import (
	"strconv"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// clientSessions lists the sessions of the database's clients, but for the provider's own. Most columns of another role's
// session are hidden from an ordinary role, so workers and WAL senders are also left out by their pids.
const clientSessions = `
SELECT a.pid, a.backend_start, r.rolname, r.rolsuper,
  current_setting('is_superuser')::bool OR NOT r.rolsuper AND (pg_has_role(r.oid, 'USAGE') OR pg_has_role('pg_signal_backend', 'USAGE')) AS may_end
FROM pg_stat_get_activity(NULL) a JOIN pg_roles r ON r.oid = a.usesysid
WHERE a.datid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND COALESCE(a.backend_type, 'client backend') = 'client backend'
  AND a.pid NOT IN (SELECT pid FROM pg_stat_get_wal_senders() UNION ALL SELECT pid FROM pg_stat_get_subscription(NULL))
  AND NOT (r.rolname = session_user AND a.application_name = current_setting('application_name'))`

// ReadClients reads what move_clients depends on.
func ReadClients(into *ir.Clients) pg.Statement {
	return pg.Query(`
SELECT `+pg.DatabaseIsReadOnly+`, pg_get_userbyid(d.datdba), pg_has_role(d.datdba, 'USAGE'),
  ARRAY(SELECT DISTINCT pg_get_userbyid(setrole) FROM pg_db_role_setting, unnest(setconfig) setting WHERE setrole <> 0 AND setdatabase IN (0, d.oid)
    AND pg_get_userbyid(setrole) <> session_user AND has_database_privilege(setrole, d.oid, 'CONNECT')
    AND CASE WHEN starts_with(setting, 'default_transaction_read_only=') THEN NOT split_part(setting, '=', 2)::bool END ORDER BY 1),
  ARRAY(SELECT DISTINCT rolname FROM (`+clientSessions+`) s WHERE NOT may_end AND NOT rolsuper ORDER BY 1)
FROM pg_database d WHERE d.datname = current_database()`, func(row ir.Clients) error {
		*into = row
		return nil
	})
}

// EndSessions ends those of the clients' sessions that the role may end. Unless before is zero, it ends only those that are
// seen to have begun earlier.
func EndSessions(before ir.Instant) pg.Statement {
	return pg.Statement{
		SQL: `WITH sessions AS MATERIALIZED (` + clientSessions + `)
SELECT count(pg_terminate_backend(pid)) FROM sessions WHERE may_end AND ($1::int8 = 0 OR extract(epoch FROM backend_start) * 1000 < $1::int8)`,
		Args: []pg.Arg{pg.Text(strconv.FormatInt(int64(before), 10))},
	}
}
