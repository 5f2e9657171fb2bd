package sqlgen

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// GrantRole makes a role a member of a managed service's own.
func GrantRole(group, role ir.Name) string {
	return fmt.Sprintf("GRANT %s TO %s;", Ident(group), Ident(role))
}

// CreateLoginOnRDS is CreateLogin where no user may hand out REPLICATION.
func CreateLoginOnRDS(role ir.Name) string {
	return fmt.Sprintf("CREATE ROLE %s LOGIN IN ROLE %s; -- and give it its password", Ident(role), Ident(ir.RDSReplicationRole))
}
