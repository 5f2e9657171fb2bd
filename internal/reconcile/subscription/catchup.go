package subscription

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// barrier is a wait until a subscription has applied all that its publisher had committed when the wait began.
type barrier struct {
	source
	database     ir.Name
	subscription *ir.Subscription
	// afterWriters lets the open transactions end first. Each of their changes is judged by the publications as they
	// were when it was made, however late it commits.
	afterWriters bool
	// everyTable also waits for the first copies, past which the slot moves on regardless.
	everyTable bool
	// lockPatience is how long a worker may wait for a lock without getting on. Zero means without limit.
	lockPatience time.Duration
}

// behindError is a barrier that was not passed.
type behindError struct {
	reason string
	// stuck is set if the subscription is not replicating, rather than slow.
	stuck bool
}

func (e *behindError) Error() string { return e.reason }

// pass returns a behindError unless the run is interrupted.
func (b barrier) pass(ctx context.Context) error {
	waitingFor := "the publisher"
	err := b.use(func(cluster *pg.Cluster, database string) error {
		read := func(statements func(ir.Major) []pg.Statement) error {
			return cluster.Read(ctx, database, func(tx *pg.Tx) error { return tx.Run(ctx, statements(reconcile.Major(tx))...) })
		}
		if b.afterWriters {
			if err := awaitWriters(ctx, read, &waitingFor); err != nil {
				return err
			}
		}
		mark, err := reconcile.EmitMark(ctx, cluster, database)
		if err != nil {
			return err
		}
		tflog.Info(ctx, "Waiting for the subscription to catch up", map[string]any{"subscription": b.subscription.Name})
		return b.awaitMark(ctx, read, mark, &waitingFor)
	})
	_, behind := errors.AsType[*behindError](err)
	switch {
	case err == nil || behind || errors.Is(err, context.Canceled):
		return err
	case ctx.Err() != nil:
		return &behindError{reason: "time ran out while waiting for " + waitingFor}
	}
	return &behindError{reason: "the wait for it to catch up failed: " + err.Error()}
}

type reader func(statements func(ir.Major) []pg.Statement) error

func awaitWriters(ctx context.Context, read reader, waitingFor *string) error {
	var open []catalog.Writer
	if err := read(func(ir.Major) []pg.Statement { return []pg.Statement{catalog.ReadWriters(&open)} }); err != nil || len(open) == 0 {
		return err
	}
	return reconcile.Poll(ctx, func() (bool, error) {
		var now []catalog.Writer
		if err := read(func(ir.Major) []pg.Statement { return []pg.Statement{catalog.ReadWriters(&now)} }); err != nil {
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

// awaitMark asks both ends, since a slot of the same name on another server may pass the mark too.
func (b barrier) awaitMark(ctx context.Context, read reader, mark ir.LSN, waitingFor *string) error {
	name, lastProgress, lastUnblocked := b.subscription.Slot, time.Now(), time.Now()
	var health check.Health
	return reconcile.Poll(ctx, func() (bool, error) {
		status, err := readStatus(ctx, b.client, b.database, b.subscription.Name)
		if err != nil {
			return false, err
		}
		slots := catalog.Slots{}
		if err := read(func(major ir.Major) []pg.Statement { return catalog.MeasureSlots(major, slots, name) }); err != nil {
			return false, err
		}
		slot, unready := slots[name], status.Unready()
		if slot == nil {
			return false, &behindError{reason: fmt.Sprintf("slot %s does not exist on the publisher", name)}
		}
		passed := slot.Confirmed() >= mark && ir.ParseLSN(status.Position) >= mark && check.Feeds(slot, status.Position)
		*waitingFor = fmt.Sprintf("slot %s, which has %d bytes of WAL to go", name, mark-min(mark, slot.Confirmed()))
		if passed && b.everyTable && len(unready) > 0 {
			passed, *waitingFor = false, "the first copy of "+unready[0].String()
		}

		health = check.Health{Before: health.Now, Now: status}
		if health.Running() && slot.PID != 0 && (health.Copying() || !b.everyTable || status.SyncErrors == 0) {
			lastProgress = time.Now()
		}
		if !status.Blocked || status.Position != health.Before.Position {
			lastUnblocked = time.Now()
		}
		if !passed && b.lockPatience > 0 && time.Since(lastUnblocked) > b.lockPatience {
			return false, &behindError{reason: fmt.Sprintf("its worker, pid %d, is waiting for a lock on the subscriber", status.Worker)}
		}
		if !passed && (status.Disabled || time.Since(lastProgress) > watchFor(status)) {
			return false, &behindError{reason: "it makes no progress, and the wait was for " + *waitingFor, stuck: true}
		}
		return passed, nil
	})
}
