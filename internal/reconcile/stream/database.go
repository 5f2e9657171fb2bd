// Package stream holds what the subscription, the comparison and the switchover share: the databases at the two ends of
// a subscription, every wait on them, and the executor of steps.
package stream

import (
	"context"
	"fmt"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Database is one database of one server.
type Database struct {
	Cluster *pg.Cluster
	Name    ir.Name
	// Title names the database in the errors of its reads. It is empty where the caller says which end an error is from.
	Title string
}

// OwnDatabase gives a database on the provider's own server.
func OwnDatabase(c *reconcile.Client, name ir.Name) Database {
	return Database{Cluster: c.Cluster, Name: name}
}

// WithExtraConnection gives the same database with a connection outside the pool. The caller closes its Cluster.
func (d Database) WithExtraConnection() Database {
	d.Cluster = d.Cluster.ExtraConnection()
	return d
}

// WithTitle puts the database's Title, if it has one, in front of an error.
func (d Database) WithTitle(err error) error {
	if err == nil || d.Title == "" {
		return err
	}
	return fmt.Errorf("on %s: %w", d.Title, err)
}

// ReadTx runs work, which only reads.
func (d Database) ReadTx(ctx context.Context, work func(*pg.Tx) error) error {
	return d.WithTitle(d.Cluster.Read(ctx, string(d.Name), work))
}

// WriteTx runs work in one transaction, which it commits unless work fails.
func (d Database) WriteTx(ctx context.Context, work func(*pg.Tx) error) error {
	return d.Cluster.Write(ctx, string(d.Name), work)
}

// RolledBackTx runs work in one transaction, which it always rolls back.
func (d Database) RolledBackTx(ctx context.Context, work func(*pg.Tx) error) error {
	return d.Cluster.WriteAndRollBack(ctx, string(d.Name), work)
}

// Read sends queries that depend on the server's version, in one round trip.
func (d Database) Read(ctx context.Context, statements func(ir.Major) []pg.Statement) error {
	return d.ReadTx(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, statements(reconcile.Major(tx))...) })
}

// Query sends queries that suit every version, in one round trip.
func (d Database) Query(ctx context.Context, statements ...pg.Statement) error {
	return d.ReadTx(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, statements...) })
}

// ReadStatus reads the state of a subscription's workers, tables and sequences.
func (d Database) ReadStatus(ctx context.Context, subscription ir.Name) (ir.Status, error) {
	var status ir.Status
	err := d.Read(ctx, func(major ir.Major) []pg.Statement { return catalog.ReadStatus(major, subscription, &status) })
	return status, err
}

// ReadOrigin gives the end of the last transaction that a subscription applied, or "" if the role may not see that.
func (d Database) ReadOrigin(ctx context.Context, subscription ir.Name) (string, error) {
	var applied string
	err := d.Query(ctx, catalog.ReadOrigin(subscription, &applied))
	return applied, err
}

// RunInOneTrip sends whole transactions in one round trip. Each must be safe to repeat.
func (d Database) RunInOneTrip(ctx context.Context, transactions ...[]pg.Statement) error {
	return d.Cluster.RunInOneTrip(ctx, string(d.Name), transactions...)
}
