package reconcile

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadSent reads, on the publisher, what the publications send. login is the role in conninfo, if that is known.
func ReadSent(ctx context.Context, tx *pg.Tx, publications catalog.Publications, login ir.Name) (ir.Sent, error) {
	scope := catalog.Scope{AllColumns: true}
	var allSequences bool
	for _, p := range publications {
		allSequences = allSequences || p.AllSequences
		scope.Tables = append(scope.Tables, ir.SortedTables(p.Tables)...)
		scope.Schemas = append(scope.Schemas, p.Schemas...)
		scope.AllTables = scope.AllTables || p.AllTables
	}
	var tables *ir.Tables
	if err := tx.Run(ctx, catalog.ReadTables(Major(tx), scope, &tables)); err != nil {
		return ir.Sent{}, err
	}
	sent := ir.NewSent(publications.Sorted(), tables)

	names, shapes := ir.SortedTables(sent.Sources), catalog.Shapes{}
	statements := catalog.ReadShapes(Major(tx), names, &tables, shapes)
	if allSequences {
		statements = append(statements, catalog.ReadPublishedSequences(login, &sent.Sequences))
	}
	if login != "" {
		sent.Login = &ir.Login{}
		statements = append(statements, catalog.ReadLogin(login, names, sent.Login)...)
	}
	if err := tx.Run(ctx, statements...); err != nil {
		return ir.Sent{}, err
	}
	for name, source := range sent.Sources {
		source.Shape = shapes[name]
		// A table or column may have been dropped between the two reads.
		if source.Shape == nil {
			delete(sent.Sources, name)
		} else {
			sent.Tables[name] = sent.Tables[name].Among(source.Columns())
		}
	}
	return sent, nil
}

// CheckTables judges, on the subscriber, whether the link's tables can take what is sent, and whether both roles may
// do their part.
func (c *Client) CheckTables(ctx context.Context, link ir.Link, sides check.Sides) ([]check.Finding, error) {
	var facts ir.Facts
	var access []ir.ApplyAccess
	var statements []pg.Statement
	major, shapes := link.Subscriber.Major, catalog.Shapes{}
	names := slices.Concat(ir.SortedTables(link.Copied), link.Added)
	if link.Publisher != nil {
		names = ir.SortedTables(link.Publisher.Sources)
		statements = catalog.ReadShapes(major, names, &facts.Tables, shapes)
	}
	if major.Has(ir.ApplyChecksPrivileges) {
		statements = append(statements, catalog.ReadApplyAccess(major, link.Subscription, names, &access))
	}
	if len(names) > 0 && len(statements) > 0 {
		if err := c.Read(ctx, link.Subscriber.Database, func(tx *pg.Tx) error { return tx.Run(ctx, statements...) }); err != nil {
			return nil, err
		}
	}
	checker := c.Checker(&facts)
	checker.Sides = sides
	return slices.Concat(subscribing.TablesFit(checker, link, shapes), linkcheck.LoginRights(checker, link), linkcheck.OwnerRights(checker, link, access), linkcheck.CopyUnderRowSecurity(checker, link)), nil
}
