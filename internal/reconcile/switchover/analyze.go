package switchover

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// analyzeFollower gives statistics to the follower's tables that have none, so that the application's first queries there get
// sound plans. A table that cannot be analyzed is no reason to stay on the leader, and is only logged.
func (s *snapshot) analyzeFollower(ctx context.Context) error {
	const perTrip, lockPatience = 100, 10 * time.Second
	on := s.Follower().Side
	at := s.databases[on]
	tables, err := s.tablesToAnalyze(ctx)
	if err != nil {
		return onSide(on, err)
	}
	progress := stream.StartProgress(ctx, s.desired.Subscription, "analyzing tables")
	defer progress.Stop()

	// Each table has a transaction of its own, and the first try waits for no lock.
	var busy []ir.TableName
	for chunk := range slices.Chunk(tables, perTrip) {
		progress.Set("analyzing tables, from " + chunk[0].String() + " on")
		transactions := make([][]pg.Statement, len(chunk))
		for i, table := range chunk {
			transactions[i] = []pg.Statement{analysis(table)}
		}
		for i, committed := range at.Cluster.TryInOneTrip(ctx, string(at.Name), transactions) {
			if !committed {
				busy = append(busy, chunk[i])
			}
		}
	}
	start := time.Now()
	for _, table := range busy {
		if time.Since(start) > lockPatience || !analyzeOnce(ctx, at, table) {
			tflog.Warn(ctx, "A table of the new primary could not be analyzed", map[string]any{"table": table.String()})
		}
	}
	return ctx.Err()
}

// analysis is marked as DDL for the role's search_path, which an index's function may need.
func analysis(table ir.TableName) pg.Statement {
	return pg.Statement{SQL: sqlgen.Analyze(table), DDL: true}
}

// analyzeOnce waits for the table's lock, behind which no query or write queues, and does not try again.
func analyzeOnce(ctx context.Context, at stream.Database, table ir.TableName) (analyzed bool) {
	err := at.WriteTx(ctx, func(tx *pg.Tx) error {
		analyzed = tx.Run(ctx, analysis(table)) == nil
		return nil
	})
	return analyzed && err == nil
}

// tablesToAnalyze leaves out the partitions of a table that it gives. The server runs a table's index expressions as the table's
// owner, so it also leaves out a table on which that would lend the owner's rights to another role's code.
func (s *snapshot) tablesToAnalyze(ctx context.Context) ([]ir.TableName, error) {
	follower := s.Follower()
	at := s.databases[follower.Side]
	var unanalyzed []ir.UnanalyzedTable
	if err := at.Query(ctx, catalog.ReadUnanalyzedTables(&unanalyzed)); err != nil || len(unanalyzed) == 0 {
		return nil, err
	}
	names := make([]ir.TableName, len(unanalyzed))
	for i, table := range unanalyzed {
		names[i] = table.Name
	}
	codeOwners := map[ir.TableName]pg.CodeOwners{}
	if err := at.Query(ctx, pg.ReadCodeOwners(names, codeOwners)); err != nil {
		return nil, err
	}
	chosen := map[ir.TableName]bool{}
	for _, table := range unanalyzed {
		if slices.ContainsFunc(codeOwners[table.Name], func(owner string) bool { return owner != table.Owner }) {
			tflog.Warn(ctx, "A table of the new primary is not analyzed, since that would run another role's code", map[string]any{"table": table.Name.String()})
			continue
		}
		chosen[table.Name] = true
	}
	tables := follower.Facts.Tables
	return slices.DeleteFunc(ir.SortedTables(chosen), func(name ir.TableName) bool {
		return slices.ContainsFunc(tables.Lineage(tables.Get(name)), func(above ir.TableName) bool { return above != name && chosen[above] })
	}), nil
}
