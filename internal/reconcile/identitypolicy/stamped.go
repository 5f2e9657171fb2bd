package identitypolicy

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
)

// mostInOneTrip bounds how long an interrupt, or an identity resource, waits for the transactions that were sent.
const mostInOneTrip = 128

// readStamped reads the database again, with the stamps of the tables, as of one moment.
func (j judge) readStamped(ctx context.Context, tables []ir.TableName) (s *snapshot, err error) {
	err = j.client.Read(ctx, j.Database, func(tx *pg.Tx) (err error) {
		stamps := map[ir.TableName]catalog.TableStamp{}
		s, err = readSnapshot(ctx, tx, j.Desired.Name, []pg.Statement{catalog.ReadTableStamps(reconcile.Major(tx), tables, stamps)})
		if err == nil {
			s.stamps = stamps
		}
		return err
	})
	return s, err
}

// changeStamped spares most tables a guardedTree's round trips. The snapshot has been judged, so a table's transaction
// only has the server confirm, under the lock, that the table still has the snapshot's stamp. It returns the changes made.
func (j judge) changeStamped(ctx context.Context, s *snapshot, changes ir.Identities) ir.Identities {
	made := ir.Identities{}
	rest := slices.DeleteFunc(ir.SortedTables(changes), func(table ir.TableName) bool { return s.stamps[table] == "" })
	// The first trips are short, since each of their transactions may have to prepare its statements.
	for size := 1; len(rest) > 0 && ctx.Err() == nil; size = min(size*8, mostInOneTrip) {
		trip := rest[:min(size, len(rest))]
		rest = rest[len(trip):]
		replicaidentity.WhileNoApplyStarts(j.client, j.Database, func() {
			for _, table := range j.sendTrip(ctx, s, trip, changes) {
				made[table] = changes[table]
				replicaidentity.NoteWritten(j.client, j.Database, ir.Identities{table: changes[table]})
			}
		})
	}
	return made
}

// sendTrip returns the tables whose transactions have committed.
func (j judge) sendTrip(ctx context.Context, s *snapshot, trip []ir.TableName, changes ir.Identities) []ir.TableName {
	var sent, made []ir.TableName
	var transactions [][]pg.Statement
	for _, table := range trip {
		if len(j.declared(ir.NewTables([]*ir.Table{s.facts.Tables.Get(table)}))) > 0 {
			continue
		}
		sent = append(sent, table)
		transactions = append(transactions, slices.Concat(
			[]pg.Statement{pg.LockAgainstPublications(table.String())},
			reconcile.DDL([]diff.Step{diff.LockTables{Tables: []ir.TableName{table}}}),
			[]pg.Statement{catalog.RequireTableStamp(s.facts.Server.Major, table, s.stamps[table])},
			reconcile.DDL(j.treeSteps(s.facts.Tables, ir.Identities{table: changes[table]})),
			[]pg.Statement{catalog.RequireIdentity(table, changes[table].Mode)},
		))
	}
	for i, committed := range j.client.Cluster.TryInOneTrip(ctx, string(j.Database), transactions) {
		if committed {
			made = append(made, sent[i])
		}
	}
	return made
}
