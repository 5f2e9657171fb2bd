package subscription

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// create creates it disabled and then runs the other steps. If those fail nothing has been copied, so it drops the
// subscription again.
func (p *proposal) create(ctx context.Context, serverWarnings *pg.Warnings) (created bool, warnings []check.Finding, err error) {
	err = p.createDisabled(ctx)
	err = p.client.ConfirmCommit(ctx, p.Database, err, func(ctx context.Context, tx *pg.Tx) (bool, error) { return exists(ctx, tx, p.target.Name) })
	if err != nil {
		// The slot is made last, so only a statement that was cut short can leave it behind.
		state := pg.State(err)
		cutShort := !errors.Is(err, pg.ErrConnect) && (state == "" || state == pgerrcode.QueryCanceled || state == pgerrcode.AdminShutdown)
		if p.CreateSlot && cutShort {
			err = reconcile.WithAdvice(err, orphanAdvice(p.target.Slot))
		}
		return false, nil, err
	}

	warnings, err = p.checkCreated(ctx, *serverWarnings)
	if err == nil {
		err = p.refuseNewLoop(ctx)
	}
	if err == nil {
		err = execute(ctx, p.client, p.Database, p.steps[1:]...)
	}
	if err == nil || errors.Is(err, pg.ErrOutcomeUnknown) {
		return true, warnings, err
	}
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	dropErr := execute(ctx, p.client, p.Database, diff.Unsubscribe(p.target, !p.CreateSlot)...)
	return dropErr != nil, nil, err
}

// checkCreated finds what the plan could not know without the publisher. With a publication missing, there would be
// nothing for wait_for_sync to wait for, so it fails.
func (p *proposal) checkCreated(ctx context.Context, serverWarnings pg.Warnings) ([]check.Finding, error) {
	if p.publisher != nil {
		return nil, nil
	}
	status, err := readStatus(ctx, p.client, p.Database, p.target.Name)
	if err != nil {
		return nil, err
	}
	missing := missingPublications(serverWarnings)
	cut := check.CutPublications(p.target.Publications, missing)
	if err := p.client.Refuse(Subject(p.target.Name), cut, p.Waivers); err != nil {
		return nil, err
	}
	if len(status.Copied) == 0 && !p.facts.Server.Major.Has(ir.PublicationWarnings) {
		missing = append(missing, check.MissingPublication(fmt.Sprintf("publication %s does not exist on the publisher, or has no table", p.target.Publications)))
	} else if p.WaitForSync {
		if err := p.client.Refuse(Subject(p.target.Name), check.Refuse(missing), p.Waivers); err != nil {
			return nil, err
		}
	}
	findings, err := p.checkAdded(ctx, ir.SortedTables(status.Copied))
	return append(missing, findings...), err
}

// createDisabled runs the CREATE. When the publisher is another database of the same server, the new slot waits for
// the very transaction that asks for it, for ever. No address shows that for certain, so this watches for the slot to
// appear here, cancels the statement, which lets the slot finish, and runs it again with that slot.
func (p *proposal) createDisabled(ctx context.Context) error {
	if !p.CreateSlot {
		return execute(ctx, p.client, p.Database, p.steps[0])
	}
	namesake, err := p.readLocalSlot(ctx, p.client.Cluster)
	if err != nil {
		return err
	} else if namesake != nil {
		return execute(ctx, p.client, p.Database, p.steps[0])
	}

	publisherDatabase := ir.Name(cmp.Or(p.Desired.Connection["dbname"], p.Desired.Connection["user"]))
	errSameServer := errors.New("the publisher is on the same server")
	attempt, cancel := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		if err := p.awaitLocalSlot(attempt, publisherDatabase); err == nil {
			cancel(errSameServer)
		}
	})
	err = execute(attempt, p.client, p.Database, p.steps[0])
	cancel(nil)
	watching.Wait()
	if err == nil || !errors.Is(context.Cause(attempt), errSameServer) {
		return err
	}
	// A publisher with the same database name may be subscribing to this server just now, so the slot is not surely ours.
	if publisherDatabase == p.Database {
		return errors.New("the subscription would read its own database, or it and one in the other direction wait for each other; " +
			"give the resource the subscriber's provider or database, or order the two with depends_on")
	}
	return p.createWithLocalSlot(ctx, publisherDatabase)
}

// readLocalSlot looks for the subscription's slot on the subscriber's own server.
func (p *proposal) readLocalSlot(ctx context.Context, cluster *pg.Cluster) (*ir.SlotStatus, error) {
	found := catalog.Slots{}
	err := cluster.Read(ctx, string(p.Database), func(tx *pg.Tx) error {
		return tx.Run(ctx, catalog.ReadSlots(reconcile.Major(tx), found, p.target.Slot))
	})
	return found[p.target.Slot], err
}

// awaitLocalSlot returns once the slot is being created in that database of the subscriber's own server, or ctx ends.
func (p *proposal) awaitLocalSlot(ctx context.Context, database ir.Name) error {
	// Most creates are over by then, and need no extra connection.
	if err := pg.Sleep(ctx, 500*time.Millisecond); err != nil {
		return err
	}
	extra := p.client.Cluster.ExtraConnection()
	defer extra.Close()
	return reconcile.Poll(ctx, func() (bool, error) {
		slot, _ := p.readLocalSlot(ctx, extra) // A failed look is simply repeated.
		return slot != nil && slot.Database == database && slot.PID != 0 && slot.Position == "", nil
	})
}

func (p *proposal) createWithLocalSlot(ctx context.Context, publisherDatabase ir.Name) error {
	var live *ir.SlotStatus
	err := reconcile.Poll(ctx, func() (idle bool, err error) {
		live, err = p.readLocalSlot(ctx, p.client.Cluster)
		return live == nil || live.PID == 0, err
	})
	slot := &ir.Slot{Name: p.target.Slot, Plugin: ir.OutputPlugin, Options: map[ir.Option]ir.Setting{ir.Failover: p.target.Options[ir.Failover]}}
	// The walsender gives the slot up if it notices first that its client has gone.
	if err == nil && live == nil {
		err = execute(ctx, p.client, publisherDatabase, diff.Slot(nil, slot)...)
	}
	if err != nil {
		return err
	}
	err = execute(ctx, p.client, p.Database, diff.CreateSubscription{Subscription: p.target, CopyData: p.CopyData})
	if err == nil || errors.Is(err, pg.ErrOutcomeUnknown) {
		return err
	}
	stillActive := func(_ diff.Step, err error) bool { return reconcile.IsSlotActive(err) }
	dropErr := p.client.Execute(ctx, p.Database, diff.Slot(slot, nil), stillActive)
	if dropErr != nil {
		return reconcile.WithAdvice(err, orphanAdvice(slot.Name))
	}
	return err
}
