package pg

import "terraform-provider-postgresql/internal/ir"

// hiddenOverloadsQuery takes a table's schema and name, the identifiers of an expression over it, and the expression's
// unqualified calls. The expression will run with the rights of the table's owner if that role is untrusted, and otherwise
// with the login's.
var hiddenOverloadsQuery = `
WITH target AS MATERIALIZED (
  SELECT oid, CASE WHEN ` + trusted("relowner", loginRole) + ` THEN session_user ELSE pg_get_userbyid(relowner) END AS runner
  FROM pg_class WHERE relname = $2::name AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1::name)
), used(types) AS MATERIALIZED (
  SELECT ARRAY(SELECT own FROM pg_type, unnest(ARRAY[oid, typbasetype, typelem]) own WHERE own >= ` + FirstUserOID + ` AND oid IN (
    SELECT atttypid FROM pg_attribute, target WHERE attrelid = target.oid AND attname = ANY ($3::name[])
    UNION SELECT oid FROM pg_type WHERE typname = ANY ($3) UNION SELECT prorettype FROM pg_proc WHERE proname = ANY ($3)))
), called AS (
  SELECT 'operator' AS kind, oprnamespace AS schema, oprname AS name, ARRAY[oprleft, oprright] AS arguments FROM pg_operator WHERE oprname = ANY ($4::name[])
  UNION ALL SELECT 'function', pronamespace, proname, proargtypes::oid[] FROM pg_proc WHERE proname = ANY ($4)
)
SELECT DISTINCT kind, nspname, name FROM target, used, called JOIN pg_namespace n ON n.oid = schema
WHERE arguments && types AND (kind, name) IN (SELECT kind, name FROM called WHERE schema = 'pg_catalog'::regnamespace)
  AND NOT ` + trustedSchema("runner") + ` ORDER BY 1, 2, 3`

// ReadHiddenOverloads reads the functions and operators that take a type which an expression uses, but that DDL would not
// find because their schema is untrusted. The server would silently use a built-in one of the same name, such as text's =
// for citext.
func ReadHiddenOverloads(table ir.TableName, identifiers, calls ir.Names, into *[]ir.UserObject) Statement {
	type row struct {
		Kind         ir.ObjectKind
		Schema, Name ir.Name
	}
	return Query(hiddenOverloadsQuery, func(r row) error {
		*into = append(*into, ir.UserObject{Kind: r.Kind, Schema: r.Schema, Name: r.Name})
		return nil
	}, Text(table.Schema), Text(table.Name), Array(identifiers), Array(calls))
}
