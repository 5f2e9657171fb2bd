package pg

import (
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// codeOwnersQuery gives, for each named table that has any, the untrusted roles whose code is attached to it, to its
// descendants or to its ancestors. An untrusted owner of a table answers for all the code on it, as the server has it for
// ANALYZE. 8 and 32 are the bits of tgtype for DELETE and TRUNCATE.
var codeOwnersQuery = `
WITH RECURSIVE named(place, oid) AS (
  SELECT place, (SELECT oid FROM pg_class WHERE relname = w.relname AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = w.nspname))
  FROM unnest($1::name[], $2::name[]) WITH ORDINALITY w(nspname, relname, place)
), down(place, oid) AS (
  SELECT place, oid FROM named UNION SELECT place, unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = down.oid)) FROM down
), family(place, oid, is_above) AS (
  SELECT place, oid, false FROM down UNION ALL SELECT place, above, true FROM named, pg_partition_ancestors(oid) above WHERE above <> oid
)
SELECT place::int - 1, array_agg(DISTINCT code_owner::regrole::text)
FROM family, LATERAL (SELECT oid, relowner, relkind, ` + trusted("relowner", loginRole) + ` FROM pg_class WHERE oid = family.oid OFFSET 0) c(oid, relowner, relkind, is_trusted),
  LATERAL (
    SELECT author FROM (
      SELECT 'pg_class'::regclass, c.oid
      UNION ALL SELECT 'pg_class'::regclass, indexrelid FROM pg_index WHERE indrelid = c.oid AND NOT is_above
      UNION ALL SELECT 'pg_statistic_ext'::regclass, oid FROM pg_statistic_ext WHERE stxrelid = c.oid AND NOT is_above) holders(class, object),
      LATERAL (SELECT refclassid, refobjid FROM pg_depend WHERE classid = class AND objid = object AND objsubid = 0 OFFSET 0) used,
      LATERAL (
        SELECT proowner FROM pg_proc WHERE refclassid = 'pg_proc'::regclass AND oid = refobjid AND ` + writtenByRole + `
        UNION ALL SELECT oprowner FROM pg_operator WHERE refclassid = 'pg_operator'::regclass AND oid = refobjid
        UNION ALL SELECT typowner FROM pg_type WHERE refclassid = 'pg_type'::regclass AND oid = refobjid AND typtype = 'd') authors(author)
    WHERE $3::int < ` + fmt.Sprint(int(ir.AnyCode)) + `
    UNION ALL SELECT c.relowner WHERE NOT is_above AND (c.relkind NOT IN ('r', 'p', 'S') OR $3 = ` + fmt.Sprint(int(ir.AnyCode)) + `)
    UNION ALL SELECT c.relowner FROM pg_rewrite WHERE $3 = ` + fmt.Sprint(int(ir.EmptyingCode)) + ` AND NOT is_above AND ev_class = c.oid
    UNION ALL SELECT unnest(ARRAY[c.relowner, (SELECT proowner FROM pg_proc WHERE oid = tgfoid)]) FROM pg_trigger
      WHERE $3 = ` + fmt.Sprint(int(ir.EmptyingCode)) + ` AND NOT is_above AND tgrelid = c.oid AND NOT tgisinternal AND tgtype & 40 <> 0
        AND tgenabled::text IN ('A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END)
  ) code(author),
  LATERAL (SELECT CASE WHEN c.is_trusted THEN author ELSE c.relowner END) chosen(code_owner)
WHERE NOT ` + trusted("author", loginRole) + ` GROUP BY place`

// CodeOwners are the untrusted roles whose code a statement would run. Their names are quoted.
type CodeOwners []string

// ReadCodeOwners reads whose code the planning of a query runs, for each of the tables that has any.
func ReadCodeOwners(tables []ir.TableName, into map[ir.TableName]CodeOwners) Statement {
	return readCodeOwners(codeOwnersQuery, tables, ir.PlannedCode, into)
}

func readCodeOwners(sql string, tables []ir.TableName, code ir.OwnerCode, into map[ir.TableName]CodeOwners) Statement {
	var schemas, names []ir.Name
	for _, table := range tables {
		schemas = append(schemas, table.Schema)
		names = append(names, table.Name)
	}
	type row struct {
		Place  int
		Owners []string
	}
	return Query(sql, func(r row) error {
		into[tables[r.Place]] = r.Owners
		return nil
	}, Array(schemas), Array(names), Int(int(code)))
}

// one gives the role with whose rights the code is run.
func (owners CodeOwners) one() (string, error) {
	if len(owners) > 1 {
		return "", fmt.Errorf("the statement would run code of the roles %s, and none of them may have another's rights. "+
			"Give the table, its partitions and the functions that they use one owner, with ALTER ... OWNER TO", strings.Join(owners, " and "))
	}
	return owners[0], nil
}
