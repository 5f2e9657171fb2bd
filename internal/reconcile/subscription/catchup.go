package subscription

import (
	"context"
	"time"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// barrier is a reconcile.Barrier whose publisher is reached as the configuration says.
type barrier struct {
	source
	database                 ir.Name
	subscription             *ir.Subscription
	afterWriters, everyTable bool
	lockPatience             time.Duration
}

// pass returns a reconcile.BehindError unless the run is interrupted.
func (b barrier) pass(ctx context.Context) error {
	var outcome error
	err := b.use(func(cluster *pg.Cluster, database string) error {
		outcome = reconcile.Barrier{
			Publisher: reconcile.Place{Cluster: cluster, Database: ir.Name(database)}, Subscriber: reconcile.Place{Cluster: b.client.Cluster, Database: b.database},
			Subscription: b.subscription, AfterWriters: b.afterWriters, EveryTable: b.everyTable, LockPatience: b.lockPatience,
		}.Pass(ctx)
		return nil
	})
	if err != nil {
		return &reconcile.BehindError{Reason: "the wait for it to catch up failed: " + err.Error()}
	}
	return outcome
}
