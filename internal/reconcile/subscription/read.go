package subscription

import (
	"context"
	"maps"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Live is a subscription with its tables.
type Live struct {
	*ir.Subscription
	Tables ir.OIDs
	// Held is set while a switchover has made the subscriber the primary.
	Held bool
}

// snapshot is a subscription with what it is judged by.
type snapshot struct {
	// live is nil if it does not exist.
	live   *ir.Subscription
	status ir.Status
	// names holds those of all the database's subscriptions.
	names    ir.Names
	facts    ir.Facts
	capacity ir.Capacity
	// fence is the record of its switchover, if it has one, and fences holds all of the database's by their stems.
	fence  ir.FenceRecord
	fences map[ir.Name]ir.FenceRecord
	// asides holds the tables that a recopy was cut off with.
	asides []ir.Aside
}

func readSnapshot(ctx context.Context, c *reconcile.Client, database, name ir.Name) (*snapshot, error) {
	s := &snapshot{}
	err := c.Read(ctx, database, func(tx *pg.Tx) (err error) {
		alongside := append(catalog.ReadStatus(reconcile.Major(tx), name, &s.status),
			catalog.ReadServer(reconcile.Major(tx), &s.facts.Server), catalog.ReadSubscriptionNames(&s.names), catalog.ReadCapacity(name, "", &s.capacity),
			catalog.ReadFenceRecords(ir.SubscriberSide, &s.fences), catalog.ReadAsides(name, &s.asides))
		s.live, err = catalog.ReadSubscription(ctx, tx, name, alongside...)
		return err
	})
	s.fence = s.fences[ir.SwitchoverStem(database, name)]
	return s, err
}

// readRoles adds what the privileges of a change to the subscription are judged by.
func (s *snapshot) readRoles(ctx context.Context, tx *pg.Tx, newOwner ir.Name) error {
	roles := []ir.Name{ir.CreateSubscriptionRole, newOwner}
	if s.live != nil {
		roles = append(roles, s.live.Owner)
	}
	return tx.Run(ctx, catalog.ReadRoles(reconcile.Major(tx), ir.NewNames(roles...), &s.facts))
}

// refreshed holds what Read saw, for the plan that follows it at once.
func refreshed(c *reconcile.Client) *reconcile.RunMap[ir.Name, *snapshot] {
	return reconcile.RunMapOf[ir.Name, *snapshot](c)
}

// Read reads a subscription, which is nil if it or its database is gone.
func Read(ctx context.Context, c *reconcile.Client, database, name ir.Name) (*Live, error) {
	s, err := readSnapshot(ctx, c, database, name)
	if err != nil || s.live == nil {
		return nil, reconcile.UnlessNoDatabase(err)
	}
	refreshed(c).Put(database, name, s)
	return s.subscription(), nil
}

func (s *snapshot) subscription() *Live {
	if s.live == nil {
		return nil
	}
	return &Live{Subscription: s.live, Tables: s.status.OIDs, Held: s.held()}
}

// FindRecreated picks, from the tables that were subscribed, those that are not now and whose name another table has
// taken. It gives each as it was.
func FindRecreated(ctx context.Context, c *reconcile.Client, database ir.Name, was, now ir.OIDs) (ir.OIDs, error) {
	left, namesakes := maps.Clone(was), ir.OIDs{}
	maps.DeleteFunc(left, func(table ir.TableName, _ uint32) bool { return now[table] != 0 })
	if len(left) == 0 {
		return nil, nil
	}
	err := c.ReadOne(ctx, database, func(ir.Major) pg.Statement { return catalog.ReadOIDs(ir.SortedTables(left), namesakes) })
	maps.DeleteFunc(left, func(table ir.TableName, oid uint32) bool { return namesakes[table] == 0 || namesakes[table] == oid })
	return left, err
}

type formerTables []ir.TableName

// vanished holds the tables of each subscription that a refresh has found gone.
func vanished(c *reconcile.Client) *reconcile.RunMap[ir.Name, *formerTables] {
	return reconcile.RunMapOf[ir.Name, *formerTables](c)
}

// NoteVanished tells the plan that follows which tables a subscription had.
func NoteVanished(c *reconcile.Client, database, name ir.Name, tables ir.OIDs) {
	vanished(c).Put(database, name, new(formerTables(ir.SortedTables(tables))))
}

// Names names every subscription of a database.
func Names(ctx context.Context, c *reconcile.Client, database ir.Name) (ir.Names, error) {
	var names ir.Names
	err := c.ReadOne(ctx, database, func(ir.Major) pg.Statement { return catalog.ReadSubscriptionNames(&names) })
	return names, err
}

func readStatus(ctx context.Context, c *reconcile.Client, database, name ir.Name) (ir.Status, error) {
	return reconcile.Place{Cluster: c.Cluster, Database: database}.ReadStatus(ctx, name)
}

// readFilled returns those of the tables that are seen to hold rows. It does not wait for one that is locked.
func readFilled(ctx context.Context, c *reconcile.Client, database ir.Name, tables []ir.TableName) ([]ir.TableName, error) {
	var filled []ir.TableName
	err := c.Read(ctx, database, func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadFilled(tables, false, &filled)...) })
	return filled, err
}

// exists is for a statement whose answer was lost.
func exists(ctx context.Context, tx *pg.Tx, name ir.Name) (bool, error) {
	var names ir.Names
	err := tx.Run(ctx, catalog.ReadSubscriptionNames(&names))
	return names.Has(name), err
}
