package schema

import "terraform-provider-postgresql/internal/ir"

const tablespace = "(SELECT quote_ident(spcname) FROM pg_tablespace WHERE oid = o.reltablespace)"

// statisticsTarget is NULL for a target that is unset, which before PostgreSQL 17 is -1.
func statisticsTarget(column string) string { return "NULLIF(" + column + ", -1)" }

func inRelation(oid string) string { return addressIn("pg_class", oid, "0") }

// ofUserRelation tests that a relation is in a user's schema.
func ofUserRelation(oid string) string {
	return inUserSchema("(SELECT relnamespace FROM pg_class WHERE oid = " + oid + ")")
}

// relationSources read tables, views and sequences, with their columns and defaults.
func relationSources(major ir.Major) []source {
	relation := func(kind ir.SchemaKind, relkinds, definition string, properties ...property) source {
		return source{
			kind: constant(kind), from: "pg_class o", where: "o.relkind IN (" + relkinds + ") AND " + inUserSchema("o.relnamespace"), spelling: "o.oid::regclass",
			owner: "o.relowner", access: "o.relacl", initialAccess: initially("CASE o.relkind WHEN 'S' THEN 's' ELSE 'r' END", "o.relowner"),
			definition: definition, properties: properties, keepsLocks: kind == ir.ViewKind || kind == ir.MaterializedViewKind,
		}
	}
	const query = "rtrim(pg_get_viewdef(o.oid), ';')"
	options := property{ir.PropOptions, sortedList("o.reloptions || (SELECT ARRAY(SELECT 'toast.' || unnest(t.reloptions)) FROM pg_class t WHERE t.oid = o.reltoastrelid AND t.reloptions IS NOT NULL)")}
	noToast := property{ir.FactNoToast, flag("o.reltoastrelid = 0")}
	// A partitioned table has no access method unless it is given one, for its later partitions.
	method := property{ir.PropAccessMethod, "(SELECT quote_ident(amname) FROM pg_am WHERE oid = o.relam AND (amname <> 'heap' OR o.relkind = 'p'))"}
	place := property{ir.PropTablespace, tablespace}
	unlogged := property{ir.PropUnlogged, flag("o.relpersistence = 'u' AND o.relkind <> 'p'")}
	inherits := property{ir.PropInherits, when("NOT o.relispartition", list("SELECT inhparent::regclass::text FROM pg_inherits WHERE inhrelid = o.oid ORDER BY inhseqno"))}

	return []source{
		relation(ir.TableKind, "'r', 'p'", when("o.relkind = 'p'", "'PARTITION BY ' || pg_get_partkeydef(o.oid)"), options, noToast, method, place, unlogged, inherits,
			property{ir.PropOfType, "format_type(NULLIF(o.reloftype, 0), NULL)"},
			property{ir.PropReplicaIdentity, "CASE o.relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' END"},
			property{ir.PropRowSecurity, flag("o.relrowsecurity")}, property{ir.PropForceRowSecurity, flag("o.relforcerowsecurity")}),
		relation(ir.ForeignTableKind, "'f'", "(SELECT 'SERVER ' || "+nameIn("pg_foreign_server", "ftserver")+" FROM pg_foreign_table WHERE ftrelid = o.oid)", inherits,
			property{ir.PropForeignOptions, sortedList("(SELECT ftoptions FROM pg_foreign_table WHERE ftrelid = o.oid)")}),
		relation(ir.ViewKind, "'v'", "", options, property{ir.PropQuery, query}, property{ir.PropColumns, columnList("o.oid")}),
		relation(ir.MaterializedViewKind, "'m'", "", options, noToast, method, place, property{ir.PropQuery, query}, property{ir.PropColumns, columnList("o.oid")},
			property{ir.FactPopulated, flag("o.relispopulated")}),
		columnSource(major),
		{
			// A default names no column, so it is printed without its table, and without a lock.
			// pg_dump writes DEFAULT NULL where a child lacks its parent's default, and for some types the server stores that.
			kind: constant(ir.DefaultKind), from: "pg_attrdef o", where: `(SELECT attgenerated = '' AND CASE WHEN attinhcount = 0 OR attgenerated <> '' THEN true
  ELSE NOT starts_with(pg_get_expr(o.adbin, 0), 'NULL::') OR (SELECT typtype FROM pg_type WHERE oid = atttypid) = 'd' END
  FROM pg_attribute WHERE attrelid = o.adrelid AND attnum = o.adnum)`,
			parent: addressIn("pg_class", "o.adrelid", "o.adnum"), naming: asParent, properties: []property{{ir.PropDefault, "pg_get_expr(o.adbin, 0)"}},
		},
		sequenceSource(relation(ir.SequenceKind, "'S'", "", unlogged)),
	}
}

