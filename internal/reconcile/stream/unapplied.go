package stream

import (
	"context"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// ReadNextTransaction reads the first transaction that the subscription's slot holds past the applied position. It is
// zero if there is none.
func (p Publisher) ReadNextTransaction(ctx context.Context, subscription *ir.Subscription, applied string) (ir.Transaction, error) {
	var next ir.Transaction
	changes := catalog.SlotChanges{Subscription: subscription, Applied: applied}
	err := p.decodeSlot(ctx, func(major ir.Major) pg.Statement { return changes.ReadNext(major, &next) })
	if err != nil {
		// The messages that came before the failure may name only some of the transaction's tables.
		return ir.Transaction{}, err
	}
	return next, nil
}

// HoldsChanges reports whether the slot of a disabled subscription has changes that the subscriber has not applied.
// With an error it reports true.
func (p Publisher) HoldsChanges(ctx context.Context, subscriber Database, subscription *ir.Subscription) (bool, error) {
	applied, err := subscriber.ReadOrigin(ctx, subscription.Name)
	if err != nil {
		return true, err
	}
	holds := true
	changes := catalog.SlotChanges{Subscription: subscription, Applied: applied}
	err = p.decodeSlot(ctx, func(major ir.Major) pg.Statement { return changes.ReadAny(major, &holds) })
	return holds, err
}

// decodeSlot runs a query that decodes a slot's WAL, of which there may be much. It first waits a moment for a worker
// that still uses the slot and is about to fail or stop.
func (p Publisher) decodeSlot(ctx context.Context, query func(ir.Major) pg.Statement) error {
	const timeLimit = 5 * time.Second
	return p.decodeSlotWithin(ctx, timeLimit, query)
}

func (p Publisher) decodeSlotWithin(ctx context.Context, timeLimit time.Duration, query func(ir.Major) pg.Statement) error {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	return reconcile.RetryWhile(ctx, ir.MinWorkerAge, reconcile.IsSlotActive, func() error {
		return p.ReadTx(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, query(reconcile.Major(tx))) })
	})
}
