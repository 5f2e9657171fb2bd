package subscription

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// When the publisher is another database of the subscriber's own server, the slot that CREATE SUBSCRIPTION asks for waits
// for that very statement, for ever. The provider then makes the slot first.

// unsentError is a create that was given up before it could leave a slot behind.
type unsentError struct{ error }

var errReadsItself = errors.New("the subscription would read its own database, or it and one in the other direction wait for each other; " +
	"give the resource the subscriber's provider or database, or order the two with depends_on")

func (p *proposal) publisherDatabase() ir.Name { return p.Desired.Connection.Database() }

// createDisabled runs the CREATE.
func (p *proposal) createDisabled(ctx context.Context) error {
	if !p.CreateSlot {
		return execute(ctx, p.client, p.Database, p.steps[0])
	}
	var own ir.Address
	slots := catalog.Slots{}
	err := p.client.Read(ctx, p.Database, func(tx *pg.Tx) error {
		return tx.Run(ctx, append(catalog.ReadAddress(&own), catalog.ReadSlots(reconcile.Major(tx), slots, p.target.Slot))...)
	})
	if err != nil {
		return err
	}
	isOwnServer, err := p.readsOwnServer(ctx, own)
	switch hasNamesake := slots[p.target.Slot] != nil; {
	case err != nil:
		return err
	case isOwnServer && hasNamesake:
		return unsentError{reconcile.WithAdvice(fmt.Errorf("replication slot %q already exists", p.target.Slot), useOrDropSlot)}
	case isOwnServer && p.publisherDatabase() == p.Database:
		return unsentError{errReadsItself}
	case isOwnServer:
		return p.createWithLocalSlot(ctx)
	case hasNamesake:
		return execute(ctx, p.client, p.Database, p.steps[0])
	}
	return p.createAndWatch(ctx)
}

// readsOwnServer reports whether the publisher is seen to be on the subscriber's server, which is at own.
func (p *proposal) readsOwnServer(ctx context.Context, own ir.Address) (bool, error) {
	if !own.Databases.Has(p.publisherDatabase()) {
		return false, nil
	}
	if own.IsNamedBy(p.Desired.Connection) || p.client.Cluster.HasAddressOf(p.Desired.Connection) {
		return true, nil
	}
	if p.publisher == nil || p.publisherDatabase() == p.Database {
		return false, nil
	}
	var ofPublisher ir.Address
	err := p.source().read(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadAddress(&ofPublisher)...) })
	return ofPublisher.Started == own.Started, err
}

// createAndWatch is for an address that may yet be another name of the subscriber's server. It watches for the slot to appear
// there, cancels the statement, which lets the slot finish, and runs it again with that slot.
func (p *proposal) createAndWatch(ctx context.Context) error {
	errSameServer := errors.New("the publisher is on the same server")
	attempt, cancel := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		if err := p.awaitLocalSlot(attempt); err == nil {
			cancel(errSameServer)
		}
	})
	err := execute(attempt, p.client, p.Database, p.steps[0])
	cancel(nil)
	watching.Wait()
	if err == nil || !errors.Is(context.Cause(attempt), errSameServer) {
		return err
	}
	// A publisher with the same database name may be subscribing to this server just now, so the slot is not surely ours.
	if p.publisherDatabase() == p.Database {
		return errReadsItself
	}
	return p.createWithLocalSlot(ctx)
}

// readLocalSlot looks for the subscription's slot on the subscriber's own server.
func (p *proposal) readLocalSlot(ctx context.Context, cluster *pg.Cluster) (*ir.SlotStatus, error) {
	found := catalog.Slots{}
	err := cluster.Read(ctx, string(p.Database), func(tx *pg.Tx) error {
		return tx.Run(ctx, catalog.ReadSlots(reconcile.Major(tx), found, p.target.Slot))
	})
	return found[p.target.Slot], err
}

// awaitLocalSlot returns once the slot is being created on the subscriber's own server, or ctx ends.
func (p *proposal) awaitLocalSlot(ctx context.Context) error {
	// Most creates are over by then, and need no extra connection.
	if err := pg.Sleep(ctx, 500*time.Millisecond); err != nil {
		return err
	}
	extra := p.client.Cluster.ExtraConnection()
	defer extra.Close()
	return reconcile.Poll(ctx, func() (bool, error) {
		slot, _ := p.readLocalSlot(ctx, extra) // A failed look is simply repeated.
		return slot != nil && slot.Database == p.publisherDatabase() && slot.PID != 0 && slot.Position == "", nil
	})
}

func (p *proposal) createWithLocalSlot(ctx context.Context) error {
	var live *ir.SlotStatus
	err := reconcile.Poll(ctx, func() (idle bool, err error) {
		live, err = p.readLocalSlot(ctx, p.client.Cluster)
		return live == nil || live.PID == 0, err
	})
	slot := &ir.Slot{Name: p.target.Slot, Plugin: ir.OutputPlugin, Options: map[ir.Option]ir.Setting{ir.Failover: p.target.Options[ir.Failover]}}
	// After a cancel, the walsender gives the slot up if it notices first that its client has gone.
	if err == nil && live == nil {
		err = p.changeLocalSlot(ctx, diff.Slot(nil, slot))
	}
	if err != nil {
		return err
	}
	err = execute(ctx, p.client, p.Database, diff.CreateSubscription{Subscription: p.target, CopyData: p.CopyData})
	if err == nil || errors.Is(err, pg.ErrOutcomeUnknown) {
		return err
	}
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	if dropErr := p.changeLocalSlot(ctx, diff.Slot(slot, nil)); dropErr != nil {
		return reconcile.WithAdvice(err, orphanAdvice(slot.Name))
	}
	return err
}

// changeLocalSlot turns to the subscription's own login where the provider's lacks REPLICATION, or CONNECT on the
// publisher's database.
func (p *proposal) changeLocalSlot(ctx context.Context, steps []diff.Step) error {
	stillActive := func(_ diff.Step, err error) bool { return reconcile.IsSlotActive(err) }
	err := p.client.Execute(ctx, p.publisherDatabase(), steps, stillActive)
	if !isDenied(err) {
		return err
	}
	asSubscription := p.client.Cluster.AsLogin(p.Desired.Connection["user"], p.Desired.Connection["password"])
	defer asSubscription.Close()
	err = p.client.On(asSubscription).Execute(ctx, p.publisherDatabase(), steps, stillActive)
	if !isDenied(err) {
		return err
	}
	return unsentError{reconcile.WithAdvice(err, "The publisher is on the subscriber's own server, so the provider makes the slot, as its own role or as the one in conninfo. "+
		"Check conninfo and the password, or make the slot with a postgresql_replication_slot and set create_slot = false.")}
}

func isDenied(err error) bool {
	return pg.State(err) == pgerrcode.InsufficientPrivilege || errors.Is(err, pg.ErrConnect)
}