// columnSource also reads the columns of views and composite types, which may have a comment, a default or grants.
func columnSource(major ir.Major) source {
	const ofTable = "c.relkind IN ('r', 'p', 'f')"
	// PostgreSQL 19 gives each column an option pg_attver of its own accord.
	const usersOptions = "CASE WHEN o.attoptions IS NOT NULL THEN (SELECT array_agg(option) FROM unnest(o.attoptions) option WHERE NOT starts_with(option, 'pg_attver=')) END"
	// A rewrite erases the stored value, and gives the table another file.
	earlierValue := "CASE WHEN o.atthasmissing THEN quote_literal(array_to_string(o.attmissingval, '')) " +
		"WHEN (o.atthasdef OR t.has_default) AND o.attgenerated = '' AND NOT o.attnotnull AND c.relfilenode = c.oid THEN " + constant(ir.NoEarlierValue) + " END"
	columns := source{
		kind: constant(ir.ColumnKind), naming: underParent,
		from: `pg_class c, LATERAL (SELECT * FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped OFFSET 0) o,
  LATERAL (SELECT typstorage, typdefaultbin IS NOT NULL has_default FROM pg_type WHERE oid = o.atttypid OFFSET 0) t`,
		where: "c.relkind IN ('r', 'p', 'f', 'v', 'm', 'c') AND " + inUserSchema("c.relnamespace"), orderBy: "c.oid, o.attnum",
		at:       addressIn("pg_class", "c.oid", "o.attnum"),
		parent:   "CASE c.relkind WHEN 'c' THEN 'pg_type' ELSE 'pg_class' END::regclass::oid, CASE c.relkind WHEN 'c' THEN c.reltype ELSE c.oid END, 0",
		origin:   "CASE WHEN NOT " + ofTable + " THEN 'implied' WHEN o.attinhcount > 0 OR c.reloftype <> 0 THEN 'inherited' END",
		spelling: "quote_ident(o.attname)", access: "o.attacl",
		properties: []property{
			{ir.PropType, when(ofTable, typeAndCollation("o.atttypid", "o.atttypmod", "o.attcollation"))},
			{ir.PropGeneration, when("o.attgenerated <> ''", `(SELECT '(' || pg_get_expr(adbin, adrelid) || CASE o.attgenerated WHEN 's' THEN ') STORED' ELSE ') VIRTUAL' END
    FROM pg_attrdef WHERE adrelid = c.oid AND adnum = o.attnum)`)},
			{ir.PropNotNull, flag("o.attnotnull")},
			{ir.PropStorage, when("o.attstorage <> t.typstorage AND c.relkind NOT IN ('v', 'c')", storageName("o.attstorage"))},
			{ir.PropCompression, "CASE o.attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END"},
			{ir.PropStatisticsTarget, statisticsTarget("o.attstattarget")},
			{ir.PropOptions, sortedList(usersOptions)},
			{ir.PropForeignOptions, sortedList("o.attfdwoptions")},
			{ir.FactBareType, "format_type(o.atttypid, -1)"},
			{ir.FactTypeStorage, storageName("t.typstorage")},
			{ir.FactLocal, flag("o.attislocal")},
			{ir.FactEarlierValue, earlierValue},
		},
	}
	if major.Has(ir.NamedNotNull) {
		columns.from += `
  LEFT JOIN LATERAL (SELECT * FROM pg_constraint WHERE o.attnotnull AND conrelid = o.attrelid AND contype = 'n' AND conkey[1] = o.attnum OFFSET 0) n ON true`
		columns.properties = append(columns.properties,
			property{ir.PropNotNullName, "quote_ident(n.conname)"},
			property{ir.PropNotNullMode, words(when("n.connoinherit", "'NO INHERIT'"), when("NOT n.convalidated", "'NOT VALID'"))},
			property{ir.PropNotNullComment, "(SELECT description FROM pg_description WHERE objoid = n.oid AND classoid = 'pg_constraint'::regclass)"},
			property{ir.FactInheritedNotNull, flag("NOT n.conislocal")})
	}
	return columns
}

