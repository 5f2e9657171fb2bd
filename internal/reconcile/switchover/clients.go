package switchover

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// checkClients finds what move_clients would harm, or could not move.
func (s *snapshot) checkClients(ctx context.Context) ([]check.Finding, error) {
	follower := s.Follower()
	if !s.desired.MoveClients || follower.Incoming == nil {
		return s.checker().Clients(), nil
	}
	at := s.databases[follower.Side]
	uses, err := readSequenceUses(ctx, at, follower.Incoming.Name)
	if err != nil {
		return nil, err
	}
	var triggers []ir.ReplicaTrigger
	if err := at.Query(ctx, catalog.ReadReplicaTriggers(&triggers)); err != nil {
		return nil, err
	}
	writing, err := readWritingFunctions(ctx, at, triggers)
	triggers = slices.DeleteFunc(triggers, func(trigger ir.ReplicaTrigger) bool { return !writing[trigger.Function] })
	return slices.Concat(s.checker().Clients(), s.checker().ReadOnlyWorker(uses, triggers)), err
}
