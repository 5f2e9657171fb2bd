package stream

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Mark is a position in a server's WAL that lies after every transaction that had committed when it was taken.
type Mark struct {
	Position ir.LSN
	// OfStandby is set where nothing could be written, so that the position is only the end of what was replayed.
	OfStandby bool
}

// EmitMark commits a logical message and has it flushed, without waiting for a synchronous standby.
func (d Database) EmitMark(ctx context.Context) (Mark, error) {
	var position ir.LSN
	readPosition := func(sql string) pg.Statement {
		return pg.Query("SELECT ("+sql+")::text", func(row struct{ Position string }) error {
			position = ir.ParseLSN(row.Position)
			return nil
		})
	}
	var server ir.Server
	err := d.WriteTx(ctx, func(tx *pg.Tx) error {
		if err := tx.Run(ctx, catalog.ReadServer(reconcile.Major(tx), &server)); err != nil {
			return err
		}
		// The role needs EXECUTE on every function that a statement names, whether or not it is called.
		if server.Standby {
			return tx.Run(ctx, readPosition("pg_last_wal_replay_lsn()"))
		}
		return tx.Run(ctx, pg.Statement{SQL: "SET LOCAL synchronous_commit = local"}, readPosition(sqlgen.EmitMark))
	})
	if err != nil || server.Standby || server.Service != ir.RDS {
		return Mark{Position: position, OfStandby: server.Standby}, d.WithTitle(err)
	}

	// Aurora may answer with a position that is not in its WAL. Once the message is flushed, the WAL's end lies past it.
	endOfWAL := readPosition("pg_current_wal_lsn()")
	endOfWAL.Refused = func(*pg.Error) {}
	err = d.Query(ctx, endOfWAL)
	return Mark{Position: position}, err
}
