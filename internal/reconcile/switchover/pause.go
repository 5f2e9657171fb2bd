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
// A server that has gone silent holds a statement for longer than the pause may last, so the steps run in a goroutine.
// Both that goroutine, just before it commits the follower's opening, and this function, when time is up, set decided.
// The commit is sent only if the goroutine set it first.
func (r *runner) pause(ctx context.Context, steps []diff.SideStep) error {
	start, leader := time.Now(), r.Leader().Side
	// Part of max_pause is kept for opening the leader again.
	const mostReserved = 500 * time.Millisecond
	limited, cancel := context.WithTimeout(ctx, r.desired.MaxPause-min(r.desired.MaxPause/10, mostReserved))
	defer cancel()

	var decided atomic.Bool
	outcome := make(chan error, 1)
	go func() { outcome <- r.runPause(limited, steps, &decided) }()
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
		err = r.confirmTakeOver(ctx, err)
	}
	if committing && err == nil {
		tflog.Info(ctx, "The new primary takes writes", map[string]any{"primary": leader.Other(), "pause": time.Since(start).Round(time.Millisecond).String()})
		return nil
	}
	if errors.Is(err, errUndecided) {
		return err
	}

	reopenErr := r.reopen(ctx)
	if !ended {
		err = <-outcome
	}
	if ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		// The error is quoted and not wrapped, since a wrapped deadline would be blamed on the timeouts block.
		err = fmt.Errorf("the switch did not finish within max_pause (%s): %s", r.desired.MaxPause, err.Error())
	}
	if reopenErr != nil {
		return fmt.Errorf("%w\n\nThe %s could not be opened again (%s), so %w", err, leader, reopenErr.Error(), errUndecided)
	}
	return err
}

func (r *runner) runPause(ctx context.Context, steps []diff.SideStep, decided *atomic.Bool) error {
	last := steps[len(steps)-1]
	if err := r.run(ctx, steps[:len(steps)-1]); err != nil {
		return err
	}
	takeOver, _ := last.Step.(diff.TakeOver) // The last step of a pause is always a TakeOver.
	err := r.writeGate(ctx, takeOver.Open, takeOver.Alongside(), func() error {
		if decided.Swap(true) {
			return context.DeadlineExceeded
		}
		return nil
	})
	if err != nil {
		return onSide(last.On, err)
	}
	return nil
}

// confirmTakeOver asks the follower whether a commit that was not confirmed has landed. It gives failure if it has not.
func (r *runner) confirmTakeOver(ctx context.Context, failure error) error {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	on := r.Follower().Side
	at := r.databases[on]
	var record ir.FenceRecord
	err := retryUntilDeadline(ctx, func() error {
		return at.RolledBackTx(ctx, func(tx *pg.Tx) (err error) {
			record, err = lockRecord(ctx, tx, r.desired.Stem(), on)
			return err
		})
	})
	switch {
	case err != nil:
		return fmt.Errorf("the %s has not said whether it has taken over (%s), so %w", on, err.Error(), errUndecided)
	case record.Gate == ir.GateOpen:
		return nil
	case errors.Is(failure, pg.ErrOutcomeUnknown):
		return onSide(on, fmt.Errorf("%w before the commit", pg.ErrConnectionLost))
	}
	return failure
}

// reopen lets the leader take writes again. It need not ask the follower, since this run will not commit the follower's
// opening. Any other run that could do so has first written the leader's record, which makes writeGate fail.
func (r *runner) reopen(ctx context.Context) error {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	open := diff.SetGate{Fence: r.desired.Stem(), Record: r.Leader().Fence.Record}
	return retryUntilDeadline(ctx, func() error { return r.writeGate(ctx, open, nil, func() error { return nil }) })
}

// retryUntilDeadline repeats an attempt while a server does not answer, until ctx ends.
func retryUntilDeadline(ctx context.Context, attempt func() error) error {
	mayPass := func(err error) bool { return err != nil && !errors.Is(err, errOtherRun) }
	deadline, _ := ctx.Deadline()
	return reconcile.RetryWhile(ctx, time.Until(deadline), mayPass, attempt)
}

// recheckAndCopySequences reads the catalogs again, now that the leader's tables stand still. A migration may have run since
// the switch was judged.
func (r *runner) recheckAndCopySequences(ctx context.Context) error {
	now, err := readBothSides(ctx, r.client, r.desired)
	if err != nil {
		return err
	}
	if now.Leader().Side != r.Leader().Side || now.Subscriber.Incoming == nil {
		return errOtherRun
	}
	leader := now.Leader()
	unfenced := slices.ContainsFunc(ir.SortedTables(now.Fenced(leader)), func(table ir.TableName) bool { return !leader.Fence.Triggers[table] })
	if unfenced || !slices.Equal(ir.SortedTables(now.Tables()), ir.SortedTables(r.Tables())) {
		return errors.New("a table was added, removed or unfenced during the switch; apply again once the migration is over")
	}
	findings := slices.Concat(now.checker().Stream(), now.checker().Sequences(now.SequenceCopies(leader, now.Follower()), nil, nil))
	if err := r.client.Refuse(Subject(r.desired.Subscription), findings, r.waivers); err != nil {
		return err
	}
	return now.copySequences(ctx)
}
