package stream

import (
	"context"
	"errors"
	"time"

	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

// ErrNotSkipped is the failure of a diff.AwaitSkip whose position is not that of the transaction that fails.
var ErrNotSkipped = errors.New("the worker did not come to the transaction that skip_lsn names")

// awaitSkip waits until the server has cleared the subscription's skip position. The server would keep a wrong one for
// as long as the subscription is stuck.
func (d Database) awaitSkip(ctx context.Context, subscription ir.Name) error {
	// The first failure may be that of a worker that started before the skip was set.
	const failuresOfAWrongSkip = 2
	first, err := d.ReadStatus(ctx, subscription)
	if err != nil {
		return err
	}
	progress := StartProgress(ctx, subscription, "waiting for the worker to skip the transaction")
	defer progress.Stop()
	health, lastRunning := linkcheck.Health{Now: first}, time.Now()
	return reconcile.Poll(ctx, func() (bool, error) {
		now, err := d.ReadStatus(ctx, subscription)
		if err != nil {
			return false, err
		}
		skip, err := d.readPendingSkip(ctx, subscription)
		if err != nil || skip == 0 {
			return true, err
		}
		health = linkcheck.Health{Before: health.Now, Now: now}
		if health.Running() {
			lastRunning = time.Now()
		}
		keepsFailing := now.Disabled || now.ApplyErrors-first.ApplyErrors >= failuresOfAWrongSkip || time.Since(lastRunning) > 2*WorkerStartTimeout(first)
		isPast := health.Applying() && ir.ParseLSN(health.Before.Position) > skip
		if keepsFailing || isPast {
			return false, ErrNotSkipped
		}
		return false, nil
	})
}

// readPendingSkip gives 0 if no skip is pending.
func (d Database) readPendingSkip(ctx context.Context, subscription ir.Name) (ir.LSN, error) {
	var skip ir.LSN
	err := d.Query(ctx, pg.Query(sqlgen.PendingSkip(subscription), func(row struct{ Position string }) error {
		skip = ir.ParseLSN(row.Position)
		return nil
	}))
	return skip, err
}
