// Package switchover moves the writes of an application from one side of a subscription to the other. No transaction
// spans the two servers, so each keeps a record, and any run can go on from what the two say.
package switchover

import (
	"cmp"
	"context"
	"errors"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// Subject names a switchover in reports.
func Subject(subscription ir.Name) check.Subject {
	return check.Subject{Kind: "Switchover", Name: string(subscription)}
}

// snapshot is both sides of a switchover as they were read, with the database of each.
type snapshot struct {
	*ir.Pair
	desired *ir.Switchover
	client  *reconcile.Client
	// databases lacks the publisher if its entry leads to none.
	databases map[ir.Side]stream.Database
	// subscriptions names all subscriptions of the subscriber's database.
	subscriptions ir.Names
	// unreachable is the error from the publisher, if Pair.Publisher is nil.
	unreachable error
	planning    bool
}

func (s *snapshot) checker() switchovercheck.Checker {
	return switchovercheck.Checker{Pair: s.Pair, Desired: s.desired}
}

// readSnapshot fails only if the subscriber cannot be read. A publisher's failure goes into unreachable.
func readSnapshot(ctx context.Context, c *reconcile.Client, desired *ir.Switchover) (*snapshot, error) {
	s := &snapshot{Pair: &ir.Pair{}, desired: desired, client: c}
	s.databases = map[ir.Side]stream.Database{ir.SubscriberSide: stream.OwnDatabase(c, desired.Database)}
	reverse := catalog.Publications{}
	var err error
	s.Subscriber, err = s.readEnd(ctx, ir.SubscriberSide, desired.Subscription, desired.ReverseName(), func(major ir.Major) []pg.Statement {
		return append(catalog.ReadPublications(major, reverse, catalog.WithoutFilterText, desired.ReverseName()), catalog.ReadSubscriptionNames(&s.subscriptions))
	})
	if err != nil {
		return nil, err
	}
	s.Reverse = reverse[desired.ReverseName()]
	if err := s.readPublisher(ctx); err != nil {
		s.Publisher, s.unreachable = nil, err
	}
	if err := s.tryEventTriggers(ctx); err != nil {
		return nil, err
	}
	return s, ctx.Err()
}

// readBothSides is readSnapshot, but also fails if the publisher cannot be read.
func readBothSides(ctx context.Context, c *reconcile.Client, desired *ir.Switchover) (*snapshot, error) {
	s, err := readSnapshot(ctx, c, desired)
	if err == nil && s.unreachable != nil {
		return nil, onSide(ir.PublisherSide, s.unreachable)
	}
	return s, err
}

func (s *snapshot) readPublisher(ctx context.Context) error {
	forward, record := cmp.Or(s.Subscriber.Incoming, &ir.Subscription{}), s.Subscriber.Fence.Record
	publisher := stream.Publisher{Client: s.client, Entry: s.desired.Publisher, Connection: forward.Connection, RecordedDatabase: record.PublisherDatabase}
	database, err := publisher.FindByEntry()
	if err != nil {
		return err
	}
	s.databases[ir.PublisherSide] = database

	publications := catalog.Publications{}
	s.Publisher, err = s.readEnd(ctx, ir.PublisherSide, s.desired.ReverseName(), cmp.Or(forward.Slot, record.Slot), func(major ir.Major) []pg.Statement {
		return catalog.ReadPublications(major, publications, catalog.WithoutFilterText, forward.Publications...)
	})
	if err != nil {
		return err
	}
	s.Forward = publications.Sorted()
	s.Sent = ir.NewSent(s.Forward, s.Publisher.Facts.Tables)
	return nil
}

// readEnd reads one side in a fixed number of round trips. incoming is the subscription that writes there, slot is the one
// that the other side reads, and more gives further queries for the first round trip.
func (s *snapshot) readEnd(ctx context.Context, which ir.Side, incoming, slot ir.Name, more func(ir.Major) []pg.Statement) (*ir.End, error) {
	end, slots := &ir.End{Side: which}, catalog.Slots{}
	err := s.databases[which].ReadTx(ctx, func(tx *pg.Tx) (err error) {
		major := reconcile.Major(tx)
		statements := append(more(major), catalog.ReadServer(major, &end.Facts.Server), catalog.ReadReplicators(&end.Replicators),
			catalog.ReadOwnSequences(major, &end.Sequences), catalog.ReadTables(major, catalog.Scope{AllTables: true, AllColumns: true, ForPatterns: true}, &end.Facts.Tables))
		statements = append(statements, catalog.ReadFence(s.desired, which, &end.Fence)...)
		statements = append(statements, catalog.ReadStatus(major, incoming, &end.Status)...)
		statements = append(statements, catalog.MeasureSlots(major, slots, slot)...)
		end.Incoming, err = catalog.ReadSubscription(ctx, tx, incoming, statements...)
		if err != nil || end.Facts.Server.Superuser {
			return err
		}
		return readRights(ctx, tx, end)
	})
	// The names of slots are unique in the whole server, so this one may belong to another database's stream.
	if found := slots[slot]; found != nil && found.Database == end.Facts.Server.Database {
		end.Slot = found
	}
	return end, err
}

func readRights(ctx context.Context, tx *pg.Tx, end *ir.End) error {
	var schemas []ir.Name
	for _, table := range end.Facts.Tables.All() {
		schemas = append(schemas, table.Name.Schema)
	}
	for sequence := range end.Sequences {
		schemas = append(schemas, sequence.Schema)
	}
	roles := ir.NewNames(ir.CreateSubscriptionRole, cmp.Or(end.Incoming, &ir.Subscription{}).Owner)
	return tx.Run(ctx, catalog.ReadSchemas(ir.NewNames(schemas...), &end.Facts), catalog.ReadRoles(reconcile.Major(tx), roles, &end.Facts))
}

// Live is what the servers say of a switchover.
type Live struct {
	Primary ir.Side
	// BothSidesRead is unset where the publisher could not be asked, and the rest is then not known.
	BothSidesRead bool
	// Writable is empty while neither side takes writes.
	Writable ir.Side
	// Pending describes what an apply would put right.
	Pending []string
	// Reverse is the reverse subscription, if there is one.
	Reverse *ir.Subscription
}

func (s *snapshot) live() *Live {
	if s.unreachable != nil {
		if s.Subscriber.Fence.Record.KeepsSubscriptionDisabled() {
			return &Live{Primary: ir.SubscriberSide}
		}
		return &Live{Primary: ir.PublisherSide}
	}
	leader, desired := s.Leader(), *s.desired
	// An imported state lacks reverse_conninfo if the role may not read it. The reverse stream is then still no drift.
	if desired.Reverse == nil && s.Publisher.Incoming != nil {
		desired.Reverse = ir.ConnInfo{}
	}
	live := &Live{Primary: leader.Side, BothSidesRead: true, Reverse: s.Publisher.Incoming, Pending: switchovercheck.Pending(diff.FencesAndStreams(s.Pair, &desired, false))}
	if gate := leader.Gate(); gate == ir.GateOpen || gate == "" {
		live.Writable = leader.Side
	}
	return live
}

func (s *snapshot) exists() bool {
	return s.Subscriber.Fence.Exists() || s.unreachable != nil || s.Publisher.Fence.Exists()
}

// Read reads a switchover, which is nil if neither side has any of it.
func Read(ctx context.Context, c *reconcile.Client, prior *ir.Switchover) (*Live, error) {
	s, err := readSnapshot(ctx, c, prior)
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
