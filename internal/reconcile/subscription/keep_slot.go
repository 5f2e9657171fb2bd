package subscription

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// A slot stands before the last transactions that its subscriber has applied, and only the subscription's origin keeps
// those from coming twice. A drop takes the origin with it, so a slot that is kept must be moved on to there.

// stopAndReadOrigin gives "" if the role may not see the origin.
func (r Removal) stopAndReadOrigin(ctx context.Context, c *reconcile.Client, live *ir.Subscription) (string, error) {
	if err := execute(ctx, c, r.Database, diff.SetEnabled{Subscription: live.Name}); err != nil {
		return "", err
	}
	err := reconcile.Poll(ctx, func() (bool, error) {
		status, err := readStatus(ctx, c, r.Database, live.Name)
		return status.Worker == 0, err
	})
	if err != nil {
		return "", err
	}
	peek, err := newPeek(ctx, c, r.Database, live)
	return peek.Applied, err
}

// advanceKeptSlot warns where it cannot, which takes REPLICATION.
func (r Removal) advanceKeptSlot(ctx context.Context, c *reconcile.Client, live *ir.Subscription, applied string) []check.Finding {
	if applied == "" {
		return subscribing.KeptSlotBehind(live.Slot, "the role may not see how far the subscription had got", nil)
	}
	advance := []diff.Step{diff.AdvanceSlot{Slot: live.Slot, Position: applied}}
	err := r.source(c, live).use(func(cluster *pg.Cluster, database string) error {
		slots := catalog.Slots{}
		err := cluster.Read(ctx, database, func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadSlots(reconcile.Major(tx), slots, live.Slot)) })
		if slot := slots[live.Slot]; err != nil || slot == nil || slot.Lost() || slot.Confirmed() >= ir.ParseLSN(applied) {
			return err
		}
		return reconcile.RetryWhile(ctx, reconcile.OtherResourceWait, reconcile.IsSlotActive, func() error {
			return cluster.RunAlone(ctx, database, reconcile.DDL(advance)[0])
		})
	})
	if err != nil {
		return subscribing.KeptSlotBehind(live.Slot, err.Error(), advance)
	}
	return nil
}
