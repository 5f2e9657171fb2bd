package catalog

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// serviceGroups are the roles whose members a managed service gives further rights, or another way to log in.
var serviceGroups = slices.Concat(adminRoles, []ir.Name{ir.RDSReplicationRole, "rds_iam", "rds_ad", "rds_password", "avnadmin"})

// All databases share the names of roles, each stored in the encoding of the database from which the role was created. A
// name that cannot be converted would fail the whole query, so a database that converts names reads only those in ASCII.
const convertsNames = `current_setting('server_encoding') NOT IN ('UTF8', 'SQL_ASCII')`

const readableRoleName = `(NOT ` + convertsNames + ` OR rolname !~ '[^[:ascii:]]')`

// strengthColumns reads a strengthRow. It takes serviceGroups as $4. A membership counts whatever its INHERIT and SET options are.
const strengthColumns = `
  ARRAY(WITH RECURSIVE strong(oid) AS (
      SELECT oid FROM pg_roles WHERE rolsuper OR rolcreaterole OR rolcreatedb OR rolreplication OR rolbypassrls
        OR rolname ^@ 'pg_' OR rolname = ANY ($4::name[]) OR rolname = current_setting('supautils.privileged_role', true)
      UNION SELECT member FROM pg_auth_members JOIN strong ON roleid = strong.oid)
    SELECT rolname FROM strong JOIN pg_roles USING (oid) WHERE NOT rolname ^@ 'pg_' AND ` + readableRoleName + `),
  ARRAY(SELECT rolname FROM pg_roles r WHERE rolsuper AND NOT EXISTS (SELECT FROM pg_auth_members WHERE roleid = r.oid) AND ` + readableRoleName + `),
  ARRAY(SELECT rolname FROM pg_roles WHERE rolname ^@ '` + ir.SharedOwnerPrefix + `' AND ` + readableRoleName + `),
  ` + convertsNames

type strengthRow struct {
	Strong, LoneSuperusers, SharedOwners []ir.Name
	OnlyASCII                            bool
}

func (r strengthRow) strengths() ir.RoleStrengths {
	return ir.RoleStrengths{
		Strong: ir.NewNames(r.Strong...), LoneSuperusers: ir.NewNames(r.LoneSuperusers...),
		SharedOwners: ir.NewNames(r.SharedOwners...), OnlyASCII: r.OnlyASCII,
	}
}
