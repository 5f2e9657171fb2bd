package subscription

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// readSent reads, on the publisher, what the publications send. login is the role in conninfo, if that is known.
func readSent(ctx context.Context, tx *pg.Tx, publications catalog.Publications, _ ir.Name) (ir.Sent, error) {
	sent := ir.Sent{Tables: map[ir.TableName]ir.Names{}, Covered: map[ir.TableName]bool{}}
	scope := catalog.Scope{AllColumns: true}
	for _, p := range publications {
		scope.Tables = append(scope.Tables, ir.SortedTables(p.Tables)...)
		scope.Schemas = append(scope.Schemas, p.Schemas...)
		scope.AllTables = scope.AllTables || p.AllTables
	}
	var tables *ir.Tables
	if err := tx.Run(ctx, catalog.ReadTables(reconcile.Major(tx), scope, &tables)); err != nil {
		return sent, err
	}
	for _, p := range publications {
		for _, route := range p.Published(tables) {
			sent.Tables[route.As.Name] = ir.NewNames(slices.Concat(sent.Tables[route.As.Name], p.SentColumns(route))...)
		}
	}
	for name := range sent.Tables {
		sent.Covered[name] = slices.ContainsFunc(tables.Lineage(tables.Get(name))[1:], func(ancestor ir.TableName) bool {
			_, published := sent.Tables[ancestor]
			return published
		})
	}
	return sent, nil
}

// checkTables judges, on the subscriber, whether the link's tables can take what is sent, and whether both roles may
// do their part.
func checkTables(ctx context.Context, c *reconcile.Client, link ir.Link) ([]check.Finding, error) {
	if link.Publisher == nil {
		return nil, nil
	}
	var facts ir.Facts
	scope := catalog.Scope{Tables: ir.SortedTables(link.Publisher.Tables), AllColumns: true}
	err := c.ReadOne(ctx, link.Subscriber.Database, func(major ir.Major) pg.Statement { return catalog.ReadTables(major, scope, &facts.Tables) })
	if err != nil {
		return nil, err
	}
	return c.Checker(&facts).Fit(link.Publisher.Sent), nil
}
