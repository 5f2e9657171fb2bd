package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// The time of the last ANALYZE is lost in a crash, and reltuples is also set by building an index, so pg_stats decides. A
// table that was empty when it was analyzed has no statistics either, and counts only once it has rows.
const unanalyzedQuery = `
SELECT n.nspname, c.relname, c.relowner::regrole::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p', 'm') AND c.relispopulated AND c.relpersistence <> 't' AND c.oid >= ` + pg.FirstUserOID + ` AND has_schema_privilege(n.oid, 'USAGE')
  AND (c.relkind = 'p' OR pg_stat_get_analyze_count(c.oid) + pg_stat_get_autoanalyze_count(c.oid) = 0 OR pg_stat_get_mod_since_analyze(c.oid) > 0)
  AND NOT EXISTS (SELECT FROM pg_stats WHERE schemaname = n.nspname AND tablename = c.relname OFFSET 0)
ORDER BY 1, 2`

// ReadUnanalyzedTables reads the tables and materialized views that have no statistics.
func ReadUnanalyzedTables(into *[]ir.UnanalyzedTable) pg.Statement {
	*into = nil
	type row struct {
		ir.TableName
		Owner string
	}
	return pg.Query(unanalyzedQuery, func(r row) error {
		*into = append(*into, ir.UnanalyzedTable{Name: r.TableName, Owner: r.Owner})
		return nil
	})
}
