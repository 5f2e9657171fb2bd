package switchover

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// checkReplicaTriggers checks the leader's triggers. It passes over one that is seen to change no row, such as one that only notifies.
func (s *snapshot) checkReplicaTriggers(ctx context.Context, triggers []ir.ReplicaTrigger) ([]check.Finding, error) {
	if len(triggers) == 0 {
		return nil, nil
	}
	var functions []ir.Name
	for _, trigger := range triggers {
		functions = append(functions, trigger.Function)
	}
	var writing map[ir.Name]bool
	err := s.databases[s.Leader().Side].ReadTx(ctx, func(tx *pg.Tx) (err error) {
		writing, err = catalog.ReadWritingFunctions(ctx, tx, functions)
		return err
	})
	isHarmless := func(trigger ir.ReplicaTrigger) bool { return !trigger.BeforeRow && !writing[trigger.Function] }
	return s.checker().ReplicaTriggers(slices.DeleteFunc(slices.Clone(triggers), isHarmless)), err
}
