package sqlgen

import (
	"fmt"
	"hash/crc32"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// SQL for people to run, which gives a role rights on one object where the usual grant would give it many more.

// NewOwner is the role that a remedy hands objects to.
type NewOwner struct {
	Name ir.Name
	// Shared marks a role that the remedy creates, and that has no privileges yet.
	Shared bool
}

// CreateSharedOwner creates a role for its members to own objects through. Several messages of a plan may print it.
func CreateSharedOwner(major ir.Major, shared ir.Name, members ...ir.Name) string {
	create := fmt.Sprintf("DO $$BEGIN CREATE ROLE %s; EXCEPTION WHEN duplicate_object THEN NULL; END$$;", Ident(shared))
	return create + "\n" + GrantOwnership(major, shared, members...)
}

// HandOverTable gives a table away. An administrator who is no superuser may do that only while the new owner has CREATE.
// Foreign keys are checked as the owner, which takes USAGE.
func HandOverTable(table ir.TableName, to NewOwner) string {
	alter := fmt.Sprintf("ALTER TABLE %s OWNER TO %s;", Table(table), Ident(to.Name))
	if !to.Shared {
		return alter
	}
	revoke := fmt.Sprintf("REVOKE CREATE ON SCHEMA %s FROM %s;", Ident(table.Schema), Ident(to.Name))
	grant := fmt.Sprintf("GRANT USAGE, CREATE ON SCHEMA %s TO %s;", Ident(table.Schema), Ident(to.Name))
	return strings.Join([]string{grant, alter, revoke}, "\n")
}

// HandOverPublication gives a publication away, and lends CREATE as HandOverTable does.
func HandOverPublication(database, publication ir.Name, to NewOwner) string {
	alter := fmt.Sprintf("ALTER PUBLICATION %s OWNER TO %s;", Ident(publication), Ident(to.Name))
	if !to.Shared {
		return alter
	}
	revoke := fmt.Sprintf("REVOKE CREATE ON DATABASE %s FROM %s;", Ident(database), Ident(to.Name))
	return strings.Join([]string{GrantCreate(database, to.Name), alter, revoke}, "\n")
}

// DropCache has sessions take a sequence's values one at a time.
func DropCache(sequence ir.TableName) string {
	return "ALTER SEQUENCE " + Table(sequence) + " CACHE 1;"
}

// ShowAllRows lets a role read every row of one table, unless a restrictive policy applies to it.
func ShowAllRows(table ir.TableName, role ir.Name) string {
	policy := fmt.Sprintf("pgrepl_copy_%08x ON %s", crc32.ChecksumIEEE([]byte(role)), Table(table))
	return fmt.Sprintf("DROP POLICY IF EXISTS %s;\nCREATE POLICY %[1]s FOR SELECT TO %s USING (true);", policy, Ident(role))
}

// ExemptOwner lifts one table's row security from its owner.
func ExemptOwner(table ir.TableName) string {
	return "ALTER TABLE " + Table(table) + " NO FORCE ROW LEVEL SECURITY;"
}
