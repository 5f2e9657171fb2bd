package switchover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// awaitStream returns once the other side has applied all that this one has committed.
func (s *survey) awaitStream(ctx context.Context, from ir.Side, subscription *ir.Subscription) error {
	err := reconcile.Barrier{
		Publisher: s.sides[from].Place, Subscriber: s.sides[from.Other()].Place, Subscription: subscription,
		EveryTable: true, Hurry: true, LockPatience: s.desired.MaxPause,
	}.Pass(ctx)
	if _, behind := errors.AsType[*reconcile.BehindError](err); behind {
		return fmt.Errorf("subscription %s has not caught up: %w", subscription.Name, err)
	}
	return err
}

func awaitWorkers(ctx context.Context, at side, subscription ir.Name) error {
	return reconcile.Poll(ctx, func() (bool, error) {
		status, err := at.ReadStatus(ctx, subscription)
		return status.Worker == 0 && len(status.SyncWorkers) == 0, err
	})
}

// skipEchoes moves the slot to a mark, which follows every change that has been applied here.
func skipEchoes(ctx context.Context, at side, slot ir.Name) error {
	mark, err := reconcile.EmitMark(ctx, at.Cluster, string(at.Database))
	if err != nil {
		return err
	}
	if err := at.client.Execute(ctx, at.Database, []diff.Step{diff.AdvanceSlot{Slot: slot, Position: mark.String()}}, nil); err != nil {
		return err
	}
	slots := catalog.Slots{}
	if err := at.client.ReadOne(ctx, at.Database, func(major ir.Major) pg.Statement { return catalog.ReadSlots(major, slots, slot) }); err != nil {
		return err
	}
	if slots[slot] == nil || slots[slot].Confirmed() < mark {
		return fmt.Errorf("slot %s has not moved on to %s", slot, mark)
	}
	return nil
}

const checkReverseConninfo = "reverse_conninfo is how the publisher's server reaches the subscriber's database. " +
	"Check its host, port, dbname and user, reverse_password_wo, and the subscriber's pg_hba.conf."

// createReverse commits only a subscription that has found every table, and so the right publication.
func (s *survey) createReverse(ctx context.Context, step diff.CreateSubscription) error {
	at, wanted := s.sides[ir.PublisherSide], ir.SortedTables(s.ReversePublication(step.Subscription.Name).Tables)
	err := at.Cluster.Write(ctx, string(at.Database), func(tx *pg.Tx) error {
		var status ir.Status
		if err := tx.Run(ctx, append(reconcile.DDL([]diff.Step{step}), catalog.ReadStatus(reconcile.Major(tx), step.Subscription.Name, &status)...)...); err != nil {
			return err
		}
		if !slices.Equal(ir.SortedTables(status.Copied), wanted) {
			return reconcile.WithAdvice(errors.New("reverse_conninfo leads to a database without the reverse publication"), checkReverseConninfo)
		}
		return nil
	})
	if pg.State(err) == pgerrcode.ConnectionFailure {
		return reconcile.WithAdvice(err, checkReverseConninfo)
	}
	return err
}

// tryReverse has the publisher log in to the subscriber, for a stand-in that is rolled back. Only a failure to connect
// counts: other refusals have their findings.
func (s *survey) tryReverse(ctx context.Context) error {
	reverse := diff.ReverseSubscription(s.desired)
	seen, err := s.sides[ir.PublisherSide].TryStandIn(ctx, reconcile.StandIn{
		Connection: reverse.Connection, Publications: reverse.Publications, BySuperuser: s.Publisher.Facts.Server.Superuser, IfRecorded: reconcile.NeedsLogin,
	})
	if seen.LoginFailure != nil {
		return reconcile.WithAdvice(seen.LoginFailure, checkReverseConninfo)
	}
	return err
}