// sequenceSource gives the sequence of an identity column that column as its definition.
func sequenceSource(sequences source) source {
	sequences.from += `, LATERAL (SELECT * FROM pg_sequence WHERE seqrelid = o.oid OFFSET 0) s LEFT JOIN LATERAL (
  SELECT d.deptype, d.refobjid::regclass::text owner, quote_ident(a.attname) name, a.attidentity
  FROM (SELECT * FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = s.seqrelid OFFSET 0) d,
    LATERAL (SELECT * FROM pg_attribute WHERE attrelid = d.refobjid AND attnum = d.refobjsubid OFFSET 0) a
  WHERE d.refclassid = 'pg_class'::regclass AND d.deptype IN ('a', 'i') OFFSET 0) served ON true`
	sequences.definition = when("served.deptype = 'i'", "served.owner || ' ALTER COLUMN ' || served.name")
	sequences.properties = append(sequences.properties,
		property{ir.PropSequenceOptions, words(when("served.deptype IS DISTINCT FROM 'i'", "'AS ' || format_type(s.seqtypid, NULL)"), "'INCREMENT BY'", "s.seqincrement",
			"'MINVALUE'", "s.seqmin", "'MAXVALUE'", "s.seqmax", "'START WITH'", "s.seqstart", "'CACHE'", "s.seqcache", "CASE WHEN s.seqcycle THEN 'CYCLE' ELSE 'NO CYCLE' END")},
		property{ir.FactBeforeBounds, "CASE WHEN s.seqincrement > 0 THEN 'last_value < ' || s.seqmin ELSE 'last_value > ' || s.seqmax END"},
		property{ir.PropOwnedBy, when("served.deptype = 'a'", "served.owner || '.' || served.name")},
		property{ir.PropIdentity, when("served.deptype = 'i'", "CASE served.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END")})
	return sequences
}

