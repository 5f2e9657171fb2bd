package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadMaterializedViews names the materialized views that are populated.
func ReadMaterializedViews(into *[]ir.TableName) pg.Statement {
	*into = nil
	return pg.Query(`SELECT (SELECT nspname FROM pg_namespace WHERE oid = relnamespace), relname FROM pg_class WHERE relkind = 'm' AND relispopulated ORDER BY 1, 2`,
		func(name ir.TableName) error {
			*into = append(*into, name)
			return nil
		})
}
