package publication

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Selected is what rules choose from a database.
type Selected struct {
	// Publication has only its tables and their column lists.
	Publication *ir.Publication
	Keyless     []ir.TableName
	Findings    []check.Finding
}

// Select takes one round trip.
func Select(ctx context.Context, c *reconcile.Client, database ir.Name, selection ir.Selection) (selected Selected, err error) {
	scope := catalog.Scope{AllTables: true, ForPatterns: true, AllColumns: len(selection.ExcludeColumns.All()) > 0}
	err = c.Read(ctx, database, func(tx *pg.Tx) error {
		var facts ir.Facts
		if err := tx.Run(ctx, catalog.ReadTables(reconcile.Major(tx), scope, &facts.Tables)); err != nil {
			return err
		}
		facts.TableNames = ir.Loaded(facts.Tables.Names())
		chosen := selection.Publication(reconcile.Major(tx), facts.Tables)
		noteChoice(c, database, selection, chosen)
		selected = Selected{chosen, chosen.Keyless(facts.Tables), publishing.Selection(c.Checker(&facts), selection, chosen)}
		return nil
	})
	return selected, err
}
