package follow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// This file leads an apply through its rounds: Prepare, then the subscription's own change, then Advance and Finish.

// Refuse gives an error if a finding that is not waived stops the apply.
type Refuse func([]check.Finding) error

// ErrStalled is a stream that stays stopped although the subscriber has all that the provider can give it.
var ErrStalled = errors.New("the subscriber's tables have what its changes need, and it still does not get on")

// Prepare runs the steps that come before the subscription's own change. What stops the stream after those may be for that
// change to mend, so it fails only for a table that must get its name before a refresh.
func (f *Follower) Prepare(ctx context.Context, refuse Refuse) error {
	mayEnable := f.live != nil && (f.live.Enabled || f.waitingRename() != nil)
	err := f.advance(ctx, refuse, mayEnable)
	if !errors.Is(err, ErrStalled) {
		return err
	}
	switch s := f.waitingRename(); {
	case s == nil:
		return nil
	case len(f.seen.recopy) > 0:
		problem := fmt.Sprintf("needs the stream to get on before sync_schema can %s, and the stream needs the recopy first", s.entry)
		return &StepError{Finding: subscribing.NeedsRecopy(s.renames, problem)}
	}
	return err
}

// waitingRename gives a step that waits to rename a table, or nil.
func (f *Follower) waitingRename() *step {
	for _, s := range f.plan.waits() {
		if !s.renames.IsZero() {
			return &s
		}
	}
	return nil
}

// Changed tells the follower that the subscription's own change has been made, with any recopy.
func (f *Follower) Changed(ctx context.Context, live *ir.Subscription) (err error) {
	if f.seen.notes.Tables == nil {
		f.seen.notes.Tables = map[uint32]tableNote{}
	}
	for oid, note := range f.plan.recopiedNotes {
		delete(f.seen.notes.Tables, note.predecessor)
		f.seen.notes.Tables[oid] = note.tableNote
	}
	clear(f.seen.recopy)
	if f.seen.stream != caughtUp || f.live == nil && f.seen.link.Publisher.Slot != nil {
		f.seen.stream, f.seen.backlog = onItsWay, nil
	}
	f.live = live
	f.seen.status, err = f.Subscriber.ReadStatus(ctx, live.Name)
	return err
}

// IsCaughtUp reports whether the stream has been seen to pass every migration.
func (f *Follower) IsCaughtUp() bool { return f.seen.stream == caughtUp }

// Advance gets an enabled subscription's stream past every migration, or gives ErrStalled.
func (f *Follower) Advance(ctx context.Context, refuse Refuse) error {
	if f.IsCaughtUp() {
		return nil
	}
	if err := f.awaitRest(ctx, true); err != nil {
		return err
	}
	if err := f.decideAgain(ctx, refuse); err != nil {
		return err
	}
	return f.advance(ctx, refuse, true)
}

// advance runs what is due and lets the stream go on, in turn. mayEnable is for a subscription that an error has disabled.
func (f *Follower) advance(ctx context.Context, refuse Refuse, mayEnable bool) error {
	var former [sha256.Size]byte
	for {
		due := f.plan.due()
		digest := sha256.Sum256([]byte(script(due)))
		switch {
		case len(due) > 0 && digest == former:
			return fmt.Errorf("the subscriber accepted these statements but holds something else; an event trigger may be the cause:\n\n%s", check.Indent(script(due)))
		case len(due) > 0:
			if err := f.run(ctx, due); err != nil {
				return err
			}
			f.seen.notes, former = f.plan.notes, digest
			maps.Copy(f.seen.made, f.plan.newTables)
		case f.IsCaughtUp():
			f.seen.notes = f.plan.finalNotes
			return nil
		case f.seen.stream == stuck && f.assumeNextTurn():
			f.readBacklog(ctx)
			if err := f.decideAgain(ctx, refuse); err != nil {
				return err
			}
			continue
		case f.seen.stream == stuck:
			return ErrStalled
		case f.seen.stream == onItsWay || f.seen.status.Disabled && !mayEnable:
			f.seen.notes = f.plan.notes
			return nil
		}
		if err := f.letStreamGoOn(ctx, mayEnable); err != nil {
			return err
		}
		if err := f.decideAgain(ctx, refuse); err != nil {
			return err
		}
	}
}

func (f *Follower) letStreamGoOn(ctx context.Context, mayEnable bool) (err error) {
	if f.live == nil {
		return nil
	}
	if f.seen.status, err = f.Subscriber.ReadStatus(ctx, f.live.Name); err != nil {
		return err
	}
	if f.IsCaughtUp() || f.seen.stream == onItsWay || f.seen.status.Disabled && !mayEnable {
		return nil
	}
	if f.seen.status.Disabled {
		if err := f.Subscriber.Execute(ctx, diff.SetEnabled{Subscription: f.live.Name, Enabled: true}); err != nil {
			return err
		}
	}
	return f.awaitRest(ctx, true)
}

// assumeNextTurn is for a role that may not see how far the stream has got. A stream that is stuck while a rename waits has
// most likely come to it. If it has not, it only stays stuck.
func (f *Follower) assumeNextTurn() bool {
	next := ir.LSN(math.MaxUint64)
	for _, s := range f.plan.waits() {
		if s.until > f.passed {
			next = min(next, s.until)
		}
	}
	if f.seen.knowsApplied || next == math.MaxUint64 {
		return false
	}
	f.passed = next
	return true
}

func (f *Follower) decideAgain(ctx context.Context, refuse Refuse) error {
	if err := f.readSubscriber(ctx); err != nil {
		return err
	}
	if err := f.decide(ctx); err != nil {
		return err
	}
	if !f.HasChanged {
		return refuse(f.plan.Findings)
	}
	return reconcile.RefusedAfter(refuse(f.plan.Findings), "This showed only once the stream had gone on. The steps until then have been made, and no row is lost.")
}

// Finish runs the steps that follow the copy. The caller must have seen the slot confirm all changes so far, for every table.
func (f *Follower) Finish(ctx context.Context, refuse Refuse) (err error) {
	if f.seen.status, err = f.Subscriber.ReadStatus(ctx, f.live.Name); err != nil {
		return err
	}
	f.seen.stream, f.seen.backlog = caughtUp, nil
	if err := f.decideAgain(ctx, refuse); err != nil {
		return err
	}
	if err := f.advance(ctx, refuse, false); err != nil || !f.plan.HasLaterSteps() {
		return err
	}
	stop := f.Subscriber.LogIndexBuilds(ctx, f.live.Name)
	failure := f.run(ctx, f.plan.later())
	stop()
	for oid, note := range f.seen.notes.Tables {
		note.Unanalyzed = note.Unanalyzed && failure != nil
		f.seen.notes.Tables[oid] = note
	}
	// Only what has been noted as a copy is dropped again when the publisher's is.
	if err := f.readSubscriberAtLast(ctx); err != nil {
		return cmp.Or(failure, err)
	}
	f.replacePlan()
	f.seen.notes = f.plan.finalNotes
	return failure
}

// readSubscriberAtLast also reads once ctx has ended. Only then is its time short, since a large catalog may need more.
func (f *Follower) readSubscriberAtLast(ctx context.Context) error {
	if err := f.readSubscriber(ctx); err == nil || ctx.Err() == nil {
		return err
	}
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	return f.readSubscriber(ctx)
}
