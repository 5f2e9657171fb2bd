package switchover

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

var (
	// errUndecided is a pause that has left both sides fenced, as far as this run knows.
	errUndecided = errors.New("it may be that neither side takes writes. No acknowledged write is lost. Apply again at once, which finishes or undoes the switch. " +
		"If a server stays down, set primary to the other one and waive primary-unreachable")
	errPauseOver = errors.New("the server had ended the pause by its own clock")
)

// pauseStage is how far a pause has come.
type pauseStage int

const (
	// bounded is a pause that the leader ends by itself.
	bounded pauseStage = iota
	// closing is a pause whose deadline may have been taken away.
	closing
	// committing is a pause whose TakeOver may have been committed.
	committing
)

// pauseState is shared by the goroutine that runs a pause and the one that gives it up.
type pauseState struct {
	mu      sync.Mutex
	stage   pauseStage
	givenUp bool
}

// enter fails once the pause has been given up.
func (p *pauseState) enter(stage pauseStage) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.givenUp {
		return context.DeadlineExceeded
	}
	p.stage = stage
	return nil
}

// giveUp returns the stage, past which the pause will not go.
func (p *pauseState) giveUp() pauseStage {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.givenUp = true
	return p.stage
}

// pause runs the steps during which no side takes writes. Unless it returns nil or errUndecided, the leader is open again,
// or opens by itself. A server that has gone silent holds a statement for longer than the pause may last, so the steps run
// in a goroutine.
func (r *runner) pause(ctx context.Context, steps []diff.SideStep) error {
	leader := r.Leader().Side
	// Part of max_pause is kept for opening the leader again.
	const mostReserved = 500 * time.Millisecond
	limited, cancel := context.WithTimeout(ctx, r.desired.MaxPause-min(r.desired.MaxPause/10, mostReserved))
	defer cancel()

	var state pauseState
	outcome := make(chan error, 1)
	go func() { outcome <- r.runPause(limited, steps, &state) }()
	err, ended := pg.ErrOutcomeUnknown, false
	select {
	case err = <-outcome:
		ended = true
	case <-limited.Done():
	}
	stage := state.giveUp()
	if stage == committing && errors.Is(err, pg.ErrOutcomeUnknown) {
		err, ended = r.confirmTakeOver(ctx), true
	}
	if err == nil {
		r.paused = max(time.Since(r.pausedAt).Round(time.Millisecond), time.Millisecond)
		tflog.Info(ctx, "The new primary takes writes", map[string]any{"primary": leader.Other(), "pause": r.paused.String()})
		return nil
	}
	if errors.Is(err, errUndecided) {
		return err
	}

	timedOut := ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded) || errors.Is(err, errPauseOver)
	reopenErr := r.reopen(ctx, stage)
	if !ended {
		err = <-outcome
	}
	if timedOut {
		// The error is quoted and not wrapped, since a wrapped deadline would be blamed on the timeouts block.
		err = fmt.Errorf("the switch did not finish within max_pause (%s): %s", r.desired.MaxPause, err.Error())
	}
	if reopenErr != nil && stage != bounded {
		return fmt.Errorf("%w\n\nThe %s could not be opened again (%s), so %w", err, leader, reopenErr.Error(), errUndecided)
	}
	return err
}

// runPause closes the leader for good only when the follower's opening lacks nothing but its commit. So a kill leaves both
// sides closed only in the one round trip between the two.
func (r *runner) runPause(ctx context.Context, steps []diff.SideStep, state *pauseState) error {
	// diff.SwitchTo ends every pause with these two.
	last := len(steps) - 1
	closeForGood, _ := steps[last-1].Step.(diff.CloseForGood)
	takeOver, _ := steps[last].Step.(diff.TakeOver)
	if err := r.run(ctx, steps[:last-1]); err != nil {
		return err
	}
	takeOver.Open.Record.Since = r.since
	var closeErr error
	write := gateWrite{SetGate: takeOver.Open, with: takeOver.Alongside(), beforeCommit: func() error {
		if err := state.enter(closing); err != nil {
			return err
		}
		closeErr = r.closeForGood(ctx, closeForGood.Gate)
		if closeErr != nil {
			// Any other error could have the follower's transaction replayed.
			return context.Canceled
		}
		return state.enter(committing)
	}}
	err := r.writeGate(ctx, r.databases[steps[last].On], write)
	switch {
	case closeErr != nil:
		return onSide(steps[last-1].On, closeErr)
	case err != nil:
		return onSide(steps[last].On, err)
	}
	return nil
}

