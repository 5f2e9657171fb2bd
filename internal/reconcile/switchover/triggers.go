package switchover

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// fenceTables holds one table's lock at a time. It first tries many tables in each round trip without waiting, and then
// waits for a moment at which each busy one is free.
func fenceTables(ctx context.Context, at stream.Database, step diff.FenceTables) error {
	const perTrip = 200
	var busy []pg.TableWrite
	progress := stream.StartProgress(ctx, step.Fence, "changing the fence's triggers")
	defer progress.Stop()
	for tables := range slices.Chunk(step.Tables, perTrip) {
		progress.Set("changing the fence's triggers, from " + sqlgen.Table(tables[0]) + " on")
		transactions := make([][]pg.Statement, len(tables))
		for i, table := range tables {
			transactions[i] = reconcile.DDL([]diff.Step{step.Only(table)})
		}
		for i, committed := range at.Cluster.TryInOneTrip(ctx, string(at.Name), transactions) {
			if !committed {
				busy = append(busy, pg.TableWrite{Table: sqlgen.Table(tables[i]), Statements: transactions[i]})
			}
		}
	}
	if len(busy) == 0 {
		return nil
	}
	progress.Set("waiting for the locks of busy tables")
	tflog.Info(ctx, "Waiting for the locks of busy tables", map[string]any{"tables": len(busy)})
	lock := pg.BlocksWrites
	if step.Remove {
		lock = pg.BlocksReadsAndWrites
	}
	return at.Cluster.WriteGently(ctx, string(at.Name), lock, busy)
}

// tryEventTriggers asks each server whether the role may create an event trigger, where one is due and the role is no superuser.
func (s *snapshot) tryEventTriggers(ctx context.Context) error {
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		if end == nil || end.Facts.Server.Superuser || !s.LacksEventTrigger(end) {
			continue
		}
		err := s.databases[end.Side].RolledBackTx(ctx, func(tx *pg.Tx) error {
			return tx.Run(ctx, catalog.TryEventTrigger(&end.AcceptsEventTrigger))
		})
		if err != nil {
			return onSide(end.Side, err)
		}
	}
	return nil
}
