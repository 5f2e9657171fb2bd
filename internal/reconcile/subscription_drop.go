package reconcile

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// SubscriptionRemoval asks for a subscription to be dropped.
type SubscriptionRemoval struct {
	Database, Name ir.Name
	KeepSlot       bool
	// Publisher, if it is set, is asked how much the slot has unread.
	Publisher ir.ConnInfo
	Waivers   check.Waivers
	Replaced  bool
}

func (c *Client) surveyRemoval(ctx context.Context, removal SubscriptionRemoval) (*subscriptionSurvey, error) {
	s, err := c.surveySubscription(ctx, SubscriptionChange{
		Database: removal.Database, Current: removal.Name, Desired: &ir.Subscription{Name: removal.Name}, Partial: true,
	})
	if isNoDatabase(err) {
		return &subscriptionSurvey{}, nil
	} else if err != nil || s.live == nil {
		return s, err
	}
	s.steps = diff.Unsubscribe(s.live, removal.KeepSlot)
	s.findings = c.checker(&s.facts).SubscriptionChange(s.live, s.steps)
	return s, nil
}

// PlanSubscriptionRemoval says what a drop loses.
func (c *Client) PlanSubscriptionRemoval(ctx context.Context, removal SubscriptionRemoval) (Plan, error) {
	subject := SubscriptionSubject(removal.Name)
	subject.Gone = !removal.Replaced
	if c.Offline() {
		loss := check.SubscriptionDrop(&ir.Subscription{Slot: removal.Name}, ir.Status{}, nil, removal.KeepSlot)
		return Plan{Reports: c.Reports(subject, []check.Finding{loss}, removal.Waivers), Incomplete: true}, nil
	}
	s, err := c.surveyRemoval(ctx, removal)
	if err != nil || s.live == nil {
		return Plan{}, err
	}
	if s.status.Position == "" {
		err = c.cluster.Read(ctx, string(removal.Database), func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadOrigin(removal.Name, &s.status)) })
	}
	var slot *ir.SlotStatus
	if removal.Publisher != nil {
		// The server's settings have the password, which the state may lack.
		if len(s.live.Connection) > 0 {
			removal.Publisher = s.live.Connection
		}
		if publisher, err := c.readPublisher(ctx, &ir.Subscription{Connection: removal.Publisher, Slot: s.live.Slot}); err == nil {
			slot = publisher.Slot
		}
	}
	return c.plan(subject, append(s.findings, check.SubscriptionDrop(s.live, s.status, slot, removal.KeepSlot)), removal.Waivers, s.steps), err
}

// DropSubscription drops a subscription. It returns the slot that it left on the publisher, if any.
func (c *Client) DropSubscription(ctx context.Context, removal SubscriptionRemoval) (left ir.Name, err error) {
	s, err := c.surveyRemoval(ctx, removal)
	if err != nil || s.live == nil {
		return "", err
	}
	err = c.settle(ctx, removal.Database, c.execute(ctx, removal.Database, s.steps), func(ctx context.Context, tx *pg.Tx) (bool, error) {
		var names ir.Names
		err := tx.Run(ctx, catalog.ReadSubscriptionNames(&names))
		return !names.Has(removal.Name), err
	})
	_, locked := errors.AsType[*pg.LockError](err)
	switch {
	case err == nil && removal.KeepSlot:
		return s.live.Slot, nil
	case err == nil || removal.KeepSlot || locked || len(s.findings) > 0:
		return "", explain(err, SubscriptionSubject(removal.Name), s.findings, s.steps)
	}
	return "", advised(err, fmt.Sprintf("Dropping a subscription also drops its slot, %s, on the publisher. If the publisher or the slot is gone, "+
		"keep the resource in the configuration, set keep_slot = true, apply that, and then destroy it.", s.live.Slot))
}
