package comparison

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// This file finds the tables that no stream carries, and by which the two sides differ all the same.

// findLeftPartitions notes the subscriber's partitions that hold rows, and that the publisher's table no longer has. A refresh
// takes such a partition out of the subscription, and leaves its rows in the table.
func (c *comparer) findLeftPartitions(ctx context.Context, sent ir.Sent) error {
	var roots []ir.TableName
	for _, table := range sent.Relations.All() {
		if table.Kind == ir.KindPartitioned && table.Parent.IsZero() {
			roots = append(roots, table.Name)
		}
	}
	if len(roots) == 0 {
		return nil
	}
	onPublisher, err := c.publisher.readRelations(ctx, catalog.Scope{Tables: roots})
	if err != nil {
		return err
	}
	onSubscriber, err := c.subscriber.readRelations(ctx, catalog.Scope{Tables: roots})
	if err != nil {
		return err
	}
	isSubscribed := func(name ir.TableName) bool { return onSubscriber.Get(name).Subscribed }
	left := slices.DeleteFunc(slices.Clone(onSubscriber.All()), func(table *ir.Table) bool {
		return table.Kind != ir.KindTable || table.Parent.IsZero() || onPublisher.Get(table.Name) != nil || slices.ContainsFunc(onSubscriber.Lineage(table), isSubscribed)
	})
	filled, err := c.subscriber.ReadMayHoldRows(ctx, left)
	for name := range filled {
		c.uncarried[name] = &Result{Table: name, Skipped: NotPublished, WhySkipped: "it is a partition that holds rows, and the primary's table does not have it; detach or drop it"}
	}
	return err
}

func (s *side) readRelations(ctx context.Context, scope catalog.Scope) (tables *ir.Tables, err error) {
	err = s.Read(ctx, func(major ir.Major) []pg.Statement { return []pg.Statement{catalog.ReadTables(major, scope, &tables)} })
	return tables, err
}

// findNewTables notes the tables that have come since a switch, and that the reverse stream has not taken in. Those are what
// the forward publications send, and the new primary's new tables that hold rows and belong on both sides.
func (c *comparer) findNewTables(ctx context.Context, forward *ir.Subscription) error {
	primary, follower := c.publisher, c.subscriber
	publications := catalog.Publications{}
	var sent ir.Sent
	err := follower.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		if err := tx.Run(ctx, catalog.ReadPublications(reconcile.Major(tx), publications, catalog.WithoutFilterText, forward.Publications...)...); err != nil {
			return err
		}
		sent, err = stream.ReadSent(ctx, tx, publications.Sorted())
		return err
	})
	if err != nil {
		return err
	}
	var newer []ir.TableName
	if err := primary.Query(ctx, catalog.ReadTablesNewerThan(c.Subscription, &newer)); err != nil {
		return err
	}
	scope := catalog.Scope{Tables: slices.Concat(newer, ir.SortedTables(sent.Sources))}
	onPrimary, err := primary.readRelations(ctx, scope)
	if err != nil {
		return err
	}
	onFollower, err := follower.readRelations(ctx, scope)
	if err != nil {
		return err
	}

	isCarried := func(table *ir.Table) bool {
		return slices.ContainsFunc(onPrimary.Lineage(table), func(name ir.TableName) bool {
			_, subscribed := c.status.Copied[name]
			return subscribed
		})
	}
	var candidates []*ir.Table
	for _, table := range onPrimary.All() {
		wouldBeSent := func(p *ir.Publication) bool { return p.IncludesDirectly(table) }
		shared := onFollower.Get(table.Name) != nil || onFollower.Get(table.Parent) != nil || slices.ContainsFunc(publications.Sorted(), wouldBeSent)
		if table.StoresRows() && shared && !isCarried(table) {
			candidates = append(candidates, table)
		}
	}
	filled, err := primary.ReadMayHoldRows(ctx, candidates)
	for name := range filled {
		c.uncarried[name] = &Result{Table: name, Skipped: NotFollowing,
			WhySkipped: "it has come since the switch, and the reverse stream does not carry its rows; create and publish it on the publisher, and apply the switchover"}
	}
	return err
}
