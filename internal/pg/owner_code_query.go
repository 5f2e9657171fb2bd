package pg

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// The queries here take the schemas and names of some tables. In their parts, c is a member of one table's family: that
// table, a descendant, an ancestor (is_above), or the other end of a foreign key (is_linked).

// namedTables defines the named tables, and down, which adds their descendants. It also defines ranged: each range type
// whose subtype_diff function a role wrote, and whatever depends on that type. The planner calls that function for its
// estimates.
const namedTables = `
WITH RECURSIVE named(place, oid) AS (
  SELECT place, (SELECT oid FROM pg_class WHERE relname = w.relname AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = w.nspname))
  FROM unnest($1::name[], $2::name[]) WITH ORDINALITY w(nspname, relname, place)
), down(place, oid) AS (
  SELECT place, oid FROM named UNION SELECT place, unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = down.oid)) FROM down
), ranged(ranged_class, ranged_object, diff_owner) AS (
  SELECT 'pg_type'::regclass::oid, rngtypid, proowner FROM pg_range, LATERAL (SELECT * FROM pg_proc WHERE oid = rngsubdiff OFFSET 0) diff WHERE ` + writtenByRole + `
  UNION SELECT dependent.*, diff_owner FROM ranged, LATERAL (
    SELECT classid, objid FROM pg_depend WHERE ranged_class = 'pg_type'::regclass AND refclassid = ranged_class AND refobjid = ranged_object
    UNION ALL SELECT 'pg_type'::regclass, reltype FROM pg_class WHERE ranged_class = 'pg_class'::regclass AND oid = ranged_object) dependent
)`

// These queries select the members of a family, each with the table whose owner is responsible for its code. linkedTables
// is for a retype of the column $3, after which the server checks its foreign keys again with a query of both tables.
const (
	ownFamily = `SELECT place, oid, oid, false, false FROM down
  UNION ALL SELECT place, above, above, true, false FROM named, pg_partition_ancestors(oid) above WHERE above <> oid`
	linkedTables = `SELECT place, linked, down.oid, false, true FROM down JOIN pg_attribute ON attrelid = down.oid AND attname = $3::name, LATERAL (
    SELECT confrelid FROM pg_constraint WHERE contype = 'f' AND conrelid = attrelid AND attnum = ANY (conkey)
    UNION SELECT conrelid FROM pg_constraint WHERE contype = 'f' AND confrelid = attrelid AND attnum = ANY (confkey)) other(linked)
  WHERE linked <> down.oid`
)

// These queries select the objects that hold code, each with its parse tree. A row filter and a virtual column can use
// only built-in objects, so their trees are all that needs checking.
const (
	plannedHolders = `SELECT 'pg_class'::regclass, c.oid, (SELECT partexprs::text FROM pg_partitioned_table WHERE partrelid = c.oid)
      UNION ALL SELECT 'pg_class'::regclass, indexrelid, concat(indexprs, indpred) FROM pg_index WHERE indrelid = c.oid AND NOT is_above
      UNION ALL SELECT 'pg_statistic_ext'::regclass, oid, stxexprs::text FROM pg_statistic_ext WHERE stxrelid = c.oid AND NOT is_above
      UNION ALL SELECT 'pg_class'::regclass, 0, ` + filterTree + ` FROM pg_publication_rel WHERE prrelid = c.oid
      UNION ALL SELECT 'pg_class'::regclass, 0, adbin::text FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum
        WHERE adrelid = c.oid AND attgenerated = 'v'`
	definitionHolders = `SELECT 'pg_constraint'::regclass, oid, conbin::text FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c' AND NOT is_linked
      UNION ALL SELECT 'pg_attrdef'::regclass, oid, adbin::text FROM pg_attrdef WHERE adrelid = c.oid AND NOT is_linked`
)

// harmless tests whether a row of pg_proc is a function that is safe to call with any arguments. One that is not immutable
// may read files, or run a query from a string.
var harmless = `(provolatile = 'i' AND (proname <> '` + hashFunction + `' OR ` + noUntrustedKey + `)
  OR NOT ` + writtenByRole + ` AND proname ~ '^(nextval|now|clock_timestamp|timezone|random|gen_random_uuid|uuidv[47]|uuid_generate_v[14])$')`

// authorOfType writes a query for the type's owner. It selects nothing for an enum, or an array of one, that has no cast
// function, since that has no code.
func authorOfType(oid string) string {
	return `SELECT typowner FROM pg_type own WHERE oid = ` + oid + ` AND (NOT EXISTS (SELECT FROM pg_type WHERE oid IN (own.oid, own.typelem) AND typtype = 'e')
        OR EXISTS (SELECT FROM pg_cast WHERE castfunc <> 0 AND ARRAY[castsource, casttarget] && ARRAY[own.oid, own.typelem]))`
}

