package sqlgen

import (
	"fmt"
	"hash/crc32"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// This file writes SQL for users to run. It gives a role rights on one object, where the usual GRANT would give it many more.

// NewOwner is the role that a remedy makes the owner of some objects.
type NewOwner struct {
	Name ir.Name
	// Shared marks a role that the remedy creates, and that has no privileges yet.
	Shared bool
}

// CreateSharedOwner creates a role whose members share the ownership of its objects. The SQL is safe to run twice, since
// several findings may print it.
func CreateSharedOwner(major ir.Major, shared ir.Name, members ...ir.Name) string {
	create := fmt.Sprintf("DO $$BEGIN CREATE ROLE %s; EXCEPTION WHEN duplicate_object THEN NULL; END$$;", Ident(shared))
	return create + "\n" + GrantOwnership(major, shared, members...)
}

// ChangeTableOwner changes a table's owner. Unless a superuser runs it, the new owner needs CREATE on the schema, so a shared
// owner gets that for the duration. It keeps USAGE, since foreign keys are checked as the table's owner.
func ChangeTableOwner(table ir.TableName, to NewOwner) string {
	alter := fmt.Sprintf("ALTER TABLE %s OWNER TO %s;", Table(table), Ident(to.Name))
	if !to.Shared {
		return alter
	}
	revoke := fmt.Sprintf("REVOKE CREATE ON SCHEMA %s FROM %s;", Ident(table.Schema), Ident(to.Name))
	grant := fmt.Sprintf("GRANT USAGE, CREATE ON SCHEMA %s TO %s;", Ident(table.Schema), Ident(to.Name))
	return strings.Join([]string{grant, alter, revoke}, "\n")
}

// ChangePublicationOwner changes a publication's owner. A shared owner gets CREATE on the database for the duration.
func ChangePublicationOwner(database, publication ir.Name, to NewOwner) string {
	alter := fmt.Sprintf("ALTER PUBLICATION %s OWNER TO %s;", Ident(publication), Ident(to.Name))
	if !to.Shared {
		return alter
	}
	revoke := fmt.Sprintf("REVOKE CREATE ON DATABASE %s FROM %s;", Ident(database), Ident(to.Name))
	return strings.Join([]string{GrantCreate(database, to.Name), alter, revoke}, "\n")
}

// DropCache stops sessions from caching a sequence's values.
func DropCache(sequence ir.TableName) string {
	return "ALTER SEQUENCE " + Table(sequence) + " CACHE 1;"
}

// ShowAllRows lets a role read every row of one table, unless a restrictive policy applies to it.
func ShowAllRows(table ir.TableName, role ir.Name) string {
	policy := fmt.Sprintf("%s%08x ON %s", ir.CopyPolicyPrefix, crc32.ChecksumIEEE([]byte(role)), Table(table))
	return fmt.Sprintf("DROP POLICY IF EXISTS %s;\nCREATE POLICY %[1]s FOR SELECT TO %s USING (true);", policy, Ident(role))
}

// ExemptOwner exempts a table's owner from its row security.
func ExemptOwner(table ir.TableName) string {
	return "ALTER TABLE " + Table(table) + " NO FORCE ROW LEVEL SECURITY;"
}
