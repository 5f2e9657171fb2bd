package catalog

import (
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// serviceSigns holds, for each managed service, a role and perhaps a setting that only that service has. The first match wins.
var serviceSigns = []struct {
	service       ir.Service
	role, setting ir.Name
}{
	{ir.RDS, ir.RDSReplicationRole, "rds.logical_replication"},
	{ir.AlloyDB, ir.AdminRoles[ir.AlloyDB], "alloydb.logical_decoding"},
	{ir.CloudSQL, ir.AdminRoles[ir.CloudSQL], "cloudsql.logical_decoding"},
	{ir.Azure, ir.AdminRoles[ir.Azure], "azure.extensions"},
	{ir.Neon, ir.AdminRoles[ir.Neon], "neon.project_id"},
	{ir.Aiven, "avnadmin", ""},
}

var (
	adminRoles              = slices.Sorted(maps.Values(ir.AdminRoles))
	signRoles, signSettings = listSigns()
)

func listSigns() (roles, settings []ir.Name) {
	for _, sign := range serviceSigns {
		roles = append(roles, sign.role)
		if sign.setting != "" {
			settings = append(settings, sign.setting)
		}
	}
	return roles, settings
}

// serviceEvidence holds the roles and settings of serviceSigns that a server has.
type serviceEvidence struct {
	// AdminOf holds the admin roles that the current role is a member of.
	AdminOf, Roles, Settings []ir.Name
	// PrivilegedRole is supautils.privileged_role.
	PrivilegedRole ir.Name
}

// serviceColumns reads a serviceEvidence. It takes adminRoles, signRoles and signSettings as $1 to $3. Reading a setting
// that a service hides is an error, so only a member of pg_read_all_settings tries. supautils.privileged_role is not
// hidden.
const serviceColumns = `
  ARRAY(SELECT r FROM unnest($1::text[]) r WHERE pg_has_role(to_regrole(r), 'MEMBER')),
  ARRAY(SELECT r FROM unnest($2::text[]) r WHERE to_regrole(r) IS NOT NULL),
  ARRAY(SELECT s FROM unnest($3::text[]) s WHERE CASE WHEN pg_has_role('pg_read_all_settings', 'USAGE') THEN current_setting(s, true) IS NOT NULL END),
  COALESCE(current_setting('supautils.privileged_role', true), '')`

// service identifies the managed service, trying the strongest evidence first. A restored dump brings a service's roles to
// any server, and no service gives its users a superuser. So roles count as evidence only if the current role is no
// superuser.
func (e serviceEvidence) service(superuser bool) ir.Service {
	for _, sign := range serviceSigns {
		if slices.Contains(e.Settings, sign.setting) || !superuser && slices.Contains(e.AdminOf, ir.AdminRoles[sign.service]) {
			return sign.service
		}
	}
	if superuser {
		return ""
	}
	if e.PrivilegedRole != "" {
		return ir.Supabase
	}
	for _, sign := range serviceSigns {
		if slices.Contains(e.Roles, sign.role) {
			return sign.service
		}
	}
	return ""
}

// replicates writes the test of whether role, a row of pg_roles, may use slots and log in for replication.
func replicates(role string) string {
	return "(" + role + ".rolsuper OR " + role + ".rolreplication OR COALESCE(pg_has_role(" + role + ".oid, to_regrole('" +
		string(ir.RDSReplicationRole) + "'), 'MEMBER'), false))"
}
