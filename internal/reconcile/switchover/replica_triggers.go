package switchover

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// checkReplicaTriggers checks the leader's triggers. It passes over one that is seen to change no row, such as one that only notifies.
func (s *snapshot) checkReplicaTriggers(ctx context.Context, triggers []ir.ReplicaTrigger) ([]check.Finding, error) {
	writing, err := readWritingFunctions(ctx, s.databases[s.Leader().Side], triggers)
	isHarmless := func(trigger ir.ReplicaTrigger) bool { return !trigger.BeforeRow && !writing[trigger.Function] }
	return s.checker().ReplicaTriggers(slices.DeleteFunc(slices.Clone(triggers), isHarmless)), err
}

// readWritingFunctions tells which of the triggers' functions may change rows.
func readWritingFunctions(ctx context.Context, at stream.Database, triggers []ir.ReplicaTrigger) (writing map[ir.Name]bool, err error) {
	if len(triggers) == 0 {
		return nil, nil
	}
	var functions []ir.Name
	for _, trigger := range triggers {
		functions = append(functions, trigger.Function)
	}
	err = at.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		writing, err = catalog.ReadWritingFunctions(ctx, tx, functions)
		return err
	})
	return writing, err
}
