package catalog

import (
	"strconv"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadHashing reads how the server hashes texts, and the time zone that its sessions start with.
func ReadHashing(into *ir.Hashing, zone *string) pg.Statement {
	type row struct {
		ir.Hashing
		Zone string
	}
	return pg.Query(`
SELECT current_setting('server_encoding'), hashtextextended('a text of several words' COLLATE "C", 1), reset_val
FROM pg_settings WHERE name = 'TimeZone'`, func(r row) error {
		*into, *zone = r.Hashing, r.Zone
		return nil
	})
}

func oidArray(tables []*ir.Shape) pg.Arg {
	var oids []string
	for _, table := range tables {
		for _, member := range table.Family() {
			oids = append(oids, strconv.FormatUint(uint64(member.OID), 10))
		}
	}
	return pg.Array(oids)
}

// ReadScanAccess reads the size of each table and of each of its partitions, and the current role's rights on them, by OID.
func ReadScanAccess(tables []*ir.Shape, into map[uint32]ir.ScanAccess) pg.Statement {
	type row struct {
		OID uint32
		ir.ScanAccess
	}
	return pg.Query(`
SELECT oid, COALESCE(pg_table_size(oid), 0), has_schema_privilege(relnamespace, 'USAGE'), has_table_privilege(oid, 'SELECT'), row_security_active(oid)
FROM pg_class WHERE oid = ANY ($1::oid[])`, func(r row) error {
		into[r.OID] = r.ScanAccess
		return nil
	}, oidArray(tables))
}

// LockHolder is a transaction that writes to a table or maintains it.
type LockHolder struct {
	Transaction string
	// PID is 0 for a prepared transaction.
	PID int
	// Writes is false for a vacuum, an index build and the like.
	Writes bool
	// Idle marks one that is seen to wait for its client.
	Idle bool
	// MayAwaitStandby marks one that may have committed, and be invisible until a synchronous standby answers.
	MayAwaitStandby bool
}

// ReadLockHolders lists the transactions whose locks on the tables, or on their partitions, are stronger than a reader's.
func ReadLockHolders(tables []*ir.Shape, into *[]LockHolder) pg.Statement {
	*into = nil
	return pg.Query(`
SELECT DISTINCT l.virtualtransaction, COALESCE(l.pid, 0), l.mode <> 'ShareUpdateExclusiveLock', COALESCE(a.state = 'idle in transaction', false),
  current_setting('synchronous_standby_names') <> '' AND (a.state IS NULL OR a.wait_event IS NOT DISTINCT FROM 'SyncRep')
FROM pg_locks l LEFT JOIN pg_stat_get_activity(NULL) a ON a.pid = l.pid
WHERE l.locktype = 'relation' AND l.granted AND l.relation = ANY ($1::oid[])
  AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND l.mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareLock', 'SIReadLock')`, func(holder LockHolder) error {
		*into = append(*into, holder)
		return nil
	}, oidArray(tables))
}

// FetchGroups reads up to limit digests from a cursor over one of sqlgen's scans. A refusal goes to refused.
func FetchGroups(cursor pg.Cursor, limit int, into *[]ir.Group, refused func(*pg.Error)) pg.Statement {
	return pg.Fetch(cursor, limit, func(group ir.Group) error {
		*into = append(*into, group)
		return nil
	}, refused)
}
