package subscription

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// drain is the wait, before a subscription stops, until every change committed so far has arrived.
type drain struct {
	source
	database ir.Name
	*snapshot
	// afterWriters is as for a barrier.
	afterWriters bool
}

// check finds what would keep it from succeeding. It only reads.
func (d drain) check(ctx context.Context) []check.Finding {
	if d.handedOver(ctx, d.database, d.live) {
		return nil
	}
	publisher, err := d.readPublisher(ctx, d.live, d.live.Slot)
	if err != nil {
		return linkcheck.NotDrainedBecause("the publisher cannot be asked: "+err.Error(), "Correct its entry in the provider's publishers.")
	}
	if wrong := linkcheck.WrongPublisher(ir.Link{Subscription: d.live, Publisher: publisher}, true); len(wrong) > 0 {
		return linkcheck.NotDrainedBecause(wrong[0].Problem, wrong[0].Remedy[0].Text)
	}
	if findings := linkcheck.Undrainable(d.live, d.status, publisher); len(findings) > 0 || d.live.Enabled {
		return findings
	}

	// It is not enabled for the wait, since it may have been disabled to keep later changes out.
	const enable = "Apply enabled = true first."
	if uncopied := d.status.Uncopied(); len(uncopied) > 0 {
		return linkcheck.NotDrainedBecause(fmt.Sprintf("it is disabled, and %s has not finished its first copy", uncopied[0]), enable)
	}
	switch holds, err := d.holdsChanges(ctx, d.database, d.live); {
	case err != nil:
		return linkcheck.NotDrainedBecause("it is disabled, and its slot cannot be looked into: "+err.Error(), enable)
	case holds:
		return linkcheck.NotDrainedBecause(fmt.Sprintf("it is disabled, and slot %s holds changes that it has not applied", d.live.Slot), enable)
	}
	return nil
}

// run returns the findings that refuse the stop.
func (d drain) run(ctx context.Context) ([]check.Finding, error) {
	if !d.live.Enabled {
		// A look into the slot sees only what has been flushed.
		err := d.use(func(cluster *pg.Cluster, database string) error {
			_, err := reconcile.EmitMark(ctx, cluster, database)
			return err
		})
		if err != nil {
			return linkcheck.NotDrainedBecause("the publisher cannot be asked: "+err.Error(), "Correct its entry in the provider's publishers."), ctx.Err()
		}
	}
	if findings := d.check(ctx); len(findings) > 0 || !d.live.Enabled {
		return findings, nil
	}
	err := barrier{source: d.source, database: d.database, subscription: d.live, everyTable: true, afterWriters: d.afterWriters}.pass(ctx)
	behind, isBehind := errors.AsType[*reconcile.BehindError](err)
	if !isBehind {
		return nil, err
	}
	findings := linkcheck.NotDrainedBecause(behind.Reason, "It is still enabled. Run again once it has caught up. The timeouts block sets how long the wait may take.")
	if behind.Stuck {
		findings = append(findings, check.AtLeast(check.RefuseApply, diagnoseNow(ctx, d.source, d.database, d.live.Name, d.status))...)
	}
	return findings, nil
}

// runForDrop is run, after which no prepared transaction may be left.
func (d drain) runForDrop(ctx context.Context) ([]check.Finding, error) {
	findings, err := d.run(ctx)
	if err != nil || len(findings) > 0 {
		return findings, err
	}
	status, err := readStatus(ctx, d.client, d.database, d.live.Name)
	return linkcheck.PreparedTransactions(status), err
}
