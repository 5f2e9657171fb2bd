package stream

import (
	"context"
	"errors"
	"slices"
	"time"

	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// WorkerStartTimeout is how long a subscription's worker gets to start, and to show that it does not fail at once.
func WorkerStartTimeout(status ir.Status) time.Duration {
	const startAllowance, longest = 3 * time.Second, 15 * time.Second
	return min(status.RestartAfter+startAllowance+ir.MinWorkerAge, longest)
}

// Watch reads a subscription's status at intervals, after a first reading that the caller has made, until enough says
// so. It gives the last two readings.
func (d Database) Watch(ctx context.Context, subscription ir.Name, first ir.Status, enough func(linkcheck.Health) bool) (linkcheck.Health, error) {
	return d.watchBy(ctx, reconcile.Poll, subscription, first, enough)
}

type poller func(ctx context.Context, read func() (done bool, err error)) error

func (d Database) watchBy(ctx context.Context, poll poller, subscription ir.Name, first ir.Status, enough func(linkcheck.Health) bool) (linkcheck.Health, error) {
	health := linkcheck.Health{Now: first}
	isFirstCall := true
	err := poll(ctx, func() (bool, error) {
		// Two readings show something only with an interval between them.
		if isFirstCall {
			isFirstCall = false
			return false, nil
		}
		now, err := d.ReadStatus(ctx, subscription)
		if err != nil {
			return false, err
		}
		health = linkcheck.Health{Before: health.Now, Now: now}
		return enough(health), nil
	})
	return health, err
}

// WatchWorkerStart is Watch for no longer than WorkerStartTimeout.
func (d Database) WatchWorkerStart(ctx context.Context, subscription ir.Name, first ir.Status, enough func(linkcheck.Health) bool) (linkcheck.Health, error) {
	start := time.Now()
	return d.Watch(ctx, subscription, first, func(h linkcheck.Health) bool { return enough(h) || time.Since(start) > WorkerStartTimeout(first) })
}

// ReadHealth makes a second reading of a subscription's status, an interval after the first.
func (d Database) ReadHealth(ctx context.Context, subscription ir.Name, first ir.Status) (linkcheck.Health, error) {
	return d.Watch(ctx, subscription, first, func(linkcheck.Health) bool { return true })
}

// CopyWait says how to wait for first copies.
type CopyWait struct {
	Totals *CopyTotals
	// LacksWorkers says that the server's limits allow no worker, which the server counts as no failure.
	LacksWorkers bool
	// Hurry is for a caller that has work to do afterwards, and that proves by itself that the worker gets on.
	Hurry bool
}

// AwaitCopies waits until every table is copied and changes stream. It gives a BehindError if time runs out, or if the
// copy keeps failing.
func (d Database) AwaitCopies(ctx context.Context, subscription ir.Name, first ir.Status, how CopyWait) error {
	const failuresToGiveUp = 3
	synced := func(h linkcheck.Health) bool { return h.Applying() && len(h.Now.Uncopied()) == 0 }
	progress := StartProgress(ctx, subscription, "waiting for changes to stream")
	defer progress.Stop()
	reporter := copyReporter{subscriber: d, subscription: subscription, totals: how.Totals, progress: progress, readAt: time.Now()}
	lastAdvanced := time.Now()
	poll := reconcile.Poll
	if how.Hurry {
		poll = reconcile.PollClosely
	}
	health, err := d.watchBy(ctx, poll, subscription, first, func(h linkcheck.Health) bool {
		reporter.report(ctx, h.Now.Uncopied())
		// A publisher is silent while it decodes its way up to the slot's position, so any lasting worker counts.
		if h.Running() && h.Copying() {
			lastAdvanced = time.Now()
		}
		failures := h.Now.ApplyErrors - first.ApplyErrors + h.Now.SyncErrors - first.SyncErrors
		// Without failures, a copy may only be waiting for a free worker. PostgreSQL 14 does not count failures.
		failing := failures >= failuresToGiveUp || h.Now.SyncErrors < 0 || !h.Running() || how.LacksWorkers
		return synced(h) || h.Now.Disabled || failing && time.Since(lastAdvanced) > 2*WorkerStartTimeout(first)
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return &BehindError{Cause: WaitFailed, Reason: "it ran out of time, which the resource's timeouts block sets", Failure: err}
	case err == nil && !synced(health):
		return &BehindError{Cause: WorkerFailing, Reason: "it gave up, because replication is making no progress"}
	}
	return err
}

// AwaitSequenceCopies waits until every sequence is copied, or the copy is not getting on, or time runs out. It gives the
// last status. A worker copies all the sequences that it can before it fails, so one failure ends the wait.
func (d Database) AwaitSequenceCopies(ctx context.Context, subscription ir.Name) (ir.Status, error) {
	first, err := d.ReadStatus(ctx, subscription)
	if err != nil || len(first.UncopiedSequences()) == 0 {
		return first, err
	}
	lastAdvanced := time.Now()
	health, err := d.Watch(ctx, subscription, first, func(h linkcheck.Health) bool {
		left := h.Now.UncopiedSequences()
		if !slices.Equal(left, h.Before.UncopiedSequences()) {
			lastAdvanced = time.Now()
		}
		failed := h.Now.Disabled || h.Now.SequenceErrors > first.SequenceErrors
		return len(left) == 0 || failed || time.Since(lastAdvanced) > WorkerStartTimeout(first)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return health.Now, nil
	}
	return health.Now, err
}
