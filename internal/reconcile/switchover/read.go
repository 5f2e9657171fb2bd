// Package switchover moves the writes of an application from one side of a subscription to the other. No transaction
// spans the two servers, so each keeps a record, and any run can go on from what the two say.
package switchover

import (
	"cmp"
	"context"
	"maps"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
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
	// unreachable is the error from the side that Pair lacks. Only readEitherSide does without the subscriber.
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
		statements = append(statements, catalog.MeasureSlots(major, slots, slot, s.desired.StagedName())...)
		statements = append(statements, catalog.ReadClients(&end.Clients), catalog.ReadClock(&end.Clock))
		end.Incoming, err = catalog.ReadSubscription(ctx, tx, incoming, statements...)
		if err != nil || end.Facts.Server.Superuser {
			return err
		}
		return readRights(ctx, tx, end)
	})
	if at := s.databases[which]; end.Fence.Record.ReadOnly {
		at.Cluster.NoteReadOnlyByFence(string(at.Name))
	}
	// The names of slots are unique in the whole server, so this one may belong to another database's stream.
	maps.DeleteFunc(slots, func(_ ir.Name, found *ir.SlotStatus) bool { return found.Database != end.Facts.Server.Database })
	end.Slot, end.Staged = slots[slot], slots[s.desired.StagedName()]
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
