package reconcile

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// EmitMark commits a mark and has it flushed, without waiting for a synchronous standby. A standby can write none, and
// has nothing past what it has replayed.
func EmitMark(ctx context.Context, cluster *pg.Cluster, database string) (mark ir.LSN, err error) {
	readMark := func(sql string) pg.Statement {
		return pg.Query("SELECT ("+sql+")::text", func(row struct{ Position string }) error {
			mark = ir.ParseLSN(row.Position)
			return nil
		})
	}
	var server ir.Server
	err = cluster.Write(ctx, database, func(tx *pg.Tx) error {
		if err := tx.Run(ctx, catalog.ReadServer(Major(tx), &server)); err != nil {
			return err
		}
		// The role needs EXECUTE on every function that a statement names, whether or not it is called.
		if server.Standby {
			return tx.Run(ctx, readMark("pg_last_wal_replay_lsn()"))
		}
		return tx.Run(ctx, pg.Statement{SQL: "SET LOCAL synchronous_commit = local"}, readMark(sqlgen.EmitMark))
	})
	if err != nil || server.Standby || server.Service != ir.RDS {
		return mark, err
	}

	// Aurora may answer a mark with a position that is not in its WAL. Once the mark is flushed, the WAL's end lies past it.
	end := readMark("pg_current_wal_lsn()")
	end.Refused = func(*pg.Error) {}
	err = cluster.Read(ctx, database, func(tx *pg.Tx) error { return tx.Run(ctx, end) })
	return mark, err
}
