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
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// awaitStream returns once the other side has applied all that this one has committed.
func (s *snapshot) awaitStream(ctx context.Context, from ir.Side, step diff.AwaitStream) (err error) {
	outgoing := stream.Stream{Publisher: s.databases[from], Subscriber: s.databases[from.Other()], Subscription: step.Subscription}
	if step.InPause {
		err = outgoing.AwaitFlushed(ctx, s.End(from).Facts.Server, s.End(from.Other()).Facts.Server)
	} else {
		err = outgoing.CatchUp(ctx, stream.CatchUp{Proof: stream.SlotConfirmed, EveryTable: true, Hurry: true, LockPatience: s.desired.MaxPause})
	}
	if _, behind := errors.AsType[*stream.BehindError](err); behind {
		return fmt.Errorf("subscription %s has not caught up: %w", step.Subscription.Name, err)
	}
	return err
}

// copyStagedSlot makes a slot that starts at since, and so past every change that a subscription has applied here.
func copyStagedSlot(ctx context.Context, at stream.Database, step diff.CopyStagedSlot, since ir.LSN) error {
	if err := at.Execute(ctx, diff.AdvanceSlot{Slot: step.Staged, Position: since.String()}); err != nil {
		return err
	}
	for _, sql := range sqlgen.CopySlot(step, since) {
		if err := at.Cluster.RunAlone(ctx, string(at.Name), pg.Statement{SQL: sql}); err != nil {
			return err
		}
	}
	slot, err := at.ReadSlot(ctx, step.Slot)
	if err != nil {
		return err
	}
	if slot == nil || slot.Confirmed() != since {
		return fmt.Errorf("slot %s does not start at %s, where the pause ended", step.Slot, since)
	}
	return nil
}

const checkReverseConninfo = "reverse_conninfo is how the publisher's server reaches the subscriber's database. " +
	"Check its host, port, dbname and user, reverse_password_wo, and the subscriber's pg_hba.conf."

// createReverse creates the reverse subscription. It commits only if that has found every table, and so the right publication.
func (s *snapshot) createReverse(ctx context.Context, step diff.CreateSubscription) error {
	at, wanted := s.databases[ir.PublisherSide], ir.SortedTables(s.ReversePublication(step.Subscription.Name).Tables)
	err := at.WriteTx(ctx, func(tx *pg.Tx) error {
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

// tryReverseLogin fails if the publisher's server cannot log in to the subscriber with reverse_conninfo.
func (s *snapshot) tryReverseLogin(ctx context.Context) error {
	reverse, standIns := diff.ReverseSubscription(s.desired), stream.StandIns{On: s.databases[ir.PublisherSide]}
	standIn := stream.StandIn{Connection: reverse.Connection, Publications: reverse.Publications, BySuperuser: s.Publisher.Facts.Server.Superuser}
	return standIns.TryLogin(ctx, standIn, checkReverseConninfo)
}
