package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/catalog"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// Place is one database of one server.
type Place struct {
	Cluster  *pg.Cluster
	Database ir.Name
}

// Read sends the statements, which may depend on the server's version, in one round trip.
func (p Place) Read(ctx context.Context, statements func(ir.Major) []pg.Statement) error {
	return p.Cluster.Read(ctx, string(p.Database), func(tx *pg.Tx) error { return tx.Run(ctx, statements(Major(tx))...) })
}

// ReadStatus takes one look at a subscription.
func (p Place) ReadStatus(ctx context.Context, subscription ir.Name) (ir.Status, error) {
	var status ir.Status
	err := p.Read(ctx, func(major ir.Major) []pg.Statement { return catalog.ReadStatus(major, subscription, &status) })
	return status, err
}

// WatchFor is how long a subscription's worker gets to start and to prove itself.
func WatchFor(status ir.Status) time.Duration {
	const startAllowance, longest = 3 * time.Second, 15 * time.Second
	return min(status.RestartAfter+startAllowance+ir.Probation, longest)
}

// Barrier is a wait until a subscription has applied all that its publisher had committed when the wait began.
type Barrier struct {
	Publisher, Subscriber Place
	Subscription          *ir.Subscription
	// AfterWriters lets the open transactions end first. Each of their changes is judged by the publications as they
	// were when it was made, however late it commits.
	AfterWriters bool
	// EveryTable also waits for the first copies, past which the slot moves on regardless.
	EveryTable bool
	// LockPatience is how long a worker may wait for a lock without getting on. Zero means without limit.
	LockPatience time.Duration
	// Hurry is for a wait that holds up the application. It looks often, and writes further marks on both servers.
	Hurry bool
}

// BehindError is a barrier that was not passed.
type BehindError struct {
	Reason string
	// Stuck is set if the subscription is not replicating, rather than slow.
	Stuck bool
}

func (e *BehindError) Error() string { return e.Reason }

// Pass returns a BehindError unless the run is interrupted.
func (b Barrier) Pass(ctx context.Context) error {
	waitingFor := "the publisher"
	err := b.wait(ctx, &waitingFor)
	_, behind := errors.AsType[*BehindError](err)
	switch {
	case err == nil || behind || errors.Is(err, context.Canceled):
		return err
	case ctx.Err() != nil:
		return &BehindError{Reason: "time ran out while waiting for " + waitingFor}
	}
	return &BehindError{Reason: "the wait for it to catch up failed: " + err.Error()}
}

func (b Barrier) wait(ctx context.Context, waitingFor *string) error {
	if b.AfterWriters {
		if err := b.awaitWriters(ctx, waitingFor); err != nil {
			return err
		}
	}
	mark, err := EmitMark(ctx, b.Publisher.Cluster, string(b.Publisher.Database))
	if err != nil {
		return err
	}
	tflog.Info(ctx, "Waiting for the subscription to catch up", map[string]any{"subscription": b.Subscription.Name})
	return b.awaitMark(ctx, mark, waitingFor)
}

func (b Barrier) readWriters(ctx context.Context) ([]catalog.Writer, error) {
	var open []catalog.Writer
	err := b.Publisher.Read(ctx, func(ir.Major) []pg.Statement { return []pg.Statement{catalog.ReadWriters(&open)} })
	return open, err
}

func (b Barrier) awaitWriters(ctx context.Context, waitingFor *string) error {
	open, err := b.readWriters(ctx)
	if err != nil || len(open) == 0 {
		return err
	}
	return Poll(ctx, func() (bool, error) {
		now, err := b.readWriters(ctx)
		if err != nil {
			return false, err
		}
		var names []string
		open = slices.DeleteFunc(open, func(old catalog.Writer) bool {
			return !slices.ContainsFunc(now, func(writer catalog.Writer) bool { return writer.ID == old.ID })
		})
		for _, writer := range open {
			names = append(names, writer.Who)
		}
		*waitingFor = "the publisher's open write transactions (" + strings.Join(names, ", ") + ")"
		return len(open) == 0, nil
	})
}

// nudge has the subscriber flush what its worker has committed, and then wakes that worker to confirm it. Left alone,
// each takes up to wal_writer_delay.
func (b Barrier) nudge(ctx context.Context) error {
	for _, place := range []Place{b.Subscriber, b.Publisher} {
		if _, err := EmitMark(ctx, place.Cluster, string(place.Database)); err != nil {
			return err
		}
	}
	return nil
}

// awaitMark asks both ends, since a slot of the same name on another server may pass the mark too.
func (b Barrier) awaitMark(ctx context.Context, mark ir.LSN, waitingFor *string) error {
	name, lastProgress, lastUnblocked := b.Subscription.Slot, time.Now(), time.Now()
	var health linkcheck.Health
	poll, progress := Poll, NewProgress("Still waiting for the subscription to catch up")
	if b.Hurry {
		poll = PollOften
	}
	return poll(ctx, func() (bool, error) {
		if b.Hurry {
			if err := b.nudge(ctx); err != nil {
				return false, err
			}
		}
		status, err := b.Subscriber.ReadStatus(ctx, b.Subscription.Name)
		if err != nil {
			return false, err
		}
		slots := catalog.Slots{}
		if err := b.Publisher.Read(ctx, func(major ir.Major) []pg.Statement { return catalog.MeasureSlots(major, slots, name) }); err != nil {
			return false, err
		}
		slot, unready := slots[name], status.Unready()
		if slot == nil {
			return false, &BehindError{Reason: fmt.Sprintf("slot %s does not exist on the publisher", name)}
		}
		passed := slot.Confirmed() >= mark && ir.ParseLSN(status.Position) >= mark && linkcheck.SlotFeedsWorker(slot, status.Position)
		*waitingFor = fmt.Sprintf("slot %s, which has %d bytes of WAL to go", name, mark-min(mark, slot.Confirmed()))
		if passed && b.EveryTable && len(unready) > 0 {
			passed, *waitingFor = false, "the first copy of "+unready[0].String()
		}
		progress.Note(ctx, *waitingFor)

		health = linkcheck.Health{Before: health.Now, Now: status}
		if health.Running() && slot.PID != 0 && (health.Copying() || !b.EveryTable || status.SyncErrors == 0) {
			lastProgress = time.Now()
		}
		if !status.Blocked || status.Position != health.Before.Position {
			lastUnblocked = time.Now()
		}
		if !passed && b.LockPatience > 0 && time.Since(lastUnblocked) > b.LockPatience {
			return false, &BehindError{Reason: fmt.Sprintf("its worker, pid %d, is waiting for a lock on the subscriber", status.Worker)}
		}
		if !passed && (status.Disabled || time.Since(lastProgress) > WatchFor(status)) {
			return false, &BehindError{Reason: "it makes no progress, and the wait was for " + *waitingFor, Stuck: true}
		}
		return passed, nil
	})
}
