package publication

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// plansSoFar counts the plans that have looked at never_publish in a database.
type plansSoFar int

// checkNeverPublish looks for mistyped patterns. The provider block cannot ask a database, so the first plan there does.
func checkNeverPublish(ctx context.Context, c *reconcile.Client, tx *pg.Tx, database ir.Name) ([]check.Report, error) {
	namesOneTable := func(pattern ir.Pattern) bool {
		_, isOne := pattern.OneTable()
		return isOne
	}
	if !slices.ContainsFunc(c.NeverPublish().All(), namesOneTable) {
		return nil, nil
	}
	if reconcile.RunMapOf[struct{}, plansSoFar](c).Update(database, struct{}{}, func(count *plansSoFar) { *count++ }) > 1 {
		return nil, nil
	}
	var facts ir.Facts
	if err := tx.Run(ctx, catalog.ReadTableNames(facts.TableNames.Into())); err != nil {
		return nil, err
	}
	named := slices.DeleteFunc(slices.Clone(facts.TableNames.Get()), func(table ir.TableName) bool {
		return !slices.ContainsFunc(c.NeverPublish().Over(table), namesOneTable)
	})
	if err := tx.Run(ctx, catalog.ReadTables(reconcile.Major(tx), catalog.Scope{Tables: named, AllColumns: true}, &facts.Tables)); err != nil {
		return nil, err
	}
	return c.Reports(check.Subject{Kind: "Database", Name: string(database), WaivedOnProvider: true}, publishing.MistypedForbidden(c.Checker(&facts)), nil), nil
}
