package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// createSubscription creates it disabled and then runs the other steps. If those fail nothing has been copied, so it
// drops the subscription again.
func (c *Client) createSubscription(ctx context.Context, s *subscriptionSurvey) (exists bool, warnings []check.Finding, err error) {
	name := s.target.Name
	err = c.settle(ctx, s.Database, c.createDisabled(ctx, s), func(ctx context.Context, tx *pg.Tx) (bool, error) {
		var names ir.Names
		err := tx.Run(ctx, catalog.ReadSubscriptionNames(&names))
		return names.Has(name), err
	})
	if err != nil {
		// The slot is made last, so only a statement that was cut short can leave it behind.
		if state := pg.State(err); s.CreateSlot && !errors.Is(err, pg.ErrConnect) && (state == "" || state == pgerrcode.QueryCanceled || state == pgerrcode.AdminShutdown) {
			err = advised(err, orphanAdvice(s.target.Slot))
		}
		return false, nil, err
	}

	if s.CopyData && !s.publisherAsked {
		var status ir.Status
		var filled []ir.TableName
		if status, err = c.status(ctx, s.Database, name); err == nil {
			filled, err = c.filled(ctx, s.Database, status.Uncopied())
			warnings = check.Filled(filled, "holds rows")
		}
	}
	if err == nil {
		err = c.execute(ctx, s.Database, s.steps[1:])
	}
	if err == nil || errors.Is(err, pg.ErrOutcomeUnknown) {
		return true, warnings, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleFor)
	defer cancel()
	return c.execute(ctx, s.Database, diff.Unsubscribe(s.target, !s.CreateSlot)) != nil, nil, err
}

func orphanAdvice(slot ir.Name) string {
	return fmt.Sprintf("Making a slot waits for the publisher's open write transactions. Unless the subscription exists, slot %s may have been left "+
		"on the publisher, where it holds WAL. Set create_slot = false to use it, or run there:\n\n%s",
		slot, check.Indent(check.DropSlotSQL(slot)))
}

// createDisabled runs the CREATE. When the publisher is another database of the same server, the new slot waits for
// the very transaction that asks for it, for ever. No address shows that for certain, so this watches for the slot to
// appear here, cancels the statement, which lets the slot finish, and runs it again with that slot.
func (c *Client) createDisabled(ctx context.Context, s *subscriptionSurvey) error {
	publisherDatabase := ir.Name(cmp.Or(s.target.Connection["dbname"], s.target.Connection["user"]))
	if !s.CreateSlot {
		return c.execute(ctx, s.Database, s.steps[:1])
	}
	before, err := c.surveySlot(ctx, s.Database, s.target.Slot)
	if err != nil {
		return err
	} else if before.namesake != nil {
		return c.execute(ctx, s.Database, s.steps[:1])
	}

	errSameServer := errors.New("the publisher is on the same server")
	attempt, cancel := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		if c.slotAppears(attempt, s.Database, s.target.Slot, publisherDatabase) {
			cancel(errSameServer)
		}
	}()
	err = c.execute(attempt, s.Database, s.steps[:1])
	cancel(nil)
	if <-watched; err == nil || !errors.Is(context.Cause(attempt), errSameServer) {
		return err
	}
	// A publisher with the same database name may be subscribing to this server just now, so the slot is not surely ours.
	if publisherDatabase == s.Database {
		return errors.New("the subscription would read its own database, or it and one in the other direction wait for each other; " +
			"give the resource the subscriber's provider or database, or order the two with depends_on")
	}
	return c.createWithLocalSlot(ctx, s, publisherDatabase)
}

func (c *Client) slotAppears(ctx context.Context, from, slot, in ir.Name) bool {
	aside := c.cluster.ExtraConnection()
	defer aside.Close()
	for pg.Sleep(ctx, 2*pollEvery) == nil {
		found := catalog.Slots{}
		// A failed look is simply repeated.
		_ = aside.Read(ctx, string(from), func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadSlots(major(tx), found, slot)) })
		if live := found[slot]; live != nil && live.Database == in && live.PID != 0 && live.Position == "" {
			return true
		}
	}
	return false
}

func (c *Client) createWithLocalSlot(ctx context.Context, s *subscriptionSurvey, publisherDatabase ir.Name) error {
	slot := &ir.Slot{Name: s.target.Slot, Plugin: ir.OutputPlugin, Options: map[ir.Option]ir.Setting{ir.Failover: s.target.Options[ir.Failover]}}
	now, err := c.surveySlot(ctx, s.Database, slot.Name)
	for err == nil && now.namesake != nil && now.namesake.PID != 0 {
		if err = pg.Sleep(ctx, pollEvery); err == nil {
			now, err = c.surveySlot(ctx, s.Database, slot.Name)
		}
	}
	// The walsender gives the slot up if it notices first that its client has gone.
	if err == nil && now.namesake == nil {
		err = c.execute(ctx, publisherDatabase, diff.Slot(nil, slot))
	}
	if err != nil {
		return err
	}
	err = c.execute(ctx, s.Database, []diff.Step{diff.CreateSubscription{Subscription: s.target, CopyData: s.CopyData}})
	if err != nil && !errors.Is(err, pg.ErrOutcomeUnknown) && c.execute(ctx, s.Database, diff.Slot(slot, nil)) != nil {
		return advised(err, orphanAdvice(slot.Name))
	}
	return err
}
