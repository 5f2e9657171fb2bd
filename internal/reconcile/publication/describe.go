package publication

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Description is a publication with what follows from it.
type Description struct {
	*ir.Publication
	SQL       string
	Consumers []ir.Consumer
	Published []PublishedTable
}

// PublishedTable is a table as consumers see it.
type PublishedTable struct {
	Name          ir.TableName
	Columns       []ir.Name
	Filter        ir.Expression
	FilterColumns ir.Names
	Identity      ir.IdentityMode
	// Writable is false if any publication blocks writes to the table or to a partition of it.
	Writable bool
}

// Describe reads a publication and expands it.
func Describe(ctx context.Context, c *reconcile.Client, database, name ir.Name) (description Description, err error) {
	err = c.Read(ctx, database, func(tx *pg.Tx) error {
		if err := reconcile.CheckNames(ctx, tx, name); err != nil {
			return err
		}
		found := catalog.Publications{}
		if err := tx.Run(ctx, catalog.ReadPublications(reconcile.Major(tx), found, catalog.WithFilterText, name)...); err != nil {
			return err
		}
		live := found[name]
		if live == nil {
			var names ir.Names
			if err := tx.Run(ctx, catalog.ReadPublicationNames(&names)); err != nil {
				return err
			}
			return reconcile.NotFound(database, name, names)
		}

		var facts ir.Facts
		scope, all := catalog.ScopeOf(live), catalog.Publications{}
		scope.AllColumns = true
		if err := tx.Run(ctx, catalog.ReadTables(reconcile.Major(tx), scope, &facts.Tables), catalog.ReadConsumers(facts.Consumers.Into())); err != nil {
			return err
		}
		if err := tx.Run(ctx, catalog.ReadPublicationsOver(reconcile.Major(tx), all, facts.Tables.Names(), catalog.WithoutFilterText)...); err != nil {
			return err
		}
		description = Description{
			Publication: live, SQL: sqlgen.Script(diff.Publication(nil, live)), Consumers: ir.Readers(facts.Consumers.Get(), name),
			Published: published(live, facts.Tables, publishing.BlockedWrites(publishing.Blocks(reconcile.Major(tx), facts.Tables, all.Sorted()...))),
		}
		return nil
	})
	return description, err
}

func published(p *ir.Publication, tables *ir.Tables, blocked map[ir.TableName]ir.Actions) []PublishedTable {
	unwritable := map[ir.TableName]bool{}
	for _, route := range p.Routes(tables) {
		unwritable[route.As.Name] = unwritable[route.As.Name] || blocked[route.Table.Name] != 0
	}
	var list []PublishedTable
	for _, route := range p.Published(tables) {
		table := PublishedTable{
			Name: route.As.Name, Columns: p.SentColumns(route), Filter: p.SentFilter(route),
			Identity: route.As.Identity.Mode, Writable: !unwritable[route.As.Name],
		}
		if table.Filter != "" {
			table.FilterColumns = route.Member.FilterColumns
		}
		list = append(list, table)
	}
	return list
}
