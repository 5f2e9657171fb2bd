package replicaidentity

import (
	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/reconcile"
)

var advice = reconcile.Advice{
	{State: pgerrcode.UndefinedTable, Codes: []check.Code{check.UnknownTable}},
	{State: pgerrcode.InvalidSchemaName, Codes: []check.Code{check.UnknownTable}},
	{State: pgerrcode.InsufficientPrivilege, Codes: []check.Code{check.MissingPrivilege, check.UnpublishableRelation}},
	{State: pgerrcode.WrongObjectType, Codes: []check.Code{check.UnpublishableRelation}},
}
