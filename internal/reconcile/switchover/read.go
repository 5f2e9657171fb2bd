// Package switchover moves the writes of an application from one side of a subscription to the other. No transaction
// spans the two servers, so each keeps a record, and any run can go on from what the two say.
package switchover

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Subject names a switchover in reports.
func Subject(subscription ir.Name) check.Subject {
	return check.Subject{Kind: "Switchover", Name: string(subscription)}
}

// side is the way to one end.
type side struct {
	reconcile.Place
	client *reconcile.Client
}

// survey is both ends as they were read, and the way to each.
type survey struct {
	*ir.Pair
	desired *ir.Switchover
	sides   map[ir.Side]side
	// subscriptions names those of the subscriber's database.
	subscriptions ir.Names
	// unreachable is why the pair has no Publisher.
	unreachable error
	planning    bool
}

func (s *survey) judge() switchovercheck.Checker {
	return switchovercheck.Checker{Pair: s.Pair, Desired: s.desired}
}

func (s *survey) client() *reconcile.Client { return s.sides[ir.SubscriberSide].client }

// readSurvey fails only if the subscriber does.
func readSurvey(ctx context.Context, c *reconcile.Client, desired *ir.Switchover) (*survey, error) {
	s := &survey{Pair: &ir.Pair{}, desired: desired}
	s.sides = map[ir.Side]side{ir.SubscriberSide: {reconcile.Place{Cluster: c.Cluster, Database: desired.Database}, c}}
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
	return s, ctx.Err()
}

// readWhole is readSurvey for what needs both sides.
func readWhole(ctx context.Context, c *reconcile.Client, desired *ir.Switchover) (*survey, error) {
	s, err := readSurvey(ctx, c, desired)
	if err == nil && s.unreachable != nil {
		return nil, fmt.Errorf("on the publisher: %w", s.unreachable)
	}
	return s, err
}

func (s *survey) readPublisher(ctx context.Context) error {
	cluster, err := s.client().Publishers.Find(s.desired.Publisher)
	if err != nil {
		return err
	} else if cluster == nil {
		return errors.New("the publisher's settings are not known yet")
	}
	forward, record := cmp.Or(s.Subscriber.Incoming, &ir.Subscription{}), s.Subscriber.Fence.Record
	database := cmp.Or(ir.Name(cluster.Database()), forward.Connection.Database(), record.PublisherDatabase)
	if database == "" {
		return errors.New("conninfo is not known here, so the publisher's entry must name its database")
	}
	s.sides[ir.PublisherSide] = side{reconcile.Place{Cluster: cluster, Database: database}, s.client().On(cluster)}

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

// readEnd takes a fixed number of round trips.
func (s *survey) readEnd(ctx context.Context, which ir.Side, incoming, slot ir.Name, more func(ir.Major) []pg.Statement) (*ir.End, error) {
	end, slots, at := &ir.End{Side: which}, catalog.Slots{}, s.sides[which]
	err := at.client.Read(ctx, at.Database, func(tx *pg.Tx) (err error) {
		major := reconcile.Major(tx)
		statements := append(more(major), catalog.ReadServer(major, &end.Facts.Server), catalog.ReadReplicators(&end.Replicators), catalog.ReadCounters(&end.Counters),
			catalog.ReadTables(major, catalog.Scope{AllTables: true, AllColumns: true, ForRules: true}, &end.Facts.Tables))
		statements = append(statements, catalog.ReadFence(s.desired, which, &end.Fence)...)
		statements = append(statements, catalog.ReadStatus(major, incoming, &end.Status)...)
		statements = append(statements, catalog.MeasureSlots(major, slots, slot)...)
		end.Incoming, err = catalog.ReadSubscription(ctx, tx, incoming, statements...)
		if err != nil || end.Facts.Server.Superuser {
			return err
		}
		return readRights(ctx, tx, end)
	})
	// A slot's name is the server's, and one of another database is not this stream's.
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
	for _, counter := range end.Counters {
		schemas = append(schemas, counter.Name.Schema)
	}
	roles := ir.NewNames(ir.CreateSubscriptionRole, cmp.Or(end.Incoming, &ir.Subscription{}).Owner)
	return tx.Run(ctx, catalog.ReadSchemas(ir.NewNames(schemas...), &end.Facts), catalog.ReadRoles(reconcile.Major(tx), roles, &end.Facts))
}

// Live is what the servers say of a switchover.
type Live struct {
	Primary ir.Side
	// Whole is unset where the publisher could not be asked, and the rest is then not known.
	Whole bool
	// Writable is empty while neither side takes writes.
	Writable ir.Side
	// Pending words what an apply would put right.
	Pending []string
	// Reverse is the reverse subscription, if there is one.
	Reverse *ir.Subscription
}

func (s *survey) live() *Live {
	if s.unreachable != nil {
		if s.Subscriber.Fence.Record.Holds() {
			return &Live{Primary: ir.SubscriberSide}
		}
		return &Live{Primary: ir.PublisherSide}
	}
	leader, desired := s.Leader(), *s.desired
	// An import may not be allowed to read the connection of a reverse stream.
	if desired.Reverse == nil && s.Publisher.Incoming != nil {
		desired.Reverse = ir.ConnInfo{}
	}
	live := &Live{Primary: leader.Side, Whole: true, Reverse: s.Publisher.Incoming, Pending: switchovercheck.Pending(diff.Settle(s.Pair, &desired, false))}
	if gate := leader.Gate(); gate == ir.GateOpen || gate == "" {
		live.Writable = leader.Side
	}
	return live
}

func (s *survey) exists() bool {
	return s.Subscriber.Fence.Exists() || s.unreachable != nil || s.Publisher.Fence.Exists()
}

// refreshed holds what Read saw, for the plan that follows it at once.
func refreshed(c *reconcile.Client) *reconcile.RunMap[ir.Name, *survey] {
	return reconcile.RunMapOf[ir.Name, *survey](c)
}

// Read reads a switchover, which is nil if neither side has any of it.
func Read(ctx context.Context, c *reconcile.Client, prior *ir.Switchover) (*Live, error) {
	s, err := readSurvey(ctx, c, prior)
	if err != nil || !s.exists() {
		return nil, reconcile.UnlessNoDatabase(err)
	}
	refreshed(c).Put(prior.Database, prior.Subscription, s)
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
