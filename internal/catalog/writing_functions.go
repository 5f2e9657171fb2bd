package catalog

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlscan"
)

const functionBodiesQuery = `
SELECT p.proname, p.prosrc, l.lanname IN ('sql', 'plpgsql') AND p.prosqlbody IS NULL, p.provolatile = 'v'
FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang WHERE p.proname = ANY ($1::name[]) AND p.oid >= ` + pg.FirstUserOID

// ReadWritingFunctions tells which of the users' functions may change rows, themselves or through those that they call. A name
// stands for every function that has it, and one whose body cannot be read counts if it is volatile. It takes a round
// trip for each level of calls.
func ReadWritingFunctions(ctx context.Context, tx *pg.Tx, names []ir.Name) (map[ir.Name]bool, error) {
	type row struct {
		Name                   ir.Name
		Body                   string
		IsReadable, IsVolatile bool
	}
	var writers []ir.Name
	callers, asked := map[ir.Name][]ir.Name{}, map[ir.Name]bool{}
	for len(names) > 0 {
		var called []ir.Name
		err := tx.Run(ctx, pg.Query(functionBodiesQuery, func(r row) error {
			mayWrite, calls := r.IsVolatile, []ir.Name(nil)
			if r.IsReadable {
				mayWrite, calls = sqlscan.BodyWrites(r.Body)
			}
			if mayWrite {
				writers = append(writers, r.Name)
			}
			for _, callee := range calls {
				callers[callee] = append(callers[callee], r.Name)
			}
			called = append(called, calls...)
			return nil
		}, pg.Array(names)))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			asked[name] = true
		}
		names = slices.DeleteFunc(called, func(name ir.Name) bool { return asked[name] })
	}

	writing := map[ir.Name]bool{}
	for ; len(writers) > 0; writers = writers[1:] {
		if name := writers[0]; !writing[name] {
			writing[name] = true
			writers = append(writers, callers[name]...)
		}
	}
	return writing, nil
}
