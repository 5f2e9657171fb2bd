package catalog

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// TableStamp is a text that changes whenever something does that decides whether a table without partitions accepts UPDATE
// and DELETE: its name, replica identity, parent, indexes or number of columns, or a publication that may include it.
type TableStamp string

func tableStamp(major ir.Major) string {
	stamp := `concat(c.oid, '/', c.xmin, ARRAY(SELECT xmin FROM pg_index WHERE indrelid = c.oid), ARRAY(SELECT xmin FROM pg_publication_rel WHERE prrelid = c.oid),
  (SELECT sum(xmin::text::bigint) FROM pg_publication)`
	if major.Has(ir.SchemaMembers) {
		stamp += ", ARRAY(SELECT xmin FROM pg_publication_namespace WHERE pnnspid = c.relnamespace)"
	}
	return stamp + ")"
}

// ReadTableStamps reads the stamp of each of the tables that is neither partitioned nor a partition, and that the role may lock.
func ReadTableStamps(major ir.Major, tables []ir.TableName, into map[ir.TableName]TableStamp) pg.Statement {
	type row struct {
		ir.TableName
		Stamp TableStamp
	}
	schemas, names := splitNames(tables)
	return pg.Query(`
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, `+tableStamp(major)+`
FROM pg_class c WHERE c.oid = ANY (ARRAY(`+namedTables+`))
  AND c.relkind = 'r' AND NOT c.relispartition AND has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE')`, func(r row) error {
		into[r.TableName] = r.Stamp
		return nil
	}, schemas, names)
}

// RequireTableStamp fails its transaction, by a division by zero, if the table has changed.
func RequireTableStamp(major ir.Major, table ir.TableName, stamp TableStamp) pg.Statement {
	sql := "SELECT 1 / count(*) AS unchanged FROM pg_class c WHERE c.oid = $1::text::regclass AND " + tableStamp(major) + " = $2::text"
	return pg.Statement{SQL: sql, Args: []pg.Arg{pg.Text(sqlgen.Table(table)), pg.Text(stamp)}}
}

// RequireIdentity fails its transaction, by a division by zero, unless the table's replica identity has this mode.
func RequireIdentity(table ir.TableName, mode ir.IdentityMode) pg.Statement {
	const sql = "SELECT 1 / count(*) AS as_set FROM pg_class WHERE oid = $1::text::regclass AND relreplident::text = left($2::text, 1)"
	return pg.Statement{SQL: sql, Args: []pg.Arg{pg.Text(sqlgen.Table(table)), pg.Text(mode)}}
}

// RequirePlainIndex fails its transaction if the index has an expression or a predicate.
func RequirePlainIndex(index ir.TableName) pg.Statement {
	unmet := fmt.Errorf("index %s is partial or has an expression, and so cannot be a replica identity; name another index", index)
	schemas, names := splitNames([]ir.TableName{index})
	return pg.Require("NOT EXISTS (SELECT FROM pg_index WHERE indexrelid = ("+namedTables+") AND num_nonnulls(indexprs, indpred) > 0)", unmet, schemas, names)
}
