package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// sequenceUses lists the identity columns of a subscription's tables, and the columns whose default calls a sequence. A default
// that computes with nextval does not count. A subscribed partition is judged through its root, where rows are inserted.
const sequenceUses = `
WITH subscribed AS (
  SELECT DISTINCT COALESCE(pg_partition_root(r.srrelid)::oid, r.srrelid) AS oid
  FROM pg_subscription s JOIN pg_subscription_rel r ON r.srsubid = s.oid WHERE s.subname = $1 AND ` + inThisDatabase + `),
uses(seqrelid, attrelid, attnum) AS (
  SELECT d.objid, d.refobjid, d.refobjsubid FROM subscribed JOIN pg_depend d ON d.refclassid = 'pg_class'::regclass AND d.refobjid = subscribed.oid
  WHERE d.classid = 'pg_class'::regclass AND d.deptype = 'i' AND d.refobjsubid > 0
  UNION SELECT d.refobjid, def.adrelid, def.adnum FROM subscribed JOIN pg_attrdef def ON def.adrelid = subscribed.oid
  JOIN pg_depend d ON d.classid = 'pg_attrdef'::regclass AND d.objid = def.oid AND d.refclassid = 'pg_class'::regclass
  WHERE def.adbin::text NOT LIKE '%{OPEXPR%')`

// ReadSequenceUses reads the numeric columns of a subscription's tables that a sequence fills. It waits for no lock.
func ReadSequenceUses(major ir.Major, subscription ir.Name, into *[]ir.SequenceUse) pg.Statement {
	*into = nil
	type row struct {
		TableSchema, Table, Column ir.Name
		Indexed                    bool
		sequenceRow
	}
	return pg.Query(sequenceUses+`
SELECT tn.nspname, tc.relname, a.attname,
  EXISTS (SELECT FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am am ON am.oid = x.relam
    WHERE i.indrelid = tc.oid AND i.indkey[0] = a.attnum AND i.indisvalid AND i.indpred IS NULL AND am.amname = 'btree'),
  `+sequenceColumns(major.Has(ir.SetOption))+`
FROM uses JOIN pg_sequence USING (seqrelid) JOIN pg_attribute a USING (attrelid, attnum) JOIN pg_type y ON y.oid = a.atttypid
  JOIN pg_class tc ON tc.oid = a.attrelid JOIN pg_namespace tn ON tn.oid = tc.relnamespace`+sequenceJoins("current_user")+`
WHERE COALESCE(NULLIF(y.typbasetype, 0), y.oid)::regtype = ANY ('{int2,int4,int8,numeric}'::regtype[]) ORDER BY 5, 6, 1, 2, 3`, func(r row) error {
		*into = append(*into, ir.SequenceUse{Sequence: r.sequence(), Table: ir.TableName{Schema: r.TableSchema, Name: r.Table}, Column: r.Column, Indexed: r.Indexed})
		return nil
	}, pg.Text(subscription))
}

// ReadFurthest calls visit if the column is seen to hold a value within the range.
func ReadFurthest(use ir.SequenceUse, low, high int64, visit func(furthest int64)) pg.Statement {
	statement := pg.Query(sqlgen.Furthest(use, low, high), func(row struct{ Value *int64 }) error {
		if row.Value != nil {
			visit(*row.Value)
		}
		return nil
	}).Reading(use.Table)
	statement.Refused, statement.SkipIfLocked = leaveUnknown, true
	return statement
}