// authorsOf writes a query for the roles that control any code which the holders run. An expression that is executed, and
// not just planned, can run a domain's checks through any type that it mentions. pg_depend lacks some of those types, so
// the parse tree is searched too.
func authorsOf(holders ...string) string {
	return `SELECT author FROM (` + unionAll(holders...) + `) holders(class, object, tree), LATERAL (
      SELECT author FROM (SELECT refclassid, refobjid FROM pg_depend WHERE classid = class AND objid = object AND objsubid = 0 OFFSET 0) used, LATERAL (
        SELECT proowner FROM pg_proc WHERE refclassid = 'pg_proc'::regclass AND oid = refobjid AND ` + writtenByRole + `
        UNION ALL SELECT oprowner FROM pg_operator WHERE refclassid = 'pg_operator'::regclass AND oid = refobjid
        UNION ALL SELECT typowner FROM pg_type WHERE refclassid = 'pg_type'::regclass AND oid = refobjid AND typtype = 'd'
        UNION ALL SELECT diff_owner FROM ranged WHERE ranged_class = refclassid AND ranged_object = refobjid) owners(author)
      UNION ALL SELECT diff_owner FROM ranged WHERE ranged_class = class AND ranged_object = object
      UNION ALL SELECT (` + authorOfType("mentioned[1]::oid") + `) FROM regexp_matches(tree, ':\w*typ(?:e|id|eid) (\d+)', 'gi') mentioned
        WHERE class NOT IN ('pg_class'::regclass, 'pg_statistic_ext'::regclass)
      UNION ALL SELECT c.relowner FROM regexp_matches(tree, ':(?:op)?funcid (\d+)', 'g') called
        WHERE NOT (SELECT ` + harmless + ` FROM pg_proc WHERE oid = called[1]::oid)) authors(author)`
}

// These queries select the owner of c: if c is not an ordinary table or a sequence, if it has rules, or unconditionally.
const (
	authorOfView  = "SELECT c.relowner WHERE c.relkind NOT IN ('r', 'p', 'S')"
	authorOfRules = "SELECT c.relowner FROM pg_rewrite WHERE NOT is_above AND ev_class = c.oid"
	authorOfTable = "SELECT c.relowner WHERE NOT is_above AND NOT is_linked"
)

// authorsOfTypes selects the owners of the columns' user-defined types. For a retype it covers the retyped column, and the
// key columns of linked tables. Otherwise it covers every column.
var authorsOfTypes = `SELECT (` + authorOfType("atttypid") + `) FROM pg_attribute WHERE attrelid = c.oid AND atttypid >= ` + FirstUserOID + `
      AND CASE WHEN is_linked THEN EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('f', 'p', 'u') AND attnum = ANY (conkey))
        ELSE $3 IN ('', attname) END`

// The bits of pg_trigger.tgtype.
const onDelete, onTruncate = "8", "32"

// authorsOfTriggers counts the table's owner too, who chooses a trigger's arguments, unless the trigger is a fence's,
// whose function reads none. On PostgreSQL 14, a partition's copy of its parent's trigger is marked as internal.
func authorsOfTriggers(event string) string {
	firing := ` FROM pg_trigger WHERE NOT is_above AND tgrelid = c.oid AND (NOT tgisinternal OR tgfoid >= ` + FirstUserOID + `) AND tgtype & ` + event + ` <> 0
      AND tgenabled::text IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END)`
	const notOfAFence = ` AND NOT EXISTS (SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE p.oid = tgfoid AND nspname = '` + string(ir.OwnSchema) + `')`
	return unionAll("SELECT c.relowner"+firing+notOfAFence, authorsOf("SELECT 'pg_trigger'::regclass, oid, tgqual::text"+firing))
}

// unlessTrustedTableOwner drops the authors of code that a trusted owner has put in its table's definition, since that
// code already runs with each of the owner's writes.
func unlessTrustedTableOwner(authors ...string) string {
	return "SELECT * FROM (" + unionAll(authors...) + ") defined WHERE is_linked OR NOT answering.is_trusted"
}

func unionAll(queries ...string) string { return strings.Join(queries, "\n    UNION ALL ") }

// codeOwnersQuery writes a query that gives, for each named table that has any, the untrusted roles whose code a statement
// of that kind runs. If a table's owner is untrusted, all code on the table counts as that owner's, as it does when the
// server runs ANALYZE.
func codeOwnersQuery(code ir.OwnerCode) string {
	family, authors := ownFamily, unionAll(authorsOf(plannedHolders), authorOfView)
	switch code {
	case ir.NoOwnerCode, ir.PlannedCode:
	case ir.TruncateCode:
		authors = authorsOfTriggers(onTruncate)
	case ir.DeleteCode:
		authors = unionAll(authors, authorsOfTriggers(onDelete), authorOfRules)
	case ir.DefinitionCode:
		family = unionAll(ownFamily, linkedTables)
		authors = unlessTrustedTableOwner(authorsOf(plannedHolders, definitionHolders), authorsOfTypes, authorOfView)
	case ir.AnyCode:
		family = unionAll(ownFamily, linkedTables)
		authors = unlessTrustedTableOwner(authorsOf(plannedHolders), authorsOfTypes, authorOfTable)
	}
	return namedTables + `
SELECT place::int - 1, array_agg(DISTINCT code_owner::regrole::text)
FROM (` + family + `) family(place, member, answering, is_above, is_linked),
  LATERAL (SELECT oid, relowner, relkind FROM pg_class WHERE oid = family.member OFFSET 0) c,
  LATERAL (SELECT relowner, ` + trusted("relowner", loginRole) + ` FROM pg_class WHERE oid = family.answering OFFSET 0) answering(owner, is_trusted),
  LATERAL (` + authors + `) code(author),
  LATERAL (SELECT CASE WHEN answering.is_trusted THEN author ELSE answering.owner END) chosen(code_owner)
WHERE NOT ` + trusted("author", loginRole) + ` GROUP BY place`
}
