package subscription

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Reach says how Terraform itself gets to a subscription's publisher.
type Reach struct {
	// Publisher is a key of the provider's publishers. It goes before ByConnInfo.
	Publisher  string
	ByConnInfo bool
}

// Asked reports whether the configuration gives any way.
func (r Reach) Asked() bool { return r.Publisher != "" || r.ByConnInfo }

func (r Reach) argument() check.Attribute {
	if r.Publisher != "" {
		return check.AtPublisher
	}
	return check.AtCheckPublisher
}

// pending fails for a name that the provider lacks, and reports whether the way is not known until apply.
func (r Reach) pending(c *reconcile.Client) (bool, error) {
	if r.Publisher == "" {
		return false, nil
	}
	cluster, err := c.Publishers.Find(r.Publisher)
	return cluster == nil, err
}

// source is the way to the database that one subscription reads.
type source struct {
	Reach
	client *reconcile.Client
	// connection is the subscription's, and may be nil.
	connection ir.ConnInfo
}

// use calls work with the server and the database.
func (s source) use(work func(cluster *pg.Cluster, database string) error) error {
	if s.Publisher == "" {
		if len(s.connection) == 0 {
			return errors.New("the subscription's connection settings are not known here")
		}
		server, err := connect.Remote(connect.Params(s.connection))
		if err != nil {
			return err
		}
		cluster := s.client.Cluster.Remote(server)
		defer cluster.Close()
		return work(cluster, cluster.Database())
	}
	cluster, err := s.client.Publishers.Find(s.Publisher)
	if err != nil {
		return err
	} else if cluster == nil {
		return errors.New("the publisher's settings are not known yet")
	}
	database := cmp.Or(cluster.Database(), string(s.connection.Database()))
	if database == "" {
		return errors.New("conninfo is not known here, so the publisher's entry must name its database")
	}
	return work(cluster, database)
}

func (s source) read(ctx context.Context, work func(*pg.Tx) error) error {
	return s.use(func(cluster *pg.Cluster, database string) error { return cluster.Read(ctx, database, work) })
}

// readPublisher takes a fixed number of round trips. formerSlot is the one that the subscription reads now, if any.
func (s source) readPublisher(ctx context.Context, subscription *ir.Subscription, formerSlot ir.Name) (*ir.Publisher, error) {
	publisher := &ir.Publisher{}
	err := s.read(ctx, func(tx *pg.Tx) (err error) {
		if err := reconcile.CheckNames(ctx, tx, subscription.Publications...); err != nil {
			return err
		}
		major, found, slots := reconcile.Major(tx), catalog.Publications{}, catalog.Slots{}
		statements := append(catalog.ReadPublications(major, found, catalog.WithFilterMark, subscription.Publications...),
			catalog.ReadServer(major, &publisher.Server), catalog.ReadPublicationNames(&publisher.Publications),
			catalog.ReadSettled(major, formerSlot, subscription.Publications, &publisher.Settled),
			catalog.ReadCapacity("", subscription.Slot, &publisher.Capacity), catalog.ReadInflows(major, &publisher.Subscriptions))
		statements = append(statements, catalog.MeasureSlots(major, slots, subscription.Slot, formerSlot)...)
		if subscription.Options[ir.Failover] == ir.On {
			statements = append(statements, catalog.ReadStandbys(&publisher.Standbys))
		}
		if err := tx.Run(ctx, statements...); err != nil {
			return err
		}
		publisher.LoginDatabase = ir.Name(tx.Database())
		publisher.Slot, publisher.FormerSlot = slots[subscription.Slot], slots[formerSlot]
		publisher.Sent, err = reconcile.ReadSent(ctx, tx, found, ir.Name(subscription.Connection["user"]))
		return err
	})
	return publisher, err
}

// peekTime bounds a look into a slot, which may have much WAL to decode.
const peekTime = 5 * time.Second

// peek looks at what the slot holds past the applied position. It waits for a worker that is about to fail or stop.
func (s source) peek(ctx context.Context, read func(ir.Major) pg.Statement) error {
	ctx, cancel := context.WithTimeout(ctx, peekTime)
	defer cancel()
	return reconcile.RetryWhile(ctx, ir.Probation, reconcile.IsSlotActive, func() error {
		return s.read(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, read(reconcile.Major(tx))) })
	})
}

// holdsChanges reports whether a disabled subscription's slot has anything for it.
func (s source) holdsChanges(ctx context.Context, database ir.Name, live *ir.Subscription) (bool, error) {
	peek, err := newPeek(ctx, s.client, database, live)
	if err != nil {
		return true, err
	}
	holds := true
	err = s.peek(ctx, func(major ir.Major) pg.Statement { return peek.ReadAny(major, &holds) })
	return holds, err
}

func newPeek(ctx context.Context, c *reconcile.Client, database ir.Name, live *ir.Subscription) (catalog.Peek, error) {
	peek := catalog.Peek{Subscription: live}
	err := c.ReadOne(ctx, database, func(ir.Major) pg.Statement { return catalog.ReadOrigin(live.Name, &peek.Applied) })
	return peek, err
}

// olderThanPublication makes a finding of a peek's error, if that is what it says.
func olderThanPublication(slot ir.Name, peekErr error) []check.Finding {
	refusal, refused := errors.AsType[*pg.Error](peekErr)
	if !refused || refusal.State != pgerrcode.UndefinedObject {
		return nil
	}
	return []check.Finding{linkcheck.SlotBeforePublication(slot, refusal.Message)}
}
