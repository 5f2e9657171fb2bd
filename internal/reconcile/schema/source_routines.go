package schema

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

const routineKind = "CASE o.prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' ELSE 'function' END"

// notOurs tests that a trigger's function is not one that the provider has installed.
func notOurs(function string) string {
	return "(SELECT pronamespace FROM pg_proc WHERE oid = " + function + ") IS DISTINCT FROM (SELECT oid FROM pg_namespace WHERE nspname = " + constant(ir.OwnSchema) + ")"
}

// partOf tests whether a row of a catalog is only a detail of another object.
func partOf(row, wholeCatalog, whole string) string {
	return "EXISTS (SELECT FROM pg_depend WHERE classid = " + row + ".tableoid AND objid = " + row + ".oid AND refclassid = '" + wholeCatalog +
		"'::regclass AND refobjid = " + whole + " OFFSET 0)"
}

// routineSources read functions, and all else that is made of them.
func routineSources() []source {
	return append([]source{{
		kind: constant(ir.LanguageKind), from: "pg_language o", spelling: "quote_ident(o.lanname)", owner: "o.lanowner", access: "o.lanacl", initialAccess: initially("'l'", "o.lanowner"),
		definition: words(when("o.lanpltrusted", "'TRUSTED'"), "'HANDLER ' || "+routineName("o.lanplcallfoid"), "'INLINE ' || "+routineName("o.laninline"), "'VALIDATOR ' || "+routineName("o.lanvalidator")),
	}, {
		// The constructors of a range come with their type, and an extension's functions with it.
		kind: routineKind, from: "pg_proc o", keepsLocks: true,
		where: isUserObject + " AND " + inUserSchema("o.pronamespace") +
			" AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = o.tableoid AND objid = o.oid AND deptype IN ('i', 'e') OFFSET 0)",
		spelling: "o.oid::regprocedure", owner: "o.proowner", access: "o.proacl", initialAccess: initially("'f'", "o.proowner"),
		definition: "CASE o.prokind WHEN 'a' THEN " + aggregateDefinition() + " ELSE " +
			words("'(' || pg_get_function_arguments(o.oid) || ')'", "'RETURNS ' || pg_get_function_result(o.oid)", when("o.prokind = 'w'", "'WINDOW'")) + " END",
		properties: []property{{ir.PropSource, when("o.prokind <> 'a'", "pg_get_functiondef(o.oid)")}},
	}, {
		kind: constant(ir.AccessMethodKind), from: "pg_am o", spelling: "quote_ident(o.amname)",
		definition: words("CASE o.amtype WHEN 'i' THEN 'TYPE INDEX' ELSE 'TYPE TABLE' END", "'HANDLER'", routineName("o.amhandler")),
	}, {
		kind: constant(ir.CastKind), from: "pg_cast o",
		where:    isUserObject + " AND NOT EXISTS (SELECT FROM pg_range WHERE rngtypid = o.castsource AND rngmultitypid = o.casttarget)",
		spelling: "'(' || format_type(o.castsource, NULL) || ' AS ' || format_type(o.casttarget, NULL) || ')'",
		definition: words("CASE o.castmethod WHEN 'b' THEN 'WITHOUT FUNCTION' WHEN 'i' THEN 'WITH INOUT' ELSE 'WITH FUNCTION ' || o.castfunc::regprocedure END",
			"CASE o.castcontext WHEN 'a' THEN 'AS ASSIGNMENT' WHEN 'i' THEN 'AS IMPLICIT' END"),
	}, {
		kind: constant(ir.ConversionKind), from: "pg_conversion o", where: inUserSchema("o.connamespace"), spelling: identity, owner: "o.conowner",
		definition: words(when("o.condefault", "'DEFAULT'"), "'FOR'", "quote_literal(pg_encoding_to_char(o.conforencoding))", "'TO'",
			"quote_literal(pg_encoding_to_char(o.contoencoding))", "'FROM'", routineName("o.conproc")),
	}, {
		kind: constant(ir.TransformKind), from: "pg_transform o", spelling: "'FOR ' || format_type(o.trftype, NULL) || ' LANGUAGE ' || " + nameIn("pg_language", "o.trflang"),
		definition: clauses("'FROM SQL WITH FUNCTION ' || NULLIF(o.trffromsql::oid, 0)::regprocedure", "'TO SQL WITH FUNCTION ' || NULLIF(o.trftosql::oid, 0)::regprocedure"),
	}, {
		kind: constant(ir.EventTriggerKind), from: "pg_event_trigger o", where: notOurs("o.evtfoid"), spelling: "quote_ident(o.evtname)", owner: "o.evtowner",
		definition: words("'ON'", "quote_ident(o.evtevent)", `(SELECT 'WHEN TAG IN (' || string_agg(quote_literal(tag), ', ' ORDER BY tag COLLATE "C") || ')' FROM unnest(o.evttags) tag)`,
			"'EXECUTE FUNCTION'", "o.evtfoid::regprocedure"),
		properties: []property{{ir.PropFiring, firing("o.evtenabled")}},
	}}, operatorSources()...)
}

