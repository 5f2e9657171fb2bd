package schema

import "terraform-provider-postgresql/internal/ir"

func storageName(letter string) string {
	return "CASE " + letter + " WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN' ELSE 'EXTENDED' END"
}

// typeSources read schemas, extensions, collations and types.
func typeSources() []source {
	baseType := clauses(
		routineClause("INPUT", "o.typinput"), routineClause("OUTPUT", "o.typoutput"), routineClause("RECEIVE", "o.typreceive"), routineClause("SEND", "o.typsend"),
		routineClause("TYPMOD_IN", "o.typmodin"), routineClause("TYPMOD_OUT", "o.typmodout"), routineClause("ANALYZE", "o.typanalyze"), routineClause("SUBSCRIPT", "o.typsubscript"),
		"'INTERNALLENGTH = ' || NULLIF(o.typlen, -1)", when("o.typbyval", "'PASSEDBYVALUE'"), "'STORAGE = ' || "+storageName("o.typstorage"),
		"'ALIGNMENT = ' || CASE o.typalign WHEN 'c' THEN 'char' WHEN 's' THEN 'int2' WHEN 'i' THEN 'int4' ELSE 'double' END",
		"'CATEGORY = ' || quote_literal(o.typcategory::text)", when("o.typispreferred", "'PREFERRED = true'"), "'DEFAULT = ' || quote_literal(o.typdefault)",
		"'ELEMENT = ' || format_type(NULLIF(o.typelem, 0), NULL)", "'DELIMITER = ' || quote_literal(o.typdelim::text)", when("o.typcollation <> 0", "'COLLATABLE = true'"))
	rangeType := "(SELECT 'AS RANGE ' || " + clauses(
		"'SUBTYPE = ' || format_type(r.rngsubtype, NULL)", "'MULTIRANGE_TYPE_NAME = ' || format_type(r.rngmultitypid, NULL)",
		"(SELECT 'SUBTYPE_OPCLASS = ' || opcnamespace::regnamespace || '.' || quote_ident(opcname) FROM pg_opclass WHERE oid = r.rngsubopc AND NOT opcdefault)",
		"'COLLATION = ' || "+nameIn("pg_collation", "r.rngcollation"), routineClause("CANONICAL", "r.rngcanonical"), routineClause("SUBTYPE_DIFF", "r.rngsubdiff"),
	) + " FROM pg_range r WHERE r.rngtypid = o.oid)"
	ofNotNull := func(value string) string {
		return when("o.typnotnull", "(SELECT "+value+" FROM pg_constraint WHERE contypid = o.oid AND contype = 'n' ORDER BY oid LIMIT 1)")
	}
	providerLocale := "COALESCE(" + optional("colllocale") + ", " + optional("colliculocale") + ", o.collcollate)"
	return []source{{
		kind: constant(ir.NamespaceKind), from: "pg_namespace o", where: inUserSchema("o.oid"), spelling: "quote_ident(o.nspname)",
		owner: "o.nspowner", access: "o.nspacl", initialAccess: initially("'n'", "o.nspowner"),
	}, {
		// pg_dump does not hold the owner of an extension.
		kind: constant(ir.ExtensionKind), from: "pg_extension o", spelling: "quote_ident(o.extname)",
		properties: []property{{ir.PropSchema, "o.extnamespace::regnamespace"}, {ir.PropVersion, "o.extversion"}},
	}, {
		kind: constant(ir.CollationKind), from: "pg_collation o", where: inUserSchema("o.collnamespace"), spelling: identity, owner: "o.collowner",
		definition: clauses(
			"'PROVIDER = ' || CASE o.collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END",
			when("o.collprovider = 'c'", "'LC_COLLATE = ' || quote_literal(o.collcollate) || ', LC_CTYPE = ' || quote_literal(o.collctype)"),
			when("NOT o.collisdeterministic", "'DETERMINISTIC = false'"), "'RULES = ' || quote_literal("+optional("collicurules")+")"),
		properties: []property{{ir.PropLocale, when("o.collprovider <> 'c'", providerLocale)}},
	}, {
		kind: "CASE o.typtype WHEN 'd' THEN 'domain' ELSE 'type' END", from: "pg_type o",
		// This leaves out the types that come with another object: arrays, multiranges and the rows of tables.
		where: inUserSchema("o.typnamespace") + ` AND CASE o.typtype WHEN 'm' THEN false WHEN 'c' THEN (SELECT relkind FROM pg_class WHERE oid = o.typrelid) = 'c'
    WHEN 'b' THEN (SELECT typarray FROM pg_type WHERE oid = o.typelem) IS DISTINCT FROM o.oid ELSE true END`,
		spelling: "o.typnamespace::regnamespace || '.' || quote_ident(o.typname)", owner: "o.typowner", access: "o.typacl", initialAccess: initially("'T'", "o.typowner"),
		definition: "CASE o.typtype WHEN 'e' THEN 'AS ENUM' WHEN 'c' THEN 'AS' WHEN 'r' THEN " + rangeType + " WHEN 'b' THEN " + baseType +
			" WHEN 'd' THEN 'AS ' || " + typeAndCollation("o.typbasetype", "o.typtypmod", "o.typcollation") + " END",
		properties: []property{
			{ir.PropLabels, list("SELECT enumlabel FROM pg_enum WHERE enumtypid = o.oid ORDER BY enumsortorder")},
			{ir.FactRenamedLabels, list(renamedLabels)},
			{ir.PropColumns, columnList("o.typrelid")},
			{ir.PropDefault, "pg_get_expr(o.typdefaultbin, 0)"},
			{ir.PropNotNull, flag("o.typnotnull")},
			{ir.PropNotNullName, ofNotNull("quote_ident(conname)")},
			{ir.PropNotNullComment, ofNotNull("obj_description(oid, 'pg_constraint')")},
		},
	}}
}

