package subscription

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// destinations is what was read of the tables that a change begins to write to.
type destinations struct {
	intake
	tables []*ir.Destination
	// guessed is set where the tables are not from the publisher's list.
	guessed  bool
	siblings map[ir.Name]sibling
	// emptyOnPublisher has an entry for each table that the publisher was asked about, and could read.
	emptyOnPublisher map[ir.TableName]bool
	// holdsSample marks the tables that are seen to hold one of the publisher's rows already.
	holdsSample map[ir.TableName]bool
	// doublingAccepted marks the tables for which subscribed-twice is waived.
	doublingAccepted map[ir.TableName]bool
}

func (d destinations) among(names []ir.TableName) []*ir.Destination {
	wanted := map[ir.TableName]bool{}
	for _, name := range names {
		wanted[name] = true
	}
	return slices.DeleteFunc(slices.Clone(d.tables), func(table *ir.Destination) bool { return !wanted[table.Name] })
}

// readExpectedDestinations reads the tables that the change is known to begin to write to, before any stand-in is tried.
func (r reader) readExpectedDestinations(ctx context.Context, seen observation, a action) (_ destinations, err error) {
	var siblings map[ir.Name]sibling
	if needsSiblings(r.req, seen, a) {
		if siblings, err = r.readSiblings(ctx); err != nil {
			return destinations{}, err
		}
	}
	expected := expectedTables(r.req, seen, a, siblings)
	in := intakeOf(r.req, seen, a, expected)
	guessed := a.link.Publisher == nil && len(expected) > 0
	// An apply learns the real tables before it copies any.
	if guessed && r.req.purpose == forApply {
		in.copied, in.uncopied, guessed = nil, nil, false
	}
	d, err := r.readDestinations(ctx, seen, a.link, in.with(intakeOfEnable(r.req, seen, a)), siblings)
	d.guessed = guessed
	return d, err
}

// readAddedDestinations is for an apply that has learnt from the subscriber's server which tables are added.
func (r reader) readAddedDestinations(ctx context.Context, seen observation, a action, added []ir.TableName) (destinations, error) {
	in := intakeOf(r.req, seen, a, added)
	if len(in.all()) == 0 {
		return destinations{}, nil
	}
	siblings, err := r.readSiblings(ctx)
	if err != nil {
		return destinations{}, err
	}
	return r.readDestinations(ctx, seen, a.link, in, siblings)
}

// readDestinations asks the publisher only about the tables that look wrong from the subscriber's side.
func (r reader) readDestinations(ctx context.Context, seen observation, link link, in intake, siblings map[ir.Name]sibling) (destinations, error) {
	d := destinations{
		intake: in, siblings: maps.Clone(siblings),
		emptyOnPublisher: map[ir.TableName]bool{}, holdsSample: map[ir.TableName]bool{}, doublingAccepted: map[ir.TableName]bool{},
	}
	if len(in.all()) == 0 {
		return d, nil
	}
	err := r.subscriber.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		d.tables, err = catalog.ReadDestinations(ctx, tx, in.all(), slices.Concat(in.copied, in.uncopied), r.req.purpose == forApply)
		return err
	})
	if err != nil {
		return d, err
	}
	d.tables = withCreatedTables(d.tables, in.uncopied, seen.schema)
	for _, table := range d.tables {
		table.Accepted = waives(r.client, r.req.Waivers, check.CopyIntoFilledTable, table)
		d.doublingAccepted[table.Name] = waives(r.client, r.req.Waivers, check.SubscribedTwice, table)
	}
	if link.Publisher == nil {
		return d, nil
	}
	// What the publisher does not answer stays unknown, and is judged as it is without the publisher.
	publisher := r.publisherOf(link.Subscription)
	_ = askAboutSiblings(ctx, publisher, link, &d)
	_ = askWhichFiltersOverlap(ctx, publisher, link, &d)
	_ = askWhichAreEmpty(ctx, publisher, link, &d)
	_ = compareSamples(ctx, r.servers, seen.tables.Shapes, link, &d)
	return d, ctx.Err()
}

func waives(c *reconcile.Client, waivers check.Waivers, code check.Code, table *ir.Destination) bool {
	return c.Waives(check.Subject{}, check.Finding{Code: code, Tables: table.Lineage}, waivers)
}