func aggregateDefinition() string {
	modify := func(keyword, column string) string {
		return "'" + keyword + " = ' || CASE " + column + " WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END"
	}
	return "(SELECT '(' || COALESCE(NULLIF(pg_get_function_arguments(o.oid), ''), '*') || ') ' || " + clauses(
		routineClause("SFUNC", "a.aggtransfn"), "'STYPE = ' || format_type(a.aggtranstype, NULL)", "'SSPACE = ' || NULLIF(a.aggtransspace, 0)",
		"'INITCOND = ' || quote_literal(a.agginitval)", routineClause("FINALFUNC", "a.aggfinalfn"), when("a.aggfinalextra", "'FINALFUNC_EXTRA'"),
		when("a.aggfinalfn <> 0", modify("FINALFUNC_MODIFY", "a.aggfinalmodify")), routineClause("COMBINEFUNC", "a.aggcombinefn"),
		routineClause("SERIALFUNC", "a.aggserialfn"), routineClause("DESERIALFUNC", "a.aggdeserialfn"),
		routineClause("MSFUNC", "a.aggmtransfn"), routineClause("MINVFUNC", "a.aggminvtransfn"), "'MSTYPE = ' || format_type(NULLIF(a.aggmtranstype, 0), NULL)",
		"'MSSPACE = ' || NULLIF(a.aggmtransspace, 0)", "'MINITCOND = ' || quote_literal(a.aggminitval)", routineClause("MFINALFUNC", "a.aggmfinalfn"),
		when("a.aggmfinalextra", "'MFINALFUNC_EXTRA'"), when("a.aggmfinalfn <> 0", modify("MFINALFUNC_MODIFY", "a.aggmfinalmodify")),
		"'SORTOP = OPERATOR(' || "+operatorName("a.aggsortop")+" || ')'", when("a.aggkind = 'h'", "'HYPOTHETICAL'"),
		"CASE o.proparallel WHEN 's' THEN 'PARALLEL = SAFE' WHEN 'r' THEN 'PARALLEL = RESTRICTED' END",
	) + " FROM pg_aggregate a WHERE a.aggfnoid = o.oid)"
}

