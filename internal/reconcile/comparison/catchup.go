package comparison

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

const (
	// lockPatience is how long the worker may wait for a lock without getting on.
	lockPatience = 10 * time.Second
	// mostWorkers is how many may come and go in one wait, each failing only well into a large transaction.
	mostWorkers = 3
)

// pollClosely is reconcile.Poll for a wait that mostly takes milliseconds, and during which writers may be paused.
func pollClosely(ctx context.Context, look func() (done bool, err error)) error {
	start := time.Now()
	for {
		done, err := look()
		if done || err != nil {
			return err
		}
		pause := min(time.Millisecond+time.Since(start)/5, 250*time.Millisecond)
		if err := pg.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// catchUp returns once the subscriber shows all that the publisher has committed so far. The worker applies what it
// receives in order, so its position proves that. The slot's would also wait for the subscriber's disk.
func (l *link) catchUp(ctx context.Context) error {
	mark, err := reconcile.EmitMark(ctx, l.publisher.pool, l.publisher.database)
	if err != nil {
		return l.publisher.blame(err)
	}
	l.progress.begin(ctx, "waiting for the subscription to catch up")
	now := time.Now()
	wait := markWait{link: l, mark: mark, lastRunning: now, lastUnblocked: now, lastSlotRead: now}
	return pollClosely(ctx, func() (bool, error) { return wait.look(ctx) })
}

// markWait is a wait for the worker to pass a mark.
type markWait struct {
	*link
	mark   ir.LSN
	health linkcheck.Health
	// workers counts those that have been seen, and workerSince is when the present one first was.
	workers                                  int
	workerSince                              time.Time
	lastRunning, lastUnblocked, lastSlotRead time.Time
	// slotPassed is set if the slot's reader had confirmed the mark at the look before.
	slotPassed bool
}

func (w *markWait) look(ctx context.Context) (passed bool, err error) {
	var status ir.Status
	err = w.subscriber.read(ctx, func(major ir.Major) []pg.Statement { return catalog.ReadStatus(major, w.Subscription, &status) })
	if err != nil {
		return false, err
	}
	w.health = linkcheck.Health{Before: w.health.Now, Now: status}
	if status.Worker != 0 && status.Worker != w.health.Before.Worker {
		w.workers++
		w.workerSince = time.Now()
	}
	position := ir.ParseLSN(status.Position)
	passed = position >= w.mark
	// A standby's mark may be the end of a commit, which the worker has received and not yet applied.
	if !w.slotProved || w.publisher.server.Standby {
		passed, err = w.lookAtSlot(ctx, position)
	}
	if passed || err != nil {
		return passed, err
	}
	if status.Position != "" {
		w.progress.update("waiting for the subscription to catch up, with %d bytes of WAL to go", w.mark-min(w.mark, position))
	}
	return false, w.checkWorker()
}

// lookAtSlot makes sure that the worker's position is one in this publisher's WAL. A clone has a slot of the same name.
func (w *markWait) lookAtSlot(ctx context.Context, position ir.LSN) (passed bool, err error) {
	slots := catalog.Slots{}
	err = w.publisher.read(ctx, func(major ir.Major) []pg.Statement { return catalog.MeasureSlots(major, slots, w.live.Slot) })
	if err != nil {
		return false, err
	}
	slot := slots[w.live.Slot]
	switch {
	case slot == nil:
		return false, w.wrongPublisher(fmt.Sprintf("it has no slot %s", w.live.Slot))
	case position > slot.EndOfWAL():
		return false, w.wrongPublisher("the subscription has read past the end of its WAL")
	case w.slotPassed && w.isSettled() && position < w.mark:
		return false, w.wrongPublisher(fmt.Sprintf("something else reads its slot %s", slot.Name))
	case slot.PID == 0 && w.isSettled() && time.Since(w.lastSlotRead) > ir.Probation:
		return false, w.wrongPublisher(fmt.Sprintf("nothing reads its slot %s", slot.Name))
	}
	if slot.PID != 0 {
		w.lastSlotRead = time.Now()
	}
	w.slotPassed = slot.Confirmed() >= w.mark
	passed = position >= w.mark && slot.PID != 0 && (w.slotPassed || !w.publisher.server.Standby)
	w.slotProved = w.slotProved || passed
	return passed, nil
}

// isSettled reports whether one worker has heard from its publisher for a while. A new one's position starts further back.
func (w *markWait) isSettled() bool {
	return w.health.Applying() && time.Since(w.workerSince) > ir.Probation
}

// checkWorker gives up on a subscription that is stuck, rather than slow.
func (w *markWait) checkWorker() error {
	now := w.health.Now
	// A publisher is silent while it decodes its way up to the slot's position.
	connected := w.health.Applying() || w.slotProved || time.Since(w.lastSlotRead) < ir.Probation
	if connected && w.health.Running() && time.Since(w.workerSince) > ir.Probation && w.workers <= mostWorkers {
		w.lastRunning = time.Now()
	}
	if !now.Blocked || now.Position != w.health.Before.Position {
		w.lastUnblocked = time.Now()
	}
	switch {
	case now.Disabled:
		return errDisabled
	case time.Since(w.lastUnblocked) > lockPatience:
		return fmt.Errorf("it cannot catch up: its worker, pid %d, is waiting for a lock on the subscriber. "+
			"End the transaction that pg_blocking_pids(%[1]d) gives, and run again", now.Worker)
	case time.Since(w.lastRunning) > reconcile.WatchFor(now):
		return errStuck
	}
	return nil
}

var errStuck = errors.New("it is not replicating: its worker keeps failing or does not start, so a row that is still to come cannot be told from one that is lost. " +
	"The subscriber's log has the cause, and so may the findings of the data source postgresql_subscription. Mend that, and run again")
