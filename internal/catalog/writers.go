package catalog

import (
	"strconv"
	"time"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// WriterScope says which open transactions to read. They are found either by their transaction IDs, which only those
// have that have written already, or by their locks, which also show the tables.
type WriterScope struct {
	sql  string
	args []pg.Arg
}

// WritersOfDatabase is the transactions that have written to the database. Autovacuum, which has no role, changes no rows.
func WritersOfDatabase() WriterScope {
	return byTransactionID("database = current_database() AND has_role")
}

// WritersOfServer is the write transactions of every database, autovacuum aside.
func WritersOfServer() WriterScope { return byTransactionID("has_role") }

// WritersOlderThan is the clients' write transactions, in any database, that are seen to be older than age.
func WritersOlderThan(age time.Duration) WriterScope {
	return byTransactionID("is_client AND began < clock_timestamp() - $1::int * interval '1 ms'", pg.Int(int(age.Milliseconds())))
}

// WritersOfTables is the transactions whose locks on the tables, or on their partitions, conflict with a SHARE lock.
func WritersOfTables(tables []*ir.Shape) WriterScope {
	return byLock("relation = ANY ($1::oid[]) AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareLock', 'SIReadLock')", oidArray(tables))
}

// WritersPastFence is the transactions that may write to the tables, or to any other that has the fence's trigger.
// A session learns that the fence's function has changed when it next takes a lock, so only one that holds its lock
// already can still write. A relation that is not in pg_class is one that its transaction is creating.
func WritersPastFence(stem ir.Name, tables []*ir.Table) WriterScope {
	oids := make([]string, len(tables))
	for i, table := range tables {
		oids[i] = strconv.FormatUint(uint64(table.OID), 10)
	}
	return byLock(`mode IN ('RowExclusiveLock', 'AccessExclusiveLock')
      AND (relation IN (SELECT unnest($1::oid[])) OR NOT EXISTS (SELECT FROM pg_class WHERE oid = relation)
        OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND (SELECT proname FROM pg_proc WHERE oid = tgfoid) = $2))`, pg.Array(oids), pg.Text(stem))
}

func byTransactionID(condition string, args ...pg.Arg) WriterScope {
	return WriterScope{args: args, sql: `
SELECT id::text, who, pid, COALESCE(extract(epoch FROM clock_timestamp() - began) * 1000, -1)::int8, false, false, false FROM (
  SELECT backend_xid, 'pid ' || pid, pid, xact_start, datname, usesysid IS NOT NULL, backend_type = 'client backend'
    FROM pg_stat_activity WHERE backend_xid IS NOT NULL
  UNION ALL SELECT transaction, 'prepared transaction ' || quote_literal(gid), 0, prepared, database, true, true
    FROM pg_prepared_xacts) writers(id, who, pid, began, database, has_role, is_client)
WHERE ` + condition + ` ORDER BY who`}
}

func byLock(condition string, args ...pg.Arg) WriterScope {
	return WriterScope{args: args, sql: `
WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted AND pid IS DISTINCT FROM pg_backend_pid()),
  writers AS (SELECT virtualtransaction, pid, bool_and(mode = 'ShareUpdateExclusiveLock') AS maintains FROM locks
    WHERE locktype = 'relation' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
      AND ` + condition + ` GROUP BY 1, 2)
SELECT w.virtualtransaction,
  COALESCE('pid ' || w.pid || COALESCE(' (role ' || pg_get_userbyid(a.usesysid) || ')', ''),
    'prepared transaction ' || COALESCE((SELECT quote_literal(min(gid)) FROM locks x JOIN pg_prepared_xacts p ON p.transaction = x.transactionid
      WHERE x.virtualtransaction = w.virtualtransaction), w.virtualtransaction)) AS who,
  COALESCE(w.pid, 0), COALESCE(extract(epoch FROM clock_timestamp() - a.xact_start) * 1000, -1)::int8,
  w.maintains, COALESCE(a.state = 'idle in transaction', false),
  current_setting('synchronous_standby_names') <> '' AND (a.state IS NULL OR a.wait_event IS NOT DISTINCT FROM 'SyncRep')
FROM writers w LEFT JOIN pg_stat_get_activity(NULL) a ON a.pid = w.pid ORDER BY who`}
}

// Read reads the transactions in the scope.
func (s WriterScope) Read(into *[]ir.Writer) pg.Statement {
	*into = nil
	type row struct {
		ID, Who                          string
		PID                              int
		Milliseconds                     int64
		Maintains, Idle, MayAwaitStandby bool
	}
	return pg.Query(s.sql, func(r row) error {
		*into = append(*into, ir.Writer{
			ID: r.ID, Who: r.Who, PID: r.PID, Prepared: r.PID == 0, Age: time.Duration(r.Milliseconds) * time.Millisecond,
			Maintains: r.Maintains, Idle: r.Idle, MayAwaitStandby: r.MayAwaitStandby,
		})
		return nil
	}, s.args...)
}
