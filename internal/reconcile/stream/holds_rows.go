package stream

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
)

// ReadMayHoldRows gives those of the tables that are not seen to be empty, in at most two round trips. A table that is locked,
// or that the role may not read, counts if its file has any page. None may be partitioned.
func (d Database) ReadMayHoldRows(ctx context.Context, tables []*ir.Table) (map[ir.TableName]bool, error) {
	filled := map[ir.TableName]bool{}
	if len(tables) == 0 {
		return filled, nil
	}
	if err := d.Query(ctx, catalog.ReadTablesWithPages(tables, filled)); err != nil {
		return nil, err
	}
	return filled, d.Query(ctx, catalog.RemoveEmptyTables(filled)...)
}
