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

// SequencesPerTransaction bounds the locks of a transaction that reads or sets sequences.
const SequencesPerTransaction = 500

// ReadSequenceStates reads the exact states of sequences. It waits for their locks, and fails if one may not be read.
func (d Database) ReadSequenceStates(ctx context.Context, names []ir.TableName) (map[ir.TableName]ir.SequenceState, error) {
	states := map[ir.TableName]ir.SequenceState{}
	for _, statements := range SequenceReads(names, states) {
		if err := d.Query(ctx, statements...); err != nil {
			return nil, err
		}
	}
	return states, nil
}

// SequenceReads gives the transactions of ReadSequenceStates.
func SequenceReads(names []ir.TableName, into map[ir.TableName]ir.SequenceState) [][]pg.Statement {
	var transactions [][]pg.Statement
	for some := range slices.Chunk(names, SequencesPerTransaction) {
		transactions = append(transactions, catalog.ReadSequenceStates(some, into))
	}
	return transactions
}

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
	err := d.Read(ctx, func(major ir.Major) []pg.Statement {
		return []pg.Statement{catalog.ReadSequenceUses(major, subscription, &uses)}
	})
	if err != nil {
		return nil, err
	}
	states, err := d.readAvailableStates(ctx, uses)
	if err != nil {
		return nil, err
	}

	var late []ir.LateSequence
	var indexLookups, tableScans []pg.Statement
	for _, use := range uses {
		state, known := states[use.Sequence.Name]
		low, high, hasValues := use.Sequence.ValuesLeft(state)
		if !known || !hasValues {
			continue
		}
		next := low
		if use.Sequence.Descends {
			next = high
		}
		search := catalog.ReadFurthest(use, low, high, func(furthest int64) {
			late = append(late, ir.LateSequence{SequenceUse: use, Next: next, Furthest: furthest})
		})
		if use.Indexed {
			indexLookups = append(indexLookups, search)
		} else {
			tableScans = append(tableScans, search)
		}
	}
	if err := d.Query(ctx, indexLookups...); err != nil {
		return nil, err
	}
	const timeForScans = 5 * time.Second
	scanning, cancel := context.WithTimeout(ctx, timeForScans)
	defer cancel()
	for _, scan := range tableScans {
		if err := d.Query(scanning, scan); err != nil {
			break
		}
	}
	return late, ctx.Err()
}

// readAvailableStates leaves out the sequences that are locked or may not be read.
func (d Database) readAvailableStates(ctx context.Context, uses []ir.SequenceUse) (map[ir.TableName]ir.SequenceState, error) {
	// Each read has a savepoint to itself, so fewer go into a transaction than elsewhere.
	const perTransaction = 200
	states := map[ir.TableName]ir.SequenceState{}
	var reads []pg.Statement
	for _, use := range uses {
		reads = append(reads, catalog.TryReadSequenceState(use.Sequence.Name, states))
	}
	for some := range slices.Chunk(reads, perTransaction) {
		if err := d.Query(ctx, some...); err != nil {
			return nil, err
		}
	}
	return states, nil
}
