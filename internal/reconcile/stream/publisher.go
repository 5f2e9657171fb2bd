package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Publisher says how Terraform finds the database that a subscription reads.
type Publisher struct {
	Client *reconcile.Client
	// Entry is a key of the provider's publishers. If it is empty, Terraform connects with Connection.
	Entry string
	// Connection is the subscription's conninfo. It is nil where the role may not read that.
	Connection ir.ConnInfo
	// RecordedDatabase is the database that a switchover has noted, for when neither the entry nor Connection names one.
	RecordedDatabase ir.Name
}

// Pending reports whether the entry's settings are not known until apply. It fails for an entry that the provider lacks.
func (p Publisher) Pending() (bool, error) {
	if p.Entry == "" {
		return false, nil
	}
	cluster, err := p.Client.Publishers.Find(p.Entry)
	return cluster == nil, err
}

// FindByEntry gives the database that Entry leads to. Its connections are the client's to close.
func (p Publisher) FindByEntry() (Database, error) {
	cluster, err := p.Client.Publishers.Find(p.Entry)
	if err != nil {
		return Database{}, err
	}
	if cluster == nil {
		return Database{}, errors.New("the publisher's settings are not known yet")
	}
	name := cmp.Or(ir.Name(cluster.Database()), p.Connection.Database(), p.RecordedDatabase)
	if name == "" {
		return Database{}, fmt.Errorf("the subscription's conninfo is not known here, so the entry of publisher %q must name its database", p.Entry)
	}
	return Database{Cluster: cluster, Name: name}, nil
}

// Use calls work with the publisher's database. Without an Entry, the connection lasts only for that call.
func (p Publisher) Use(work func(Database) error) error {
	if p.Entry != "" {
		database, err := p.FindByEntry()
		if err != nil {
			return err
		}
		return work(database)
	}
	if len(p.Connection) == 0 {
		return errors.New("the subscription's connection settings are not known here")
	}
	server, err := connect.Remote(connect.Params(p.Connection))
	if err != nil {
		return err
	}
	cluster := p.Client.Cluster.Remote(server)
	defer cluster.Close()
	return work(Database{Cluster: cluster, Name: ir.Name(cluster.Database())})
}

// ReadTx runs work, which only reads, in the publisher's database.
func (p Publisher) ReadTx(ctx context.Context, work func(*pg.Tx) error) error {
	return p.Use(func(database Database) error { return database.ReadTx(ctx, work) })
}

// OnOwnServer gives the publisher's database, supposing that it is on the provider's own server.
func (p Publisher) OnOwnServer() Database { return OwnDatabase(p.Client, p.Connection.Database()) }

// IsOnOwnServer reports whether the publisher is seen to be on the provider's own server, whose address is own and which
// holds the subscriber's database. It connects to the publisher only if mayConnect is set and the addresses leave doubt.
func (p Publisher) IsOnOwnServer(ctx context.Context, subscriber ir.Name, own ir.Address, mayConnect bool) (bool, error) {
	if !own.Databases.Has(p.Connection.Database()) {
		return false, nil
	}
	if own.IsNamedBy(p.Connection) || p.Client.Cluster.HasAddressOf(p.Connection) {
		return true, nil
	}
	if !mayConnect || p.Connection.Database() == subscriber {
		return false, nil
	}
	var ofPublisher ir.Address
	err := p.ReadTx(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadAddress(&ofPublisher)...) })
	return ofPublisher.Started == own.Started, err
}
