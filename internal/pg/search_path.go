package pg

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
)

// The server prefers the function or operator that fits its arguments best, in whichever schema of the search_path. So
// whoever can create in one of those schemas can have a statement call their code. The role's own search_path is
// therefore never in force: statements run under builtInPath, and DDL under the trusted path.
const builtInPath = "pg_catalog, pg_temp"

// useBuiltInPath names nothing that is looked up, and so is safe under any search_path.
var useBuiltInPath = Statement{SQL: "SET LOCAL search_path TO " + builtInPath}

// findTrustedPath writes a query that computes the trusted path: the schemas of the role's search_path and of extraSchemas
// in which only trusted roles can create objects or own code. Event triggers, and the names in a user's expression, may
// rely on those schemas. The query resets search_path in order to read it, which happens only after its own names have
// been resolved.
//
// The query ends under builtInPath, and leaves its result in a setting for setTrustedPath. The server describes the rows
// of an EXECUTE after it has run, so a prepared query that ended under another search_path would be planned again each
// time.
func findTrustedPath(rightsOf, extraSchemas string) string {
	return `SELECT set_config('pgrepl.trusted_path', concat_ws(', ', 'pg_catalog', string_agg(quote_ident(n.nspname), ', ' ORDER BY place), 'pg_temp'), true),
  set_config('search_path', '` + builtInPath + `', true)
FROM unnest(CASE WHEN set_config('search_path', NULL, true) IS NOT NULL THEN current_schemas(false) END || ` + extraSchemas + `::name[]) WITH ORDINALITY path(name, place),
  LATERAL (SELECT * FROM pg_namespace WHERE nspname = name AND nspname !~ '^pg_' OFFSET 0) n
WHERE ` + trustedSchema(rightsOf)
}

// setTrustedPath writes the statement that follows findTrustedPath in its transaction.
func setTrustedPath(isLocal bool) string {
	return "SELECT set_config('search_path', current_setting('pgrepl.trusted_path'), " + strconv.FormatBool(isLocal) + ")"
}

// trustedSchema writes the test of whether only trusted roles can create objects or own code in n, a row of pg_namespace.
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

var trustedPathOfLogin = findTrustedPath(loginRole, "$1")

// useTrustedPath switches to the trusted path until the transaction ends. Its statements must be sent under builtInPath.
func useTrustedPath(extraSchemas ir.Names) []Statement {
	return []Statement{{SQL: trustedPathOfLogin, Args: []Arg{Array(extraSchemas)}}, {SQL: setTrustedPath(true)}}
}

// useTrustedPathInSession is useTrustedPath for a statement outside a transaction block.
func useTrustedPathInSession() message {
	return message{{SQL: trustedPathOfLogin, Args: []Arg{Array(ir.Names{})}}, {SQL: setTrustedPath(false)}}
}

// eventCommands start the statements that can fire an event trigger.
var eventCommands = []string{"CREATE", "ALTER", "DROP", "COMMENT", "GRANT", "REVOKE", "DO"}

// needsTrustedPath reports whether the statement can call a function of the user's, which may rely on the search_path.
func (s Statement) needsTrustedPath() bool {
	command, _, _ := strings.Cut(s.SQL, " ")
	return s.DDL && (slices.Contains(eventCommands, command) || s.OwnerCode != ir.NoOwnerCode)
}

var notFoundStates = []string{pgerrcode.UndefinedTable, pgerrcode.UndefinedFunction, pgerrcode.UndefinedObject}

// explainSearchPathError adds a hint to the error for a missing name that the role's own search_path might have found.
// Such a name is either in a function that the statement caused to run, which the error's context shows, or in a type or
// an expression that the user gave.
func explainSearchPathError(refusal *Error, context string) {
	s := refusal.Statement
	if !s.needsTrustedPath() || !slices.Contains(notFoundStates, refusal.State) || context == "" && s.OwnerCode != ir.AnyCode {
		return
	}
	refusal.Hint = "A name is looked up only in those schemas of the search_path in which no less privileged role can create objects, or has a " +
		"function or an operator. If the object exists, write its name with its schema, in the configuration or in the trigger or event trigger that uses it."
}
