package subscription

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// readHealth reads how a subscription's rows and sequences are getting on.
func (r reader) readHealth(ctx context.Context, seen observation, a action) (reading healthReading, err error) {
	reading.status, reading.failure, err = r.watchWorkers(ctx, seen, a)
	if err == nil && sequenceCopyMayBeStuck(r.req, seen, reading.status) {
		reading.afterSequenceWait, err = r.subscriber.AwaitSequenceCopies(ctx, seen.live.Name)
	}
	return reading, err
}

// watchWorkers gives a subscription that looks broken time to start. It returns the latest status, and a failureReading
// if the subscription does not replicate.
func (r reader) watchWorkers(ctx context.Context, seen observation, a action) (ir.Status, *failureReading, error) {
	first := seen.status
	switch apparentHealthOf(r.req, seen, a) {
	case needsNoWatch:
		return first, nil, nil
	case stoppedByError:
		return first, r.readFailure(ctx, seen, a.link, first, linkcheck.Health{Before: first, Now: first}), nil
	case needsWatch:
	}
	churnBefore := readChurn(ctx, r.subscriber, seen.live.Name)
	health, err := r.subscriber.WatchWorkerStart(ctx, seen.live.Name, first, func(h linkcheck.Health) bool { return h.Healthy() || h.Now.Disabled })
	if err != nil || health.Healthy() {
		return health.Now, nil, err
	}
	churnAfter := readChurn(ctx, r.subscriber, seen.live.Name)
	failure := r.readFailure(ctx, seen, a.link, first, health)
	failure.rolledBack = rolledBack(churnBefore, churnAfter)
	return health.Now, failure, nil
}

// readFailure looks for what a subscription is stuck on. A reading that fails here only makes the diagnosis less sharp.
func (r reader) readFailure(ctx context.Context, seen observation, link link, first ir.Status, health linkcheck.Health) *failureReading {
	failure := &failureReading{first: first, health: health}
	failure.filled, _ = readFilled(ctx, r.subscriber, health.Now.Uncopied())
	workers, _ := readWorkers(ctx, r.subscriber, seen.live.Owner, ir.SortedTables(health.Now.Copied))
	failure.pathNeeds = workers.pathNeeds
	if health.Running() || link.Publisher == nil || link.Publisher.FormerSlot == nil || link.Publisher.FormerSlot.Lost() {
		return failure
	}
	var slot failingSlotReading
	var err error
	slot.origin, err = r.subscriber.ReadOrigin(ctx, seen.live.Name)
	if err == nil {
		slot.next, err = r.publisherOf(link.Subscription).ReadNextTransaction(ctx, seen.live, slot.origin)
	}
	slot.inUse, slot.refusal = reconcile.IsSlotActive(err), missingPublicationMessage(err)
	// Unless it is known what has been applied, a key that is there may have come from that very transaction.
	if slot.origin != "" {
		slot.duplicates = readDuplicates(ctx, r.subscriber, slot.next, health.Now)
	}
	if truncated := slot.next.Truncated; len(truncated) > 0 {
		_ = r.subscriber.Query(ctx, catalog.ReadOutsideReferences(truncated, &slot.references))
	}
	failure.slot = &slot
	return failure
}

// readChurn gives nothing where it fails.
func readChurn(ctx context.Context, subscriber stream.Database, subscription ir.Name) map[ir.TableName]catalog.TableStatistics {
	churn := map[ir.TableName]catalog.TableStatistics{}
	_ = subscriber.Query(ctx, catalog.ReadTableStatistics(subscription, churn))
	return churn
}

// rolledBack names the tables that have had inserts between the two readings, and have no more rows for it.
func rolledBack(before, after map[ir.TableName]catalog.TableStatistics) []ir.TableName {
	return slices.DeleteFunc(ir.SortedTables(after), func(table ir.TableName) bool {
		was, known := before[table]
		return !known || after[table].Inserted == was.Inserted || after[table].Live != was.Live
	})
}

// readNextDuplicates is readDuplicates for the slot's next transaction. It gives nil where that cannot be read.
func readNextDuplicates(ctx context.Context, subscriber stream.Database, publisher stream.Publisher, live *ir.Subscription, status ir.Status) map[ir.TableName]ir.Name {
	origin, err := subscriber.ReadOrigin(ctx, live.Name)
	if err != nil || origin == "" {
		return nil
	}
	next, err := publisher.ReadNextTransaction(ctx, live, origin)
	if err != nil {
		return nil
	}
	return readDuplicates(ctx, subscriber, next, status)
}

// readDuplicates finds the tables that already hold a key which the transaction inserts, each with the key's index. A
// failure only leaves the answer incomplete.
func readDuplicates(ctx context.Context, subscriber stream.Database, next ir.Transaction, status ir.Status) map[ir.TableName]ir.Name {
	duplicates := map[ir.TableName]ir.Name{}
	if len(next.Inserts) == 0 {
		return duplicates
	}
	_ = subscriber.ReadTx(ctx, func(tx *pg.Tx) error {
		var tables *ir.Tables
		shapes := catalog.Shapes{}
		if err := tx.Run(ctx, catalog.ReadShapes(reconcile.Major(tx), ir.SortedTables(next.Inserts), &tables, shapes)...); err != nil {
			return err
		}
		var statements []pg.Statement
		for name, rows := range next.Inserts {
			table := shapes[name]
			// A worker passes over what a table's first copy has brought.
			if table == nil || ir.ParseLSN(next.Commit) < status.CopyEnds[name] {
				continue
			}
			for _, index := range table.Indexes {
				keyed := slices.DeleteFunc(slices.Clone(rows), func(row ir.Row) bool { return !row.Has(index.Key) })
				if index.Unique && !index.Partial && !index.Expressions && len(keyed) > 0 {
					statements = append(statements, catalog.ReadKeyTaken(table, index.Key, keyed, func() { duplicates[name] = index.Name }))
				}
			}
		}
		return tx.Run(ctx, statements...)
	})
	return duplicates
}
