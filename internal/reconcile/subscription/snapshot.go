package subscription

import (
	"context"
	"maps"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// Live is a subscription with its tables.
type Live struct {
	*ir.Subscription
	Tables ir.OIDs
	// Held is set while a switchover has made the subscriber the primary.
	Held bool
	// AwaitsPublisher is set for a disabled subscription whose switchover cannot reach the publisher. Only Read sets it.
	AwaitsPublisher bool
	// StoppedAt is for Past, unless Tables is empty.
	StoppedAt string
}

// Read reads a subscription, which is nil if it or its database is gone. The plan that follows uses the same reading.
func Read(ctx context.Context, c *reconcile.Client, database, name ir.Name) (*Live, error) {
	s, err := readSnapshot(ctx, stream.OwnDatabase(c, database), name)
	if err != nil || s.live == nil {
		return nil, reconcile.UnlessNoDatabase(err)
	}
	reconcile.SaveReading(c, database, name, &s)
	live := s.subscription()
	live.AwaitsPublisher = s.awaitsPublisher(ctx, c)
	return live, nil
}

// awaitsPublisher keeps a failover possible. Enabling such a subscription is of no use, and its wait_for_sync would fail
// the run before the switchover's turn. disable_on_error, or a failover that was cut short, leaves it so.
func (s snapshot) awaitsPublisher(ctx context.Context, c *reconcile.Client) bool {
	record := s.fence(s.live.Name)
	if s.live.Enabled || record.Gate != ir.GateClosed || s.held() {
		return false
	}
	publisher, err := stream.Publisher{Client: c, Entry: record.Publisher, RecordedDatabase: record.PublisherDatabase}.FindByEntry()
	if err != nil {
		return false
	}
	var now ir.Instant
	err = publisher.Query(ctx, catalog.ReadClock(&now))
	return pg.IsUnreachable(err) || reconcile.IsNoDatabase(err)
}

func readSnapshot(ctx context.Context, subscriber stream.Database, name ir.Name) (snapshot, error) {
	s := snapshot{database: subscriber.Name}
	err := subscriber.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		major := reconcile.Major(tx)
		alongside := append(catalog.ReadStatus(major, name, &s.status),
			catalog.ReadServer(major, &s.server), catalog.ReadSubscriptionNames(&s.names), catalog.ReadCapacity(name, "", &s.capacity),
			catalog.ReadFenceRecords(ir.SubscriberSide, &s.fences), catalog.ReadDisplacedTables(name, &s.displaced))
		alongside = append(alongside, catalog.ReadOrigin(name, &s.applied), catalog.ReadMoment(major, &s.moment))
		s.live, err = catalog.ReadSubscription(ctx, tx, name, alongside...)
		return err
	})
	for _, record := range s.fences {
		if record.ReadOnly {
			subscriber.Cluster.NoteReadOnlyByFence(string(subscriber.Name))
		}
	}
	return s, err
}

func (s snapshot) subscription() *Live {
	if s.live == nil {
		return nil
	}
	return &Live{Subscription: s.live, Tables: s.status.OIDs, Held: s.held(), StoppedAt: s.stoppedAt()}
}

// formerTables holds the tables of a subscription that a refresh has found gone.
type formerTables []ir.TableName

// NoteVanished tells the plan that creates a subscription again which tables it had. Terraform discards the private state in between.
func NoteVanished(c *reconcile.Client, database, name ir.Name, tables ir.OIDs) {
	reconcile.SaveReading(c, database, name, new(formerTables(ir.SortedTables(tables))))
}

// FindRecreated picks, from the tables that were subscribed, those that are not subscribed now and whose name another table
// has taken. It gives each with its former OID.
func FindRecreated(ctx context.Context, c *reconcile.Client, database ir.Name, was, now ir.OIDs) (ir.OIDs, error) {
	left, namesakes := maps.Clone(was), ir.OIDs{}
	maps.DeleteFunc(left, func(table ir.TableName, _ uint32) bool { return now[table] != 0 })
	if len(left) == 0 {
		return nil, nil
	}
	err := stream.OwnDatabase(c, database).Query(ctx, catalog.ReadOIDs(ir.SortedTables(left), namesakes))
	maps.DeleteFunc(left, func(table ir.TableName, oid uint32) bool { return namesakes[table] == 0 || namesakes[table] == oid })
	return left, err
}

// Names names every subscription of a database.
func Names(ctx context.Context, c *reconcile.Client, database ir.Name) (ir.Names, error) {
	var names ir.Names
	err := stream.OwnDatabase(c, database).Query(ctx, catalog.ReadSubscriptionNames(&names))
	return names, err
}

// exists is for a statement whose answer was lost.
func exists(ctx context.Context, tx *pg.Tx, name ir.Name) (bool, error) {
	var names ir.Names
	err := tx.Run(ctx, catalog.ReadSubscriptionNames(&names))
	return names.Has(name), err
}
