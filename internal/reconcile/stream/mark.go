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
	var server ir.Server
	err := d.WriteTx(ctx, func(tx *pg.Tx) error {
		if err := tx.Run(ctx, catalog.ReadServer(reconcile.Major(tx), &server)); err != nil {
			return err
		}
		// The role needs EXECUTE on every function that a statement names, whether or not it is called.
		if server.Standby {
			return tx.Run(ctx, readPosition("pg_last_wal_replay_lsn()", &position))
		}
		return tx.Run(ctx, markTransaction(&position)...)
	})
	if err != nil || server.Standby || server.Service != ir.RDS {
		return Mark{Position: position, OfStandby: server.Standby}, d.WithTitle(err)
	}

	// Aurora may answer with a position that is not in its WAL. Once the message is flushed, the WAL's end lies past it.
	endOfWAL := readPosition(currentPosition, &position)
	endOfWAL.Refused = func(*pg.Error) {}
	err = d.Query(ctx, endOfWAL)
	return Mark{Position: position}, err
}

const currentPosition = "pg_current_wal_lsn()"

func readPosition(sql string, into *ir.LSN) pg.Statement {
	return pg.Query("SELECT ("+sql+")::text", func(row struct{ Position string }) error {
		*into = ir.ParseLSN(row.Position)
		return nil
	})
}

func markTransaction(into *ir.LSN) []pg.Statement {
	return []pg.Statement{{SQL: "SET LOCAL synchronous_commit = local"}, readPosition(sqlgen.EmitMark, into)}
}

// MarkTransactions is EmitMark for RunInOneTrip, on a server that has been read and is no standby.
func MarkTransactions(server ir.Server, into *ir.LSN) [][]pg.Statement {
	if server.Service == ir.RDS && server.WALLevel == "logical" {
		return [][]pg.Statement{markTransaction(into), {readPosition(currentPosition, into)}}
	}
	return [][]pg.Statement{markTransaction(into)}
}
