package schema

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// readable tests a name that all databases share. One that this database cannot convert would fail the whole query.
func readable(name string) string {
	return "(current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII') OR " + name + " !~ '[^[:ascii:]]')"
}

const thisDatabase = "(SELECT oid FROM pg_database WHERE datname = current_database())"

// rolesWithPassword reads pg_authid through a function that takes a query as text. The server would refuse a query that
// names that catalog outright to a role that may not read it, whether or not that part runs.
const rolesWithPassword = "SELECT word FROM ts_stat('SELECT array_to_tsvector(ARRAY[oid::text]) FROM pg_authid WHERE rolpassword IS NOT NULL')"

// The definitions of a setting, which say where it holds.
const (
	inDatabase   = "in this database"
	inEveryPlace = ""
)

// serverSources read the roles, the database itself and the settings of both.
func serverSources(major ir.Major) []source {
	inherits, maySet := "(SELECT rolinherit FROM pg_roles WHERE oid = m.member)", "true"
	if major.Has(ir.SetOption) {
		inherits, maySet = "m.inherit_option", "m.set_option"
	}
	all := []source{{
		kind: constant(ir.RoleKind), from: "pg_roles o", where: readable("o.rolname"), at: addressIn("pg_authid", "o.oid", "0"),
		spelling: "quote_ident(o.rolname)", roles: "ARRAY[o.rolname]",
		properties: []property{
			{ir.PropLogin, flag("o.rolcanlogin")},
			{ir.PropExpired, flag("o.rolvaliduntil < now()")},
			{ir.PropPassword, when("has_table_privilege('pg_authid', 'SELECT')", "CASE WHEN o.oid::text IN ("+rolesWithPassword+") THEN 'set' ELSE 'none' END")},
			{ir.PropBypassRLS, flag("o.rolbypassrls")},
			{ir.PropConnectionLimit, "NULLIF(o.rolconnlimit, -1)"},
			{ir.PropPowers, list("SELECT 'SUPERUSER' WHERE o.rolsuper UNION ALL SELECT 'CREATEDB' WHERE o.rolcreatedb UNION ALL SELECT 'CREATEROLE' WHERE o.rolcreaterole")},
			{ir.FactBootstrap, flag("o.oid = " + bootstrapRole)},
			{ir.FactNoConnect, flag("NOT has_database_privilege(o.oid, " + thisDatabase + ", 'CONNECT')")},
		},
	}, {
		// Whoever creates a role gets a membership that only lets it administer that role.
		kind: constant(ir.MembershipKind), from: "(SELECT roleid, member, bool_or(" + inherits + ") inherits, bool_or(" + maySet + ") may_set, bool_or(admin_option) administers FROM pg_auth_members m GROUP BY 1, 2) o",
		where: "(o.inherits OR o.may_set) AND " + readable("pg_get_userbyid(o.roleid)"),
		at:    addressIn("pg_auth_members", "o.roleid", "0"), parent: addressIn("pg_authid", "o.member", "0"),
		spelling: "quote_ident(pg_get_userbyid(o.roleid))", roles: "ARRAY[pg_get_userbyid(o.roleid)]",
		properties: []property{
			{ir.PropNoInherit, flag("NOT o.inherits")}, {ir.PropNoSet, flag("NOT o.may_set")},
			{ir.FactOfCreator, flag("o.administers AND (SELECT rolcreaterole FROM pg_roles WHERE oid = o.member)")},
		},
	}, {
		kind: constant(ir.DatabaseKind), from: "pg_database o", where: "o.datname = current_database()",
		owner: "o.datdba", access: "o.datacl", initialAccess: initially("'d'", "o.datdba"),
		properties: []property{
			{ir.PropConnectionLimit, "NULLIF(o.datconnlimit, -1)"},
			{ir.PropEncoding, "pg_encoding_to_char(o.encoding)"},
			{ir.PropLocale, "CASE " + optional("datlocprovider") + " WHEN 'i' THEN 'icu ' WHEN 'b' THEN 'builtin ' ELSE '' END || COALESCE(" + optional("datlocale") + ", " +
				optional("daticulocale") + ", o.datcollate || COALESCE(' ' || NULLIF(o.datctype, o.datcollate), '')) || COALESCE(' ' || " + optional("daticurules") + ", '')"},
		},
	}, {
		kind: constant(ir.SettingKind), from: "pg_db_role_setting o, unnest(o.setconfig) setting",
		where: "(o.setdatabase = " + thisDatabase + " OR o.setdatabase = 0 AND " + readable("setting") + ")",
		at:    addressIn("pg_db_role_setting", "o.setrole", "0"), parent: addressIn("pg_authid", "o.setrole", "0"),
		spelling: "quote_ident(lower(split_part(setting, '=', 1)))", definition: when("o.setdatabase <> 0", constant(inDatabase)),
		properties: []property{{ir.PropValue, "json_build_array(substr(setting, strpos(setting, '=') + 1))"}},
	}}
	if major < parameterGrantsSince {
		return all
	}
	return append(all, source{
		kind: constant(ir.ParameterKind), from: "pg_parameter_acl o", where: "true", origin: constant(ir.Implied), spelling: "quote_ident(o.parname)",
		owner: bootstrapRole, access: "o.paracl", initialAccess: initially("'p'", bootstrapRole),
	})
}

const bootstrapRole = "10::oid"

