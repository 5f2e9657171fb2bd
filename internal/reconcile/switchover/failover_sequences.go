package switchover

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// passRows moves each sequence past the values in the subscribed columns that it fills. It fails if one cannot be read.
func passRows(ctx context.Context, at stream.Database, subscription ir.Name) error {
	uses, err := readSequenceUses(ctx, at, subscription)
	if err != nil {
		return err
	}
	uses = slices.DeleteFunc(uses, func(use ir.SequenceUse) bool { return use.Sequence.Cycles })
	// Each search locks a table with its partitions and indexes.
	const perTransaction = 50
	for some := range slices.Chunk(uses, perTransaction) {
		changes, err := findPassedSequences(ctx, at, some)
		if err != nil {
			return err
		}
		if err := at.RunInOneTrip(ctx, setSequences(changes)); err != nil {
			return err
		}
	}
	return nil
}

func findPassedSequences(ctx context.Context, at stream.Database, uses []ir.SequenceUse) ([]sequenceChange, error) {
	names := make([]ir.TableName, len(uses))
	for i, use := range uses {
		names[i] = use.Sequence.Name
	}
	states, err := at.ReadSequenceStates(ctx, names)
	if err != nil {
		return nil, err
	}
	var changes []sequenceChange
	var searches []pg.Statement
	var refusal error
	for _, use := range uses {
		low, high, hasValues := use.Sequence.ValuesLeft(states[use.Sequence.Name])
		if !hasValues {
			continue
		}
		search := catalog.ReadFurthest(use, low, high, func(furthest int64) {
			changes = append(changes, sequenceChange{ir.SequenceCopy{To: &use.Sequence}, ir.SequenceState{Last: furthest, Called: true}})
		})
		search.SkipIfLocked, search.Refused = false, func(cause *pg.Error) {
			refusal = fmt.Errorf("%s could not be read for the values of sequence %s: %w", use.Table, use.Sequence.Name, cause)
		}
		searches = append(searches, search)
	}
	if err := at.Query(ctx, searches...); err != nil {
		return nil, err
	}
	return changes, refusal
}

func readSequenceUses(ctx context.Context, at stream.Database, subscription ir.Name) ([]ir.SequenceUse, error) {
	var uses []ir.SequenceUse
	err := at.Read(ctx, func(major ir.Major) []pg.Statement {
		return []pg.Statement{catalog.ReadSequenceUses(major, subscription, &uses)}
	})
	return uses, err
}
