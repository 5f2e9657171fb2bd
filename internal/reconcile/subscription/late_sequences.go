package subscription

import (
	"context"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// scanTime bounds the search of the columns that no index covers, each of which reads its whole table.
const scanTime = 5 * time.Second

// findLateSequences finds the sequences that would give a value that a subscribed table holds. It passes over what is
// locked or may not be read.
func findLateSequences(ctx context.Context, c *reconcile.Client, database, name ir.Name) ([]ir.LateSequence, error) {
	read := func(ctx context.Context, statements []pg.Statement) error {
		return c.Read(ctx, database, func(tx *pg.Tx) error { return tx.Run(ctx, statements...) })
	}
	var uses []ir.SequenceUse
	if err := read(ctx, []pg.Statement{catalog.ReadSequenceUses(name, &uses)}); err != nil {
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
		if err := read(ctx, some); err != nil {
			return nil, err
		}
	}
	if err := read(ctx, lookups); err != nil {
		return nil, err
	}
	scanning, cancel := context.WithTimeout(ctx, scanTime)
	defer cancel()
	for _, scan := range scans {
		if err := read(scanning, []pg.Statement{scan}); err != nil {
			break
		}
	}
	return late, ctx.Err()
}
