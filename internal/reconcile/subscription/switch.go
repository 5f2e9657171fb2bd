package subscription

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// checkSwitch judges a change of the publications or the slot.
func (p *proposal) checkSwitch(ctx context.Context) {
	if p.live == nil {
		return
	}
	p.switchOver = linkcheck.SourceChange{
		Live: p.live, Desired: p.Desired, Status: p.status, Publisher: p.publisher, Asked: p.Reach.Asked(), NeedsProof: p.Reach.Publisher != "",
	}
	if p.publisher != nil && p.publisher.FormerSlot != nil && !p.live.Enabled && p.switchOver.ChangesSlot() {
		holds, _ := p.source().holdsChanges(ctx, p.Database, p.live) // Where that is not known, it is taken to.
		p.switchOver.Emptied = !holds
	}
	if p.switchOver.GoesBack() {
		peek, _ := newPeek(ctx, p.client, p.Database, p.live) // Without the origin, the finding only warns.
		p.findings = append(p.findings, p.switchOver.Repeats(peek.Applied)...)
	}
	if !p.publisherPending {
		p.findings = slices.Concat(p.findings, p.switchOver.Findings(), p.switchOver.SlotLeftBehind(), p.checkReselection(ctx))
	}
}

// checkReselection compares what the former and the new publications send of the tables that stay. It only warns, so an
// apply does not ask.
func (p *proposal) checkReselection(ctx context.Context) []check.Finding {
	if !p.planning || p.publisher == nil || slices.Equal(p.live.Publications, p.Desired.Publications) {
		return nil
	}
	var facts ir.Facts
	before, after := catalog.Publications{}, catalog.Publications{}
	err := p.source().read(ctx, func(tx *pg.Tx) error {
		major := reconcile.Major(tx)
		return tx.Run(ctx, slices.Concat(
			catalog.ReadPublications(major, before, catalog.WithFilterText, p.live.Publications...),
			catalog.ReadPublications(major, after, catalog.WithFilterText, p.Desired.Publications...),
			[]pg.Statement{catalog.ReadTables(major, catalog.Scope{Tables: ir.SortedTables(p.publisher.Tables)}, &facts.Tables)})...)
	})
	if err != nil {
		return []check.Finding{linkcheck.Unreachable(p.Reach.argument(), err)}
	}
	// One that the run has yet to create is judged when the apply plans again.
	if len(after) < len(p.Desired.Publications) {
		return nil
	}
	return publishing.Reselected(p.client.Checker(&facts), before.Sorted(), after.Sorted())
}

// optionalWait bounds the wait before publications are only given up, whose failure does not stop the apply.
const optionalWait = 10 * time.Second

// catchUp fails unless the switch is now safe, or may go ahead all the same. In that case it returns the warnings.
func (p *proposal) catchUp(ctx context.Context) (passed bool, warnings []check.Finding, err error) {
	wait := ctx
	if !slices.ContainsFunc(p.switchOver.NotCaughtUp(""), check.Finding.StopsApply) {
		var cancel context.CancelFunc
		wait, cancel = context.WithTimeout(ctx, optionalWait)
		defer cancel()
	}
	err = barrier{
		source: p.source(), database: p.Database, subscription: p.live,
		afterWriters: true, everyTable: p.switchOver.ChangesPublications(), lockPatience: 3 * optionalWait,
	}.pass(wait)
	behind, isBehind := errors.AsType[*reconcile.BehindError](err)
	if !isBehind {
		return err == nil, nil, err
	}
	warnings = p.switchOver.NotCaughtUp(behind.Reason)
	if err := p.client.Refuse(Subject(p.Desired.Name), warnings, p.Waivers); err != nil {
		return false, nil, err
	}
	if ctx.Err() != nil {
		return false, nil, fmt.Errorf("%s: %w", behind.Reason, ctx.Err())
	}
	return false, warnings, nil
}