// searchSources read the objects of text search.
func searchSources() []source {
	return []source{{
		kind: constant(ir.SearchParserKind), from: "pg_ts_parser o", where: inUserSchema("o.prsnamespace"), spelling: identity,
		definition: clauses(routineClause("START", "o.prsstart"), routineClause("GETTOKEN", "o.prstoken"), routineClause("END", "o.prsend"),
			routineClause("LEXTYPES", "o.prslextype"), routineClause("HEADLINE", "o.prsheadline")),
	}, {
		kind: constant(ir.SearchTemplateKind), from: "pg_ts_template o", where: inUserSchema("o.tmplnamespace"), spelling: identity,
		definition: clauses(routineClause("INIT", "o.tmplinit"), routineClause("LEXIZE", "o.tmpllexize")),
	}, {
		kind: constant(ir.SearchDictionaryKind), from: "pg_ts_dict o", where: inUserSchema("o.dictnamespace"), spelling: identity, owner: "o.dictowner",
		definition: clauses("'TEMPLATE = ' || "+nameIn("pg_ts_template", "o.dicttemplate"), "o.dictinitoption"),
	}, {
		kind: constant(ir.SearchConfigKind), from: "pg_ts_config o", where: inUserSchema("o.cfgnamespace"), spelling: identity, owner: "o.cfgowner",
		definition: clauses("'PARSER = ' || " + nameIn("pg_ts_parser", "o.cfgparser")),
		properties: []property{{ir.PropMappings, list(`SELECT quote_ident(t.alias) || '=' || string_agg(` + nameIn("pg_ts_dict", "m.mapdict") + `, ', ' ORDER BY m.mapseqno)
    FROM pg_ts_config_map m JOIN ts_token_type(o.cfgparser) t ON t.tokid = m.maptokentype WHERE m.mapcfg = o.oid GROUP BY t.tokid, t.alias ORDER BY t.tokid`)}},
	}}
}

// foreignSources read wrappers, servers and user mappings.
func foreignSources() []source {
	// This is the test by which pg_user_mappings shows options.
	const seesOptions = `(SELECT rolsuper FROM pg_roles WHERE rolname = current_user) OR o.usename = current_user AND has_server_privilege(o.srvid, 'USAGE')
    OR o.umuser = 0 AND pg_has_role((SELECT srvowner FROM pg_foreign_server WHERE oid = o.srvid), 'USAGE')`
	return []source{{
		kind: constant(ir.WrapperKind), from: "pg_foreign_data_wrapper o", spelling: "quote_ident(o.fdwname)",
		owner: "o.fdwowner", access: "o.fdwacl", initialAccess: initially("'F'", "o.fdwowner"),
		properties: []property{
			{ir.PropHandlers, words("COALESCE('HANDLER ' || "+routineName("o.fdwhandler")+", 'NO HANDLER')", "COALESCE('VALIDATOR ' || "+routineName("o.fdwvalidator")+", 'NO VALIDATOR')",
				"'CONNECTION ' || "+routineName(optional("fdwconnection")+"::oid"))},
			{ir.PropForeignOptions, sortedList("o.fdwoptions")},
		},
	}, {
		kind: constant(ir.ServerKind), from: "pg_foreign_server o", spelling: "quote_ident(o.srvname)",
		owner: "o.srvowner", access: "o.srvacl", initialAccess: initially("'S'", "o.srvowner"),
		definition: words("'TYPE ' || quote_literal(o.srvtype)", "'FOREIGN DATA WRAPPER'", nameIn("pg_foreign_data_wrapper", "o.srvfdw")),
		properties: []property{{ir.PropVersion, "o.srvversion"}, {ir.PropForeignOptions, sortedList("o.srvoptions")}},
	}, {
		kind: constant(ir.UserMappingKind), from: "pg_user_mappings o", where: "true", at: addressIn("pg_user_mapping", "o.umid", "0"),
		spelling: "'FOR ' || CASE o.umuser WHEN 0 THEN 'PUBLIC' ELSE quote_ident(o.usename) END || ' SERVER ' || quote_ident(o.srvname)", roles: "ARRAY[o.usename]",
		properties: []property{{ir.PropForeignOptions, sortedList("o.umoptions")}, {ir.FactHiddenOptions, flag("NOT (" + seesOptions + ")")}},
	}}
}

// renamedLabels is the query for the labels that came with the type o, and were written again later. CREATE TYPE gives its labels
// the even OIDs after its own, and no later statement writes the dependency of its array type.
const renamedLabels = `SELECT enumlabel FROM pg_enum e WHERE enumtypid = o.oid AND e.oid::int8 - o.oid::int8 BETWEEN 1 AND 2 * enumsortorder
  AND e.xmin <> (SELECT xmin FROM pg_depend WHERE classid = o.tableoid AND objid = o.typarray AND deptype = 'i')`