func settingName(row objectRow, role *ir.SchemaObject) string {
	name := strings.Trim(row.Spelling, `"`)
	switch {
	case role != nil:
		return strings.TrimSpace(name + " of role " + role.ID.Name + " " + row.Definition)
	case row.Definition == inEveryPlace:
		return name + " of all roles"
	}
	return name
}

var listItem = ir.LazyRegexp(`(?:"[^"]*")+|[^,\s]+`)

// splitSetting gives a setting that holds a list of names one item for each, since SET takes them one by one.
func splitSetting(setting *ir.SchemaObject) {
	switch PlainName(setting.Spelling) {
	case "search_path", "temp_tablespaces", "session_preload_libraries", "local_preload_libraries":
	default:
		return
	}
	items := listItem().FindAllString(setting.List(ir.PropValue)[0], -1)
	for i, item := range items {
		if len(item) > 1 && strings.HasPrefix(item, `"`) {
			items[i] = strings.ReplaceAll(item[1:len(item)-1], `""`, `"`)
		}
	}
	if len(items) > 0 {
		setting.Properties[ir.PropValue] = ir.ListValue(items)
	}
}

// builtInSources read the default privileges, and the grants that someone has changed on what the server or an extension
// has created.
func builtInSources() []source {
	const relationKind = "CASE o.relkind WHEN 'S' THEN 'sequence' ELSE 'table' END"
	relationClass := "CASE o.relkind WHEN 'S' THEN 's' ELSE 'r' END"
	column := changedGrants(constant(ir.ColumnKind), "pg_attribute", "o.attrelid::regclass || '.' || quote_ident(o.attname)", "o.attacl", "'c'",
		"(SELECT relowner FROM pg_class WHERE oid = o.attrelid)", "(SELECT relnamespace FROM pg_class WHERE oid = o.attrelid)")
	// A system column, such as ctid, comes with the server whoever has created its table.
	column.definition, column.where = "o.attrelid::regclass", "o.attacl IS NOT NULL AND (o.attnum < 0 OR "+column.where+")"
	return []source{
		{
			kind: constant(ir.DefaultPrivilegesKind), from: "pg_default_acl o", where: inUserSchema("o.defaclnamespace"), origin: constant(ir.Implied), naming: withDefinition,
			spelling:   words("'FOR ROLE'", "o.defaclrole::regrole", "'IN SCHEMA ' || NULLIF(o.defaclnamespace, 0)::regnamespace"),
			definition: "CASE o.defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS' WHEN 'T' THEN 'TYPES' WHEN 'n' THEN 'SCHEMAS' ELSE 'LARGE OBJECTS' END",
			owner:      "o.defaclrole", access: "o.defaclacl",
			initialAccess: when("o.defaclnamespace = 0", initially("translate(o.defaclobjtype::text, 'S', 's')", "o.defaclrole")),
		},
		changedGrants(relationKind, "pg_class", "o.oid::regclass", "o.relacl", relationClass, "o.relowner", "o.relnamespace"),
		column,
		changedGrants(routineKind, "pg_proc", "o.oid::regprocedure", "o.proacl", "'f'", "o.proowner", "o.pronamespace"),
		changedGrants(constant(ir.TypeKind), "pg_type", "format_type(o.oid, NULL)", "o.typacl", "'T'", "o.typowner", "o.typnamespace"),
		changedGrants(constant(ir.NamespaceKind), "pg_namespace", "quote_ident(o.nspname)", "o.nspacl", "'n'", "o.nspowner", "o.oid"),
		changedGrants(constant(ir.LanguageKind), "pg_language", "quote_ident(o.lanname)", "o.lanacl", "'l'", "o.lanowner", "'pg_catalog'::regnamespace"),
		changedGrants(constant(ir.WrapperKind), "pg_foreign_data_wrapper", "quote_ident(o.fdwname)", "o.fdwacl", "'F'", "o.fdwowner", "0"),
		changedGrants(constant(ir.ServerKind), "pg_foreign_server", "quote_ident(o.srvname)", "o.srvacl", "'S'", "o.srvowner", "0"),
	}
}

// changedGrants reads those objects of pg_catalog and of extensions whose ACL is no longer the one that they came with.
func changedGrants(kind, catalog, spelling, access, class, owner, namespace string) source {
	home, oid, sub := catalog, "o.oid", "0"
	if catalog == "pg_attribute" {
		home, oid, sub = "pg_class", "o.attrelid", "o.attnum"
	}
	initial := "COALESCE((SELECT initprivs FROM pg_init_privs WHERE objoid = " + oid + " AND classoid = '" + home + "'::regclass AND objsubid = " + sub + "), " + initially(class, owner) + ")"
	ofExtension := "EXISTS (SELECT FROM pg_depend WHERE classid = '" + home + "'::regclass AND objid = " + oid + " AND deptype = 'e' OFFSET 0)"
	return source{
		kind: kind, from: catalog + " o", at: addressIn(home, oid, sub), origin: constant(ir.Implied), spelling: spelling,
		owner: owner, access: access, initialAccess: initial, onlyGrants: true,
		where: "CASE WHEN " + access + " IS NULL THEN false WHEN " + oid + " < " + pg.FirstUserOID + " AND " + namespace + " = 'pg_catalog'::regnamespace OR " + ofExtension +
			" THEN " + access + " <> " + initial + " END",
	}
}
