package switchover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// errUndecided is a pause that has left both sides fenced, as far as this run knows.
var errUndecided = errors.New("it may be that neither side takes writes. No acknowledged write is lost. Apply again at once, which finishes or undoes the switch")

// pause runs the steps during which no side takes writes. Unless it returns nil or errUndecided, the leader is open again.
//
// A server that has gone silent holds a statement for longer than the pause may last, so the steps run alongside. Whoever
// sets decided first, they or the clock, says whether the follower's opening may be committed.
func (e *executor) pause(ctx context.Context, steps []diff.SideStep) error {
	start, leader := time.Now(), e.Leader().Side
	// The rest is for opening the leader again.
	const mostReserved = 500 * time.Millisecond
	limited, cancel := context.WithTimeout(ctx, e.desired.MaxPause-min(e.desired.MaxPause/10, mostReserved))
	defer cancel()

	var decided atomic.Bool
	outcome := make(chan error, 1)
	go func() { outcome <- e.runPause(limited, steps, &decided) }()
	var err error
	ended := false
	select {
	case err = <-outcome:
		ended = true
	case <-limited.Done():
	}
	committing := decided.Swap(true)
	if committing && !ended {
		err, ended = <-outcome, true
	}
	if committing && err != nil {
		err = e.confirmTakeOver(ctx, err)
	}
	if committing && err == nil {
		tflog.Info(ctx, "The new primary takes writes", map[string]any{"primary": leader.Other(), "pause": time.Since(start).Round(time.Millisecond).String()})
		return nil
	}
	if errors.Is(err, errUndecided) {
		return err
	}

	reopenErr := e.reopen(ctx)
	if !ended {
		err = <-outcome
	}
	if ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		// Without its cause, the message would blame the timeouts block.
		err = fmt.Errorf("the switch did not finish within max_pause (%s): %s", e.desired.MaxPause, err.Error())
	}
	if reopenErr != nil {
		return fmt.Errorf("%w\n\nThe %s could not be opened again (%s), so %w", err, leader, reopenErr.Error(), errUndecided)
	}
	return err
}

func (e *executor) runPause(ctx context.Context, steps []diff.SideStep, decided *atomic.Bool) error {
	last := steps[len(steps)-1]
	if err := e.run(ctx, steps[:len(steps)-1]); err != nil {
		return err
	}
	takeOver, _ := last.Step.(diff.TakeOver) // A pause ends with one.
	err := e.writeGate(ctx, takeOver.Open, takeOver.Alongside(), func() error {
		if decided.Swap(true) {
			return context.DeadlineExceeded
		}
		return nil
	})
	if err != nil {
		return located(last.On, err)
	}
	return nil
}

// confirmTakeOver asks the follower whether a commit that was not confirmed has landed. It gives failure if it has not.
func (e *executor) confirmTakeOver(ctx context.Context, failure error) error {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	on := e.Follower().Side
	at := e.sides[on]
	var record ir.FenceRecord
	err := retry(ctx, func() error {
		return at.Cluster.Rehearse(ctx, string(at.Database), func(tx *pg.Tx) (err error) {
			record, err = lockRecord(ctx, tx, e.desired.Stem(), on)
			return err
		})
	})
	switch {
	case err != nil:
		return fmt.Errorf("the %s has not said whether it has taken over (%s), so %w", on, err.Error(), errUndecided)
	case record.Gate == ir.GateOpen:
		return nil
	case errors.Is(failure, pg.ErrOutcomeUnknown):
		return located(on, fmt.Errorf("%w before the commit", pg.ErrConnectionLost))
	}
	return failure
}

// reopen needs no answer from the follower, whose opening this run will not commit. Another run that could has written the
// leader's record first.
func (e *executor) reopen(ctx context.Context) error {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	open := diff.SetGate{Fence: e.desired.Stem(), Record: e.Leader().Fence.Record}
	return retry(ctx, func() error { return e.writeGate(ctx, open, nil, func() error { return nil }) })
}

// retry goes on while a server is away, until ctx ends.
func retry(ctx context.Context, attempt func() error) error {
	mayPass := func(err error) bool { return err != nil && !errors.Is(err, errOtherRun) }
	deadline, _ := ctx.Deadline()
	return reconcile.RetryWhile(ctx, time.Until(deadline), mayPass, attempt)
}

// confirmAndCopyCounters reads the catalogs again, now that the leader's tables stand still. A migration may have run since
// the switch was judged.
func (e *executor) confirmAndCopyCounters(ctx context.Context) error {
	now, err := readWhole(ctx, e.client(), e.desired)
	if err != nil {
		return err
	}
	if now.Leader().Side != e.Leader().Side || now.Subscriber.Incoming == nil {
		return errOtherRun
	}
	leader := now.Leader()
	unfenced := slices.ContainsFunc(ir.SortedTables(now.Fenced(leader)), func(table ir.TableName) bool { return !leader.Fence.Triggers[table] })
	if unfenced || !slices.Equal(ir.SortedTables(now.Tables()), ir.SortedTables(e.Tables())) {
		return errors.New("a table was added, removed or unfenced during the switch; apply again once the migration is over")
	}
	findings := slices.Concat(now.judge().Stream(), now.judge().Counters(now.CounterCopies(leader, now.Follower()), nil, nil))
	if err := e.client().Refuse(Subject(e.desired.Subscription), findings, e.waivers); err != nil {
		return err
	}
	return now.copyCounters(ctx)
}
