package schema

import (
	"cmp"
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// source is the query for the objects of one catalog. Its strings are SQL, in which o is a row of that catalog.
//
// No query joins two large catalogs. Each looks rows up by an index, so that its time is linear without statistics too.
type source struct {
	kind string
	// from starts with the catalog, and where picks the rows.
	from, where, orderBy string
	// at and parent are the three columns of an address. at is that of the row o unless it is set.
	at, parent string
	spelling   string
	naming     naming
	origin     string
	definition string
	properties []property
	// owner is an OID, and roles an array of names.
	owner, roles string
	// access is the ACL, which is NULL while it is initialAccess.
	access, initialAccess string
	// keepsLocks is set if the server holds its locks on the tables in a definition until the transaction ends.
	keepsLocks bool
	// onlyGrants is set for objects that the server or an extension has created.
	onlyGrants bool
}

type property struct {
	name  ir.Property
	value string
}

// naming is how an object's ID comes from its spelling.
type naming int

// The zero value takes the spelling alone.
const (
	// underParent puts it after the parent's name.
	underParent naming = iota + 1
	// asParent takes the name of the parent, which has only one such part.
	asParent
	// withDefinition puts the definition after the spelling.
	withDefinition
)

func (s source) identify(row objectRow, parent *ir.SchemaObject) string {
	switch {
	case row.Kind == ir.SettingKind:
		return settingName(row, parent)
	case row.Kind == ir.MembershipKind:
		return parent.ID.Name + " in " + PlainName(row.Spelling)
	case s.naming == underParent:
		return parent.ID.Name + "." + PlainName(row.Spelling)
	case s.naming == asParent && parent != nil:
		return parent.ID.Name
	case s.naming == withDefinition:
		return PlainName(row.Spelling + " ON " + row.Definition)
	}
	return PlainName(row.Spelling)
}

type objectRow struct {
	Kind                     ir.SchemaKind
	Catalog, OID             uint32
	Sub                      int32
	ParentCatalog, ParentOID uint32
	ParentSub                int32
	Origin                   ir.ObjectOrigin
	Spelling, Definition     string
	Owner                    ir.Name
	Access, InitialAccess    string
	Roles                    []ir.Name
	Values                   []string
}

func (s source) query() string {
	values := make([]string, len(s.properties))
	for i, p := range s.properties {
		values[i] = orEmpty(p.value)
	}
	owner := "''"
	if s.owner != "" {
		owner = "pg_get_userbyid(" + s.owner + ")"
	}
	initial := cmp.Or(s.initialAccess, "NULL::aclitem[]")
	accessItems := func(list string) string { return orEmpty("NULLIF(array_to_string(" + list + ", ','), '') || ','") }
	columns := []string{
		s.kind, cmp.Or(s.at, "o.tableoid, o.oid, 0"), cmp.Or(s.parent, noParent), orEmpty(s.origin), orEmpty(s.spelling), orEmpty(s.definition), owner,
		accessItems("COALESCE(" + cmp.Or(s.access, "NULL") + ", " + initial + ")"), accessItems(initial), cmp.Or(s.roles, "NULL::name[]"),
		"ARRAY[" + strings.Join(values, ",\n  ") + "]::text[]",
	}
	sql := "SELECT " + strings.Join(columns, ",\n  ") + "\nFROM " + s.from + "\nWHERE " + cmp.Or(s.where, isUserObject)
	if s.keepsLocks {
		sql += " AND abs(hashoid(o.oid) % $1::int) = $2::int"
	}
	if s.orderBy != "" {
		sql += "\nORDER BY " + s.orderBy
	}
	return sql
}

const (
	noParent     = "0::oid, 0::oid, 0"
	isUserObject = "o.oid >= " + pg.FirstUserOID
	// otherSchemas are the schemas that are the server's or the provider's. The first include the temporary ones.
	otherSchemas = `ARRAY(SELECT oid FROM pg_namespace WHERE nspname ^@ 'pg_' OR nspname IN ('information_schema', '` + string(ir.OwnSchema) + `'))`
	// identity is the qualified name of the row o.
	identity = "(pg_identify_object(o.tableoid, o.oid, 0)).identity"
)

func constant[S ~string](text S) string { return "'" + string(text) + "'" }

func orEmpty(value string) string { return "COALESCE((" + cmp.Or(value, "NULL") + ")::text, '')" }

func inUserSchema(namespace string) string { return namespace + " <> ALL (" + otherSchemas + ")" }

// addressIn writes the address of a row of a catalog.
func addressIn(catalog, oid, sub string) string {
	return fmt.Sprintf("'%s'::regclass::oid, %s, (%s)::int", catalog, oid, sub)
}

// nameIn writes the qualified name of a row of a catalog.
func nameIn(catalog, oid string) string {
	return fmt.Sprintf("(pg_identify_object('%s'::regclass, NULLIF(%s, 0), 0)).identity", catalog, oid)
}

// when writes a value that is NULL unless the condition holds.
func when(condition, value string) string {
	return "CASE WHEN " + condition + " THEN " + value + " END"
}

// flag writes the value of a property that an object either has or lacks.
func flag(condition string) string { return when(condition, "'true'") }

// list writes the value of a property whose items a query gives.
func list(query string) string { return "NULLIF(to_json(ARRAY(" + query + "))::text, '[]')" }

// sortedList is list for the items of an array whose order means nothing.
func sortedList(array string) string {
	return when("("+array+") IS NOT NULL", list("SELECT item FROM unnest("+array+`) item ORDER BY item COLLATE "C"`))
}

// words joins the values that are not NULL.
func words(values ...string) string { return "concat_ws(' ', " + strings.Join(values, ", ") + ")" }

// clauses joins the values that are not NULL into a list in parentheses.
func clauses(values ...string) string {
	return "'(' || concat_ws(', ', " + strings.Join(values, ",\n    ") + ") || ')'"
}

// routineName writes the qualified name of a function without its arguments, or NULL for none.
func routineName(oid string) string {
	return "(SELECT pronamespace::regnamespace::text || '.' || quote_ident(proname) FROM pg_proc WHERE oid = " + oid + ")"
}

// routineClause writes a clause such as INPUT = name, or NULL where there is no function.
func routineClause(keyword, oid string) string { return "'" + keyword + " = ' || " + routineName(oid) }

// operatorName writes the qualified name of an operator without its arguments, or NULL for none.
func operatorName(oid string) string {
	return "(SELECT oprnamespace::regnamespace::text || '.' || oprname FROM pg_operator WHERE oid = " + oid + ")"
}

// optional writes a column of o that not every version has. It is too slow for a large catalog.
func optional(column string) string { return "(to_jsonb(o) ->> '" + column + "')" }

// initially writes the ACL of a new object. class is the letter that acldefault takes.
func initially(class, owner string) string { return "acldefault(" + class + `::"char", ` + owner + ")" }

// typeAndCollation writes the type of a column, with its collation unless that is the type's own.
func typeAndCollation(typeOID, modifier, collation string) string {
	return fmt.Sprintf(`format_type(%[1]s, %[2]s) || COALESCE(CASE WHEN %[3]s <> 0 AND %[3]s <> (SELECT typcollation FROM pg_type WHERE oid = %[1]s)
    THEN ' COLLATE ' || %[4]s END, '')`, typeOID, modifier, collation, nameIn("pg_collation", collation))
}

// columnList writes the value of ir.PropColumns.
func columnList(relation string) string {
	return list("SELECT quote_ident(a.attname) || ' ' || " + typeAndCollation("a.atttypid", "a.atttypmod", "a.attcollation") +
		" FROM pg_attribute a WHERE a.attrelid = " + relation + " AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum")
}

// firing writes the value of ir.PropFiring.
func firing(column string) string {
	return "CASE " + column + " WHEN 'D' THEN 'DISABLE' WHEN 'R' THEN 'ENABLE REPLICA' WHEN 'A' THEN 'ENABLE ALWAYS' END"
}