func operatorSources() []source {
	operatorItem := func(row string) string {
		return words("'OPERATOR'", row+".amopstrategy", qualifiedOperator(row+".amopopr"),
			"(SELECT 'FOR ORDER BY ' || opfnamespace::regnamespace || '.' || quote_ident(opfname) FROM pg_opfamily WHERE oid = "+row+".amopsortfamily)")
	}
	functionItem := func(row string) string {
		return words("'FUNCTION'", row+".amprocnum", typePair(row+".amproclefttype", row+".amprocrighttype"), row+".amproc::regprocedure")
	}
	classItems := "array_to_string(ARRAY(SELECT " + operatorItem("m") + ` COLLATE "C" FROM pg_amop m WHERE m.amopfamily = o.opcfamily AND ` + partOf("m", "pg_opclass", "o.oid") +
		" UNION ALL SELECT " + functionItem("m") + " FROM pg_amproc m WHERE m.amprocfamily = o.opcfamily AND " + partOf("m", "pg_opclass", "o.oid") +
		" UNION ALL SELECT 'STORAGE ' || format_type(COALESCE(NULLIF(o.opckeytype, 0), o.opcintype), NULL) ORDER BY 1), ', ')"
	return []source{{
		// An operator without a function is only a placeholder for another's commutator or negator.
		kind: constant(ir.OperatorKind), from: "pg_operator o", where: inUserSchema("o.oprnamespace") + " AND o.oprcode <> 0", spelling: qualifiedOperator("o.oid"), owner: "o.oprowner",
		definition: clauses(routineClause("FUNCTION", "o.oprcode"), "'LEFTARG = ' || format_type(NULLIF(o.oprleft, 0), NULL)", "'RIGHTARG = ' || format_type(o.oprright, NULL)",
			"'COMMUTATOR = OPERATOR(' || "+operatorName("o.oprcom")+" || ')'", "'NEGATOR = OPERATOR(' || "+operatorName("o.oprnegate")+" || ')'",
			routineClause("RESTRICT", "o.oprrest"), routineClause("JOIN", "o.oprjoin"), when("o.oprcanhash", "'HASHES'"), when("o.oprcanmerge", "'MERGES'")),
	}, {
		kind: constant(ir.OperatorFamilyKind), from: "pg_opfamily o", where: inUserSchema("o.opfnamespace"), spelling: identity, owner: "o.opfowner",
	}, {
		kind: constant(ir.OperatorClassKind), from: "pg_opclass o", where: inUserSchema("o.opcnamespace"), spelling: identity, owner: "o.opcowner",
		definition: words(when("o.opcdefault", "'DEFAULT'"), "'FOR TYPE'", "format_type(o.opcintype, NULL)", "'USING'", nameIn("pg_am", "o.opcmethod"),
			"(SELECT 'FAMILY ' || opfnamespace::regnamespace || '.' || quote_ident(opfname) FROM pg_opfamily WHERE oid = o.opcfamily)", "'AS'", classItems),
	}, {
		kind: constant(ir.FamilyMemberKind), from: "pg_amop o", where: "o.amopfamily >= " + pg.FirstUserOID + " AND " + partOf("o", "pg_opfamily", "o.amopfamily"),
		parent: addressIn("pg_opfamily", "o.amopfamily", "0"), naming: underParent,
		spelling: words("'OPERATOR'", "o.amopstrategy", typePair("o.amoplefttype", "o.amoprighttype")), definition: operatorItem("o"),
	}, {
		kind: constant(ir.FamilyMemberKind), from: "pg_amproc o", where: "o.amprocfamily >= " + pg.FirstUserOID + " AND " + partOf("o", "pg_opfamily", "o.amprocfamily"),
		parent: addressIn("pg_opfamily", "o.amprocfamily", "0"), naming: underParent,
		spelling: words("'FUNCTION'", "o.amprocnum", typePair("o.amproclefttype", "o.amprocrighttype")), definition: functionItem("o"),
	}}
}

func typePair(left, right string) string {
	return "'(' || COALESCE(format_type(NULLIF(" + left + ", 0), NULL), 'NONE') || ', ' || format_type(" + right + ", NULL) || ')'"
}

// qualifiedOperator writes the name of an operator with the types of its arguments.
func qualifiedOperator(oid string) string {
	return "(SELECT oprnamespace::regnamespace || '.' || oprname || ' ' || " + typePair("oprleft", "oprright") + " FROM pg_operator WHERE oid = " + oid + ")"
}
