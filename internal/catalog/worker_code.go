package catalog

import (
	"context"
	"slices"
	"strconv"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlscan"
)

// functionsCalled writes an expression for the user-defined functions in a stored parse tree, those of its operators included.
func functionsCalled(tree string) string {
	return `ARRAY(SELECT DISTINCT m[1]::oid FROM regexp_matches(` + tree + `::text, ':(?:op)?funcid (\d+)', 'g') m WHERE m[1]::oid >= ` + pg.FirstUserOID + `)`
}

// A worker fires only the triggers that are enabled for replicas.
var codeUsesQuery = `
WITH RECURSIVE down(target, oid) AS (
  SELECT oid, oid FROM (` + namedTables + `) named(oid)
  UNION ALL SELECT target, unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = down.oid)) FROM down
    WHERE (SELECT relkind FROM pg_class WHERE oid = down.oid) = 'p'
), types(target, oid) AS (
  SELECT target, unnest(ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = target AND attnum > 0 AND atttypid >= ` + pg.FirstUserOID + `)) FROM down WHERE oid = target
  UNION SELECT target, (SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END FROM pg_type WHERE oid = types.oid) FROM types
), uses(target, caller, default_of, functions) AS (
  SELECT target, u.* FROM down, LATERAL (
    SELECT 'CHECK ' || conname, '', ` + functionsCalled("conbin") + ` FROM pg_constraint WHERE conrelid = down.oid AND contype = 'c'
    UNION ALL SELECT 'index ' || (SELECT relname FROM pg_class WHERE oid = indexrelid), '', ` + functionsCalled("concat(indexprs, indpred)") + `
      FROM pg_index WHERE indrelid = down.oid AND indisready
    UNION ALL SELECT 'trigger ' || tgname, '', tgfoid || ` + functionsCalled("tgqual") + `
      FROM pg_trigger WHERE tgrelid = down.oid AND tgenabled IN ('R', 'A') AND NOT ` + ofAFence + `
    UNION ALL SELECT CASE attgenerated WHEN '' THEN 'default of column ' ELSE 'generated column ' END || attname,
        CASE attgenerated WHEN '' THEN attname::text ELSE '' END, ` + functionsCalled("adbin") + `
      FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE adrelid = down.oid
    UNION ALL SELECT 'partition key', '', ` + functionsCalled("partexprs") + ` FROM pg_partitioned_table WHERE partrelid = down.oid OFFSET 0) u
  UNION ALL SELECT target, 'domain ' || format_type(contypid, NULL), '', ` + functionsCalled("conbin") + `
    FROM types JOIN pg_constraint ON contypid = types.oid WHERE types.oid <> 0
)
SELECT DISTINCT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, caller, default_of, f.oid
FROM uses, unnest(functions) f(oid), LATERAL (SELECT * FROM pg_class WHERE oid = uses.target OFFSET 0) c
WHERE f.oid >= ` + pg.FirstUserOID + ` ORDER BY 1, 2, 3, 5`

// ReadCodeUses reads the user-defined functions that a worker may run when it writes to the tables. It runs none of them.
func ReadCodeUses(tables []ir.TableName, into *[]ir.CodeUse) pg.Statement {
	*into = nil
	schemas, names := splitNames(tables)
	type row struct {
		ir.TableName
		Caller    string
		DefaultOf ir.Name
		Function  uint32
	}
	return pg.Query(codeUsesQuery, func(r row) error {
		*into = append(*into, ir.CodeUse{Table: r.TableName, Caller: r.Caller, DefaultOf: r.DefaultOf, Function: r.Function})
		return nil
	}, schemas, names)
}

// pathlessFunction is a function that runs under its caller's search_path.
type pathlessFunction struct {
	name        ir.TableName
	arguments   string
	named       []ir.BodyName
	unqualified []ir.BodyName
	callees     []uint32
}