// partSources read the constraints, indexes and other parts of relations and domains.
func partSources() []source {
	const constraintOfIndex = `LEFT JOIN LATERAL (SELECT oid FROM pg_constraint WHERE conrelid = i.indrelid AND conindid = i.indexrelid AND contype IN ('p', 'u', 'x') OFFSET 0) k ON true`
	// The triggers of a key on a partitioned table belong to the constraints that come with it.
	const withTriggersOff = `WITH RECURSIVE keys(oid) AS (
    SELECT tgconstraint FROM pg_trigger WHERE tgisinternal AND tgconstrindid <> 0 AND tgenabled IN ('D', 'R')
    UNION SELECT (SELECT conparentid FROM pg_constraint WHERE oid = keys.oid) FROM keys) SELECT oid FROM keys`
	return []source{{
		// A foreign key to a partitioned table has a row for each partition, which comes with it.
		kind: constant(ir.NamedConstraintKind), from: "pg_constraint o", naming: underParent,
		where: "o.contype IN ('c', 'f', 'p', 'u', 'x') AND " + inUserSchema("o.connamespace") +
			" AND (o.conparentid = 0 OR (SELECT conrelid FROM pg_constraint WHERE oid = o.conparentid) <> o.conrelid)",
		parent:   "CASE o.conrelid WHEN 0 THEN 'pg_type' ELSE 'pg_class' END::regclass::oid, GREATEST(o.conrelid, o.contypid), 0",
		origin:   when("o.contype = 'c' AND NOT o.conislocal OR o.contype = 'f' AND o.conparentid <> 0", constant(ir.Inherited)),
		spelling: "quote_ident(o.conname)", definition: "regexp_replace(pg_get_constraintdef(o.oid), ' NOT VALID$', '')",
		properties: []property{{ir.PropNotValid, flag("NOT o.convalidated")}, {ir.PropTriggersOff, flag("o.conparentid = 0 AND o.oid IN (" + withTriggersOff + ")")}},
	}, {
		// The index of a constraint is a part of that constraint. The definition of any other leaves out its name.
		kind: constant(ir.IndexKind), from: "pg_class o, LATERAL (SELECT * FROM pg_index WHERE indexrelid = o.oid OFFSET 0) i " + constraintOfIndex,
		where:  "o.relkind IN ('i', 'I') AND " + inUserSchema("o.relnamespace"),
		parent: "CASE WHEN k.oid IS NULL THEN 'pg_class' ELSE 'pg_constraint' END::regclass::oid, COALESCE(k.oid, i.indrelid), 0",
		origin: when("k.oid IS NOT NULL", constant(ir.Implied)), spelling: "o.oid::regclass",
		definition: when("k.oid IS NULL", "substr(pg_get_indexdef(o.oid), length('CREATE INDEX ' || quote_ident(o.relname)) + CASE WHEN i.indisunique THEN 9 ELSE 2 END)"),
		properties: []property{
			{ir.PropUnique, flag("i.indisunique AND k.oid IS NULL")},
			{ir.PropNotValid, flag("NOT i.indisvalid AND o.relkind = 'i'")},
			{ir.PropOptions, when("k.oid IS NOT NULL", sortedList("o.reloptions"))},
			{ir.PropTablespace, tablespace},
			{ir.PropClustered, flag("i.indisclustered")},
			{ir.PropReplicaIdentity, flag("i.indisreplident")},
			{ir.PropColumnTargets, when("i.indexprs IS NOT NULL", list("SELECT attnum || '=' || attstattarget FROM pg_attribute WHERE attrelid = o.oid AND attstattarget >= 0 ORDER BY attnum"))},
		},
	}, {
		kind: "CASE WHEN o.relkind IN ('i', 'I') THEN " + constant(ir.IndexAttachmentKind) + " ELSE " + constant(ir.AttachmentKind) + " END",
		from: "pg_class o", where: "o.relispartition", at: addressIn("pg_inherits", "o.oid", "0"), parent: inRelation("o.oid"), naming: asParent,
		spelling: "(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = o.oid)",
		definition: when("o.relpartbound IS NOT NULL", words("(SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = o.oid)", "'ATTACH PARTITION'", "o.oid::regclass",
			"pg_get_expr(o.relpartbound, 0)")),
	}, {
		kind: constant(ir.StatisticsKind), from: "pg_statistic_ext o", where: inUserSchema("o.stxnamespace"), parent: inRelation("o.stxrelid"),
		spelling: identity, owner: "o.stxowner", definition: "pg_get_statisticsobjdef(o.oid)",
		properties: []property{{ir.PropStatisticsTarget, statisticsTarget("o.stxstattarget")}},
	}, {
		// PostgreSQL 14 marks a partition's copy of a user's trigger as internal. The trigger of a key has its index.
		kind: constant(ir.TriggerKind), from: "pg_trigger o", parent: inRelation("o.tgrelid"), naming: underParent,
		where:    "CASE WHEN NOT o.tgisinternal OR o.tgparentid <> 0 AND o.tgconstrindid = 0 THEN " + notOurs("o.tgfoid") + " AND " + ofUserRelation("o.tgrelid") + " END",
		origin:   when("o.tgparentid <> 0", constant(ir.Inherited)),
		spelling: "quote_ident(o.tgname)", definition: "pg_get_triggerdef(o.oid)", properties: []property{{ir.PropFiring, firing("o.tgenabled")}},
	}, {
		kind: constant(ir.RuleKind), from: "pg_rewrite o", parent: inRelation("o.ev_class"), naming: underParent, keepsLocks: true,
		where:    isUserObject + " AND o.rulename <> '_RETURN' AND " + ofUserRelation("o.ev_class"),
		spelling: "quote_ident(o.rulename)", definition: "rtrim(pg_get_ruledef(o.oid), ';')", properties: []property{{ir.PropFiring, firing("o.ev_enabled")}},
	}, {
		kind: constant(ir.PolicyKind), from: "pg_policy o", where: ofUserRelation("o.polrelid"), parent: inRelation("o.polrelid"), naming: underParent, keepsLocks: true,
		spelling: "quote_ident(o.polname)", roles: "ARRAY(SELECT pg_get_userbyid(role) FROM unnest(o.polroles) role WHERE role <> 0)",
		definition: words(when("NOT o.polpermissive", "'AS RESTRICTIVE'"),
			"CASE o.polcmd WHEN 'r' THEN 'FOR SELECT' WHEN 'a' THEN 'FOR INSERT' WHEN 'w' THEN 'FOR UPDATE' WHEN 'd' THEN 'FOR DELETE' END",
			`(SELECT 'TO ' || string_agg(role::regrole::text, ', ' ORDER BY role::regrole::text COLLATE "C") FROM unnest(o.polroles) role WHERE role <> 0)`,
			"'USING (' || pg_get_expr(o.polqual, o.polrelid) || ')'", "'WITH CHECK (' || pg_get_expr(o.polwithcheck, o.polrelid) || ')'"),
	}}
}
