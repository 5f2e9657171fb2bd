package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// A type has an equality operator if it has a default btree or hash operator class, or is implicitly binary-coercible to a
// type that has.
const valueTypesQuery = withPartitionTrees + `, used(oid) AS (
  SELECT atttypid FROM pg_attribute WHERE attrelid = ANY ((SELECT oids FROM kin)::oid[]) AND attnum > 0
  UNION SELECT (SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END FROM pg_type WHERE oid = used.oid) FROM used
)
SELECT t.oid, CASE WHEN t.oid < ` + pg.FirstUserOID + ` THEN t.typname::text ELSE format_type(t.oid, NULL) END, t.oid < ` + pg.FirstUserOID + `,
  t.typbasetype, CASE WHEN t.typcategory = 'A' THEN t.typelem ELSE 0::oid END, t.typtypmod, t.typnotnull, t.typdefaultbin IS NOT NULL,
  EXISTS (SELECT FROM pg_constraint WHERE contypid = t.oid AND contype = 'c'),
  EXISTS (SELECT FROM pg_constraint WHERE contypid = t.oid AND contype = 'c' AND NOT ` + isOpenCheck + `), t.typcategory = 'S', t.typtype = 'e',
  ARRAY(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
  t.typtype <> 'b' OR EXISTS (SELECT FROM pg_opclass o JOIN pg_am m ON m.oid = o.opcmethod
    WHERE o.opcdefault AND m.amname IN ('btree', 'hash') AND (o.opcintype = t.oid
      OR o.opcintype IN (SELECT casttarget FROM pg_cast WHERE castsource = t.oid AND castmethod = 'b' AND castcontext = 'i')))
FROM pg_type t WHERE t.oid = ANY (ARRAY(SELECT oid FROM used))`

type valueTypeRow struct {
	OID     uint32
	Name    string
	BuiltIn bool
	// BaseType is set for a domain, and Element for an array.
	BaseType, Element  uint32
	Modifier           int
	NotNull, Defaulted bool
	Checked, Capped    bool
	Textual, Enum      bool
	Labels             []string
	Comparable         bool
}

// valueTypes holds, by OID, the types of some tables' columns, with the base types of domains and the element types of arrays.
type valueTypes map[uint32]valueTypeRow

func (types valueTypes) read(schemas, relations pg.Arg) pg.Statement {
	return pg.Query(valueTypesQuery, func(row valueTypeRow) error {
		types[row.OID] = row
		return nil
	}, schemas, relations)
}

func (types valueTypes) resolve(oid uint32, modifier int) ir.ValueType {
	row := types[oid]
	switch {
	case row.BaseType != 0:
		resolved := types.resolve(row.BaseType, row.Modifier)
		resolved.NotNull = resolved.NotNull || row.NotNull
		resolved.Checked = resolved.Checked || row.Checked
		resolved.Capped = resolved.Capped || row.Capped
		return resolved
	case row.Element != 0:
		resolved := types.resolve(row.Element, modifier)
		resolved.Array, resolved.DomainElements, resolved.NotNull = true, types[row.Element].BaseType != 0, false
		return resolved
	}
	return ir.ValueType{
		Base: row.Name, BuiltIn: row.BuiltIn, Modifier: modifier, Textual: row.Textual, Enum: row.Enum, Labels: row.Labels, Comparable: row.Comparable,
	}
}
