package pg

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
)

// The server prefers the function or operator that fits its arguments best, in whichever schema of the search_path. So
// whoever can create in one of those schemas can have a statement call their code. The role's own search_path is
// therefore never in force: statements run under builtInPath, and DDL under trustedPath.
const builtInPath = "pg_catalog, pg_temp"

// useBuiltInPath names nothing that is looked up, and so is safe under any search_path.
var useBuiltInPath = Statement{SQL: "SET LOCAL search_path TO " + builtInPath}

// trustedPath writes a query that sets the search_path to those of the role's own schemas, and of the further ones, in
// which no other role than a trusted one can create or has left code. Event triggers, and the names in a user's
// expression, may rely on them. The query resets the path to read it only once its own names have been resolved.
func trustedPath(rightsOf, further, isLocal string) string {
	return `SELECT set_config('search_path', concat_ws(', ', 'pg_catalog', string_agg(quote_ident(n.nspname), ', ' ORDER BY place), 'pg_temp'), ` + isLocal + `)
FROM unnest(CASE WHEN set_config('search_path', NULL, true) IS NOT NULL THEN current_schemas(false) END || ` + further + `::name[]) WITH ORDINALITY path(name, place),
  LATERAL (SELECT * FROM pg_namespace WHERE nspname = name AND nspname !~ '^pg_' OFFSET 0) n
WHERE ` + trustedSchema(rightsOf)
}

// trustedSchema tests n, a row of pg_namespace.
func trustedSchema(rightsOf string) string {
	const databaseOwner = "(SELECT datdba FROM pg_database WHERE datname = current_database())"
	return `NOT EXISTS (
  SELECT FROM (
    SELECT n.nspowner UNION SELECT grantee FROM aclexplode(n.nspacl) WHERE privilege_type = 'CREATE'
    UNION SELECT proowner FROM pg_proc WHERE oid >= ` + FirstUserOID + ` AND pronamespace = n.oid AND ` + writtenByRole + `
    UNION SELECT oprowner FROM pg_operator WHERE oid >= ` + FirstUserOID + ` AND oprnamespace = n.oid) writers(listed),
    LATERAL (SELECT CASE listed WHEN 'pg_database_owner'::regrole THEN ` + databaseOwner + ` ELSE listed END) resolved(writer)
  WHERE writer = 0 OR NOT ` + trusted("writer", rightsOf) + `)`
}

var trustedPathOfLogin = trustedPath(loginRole, "$1", "$2::bool")

// useTrustedPath lasts until the transaction ends. It must be sent under builtInPath.
func useTrustedPath(further ir.Names) Statement {
	return Statement{SQL: trustedPathOfLogin, Args: []Arg{Array(further), Bool(true)}}
}

// useTrustedPathInSession is useTrustedPath for a statement outside a transaction block.
func useTrustedPathInSession() Statement {
	return Statement{SQL: trustedPathOfLogin, Args: []Arg{Array(ir.Names{}), Bool(false)}}
}

// eventCommands start the statements that can fire an event trigger.
var eventCommands = []string{"CREATE", "ALTER", "DROP", "COMMENT", "GRANT", "REVOKE", "DO"}

// needsTrustedPath reports whether the statement can call a function of the user's, which may rely on the search_path.
func (s Statement) needsTrustedPath() bool {
	command, _, _ := strings.Cut(s.SQL, " ")
	return s.DDL && (slices.Contains(eventCommands, command) || s.OwnerCode != ir.NoOwnerCode)
}

var notFoundStates = []string{pgerrcode.UndefinedTable, pgerrcode.UndefinedFunction, pgerrcode.UndefinedObject}

// allowForSearchPath adds the remedy for a name that the role's own search_path might have found. It is either in a function
// that the statement has set off, which the context of the error shows, or in a type or an expression of the user's.
func allowForSearchPath(refusal *Error, context string) {
	s := refusal.Statement
	if !s.needsTrustedPath() || !slices.Contains(notFoundStates, refusal.State) || context == "" && s.OwnerCode != ir.AnyCode {
		return
	}
	refusal.Hint = "A name is looked up only in those schemas of the search_path in which no less privileged role can create objects, or has a " +
		"function or an operator. If the object exists, write its name with its schema, in the configuration or in the trigger or event trigger that uses it."
}
