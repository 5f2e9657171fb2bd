package publication

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

var advice = reconcile.Advice{
	{State: pgerrcode.UndefinedTable, Codes: []check.Code{check.UnknownTable}},
	{State: pgerrcode.InvalidSchemaName, Codes: []check.Code{check.UnknownTable}},
	{State: pgerrcode.UndefinedColumn, Codes: []check.Code{check.UnknownColumn, check.FilterUnmanagedColumn}},
	{State: pgerrcode.InvalidColumnReference, Codes: []check.Code{check.UnknownColumn}},
	{State: pgerrcode.InsufficientPrivilege, Codes: []check.Code{check.MissingPrivilege}},
	{State: pgerrcode.InvalidParameterValue, Codes: []check.Code{check.UnpublishableRelation, check.PartitionFilterNeedsRoot}},
	{State: pgerrcode.WrongObjectType, Codes: []check.Code{check.UnpublishableRelation}},
	{State: pgerrcode.FeatureNotSupported, Codes: []check.Code{check.InvalidFilter}},
	{Findings: func(refusal *pg.Error, steps []diff.Step) []check.Finding {
		return publishing.RefusedFilters(suspectFilters(refusal, diff.WrittenListings(steps)))
	}},
}

// suspectFilters returns the table whose filter the server refused or, when it does not say which, the candidates.
func suspectFilters(refusal *pg.Error, written []diff.Listing) []ir.TableName {
	written = slices.DeleteFunc(written, func(l diff.Listing) bool { return l.Member.Filter == "" })
	if table, found := sqlgen.TableAt(refusal.Statement.SQL, refusal.Position, written); found {
		return []ir.TableName{table}
	}
	var tables []ir.TableName
	if refusal.State == pgerrcode.FeatureNotSupported {
		for _, listing := range written {
			tables = append(tables, listing.Table)
		}
	}
	return tables
}
