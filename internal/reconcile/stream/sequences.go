package stream

import (
	"context"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// ReadLastSequenceValues reads no value where the lock table could not spare a lock for each sequence.
func (d Database) ReadLastSequenceValues(ctx context.Context, names []ir.TableName) (ir.SequenceValues, error) {
	values := ir.SequenceValues{}
	err := d.ReadTx(ctx, func(tx *pg.Tx) error {
		if full, err := reconcile.CheckLockRoom(ctx, tx, len(names)); err != nil || len(full) > 0 {
			return err
		}
		return tx.Run(ctx, catalog.ReadSequenceValues(names, values))
	})
	return values, err
}

// FindLateSequences finds the sequences that would give a value that a table of the subscription holds already. It passes
// over what is locked or may not be read.
func (d Database) FindLateSequences(ctx context.Context, subscription ir.Name) ([]ir.LateSequence, error) {
	var uses []ir.SequenceUse
	if err := d.Query(ctx, catalog.ReadSequenceUses(subscription, &uses)); err != nil {
		return nil, err
	}
	var late []ir.LateSequence
	var states, lookups, scans []pg.Statement
	for _, use := range uses {
		states = append(states, catalog.ReadSequenceState(use.Sequence, func(last int64, called bool) {
			low, high, ok := use.Ahead(last, called)
			next := low
			if use.Descends() {
				next = high
			}
			search := catalog.ReadFurthest(use, low, high, func(furthest int64) {
				late = append(late, ir.LateSequence{SequenceUse: use, Next: next, Furthest: furthest})
			})
			if ok && use.Indexed {
				lookups = append(lookups, search)
			} else if ok {
				scans = append(scans, search)
			}
		}))
	}
	// Short transactions keep the lock table free.
	const sequencesAtOnce = 200
	for some := range slices.Chunk(states, sequencesAtOnce) {
		if err := d.Query(ctx, some...); err != nil {
			return nil, err
		}
	}
	if err := d.Query(ctx, lookups...); err != nil {
		return nil, err
	}
	const scanTime = 5 * time.Second
	scanning, cancel := context.WithTimeout(ctx, scanTime)
	defer cancel()
	for _, scan := range scans {
		if err := d.Query(scanning, scan); err != nil {
			break
		}
	}
	return late, ctx.Err()
}
