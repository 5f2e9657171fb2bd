package publication

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// snapshot is a publication with what it is judged by. Of the facts, the server and the tables are always read.
type snapshot struct {
	// live is nil if the publication does not exist.
	live *ir.Publication
	// stamp is live's, for its TableMarks.
	stamp string
	// underOtherNames holds the publications that have the change's other names.
	underOtherNames catalog.Publications
	scope           catalog.Scope
	facts           ir.Facts

	hasConsumers bool
}

// readSnapshot takes one round trip. The first name is the publication's own.
func readSnapshot(ctx context.Context, tx *pg.Tx, s *snapshot, first []pg.Statement, names ...ir.Name) error {
	major := reconcile.Major(tx)
	s.underOtherNames = catalog.Publications{}
	err := tx.Run(ctx, slices.Concat(first, catalog.ReadPublications(major, s.underOtherNames, catalog.WithFilterText, names...), []pg.Statement{
		catalog.ReadTables(major, s.scope, &s.facts.Tables),
		catalog.ReadServer(major, &s.facts.Server),
		catalog.ReadPublicationStamp(names[0], &s.stamp),
	})...)
	s.live = s.underOtherNames[names[0]]
	delete(s.underOtherNames, names[0])
	return err
}

// planScope is what a plan needs of a publication's tables.
func planScope(p *ir.Publication) catalog.Scope {
	scope := catalog.ScopeOf(p)
	scope.ForReach = true
	return scope
}

// refreshed holds what Read saw, for the plan that follows it at once.
func refreshed(c *reconcile.Client) *reconcile.RunMap[ir.Name, *snapshot] {
	return reconcile.RunMapOf[ir.Name, *snapshot](c)
}

// Known is a publication with what the state keeps beside it.
type Known struct {
	*ir.Publication
	Records FilterRecords
	History History
}

// Read brings what the state holds up to the server. It returns nil if the publication or its database is gone.
func Read(ctx context.Context, c *reconcile.Client, database ir.Name, prior Known) (*Known, error) {
	var s *snapshot
	var now Known
	err := c.Read(ctx, database, func(tx *pg.Tx) error {
		s = &snapshot{scope: planScope(prior.Publication)}
		err := readSnapshot(ctx, tx, s, nil, prior.Name)
		if err != nil || s.live == nil {
			return err
		}
		now.Publication = s.live
		now.Records, err = refreshRecords(ctx, tx, s.live, prior.Records)
		if err != nil {
			return err
		}
		now.History, err = refreshHistory(ctx, c, tx, s, respell(prior.Publication, now.Records), prior.History)
		return err
	})
	if err != nil || s.live == nil {
		return nil, reconcile.UnlessNoDatabase(err)
	}
	refreshed(c).Put(database, prior.Name, s)
	return &now, nil
}

// List reads every publication of a database, in order.
func List(ctx context.Context, c *reconcile.Client, database ir.Name) ([]*ir.Publication, error) {
	var found catalog.Publications
	err := c.Read(ctx, database, func(tx *pg.Tx) error {
		found = catalog.Publications{}
		return tx.Run(ctx, catalog.ReadAllPublications(reconcile.Major(tx), found)...)
	})
	return found.Sorted(), err
}

// Names names every publication of a database.
func Names(ctx context.Context, c *reconcile.Client, database ir.Name) (ir.Names, error) {
	var names ir.Names
	err := c.ReadOne(ctx, database, func(ir.Major) pg.Statement { return catalog.ReadPublicationNames(&names) })
	return names, err
}
