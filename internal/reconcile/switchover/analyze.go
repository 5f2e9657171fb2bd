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
	const lockPatience = 10 * time.Second
	on := s.Follower().Side
	at := s.databases[on]
	chosen, err := s.tablesToAnalyze(ctx)
	if err != nil {
		return onSide(on, err)
	}
	tables, covered := withoutCovered(chosen, s.Follower().Facts.Tables)
	progress := stream.StartProgress(ctx, s.desired.Subscription, "analyzing tables")
	defer progress.Stop()

	busy := analyzeWithoutWaiting(ctx, at, tables, progress)
	start := time.Now()
	var partitions []ir.TableName
	for _, table := range busy {
		if time.Since(start) > lockPatience || !analyzeOnce(ctx, at, table) {
			tflog.Warn(ctx, "A table of the new primary could not be analyzed", map[string]any{"table": table.String()})
			partitions = append(partitions, covered[table]...)
		}
	}
	// One busy partition fails the ANALYZE of its whole tree.
	analyzeWithoutWaiting(ctx, at, partitions, progress)
	return ctx.Err()
}

// analyzeWithoutWaiting gives each table a transaction of its own, and returns those that it could not analyze.
func analyzeWithoutWaiting(ctx context.Context, at stream.Database, tables []ir.TableName, progress *stream.Progress) (busy []ir.TableName) {
	const perTrip = 100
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
	return busy
}

// withoutCovered leaves out the partitions of a chosen table, whose ANALYZE covers them, and gives those by that table.
func withoutCovered(chosen map[ir.TableName]bool, known *ir.Tables) (tops []ir.TableName, covered map[ir.TableName][]ir.TableName) {
	covered = map[ir.TableName][]ir.TableName{}
	for _, name := range ir.SortedTables(chosen) {
		top := name
		for _, above := range known.Lineage(known.Get(name)) {
			if chosen[above] {
				top = above
			}
		}
		if top == name {
			tops = append(tops, name)
		} else {
			covered[top] = append(covered[top], name)
		}
	}
	return tops, covered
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

// tablesToAnalyze gives the tables without statistics. The server runs a table's index expressions as the table's owner, so
// it leaves out a table on which that would lend the owner's rights to another role's code.
func (s *snapshot) tablesToAnalyze(ctx context.Context) (map[ir.TableName]bool, error) {
	at := s.databases[s.Follower().Side]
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
	return chosen, nil
}
