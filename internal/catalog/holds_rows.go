package catalog

import (
	"strconv"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

const nameOfRelation = "(SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname"

// ReadTablesWithPages adds those of the tables whose file is not empty. It waits for no lock, and takes a locked table for such a one.
func ReadTablesWithPages(tables []*ir.Table, into map[ir.TableName]bool) pg.Statement {
	oids := make([]string, len(tables))
	for i, table := range tables {
		oids[i] = strconv.FormatUint(uint64(table.OID), 10)
	}
	return pg.Query(`SELECT `+nameOfRelation+` FROM (SELECT oid, relnamespace, relname FROM pg_class WHERE oid = ANY ($1::oid[]) OFFSET 0) c
WHERE CASE WHEN c.oid IN (`+exclusivelyLocked+`) THEN true ELSE pg_relation_size(c.oid) > 0 END`, func(name ir.TableName) error {
		into[name] = true
		return nil
	}, pg.Array(oids))
}

// RemoveEmptyTables takes out of the set each table that is seen to hold no row. It waits for no lock.
func RemoveEmptyTables(tables map[ir.TableName]bool) []pg.Statement {
	var queries []pg.Statement
	for _, table := range ir.SortedTables(tables) {
		query := pg.Query(sqlgen.HasRows(table), func(row struct{ Filled bool }) error {
			if !row.Filled {
				delete(tables, table)
			}
			return nil
		}).Reading(table)
		query.Refused, query.SkipIfLocked = leaveUnknown, true
		queries = append(queries, query)
	}
	return queries
}

// ReadTablesNewerThan names the tables that were created after a publication. OIDs are handed out in order, and wrap around.
func ReadTablesNewerThan(publication ir.Name, into *[]ir.TableName) pg.Statement {
	*into = nil
	return pg.Query(`SELECT `+nameOfRelation+` FROM pg_class c, pg_publication p
WHERE p.pubname = $1 AND c.relkind = 'r' AND c.relpersistence = 'p' AND c.oid >= `+pg.FirstUserOID+`
  AND c.relnamespace IS DISTINCT FROM `+ownSchemaOID+` AND (c.oid::int8 - p.oid::int8) & 2147483648 = 0`, func(name ir.TableName) error {
		*into = append(*into, name)
		return nil
	}, pg.Text(publication))
}
