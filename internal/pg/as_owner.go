package pg

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
)

// asOwner gives the commands that run SQL with the rights of a role and no others. They need createOwnerFunctions before them.
//
// SET ROLE would not do, since any function can reset it. Nor would SECURITY DEFINER, under which a function can leave
// behind settings, prepared statements and deferred triggers for the session's own role to meet. The server forbids all
// of that in a security-restricted operation, and the build of an index is one, as the owner of its table. So the SQL is
// the only row of a temporary table, and an index on that table runs it.
func asOwner(owner, sql string) []string {
	return []string{
		"GRANT EXECUTE ON FUNCTION " + ownerFunctions + " TO " + owner,
		"CREATE TEMPORARY TABLE terraform_task AS SELECT " + Text(sql).literal() + "::text AS sql",
		"ALTER TABLE pg_temp.terraform_task OWNER TO " + owner,
		"CREATE INDEX ON pg_temp.terraform_task (pg_temp.terraform_key(sql))",
		"DROP TABLE pg_temp.terraform_task",
	}
}

// ownerFunctions names the two functions by which the index of asOwner runs the SQL.
const ownerFunctions = "pg_temp.terraform_run(text), pg_temp.terraform_key(text)"

// createOwnerFunctions creates ownerFunctions. A session frees the cached plans of a PL/pgSQL function when the function
// is replaced, but not when it is dropped or rolled back, and it scans all its plans at each change of the catalog. So a
// transaction creates the functions only once where it can.
var createOwnerFunctions = []string{
	`CREATE OR REPLACE FUNCTION pg_temp.terraform_run(text) RETURNS bool LANGUAGE plpgsql SET search_path TO ` + builtInPath + `
AS 'BEGIN EXECUTE $1; RETURN true; END'`,
	// An index accepts only an IMMUTABLE function, which may not write except by calling a volatile one.
	`CREATE OR REPLACE FUNCTION pg_temp.terraform_key(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN pg_temp.terraform_run($1); END'`,
}

// maxOwnerFunctionCreations is how often a connection sends createOwnerFunctions before it is closed to free their cached plans.
const maxOwnerFunctionCreations = 500

// carriedOutBy returns the commands as statements that run in place of s. Their errors are reported as errors of s.
func (s Statement) carriedOutBy(owner string, commands []string) []Statement {
	s.ranAs = owner
	statements := make([]Statement, len(commands))
	for i, sql := range commands {
		statements[i] = Statement{SQL: sql, DDL: true, standsFor: &s}
	}
	return statements
}

// explainOwnerError adds a hint to the error of a statement that ran through asOwner: why it ran so, and which rights that needs.
func explainOwnerError(refusal *Error) {
	owner := refusal.Statement.ranAs
	if owner == "" || refusal.State != pgerrcode.InsufficientPrivilege && refusal.State != pgerrcode.ReadOnlySQLTransaction {
		return
	}
	refusal.hasRemedy = true
	refusal.Hint = fmt.Sprintf("The statement runs code that belongs to role %[1]s, so it runs with the rights of that role and no others. "+
		"That takes a server that accepts writes, TEMPORARY on the database, and the right to SET ROLE %[1]s. "+
		"To change or empty a table, %[1]s must own it and its partitions, and for the placeholder of a recopy it needs CREATE on the schema. "+
		"Or review the table's functions, and if none is SECURITY DEFINER, give them and the table to the provider's login with ALTER ... OWNER TO.", owner)
	if refusal.Statement.Retyped != "" {
		refusal.Hint += " A foreign key of the column brings in the other table's code and privileges, so it may do to drop that key first, and add it again afterwards."
	}
}

// confineOwnerCode returns the statements to send for s, a change that can run user-defined code on its tables: s itself
// if all that code is trusted, and otherwise s wrapped in asOwner. To find out, it sends b with a query for the code's
// owners.
func (t *Tx) confineOwnerCode(ctx context.Context, b *batch, s Statement) ([]Statement, error) {
	if s.OwnerLock != "" {
		lock := s
		lock.SQL, lock.OwnerCode, lock.standsFor = s.OwnerLock, ir.NoOwnerCode, &s
		b.add(lock)
	}
	byTable := map[ir.TableName]CodeOwners{}
	b.add(readOwnersOfChange(s, byTable))
	if err := t.flush(ctx, b); err != nil {
		return nil, err
	}
	owners := ownersOf(s.Uses, byTable)
	if len(owners) == 0 {
		return []Statement{s}, nil
	}
	owner, err := owners.one()
	if err != nil {
		return nil, err
	}
	return s.confinedTo(owner), nil
}

// confinedTo returns the statements that run s with the rights of the owner and no others.
func (s Statement) confinedTo(owner string) []Statement {
	// A security-restricted operation may not leave a deferred trigger pending, so all constraints are made immediate.
	sql := strings.Join([]string{findTrustedPath(currentRole, "'{}'"), setTrustedPath(true), "SET CONSTRAINTS ALL IMMEDIATE", s.SQL}, ";\n")
	return s.carriedOutBy(owner, slices.Concat(createOwnerFunctions, asOwner(owner, sql), []string{"DROP FUNCTION " + ownerFunctions}))
}

func ownersOf(tables []ir.TableName, byTable map[ir.TableName]CodeOwners) CodeOwners {
	var owners CodeOwners
	for _, table := range tables {
		owners = append(owners, byTable[table]...)
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}
