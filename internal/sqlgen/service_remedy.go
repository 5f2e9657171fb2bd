package sqlgen

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// GrantRole makes a role a member of group, one of a managed service's roles.
func GrantRole(group, role ir.Name) string {
	return fmt.Sprintf("GRANT %s TO %s;", Ident(group), Ident(role))
}

// CreateLoginOnRDS is CreateLogin for Amazon RDS, where no user may grant the REPLICATION attribute.
func CreateLoginOnRDS(role ir.Name) string {
	return fmt.Sprintf("CREATE ROLE %s LOGIN IN ROLE %s; -- and give it its password", Ident(role), Ident(ir.RDSReplicationRole))
}
