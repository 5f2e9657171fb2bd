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

// exclusivelyLocked selects the relations that no query can open at present.
const exclusivelyLocked = `SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

// ReadScanAccess reads the size of each table and of each of its partitions, and the current role's rights on them, by OID.
// It waits for no lock: the size of a table that is locked exclusively is the one of its last vacuum.
func ReadScanAccess(tables []*ir.Shape, into map[uint32]ir.ScanAccess) pg.Statement {
	type row struct {
		OID uint32
		ir.ScanAccess
	}
	return pg.Query(`
SELECT oid, COALESCE(CASE WHEN is_locked THEN relpages * page_bytes ELSE pg_table_size(oid) END, 0),
  COALESCE(CASE WHEN is_locked THEN relpages ELSE pg_relation_size(oid) / page_bytes END, 0),
  has_schema_privilege(relnamespace, 'USAGE'), has_table_privilege(oid, 'SELECT'), row_security_active(oid)
FROM (SELECT *, current_setting('block_size')::int8 AS page_bytes, oid IN (`+exclusivelyLocked+`) AS is_locked
  FROM pg_class WHERE oid = ANY ($1::oid[]) OFFSET 0) tables`, func(r row) error {
		into[r.OID] = r.ScanAccess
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
