package subscription

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Planned is what a create or a change would do.
type Planned struct {
	reconcile.Plan
	// Refreshes is set when the configuration or the publisher calls for a refresh, and the change makes one.
	Refreshes bool
	// Recopies is set when the apply has tables to put back or copy again, or such a copy to wait for.
	Recopies bool
	// Connected is set when the server is seen to hold the desired connection already, password included.
	Connected bool
}

// Plan runs every check on a create or a change. It only reads. An empty Database is one not known yet.
func Plan(ctx context.Context, c *reconcile.Client, change Change) (Planned, error) {
	unknown := Planned{Plan: reconcile.Plan{Incomplete: true}}
	if c.Offline() || change.Database == "" {
		return unknown, nil
	}
	var err error
	s := refreshed(c).Take(change.Database, change.currentName())
	if s == nil {
		s, err = readSnapshot(ctx, c, change.Database, change.currentName())
	}
	if err != nil {
		return unknown, reconcile.UnlessNoDatabase(err)
	}
	p := &proposal{Change: change, snapshot: s, client: c, planning: true}
	if err := p.propose(ctx); err != nil {
		return unknown, err
	}
	if p.held() && !change.Partial {
		return Planned{Plan: c.Plan(Subject(change.Desired.Name), p.findings, change.Waivers, p.steps)}, nil
	}
	filled, err := p.predictFilled(ctx)
	if err != nil {
		return unknown, err
	}
	broken, err := p.checkHealth(ctx)
	if err != nil {
		return unknown, err
	}

	setBack, err := p.predictSetBack(ctx)
	if err != nil {
		return unknown, err
	}
	uncopied, err := p.checkSequenceCopies(ctx)
	if err != nil {
		return unknown, err
	}
	gaps, err := p.findGaps(ctx)
	if err != nil {
		return unknown, err
	}
	if p.Replaces {
		p.findings = check.BeforeDrop(p.findings)
	}

	plan := Planned{
		Plan:      c.Plan(Subject(change.Desired.Name), slices.Concat(p.findings, filled, broken, setBack, uncopied, gaps), change.Waivers, p.allSteps()),
		Refreshes: p.Refresh && diff.Refreshes(p.steps),
		Recopies:  len(p.askedRecopies())+len(p.repairs.putBack)+len(p.repairs.recopy) > 0 || p.Repair.Recopying && p.Desired.Enabled,
		Connected: s.live != nil && s.live.Server == "" && s.live.Connection != nil && maps.Equal(s.live.Connection, change.Desired.Connection),
	}
	plan.Incomplete = change.Partial
	if p.taken() {
		plan.Taken = &reconcile.NameTakenError{}
	}
	return plan, nil
}

// findGaps reports the changes that a subscription has missed through something done to the subscriber.
func (p *proposal) findGaps(ctx context.Context) ([]check.Finding, error) {
	slotSurvives := !p.CreateSlot && p.publisher != nil && p.publisher.Slot != nil
	if former := vanished(p.client).Get(p.Database, p.Desired.Name); former != nil && p.live == nil && !slotSurvives {
		filled, err := readFilled(ctx, p.client, p.Database, *former)
		return linkcheck.DroppedByHand(filled, p.CopyData), err
	}
	if p.CopyData && diff.Refreshes(p.steps) {
		return nil, nil
	}
	return linkcheck.ReplacedTables(p.notRecopied(p.Recreated)), nil
}

// predictFilled warns of a copy into tables with rows. Without the publisher's list it warns only when it is sure:
// for a new subscription in a database that has no empty table.
func (p *proposal) predictFilled(ctx context.Context) ([]check.Finding, error) {
	if !p.CopyData || !diff.Refreshes(p.steps) || p.publisher == nil && p.live != nil {
		return nil, nil
	}
	if p.publisher != nil {
		filled, err := readFilled(ctx, p.client, p.Database, p.notRecopied(p.added))
		return subscribing.FilledTables(filled, "holds rows"), err
	}
	var all []ir.TableName
	if err := p.client.ReadOne(ctx, p.Database, func(ir.Major) pg.Statement { return catalog.ReadTableNames(&all) }); err != nil {
		return nil, err
	}
	filled, err := readFilled(ctx, p.client, p.Database, all)
	if len(filled) < len(all) {
		return nil, err
	}
	return subscribing.FilledTables(filled, "holds rows, as does every table of this database"), err
}
