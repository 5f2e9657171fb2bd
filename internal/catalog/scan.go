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

// FetchGroups reads up to limit digests from a cursor over one of sqlgen's scans. A refusal goes to refused.
func FetchGroups(cursor pg.Cursor, limit int, into *[]ir.Group, refused func(*pg.Error)) pg.Statement {
	return pg.Fetch(cursor, limit, func(group ir.Group) error {
		*into = append(*into, group)
		return nil
	}, refused)
}
