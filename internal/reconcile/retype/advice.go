package retype

import (
	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

const (
	filterUnfit = "A row filter does not fit the new type, so nothing was changed; first change or remove that filter."
	needsUsing  = "Nothing was changed; where the values need converting, give the expression in the using argument."
)

// putsFilterBack reports whether the failed statement was an ALTER PUBLICATION, and not the LOCK or the ALTER TABLE.
func putsFilterBack(refusal *pg.Error) bool { return !refusal.Statement.Exclusive }

var advice = reconcile.Advice{
	{State: pgerrcode.UndefinedFunction, When: putsFilterBack, Text: filterUnfit},
	{State: pgerrcode.DatatypeMismatch, When: putsFilterBack, Text: filterUnfit},
	{State: pgerrcode.CannotCoerce, When: putsFilterBack, Text: filterUnfit},
	{State: pgerrcode.FeatureNotSupported, When: putsFilterBack, Text: filterUnfit},
	{State: pgerrcode.InvalidTextRepresentation, When: putsFilterBack, Text: filterUnfit},
	{State: pgerrcode.DatatypeMismatch, Text: needsUsing},
	{State: pgerrcode.UndefinedTable, Codes: []check.Code{check.UnknownTable}},
	{State: pgerrcode.InvalidSchemaName, Codes: []check.Code{check.UnknownTable}},
	{State: pgerrcode.UndefinedColumn, Codes: []check.Code{check.UnknownColumn}},
	{State: pgerrcode.InsufficientPrivilege, Codes: []check.Code{check.MissingPrivilege}},
	{State: pgerrcode.WrongObjectType, Codes: []check.Code{check.UnpublishableRelation}},
}
