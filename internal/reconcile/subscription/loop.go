package subscription

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// mayCloseLoop reports whether the change lets changes in that did not come in before.
func (p *proposal) mayCloseLoop() bool {
	return p.live == nil || !p.live.Enabled || len(p.added) > 0 || p.link().Subscription.Options[ir.Origin] != p.live.Options[ir.Origin]
}

// checkLoops looks among the publisher's subscriptions for those that send this one's tables back.
func (p *proposal) checkLoops(ctx context.Context, inflows []ir.Inflow) ([]check.Finding, error) {
	if !p.Desired.Enabled || len(inflows) == 0 {
		return nil, nil
	}
	slots, publications := catalog.Slots{}, catalog.Publications{}
	var names ir.Names
	for _, inflow := range inflows {
		names = append(names, inflow.Publications...)
	}
	err := p.client.Read(ctx, p.Database, func(tx *pg.Tx) error {
		major := reconcile.Major(tx)
		return tx.Run(ctx, append(catalog.ReadPublications(major, publications, catalog.WithoutFilterText, names...), catalog.MeasureSlots(major, slots)...)...)
	})
	var findings []check.Finding
	for _, inflow := range inflows {
		// A chain of servers often gives each link's slot the same name, and this server's is then for the next one down.
		slot := slots[inflow.Slot]
		if slot == nil || slot.Database != p.Database || !p.mayRead(ctx, inflow, slot) {
			continue
		}
		read := slices.DeleteFunc(publications.Sorted(), func(publication *ir.Publication) bool { return !inflow.Publications.Has(publication.Name) })
		findings = append(findings, linkcheck.Loops(p.client.Checker(&p.facts), p.link(), linkcheck.ReturnStream{Inflow: inflow, Publications: read}, p.mayCloseLoop())...)
	}
	return findings, err
}

// mayRead reports whether the publisher's subscription can be the consumer of this server's slot. Where the two do not
// fit, it reads the subscription again, since a busy worker moves the slot on between two readings.
func (p *proposal) mayRead(ctx context.Context, inflow ir.Inflow, slot *ir.SlotStatus) bool {
	if inflow.MayRead(slot, inflow) {
		return true
	}
	later, err := p.readInflows(ctx)
	if err != nil {
		return true
	}
	return slices.ContainsFunc(later, func(again ir.Inflow) bool { return again.Name == inflow.Name && inflow.MayRead(slot, again) })
}

// readInflows reads the subscriptions of the publisher's database.
func (p *proposal) readInflows(ctx context.Context) ([]ir.Inflow, error) {
	var inflows []ir.Inflow
	err := p.source().read(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadInflows(reconcile.Major(tx), &inflows)) })
	return inflows, err
}

// refuseNewLoop looks again once this change shows, because the same run may be making the other direction. One of the
// two then sees the other. A subscription that is new since the first look counts even while it is disabled.
func (p *proposal) refuseNewLoop(ctx context.Context) error {
	if p.publisher == nil || !p.Desired.Enabled || !p.mayCloseLoop() {
		return nil
	}
	inflows, err := p.readInflows(ctx)
	// The first look stands, and the next plan takes another.
	if err != nil {
		return ctx.Err()
	}
	findings, err := p.checkLoops(ctx, slices.DeleteFunc(inflows, func(inflow ir.Inflow) bool {
		return !inflow.Enabled && slices.ContainsFunc(p.publisher.Subscriptions, func(known ir.Inflow) bool { return known.Name == inflow.Name })
	}))
	if err != nil {
		return err
	}
	return p.client.Refuse(Subject(p.Desired.Name), findings, p.Waivers)
}

// breakNewLoop is refuseNewLoop for a subscription that is running already, which it disables.
func (p *proposal) breakNewLoop(ctx context.Context) error {
	err := p.refuseNewLoop(ctx)
	if !reconcile.RefusedFor(check.ReplicationLoop)(err) {
		return err
	}
	if err := execute(ctx, p.client, p.Database, diff.SetEnabled{Subscription: p.Desired.Name}); err != nil {
		return err
	}
	return reconcile.RefusedAfter(err, "The other direction was made at the same time, so this subscription has been disabled. Look for rows that came back.")
}