// ReadPathNeeds finds, among the functions that are used and those that they call, the ones that need a search_path. It
// takes two round trips for each level of calls.
func ReadPathNeeds(ctx context.Context, tx *pg.Tx, uses []ir.CodeUse) ([]ir.PathNeed, error) {
	functions, asked := map[uint32]*pathlessFunction{}, map[uint32]bool{}
	var next []uint32
	for _, use := range uses {
		next = append(next, use.Function)
	}
	for len(next) > 0 {
		level, err := readPathlessFunctions(ctx, tx, next)
		if err != nil {
			return nil, err
		}
		for _, oid := range next {
			asked[oid] = true
		}
		next = nil
		for oid, function := range level {
			functions[oid] = function
			next = append(next, function.callees...)
		}
		next = slices.DeleteFunc(next, func(oid uint32) bool { return asked[oid] })
	}

	var needs []ir.PathNeed
	for _, use := range uses {
		reached := []uint32{use.Function}
		for i := 0; i < len(reached); i++ {
			function := functions[reached[i]]
			if function == nil {
				continue
			}
			if len(function.unqualified) > 0 {
				needs = append(needs, ir.PathNeed{CodeUse: use, Name: function.name, Arguments: function.arguments, Unqualified: function.unqualified})
			}
			for _, callee := range function.callees {
				if !slices.Contains(reached, callee) {
					reached = append(reached, callee)
				}
			}
		}
	}
	return needs, nil
}

// A body in the SQL standard's form is stored parsed, so it needs no search_path, though what it calls may.
var pathlessFunctionsQuery = `
SELECT p.oid, (SELECT nspname FROM pg_namespace WHERE oid = p.pronamespace), p.proname, oidvectortypes(p.proargtypes), p.prosrc, ` + functionsCalled("p.prosqlbody") + `
FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang
WHERE p.oid = ANY ($1::oid[]) AND l.lanname IN ('sql', 'plpgsql') AND NOT EXISTS (SELECT FROM unnest(p.proconfig) s WHERE s ^@ 'search_path=')`

const namesakesQuery = `
SELECT kind, nspname, name, o.oid FROM (
  SELECT 'function', pronamespace, proname, oid FROM pg_proc WHERE proname = ANY ($1::name[])
  UNION ALL SELECT 'relation', relnamespace, relname, oid FROM pg_class WHERE relname = ANY ($1::name[]) AND relpersistence <> 't'
  UNION ALL SELECT 'type', typnamespace, typname, oid FROM pg_type WHERE typname = ANY ($1::name[])) o(kind, namespace, name, oid)
JOIN pg_namespace n ON n.oid = namespace ORDER BY nspname <> 'public', nspname, o.oid`

type namesake struct {
	ir.BodyName
	OID uint32
}

// readPathlessFunctions leaves out the functions that set their own search_path, which also holds for all that they call.
func readPathlessFunctions(ctx context.Context, tx *pg.Tx, oids []uint32) (map[uint32]*pathlessFunction, error) {
	type row struct {
		OID uint32
		ir.TableName
		Arguments, Body string
		Callees         []uint32
	}
	texts := make([]string, len(oids))
	for i, oid := range oids {
		texts[i] = strconv.FormatUint(uint64(oid), 10)
	}
	functions := map[uint32]*pathlessFunction{}
	var names []ir.Name
	err := tx.Run(ctx, pg.Query(pathlessFunctionsQuery, func(r row) error {
		function := &pathlessFunction{name: r.TableName, arguments: r.Arguments, named: sqlscan.BodyNames(r.Body), callees: r.Callees}
		for _, named := range function.named {
			names = append(names, named.Name)
		}
		functions[r.OID] = function
		return nil
	}, pg.Array(texts)))
	if err != nil || len(names) == 0 {
		return functions, err
	}

	var objects []namesake
	err = tx.Run(ctx, pg.Query(namesakesQuery, func(object namesake) error {
		objects = append(objects, object)
		return nil
	}, pg.Array(ir.NewNames(names...))))
	for _, function := range functions {
		for _, named := range function.named {
			function.resolve(named, objects)
		}
	}
	return functions, err
}

// resolve notes what a name in the function's body stands for. Without a schema, it looks in pg_catalog, in the function's
// own schema, and then in public and the others.
func (f *pathlessFunction) resolve(named ir.BodyName, objects []namesake) {
	candidates := slices.DeleteFunc(slices.Clone(objects), func(o namesake) bool { return o.Kind != named.Kind || o.Name != named.Name })
	isIn := func(schema ir.Name) bool {
		return slices.ContainsFunc(candidates, func(o namesake) bool { return o.Schema == schema })
	}
	if len(candidates) == 0 || named.Schema == "" && isIn("pg_catalog") {
		return
	}
	if named.Schema == "" {
		named.Schema = candidates[0].Schema
		if isIn(f.name.Schema) {
			named.Schema = f.name.Schema
		}
		f.unqualified = append(f.unqualified, named)
	}
	for _, candidate := range candidates {
		if candidate.BodyName == named && named.Kind == ir.FunctionObject && named.Schema != "pg_catalog" {
			f.callees = append(f.callees, candidate.OID)
		}
	}
}
