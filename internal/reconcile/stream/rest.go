package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Rest is a stream that has passed a mark, or else has no worker.
type Rest struct {
	Status    ir.Status
	HasPassed bool
}

// AwaitRest waits until a subscription's worker has passed the mark, or has stopped. With afterRetry, the server must first
// have started one more.
func (d Database) AwaitRest(ctx context.Context, subscription ir.Name, mark ir.LSN, afterRetry bool) (Rest, error) {
	progress := StartProgress(ctx, subscription, "waiting for the subscription to catch up")
	defer progress.Stop()
	var rest Rest
	var first *ir.Status
	var firstOrigin string
	lastRunning := time.Now()
	err := reconcile.PollOften(ctx, func() (bool, error) {
		var status ir.Status
		var origin string
		err := d.Read(ctx, func(major ir.Major) []pg.Statement {
			return []pg.Statement{catalog.ReadWorker(major, subscription, &status), catalog.ReadOrigin(subscription, &origin)}
		})
		if first == nil {
			first, firstOrigin = &status, origin
		}
		if status.Worker != 0 {
			progress.Set("waiting for the subscription to catch up: " + describeWorker(status, mark))
		}
		// A publisher is silent while it decodes its way up to the slot's position, so any lasting worker counts.
		if status.Worker != 0 && !slices.Contains(status.RecentWorkers, status.Worker) {
			lastRunning = time.Now()
		}
		// The worker that was there at first may have failed before the caller's change. PostgreSQL 14 counts no failures.
		hasFailed := first.Worker == 0 && (status.ApplyErrors > first.ApplyErrors || origin != firstOrigin) || status.ApplyErrors > first.ApplyErrors+1
		rest.HasPassed = ir.ParseLSN(status.Position) >= mark
		hasStopped := status.Worker == 0 && (!afterRetry || hasFailed || status.Disabled)
		return rest.HasPassed || hasStopped || time.Since(lastRunning) > WorkerStartTimeout(status), err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return rest, &BehindError{Cause: WaitFailed, Reason: "time ran out while " + progress.Activity(), Failure: err}
	} else if err != nil {
		return rest, err
	}
	rest.Status, err = d.ReadStatus(ctx, subscription)
	return rest, err
}

// ReadBacklog reads the shapes of the tables in an idle slot's changes past applied, up to most messages.
func (p Publisher) ReadBacklog(ctx context.Context, subscription *ir.Subscription, applied ir.LSN, most int, limit time.Duration) (ir.Backlog, error) {
	var backlog ir.Backlog
	changes := catalog.SlotChanges{Subscription: subscription, Applied: applied.String()}
	err := p.decodeSlotWithin(ctx, limit, func(major ir.Major) pg.Statement { return changes.ReadBacklog(major, most, &backlog) })
	return backlog, err
}

// AwaitSnapshots waits for the transactions that are open in the database now. A concurrent build of an index would wait for
// them too, and leave an invalid index if it had to give up meanwhile.
func (d Database) AwaitSnapshots(ctx context.Context, progress *Progress) error {
	var earlier map[catalog.Snapshot]bool
	err := reconcile.PollOften(ctx, func() (bool, error) {
		open := map[catalog.Snapshot]bool{}
		err := d.Query(ctx, catalog.ReadSnapshots(open))
		maps.DeleteFunc(open, func(snapshot catalog.Snapshot, _ bool) bool { return earlier != nil && !earlier[snapshot] })
		for snapshot := range open {
			progress.Set(fmt.Sprintf("waiting, before an index is built, for the transaction of pid %d", snapshot.PID))
		}
		earlier = open
		return len(open) == 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("time ran out while %s: %w", progress.Activity(), err)
	}
	return err
}
