package catalog

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

const tableAddress = "(SELECT ARRAY[(SELECT nspname FROM pg_namespace WHERE oid = t.relnamespace), t.relname] FROM pg_class t WHERE t.oid = "

const countersQuery = `
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, seqmin, seqmax, seqincrement < 0, seqcycle, seqcache > 1,
  COALESCE((SELECT attname FROM pg_attribute WHERE attrelid = o.refobjid AND attnum = o.refobjsubid), ''), ` + tableAddress + `o.refobjid),
  (SELECT json_agg(` + tableAddress + `(SELECT adrelid FROM pg_attrdef WHERE oid = d.objid))) FROM pg_depend d
    WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid = c.oid AND d.classid = 'pg_attrdef'::regclass),
  ` + ofExtensionColumn + `, pg_get_userbyid(c.relowner), pg_has_role(c.relowner, 'USAGE'), has_schema_privilege(c.relnamespace, 'USAGE'),
  has_sequence_privilege(c.oid, 'SELECT') IS TRUE, has_sequence_privilege(c.oid, 'UPDATE') IS TRUE
FROM pg_sequence, LATERAL (SELECT * FROM pg_class WHERE oid = seqrelid OFFSET 0) c
  LEFT JOIN LATERAL (SELECT refobjid, refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid
    AND refclassid = 'pg_class'::regclass AND deptype IN ('a', 'i') LIMIT 1) o ON true
WHERE c.relpersistence <> 't' AND c.oid >= ` + pg.FirstUserOID + ` ORDER BY 1, 2`

// ReadCounters reads every sequence of the database, without its value.
func ReadCounters(into *[]ir.Counter) pg.Statement {
	*into = nil
	type row struct {
		ir.TableName
		Min, Max                                int64
		Descends, Cycles, Cached                bool
		Column                                  ir.Name
		Table                                   []ir.Name
		Callers                                 [][2]ir.Name
		OfExtension                             bool
		Owner                                   ir.Name
		Owned, SchemaUsable, MayRead, MayUpdate bool
	}
	return pg.Query(countersQuery, func(r row) error {
		counter := ir.Counter{
			Name: r.TableName, Min: r.Min, Max: r.Max, Descends: r.Descends, Cycles: r.Cycles, Cached: r.Cached, Column: r.Column, OfExtension: r.OfExtension,
			Owner: r.Owner, Owned: r.Owned, SchemaUsable: r.SchemaUsable, MayRead: r.MayRead, MayUpdate: r.MayUpdate,
		}
		if r.Table != nil {
			counter.Serves = []ir.TableName{{Schema: r.Table[0], Name: r.Table[1]}}
		}
		counter.Serves = append(counter.Serves, sortedNames(r.Callers)...)
		*into = append(*into, counter)
		return nil
	})
}

// ReadCounterValues reads where the sequences stand. PostgreSQL 14 takes seconds to plan one UNION of thousands.
func ReadCounterValues(names []ir.TableName, into map[ir.TableName]ir.CounterValue) []pg.Statement {
	const perStatement = 25
	type row struct {
		Place int
		ir.CounterValue
	}
	var statements []pg.Statement
	for some := range slices.Chunk(names, perStatement) {
		statements = append(statements, pg.Query(sqlgen.ReadCounters(some), func(r row) error {
			into[some[r.Place]] = r.CounterValue
			return nil
		}).Reading(some...))
	}
	return statements
}