func (r *runner) pauseWrites(ctx context.Context, step diff.PauseWrites) error {
	return r.writeGate(ctx, r.databases[step.Gate.Record.Side], gateWrite{
		SetGate:  step.Gate,
		complete: func(record *ir.FenceRecord, now ir.Instant) { record.Until = now.Add(r.desired.MaxPause) },
		beforeCommit: func() error {
			r.pausedAt = time.Now()
			return nil
		},
	})
}

// closeForGood succeeds only if the deadline is still ahead after its commit. A transaction that begins after the deadline
// then sees that commit, so no write has slipped in.
func (r *runner) closeForGood(ctx context.Context, step diff.SetGate) error {
	on := step.Record.Side
	paused := r.record(on)
	step.Record.Revision = rand.Text()
	r.expect(on, step.Record.Revision)
	r.noteWrite(step.Record)
	inTime := []pg.Statement{catalog.RequireBefore(paused.Until, errPauseOver)}
	unchanged := []pg.Statement{pg.LockName(string(step.Fence)), catalog.RequireRevision(step.Fence, paused.Revision, errOtherRun)}
	return r.databases[on].RunInOneTrip(ctx, slices.Concat(unchanged, inTime, reconcile.DDL([]diff.Step{step})), inTime)
}

// confirmTakeOver asks the follower whether a commit that was not confirmed has landed. It gives nil if it has.
func (r *runner) confirmTakeOver(ctx context.Context) error {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	on := r.Follower().Side
	// The pool's connections may have gone silent.
	at := r.databases[on].WithExtraConnection()
	defer at.Cluster.Close()
	var record ir.FenceRecord
	err := retryUntilDeadline(ctx, func() error {
		return at.RolledBackTx(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, lockRecord(r.desired.Stem(), on, &record)...) })
	})
	switch {
	case err != nil:
		return fmt.Errorf("the %s has not said whether it has taken over (%s), so %w", on, err.Error(), errUndecided)
	case record.Gate == ir.GateOpen:
		return nil
	}
	return onSide(on, fmt.Errorf("%w before the commit", pg.ErrConnectionLost))
}

// reopen lets the leader take writes again. It need not ask the follower, since this run will not commit the follower's
// opening. Any other run that could do so has first written the leader's record, which makes writeGate fail.
func (r *runner) reopen(ctx context.Context, stage pauseStage) error {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	leader := r.Leader()
	at := r.databases[leader.Side].WithExtraConnection()
	defer at.Cluster.Close()
	open := diff.SetGate{Fence: r.desired.Stem(), Record: leader.Fence.Record, Database: leader.Facts.Server.Database}
	open.EndsReadOnly = r.desired.MoveClients && stage != bounded
	if err := retryUntilDeadline(ctx, func() error { return r.writeGate(ctx, at, gateWrite{SetGate: open}) }); err != nil || !open.EndsReadOnly {
		return err
	}
	// The leader is open whether or not the sessions that began meanwhile can be ended.
	if err := at.Query(ctx, catalog.EndSessions(r.record(leader.Side).ReadOnlyEnded)); err != nil {
		tflog.Warn(ctx, "Sessions that began in the pause may stay read-only", map[string]any{"error": err.Error()})
	}
	return nil
}

// retryUntilDeadline repeats an attempt while a server does not answer, until ctx ends.
func retryUntilDeadline(ctx context.Context, attempt func() error) error {
	mayPass := func(err error) bool { return err != nil && !errors.Is(err, errOtherRun) }
	deadline, _ := ctx.Deadline()
	return reconcile.RetryWhile(ctx, time.Until(deadline), mayPass, attempt)
}
