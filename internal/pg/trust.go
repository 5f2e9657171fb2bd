package pg

import (
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// Code that runs in a session can have the rights of either of these roles. It can get those of the login role with RESET
// ROLE, except within asOwner.
const (
	loginRole   = "session_user"
	currentRole = "current_user"
)

// FirstUserOID is the server's FirstNormalObjectId. Every object that initdb created has a lower OID.
const FirstUserOID = "16384"

var adminRoles = Array(slices.Sorted(maps.Values(ir.AdminRoles)))

// trusted writes the test of whether role already has the rights of rightsOf, so that its code gains nothing by running
// with them. A superuser counts as a member of every role. A managed service's admin is trusted too, unless rightsOf is a
// superuser.
func trusted(role, rightsOf string) string {
	return `(pg_has_role(` + role + `, ` + rightsOf + `, 'MEMBER') OR NOT (SELECT rolsuper FROM pg_roles WHERE rolname = ` + rightsOf + `)
    AND EXISTS (SELECT FROM unnest(` + adminRoles.literal() + `::text[]) admin WHERE pg_has_role(` + role + `, to_regrole(admin), 'MEMBER')))`
}

// writtenByRole tests a row of pg_proc for a function whose body its owner is free to choose. Only a superuser can create
// one in the languages internal and C, which have these OIDs.
const writtenByRole = "prolang NOT IN (12, 13)"
