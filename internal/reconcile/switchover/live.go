package switchover

import (
	"cmp"
	"context"
	"errors"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Live is what the servers say of a switchover.
type Live struct {
	Primary ir.Side
	// FailedOver is set while a failover has left the other side out.
	FailedOver bool
	// Undecided is set where the only side that was read is closed for good, so that Primary is a guess.
	Undecided bool
	// BothSidesRead is unset where one side could not be asked, and the rest is then not known.
	BothSidesRead bool
	// LastPause is zero unless the servers remember one.
	LastPause time.Duration
	// Writable is empty while neither side takes writes.
	Writable ir.Side
	// Pending describes what an apply would put right.
	Pending []string
	// Reverse is the reverse subscription, if there is one.
	Reverse *ir.Subscription
}

func (s *snapshot) live() *Live {
	if s.unreachable != nil {
		record := cmp.Or(s.Subscriber, s.Publisher).Fence.Record
		return &Live{Primary: s.primary(), FailedOver: record.FailedOver != 0, Undecided: record.ClosedForGood()}
	}
	leader, desired := s.Leader(), *s.desired
	// An imported state lacks reverse_conninfo if the role may not read it. The reverse stream is then still no drift.
	if desired.Reverse == nil && s.Publisher.Incoming != nil {
		desired.Reverse = ir.ConnInfo{}
	}
	live := &Live{Primary: leader.Side, BothSidesRead: true, Reverse: s.Publisher.Incoming, Pending: switchovercheck.Pending(diff.FencesAndStreams(s.Pair, &desired, false))}
	live.FailedOver = s.FailedOver()
	if !live.FailedOver {
		live.LastPause = s.Follower().Fence.Record.LastPause
	}
	if leader.TakesWrites() {
		live.Writable = leader.Side
	}
	return live
}

// primary is the side that the servers say, as far as they have been read.
func (s *snapshot) primary() ir.Side {
	if s.unreachable == nil {
		return s.Leader().Side
	}
	end := cmp.Or(s.Subscriber, s.Publisher)
	// Once a pause has lost its deadline, the other side has most likely taken over.
	if record := end.Fence.Record; record.Gate == ir.GateOpen || record.Until != 0 {
		return end.Side
	}
	return end.Side.Other()
}

func (s *snapshot) lacksSubscription() bool {
	return s.Subscriber != nil && s.Subscriber.Incoming == nil && !s.Subscriber.Fence.Exists()
}

func (s *snapshot) exists() bool {
	return s.unreachable != nil || s.Subscriber.Fence.Exists() || s.Publisher.Fence.Exists()
}

// Read reads a switchover, which is nil if neither side has any of it.
func Read(ctx context.Context, c *reconcile.Client, prior *ir.Switchover) (*Live, error) {
	s, err := readEitherSide(ctx, c, prior)
	if err != nil || !s.exists() {
		return nil, reconcile.UnlessNoDatabase(err)
	}
	reconcile.SaveReading(c, prior.Database, prior.Subscription, s)
	return s.live(), nil
}

// FindPublisher gives the key of publishers that a switchover was applied with, and fails if there is no such switchover.
func FindPublisher(ctx context.Context, c *reconcile.Client, database, subscription ir.Name) (string, error) {
	var record ir.FenceRecord
	var names ir.Names
	err := c.Read(ctx, database, func(tx *pg.Tx) error {
		return tx.Run(ctx, catalog.ReadFenceRecord(ir.SwitchoverStem(database, subscription), ir.SubscriberSide, &record), catalog.ReadSubscriptionNames(&names))
	})
	switch {
	case err != nil || record.Gate != "":
		return record.Publisher, err
	case names.Has(subscription):
		return "", errors.New("the subscription has no switchover; create the resource instead")
	}
	return "", reconcile.NotFound(database, subscription, names)
}
