package follow

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/schema"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// catalogOf is one database's schema, with what else the decision needs of its catalog.
type catalogOf struct {
	*ir.Schema
	byID      map[ir.SchemaID]*ir.SchemaObject
	byAddress map[ir.ObjectAddress]*ir.SchemaObject
	// relations holds all that shares its names with tables, such as indexes and sequences.
	relations        map[ir.TableName]*ir.SchemaObject
	casts, operators []*ir.SchemaObject
	// dependents is the reverse of Needs.
	dependents map[*ir.SchemaObject][]*ir.SchemaObject
	// histories is by a table's OID, labels by an enum's, and constraintIndexes by that of a constraint's index.
	histories         map[uint32]history
	labels            map[uint32][]label
	constraintIndexes map[uint32]string
	expressions       map[ir.ObjectAddress]expression
	roles             map[ir.Name]role
	// position is at or after the end of each transaction that the reading has seen.
	position ir.LSN
	// available holds the extensions that can be created, and the collations that come with the server.
	available map[ir.SchemaID]bool
	// shapes is read only on the subscriber.
	shapes catalog.Shapes
}

// history is what a migration leaves behind of a table. A version is the transaction that last wrote a row of the catalog.
type history struct {
	// File changes whenever the table is rewritten or truncated.
	File, Version uint32
	// Columns holds the version of each column, dropped ones included, in the order of their numbers.
	Columns []uint32
	// Attachment is the version of a partition's row of pg_inherits.
	Attachment uint32
	// Extension is the OID of the extension that has created the table, or zero.
	Extension uint32
}

type label struct {
	OID, Version uint32
	Text         string
}

// expression is what the server has parsed of a default, a CHECK, an index, a partition key or a function.
type expression struct {
	// Powerful is set if it calls a function whose effect depends on the caller's rights.
	Powerful bool
	// Calls holds the built-in functions that it calls, each with the number of arguments that it requires, as in round/2. Since
	// is the first version that has its syntax.
	Calls []string
	Since ir.Major
}

type role struct {
	Superuser bool
	// Assumable is set if the provider's role can give it an object, and still change that afterwards.
	Assumable bool
}

func (c *catalogOf) isSuperuser(name ir.Name) bool { return c.roles[name].Superuser }

const positionQuery = `SELECT COALESCE(CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END, '0/0')::text`

const historiesQuery = `
SELECT c.oid, c.relfilenode, c.xmin::text::oid,
  ARRAY(SELECT a.xmin::text::oid FROM pg_attribute a WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum),
  COALESCE((SELECT i.xmin::text::oid FROM pg_inherits i WHERE inhrelid = c.oid AND c.relispartition), 0),
  COALESCE((SELECT refobjid FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e'), 0)
FROM pg_class c WHERE c.relkind IN ('r', 'p') AND c.oid >= ` + pg.FirstUserOID

// A generation expression counts as its column's. Of the stable functions, only those that read settings, the server's state
// or whole tables depend on rights.
const expressionsQuery = `
SELECT class::oid, object, sub::int, COALESCE(powerful, false), calls, CASE WHEN tree ~ '\{JSONEXPR ' THEN 17 WHEN tree ~ '\{JSON(CONSTRUCTOREXPR|ISPREDICATE) ' THEN 16 ELSE 0 END
FROM (
  SELECT CASE WHEN generated THEN 'pg_class'::regclass ELSE 'pg_attrdef' END, CASE WHEN generated THEN adrelid ELSE oid END, CASE WHEN generated THEN adnum ELSE 0 END, adbin::text
    FROM pg_attrdef, LATERAL (SELECT attgenerated <> '' FROM pg_attribute WHERE attrelid = adrelid AND attnum = adnum OFFSET 0) a(generated)
  UNION ALL SELECT 'pg_constraint', oid, 0, conbin::text FROM pg_constraint WHERE conbin IS NOT NULL
  UNION ALL SELECT 'pg_class', indexrelid, 0, concat(indexprs, indpred) FROM pg_index WHERE indexprs IS NOT NULL OR indpred IS NOT NULL
  UNION ALL SELECT 'pg_class', partrelid, 0, partexprs::text FROM pg_partitioned_table WHERE partexprs IS NOT NULL
  UNION ALL SELECT 'pg_type', oid, 0, typdefaultbin::text FROM pg_type WHERE typdefaultbin IS NOT NULL
  UNION ALL SELECT 'pg_proc', oid, 0, concat(prosqlbody, proargdefaults) FROM pg_proc WHERE oid >= ` + pg.FirstUserOID + ` AND (prosqlbody IS NOT NULL OR proargdefaults IS NOT NULL)
) holders(class, object, sub, tree), LATERAL (
  SELECT bool_or(CASE provolatile WHEN 'i' THEN proname = 'satisfies_hash_partition' WHEN 's' THEN proname ~ 'xml|setting|^(pg|has|ts)_' OR p.oid >= ` + pg.FirstUserOID + ` AND proname <> 'unaccent'
      ELSE proname !~ '^(nextval|clock_timestamp|timeofday|random|random_normal|gen_random_(uuid|bytes)|uuidv[47]|uuid_generate_v(1|1mc|4))$' END),
    array_agg(DISTINCT proname || '/' || pronargs - pronargdefaults) FILTER (WHERE p.oid < ` + pg.FirstUserOID + ` AND called[1] = '')
  FROM regexp_matches(tree, ':(op|)funcid (\d+)', 'g') called, LATERAL (SELECT * FROM pg_proc WHERE oid = called[2]::oid OFFSET 0) p) code(powerful, calls)
WHERE object >= ` + pg.FirstUserOID

const constraintIndexesQuery = `
SELECT conindid, substr(pg_get_indexdef(conindid), length('CREATE UNIQUE INDEX ' || quote_ident(conname)) + 2)
FROM pg_constraint WHERE contype IN ('p', 'u') AND conindid >= ` + pg.FirstUserOID + ` AND (SELECT relpersistence FROM pg_class WHERE oid = conindid) <> 't'`

const availableQuery = `
SELECT 'extension', name::text FROM pg_available_extensions
UNION ALL SELECT 'collation', collname FROM pg_collation
  WHERE collnamespace = 'pg_catalog'::regnamespace AND collencoding IN (-1, pg_char_to_encoding(current_setting('server_encoding')))
UNION ALL SELECT DISTINCT 'function', proname || '/' || generate_series(pronargs - pronargdefaults, pronargs::int) FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace`

func rolesQuery(major ir.Major) string {
	maySet := "MEMBER"
	if major.Has(ir.SetOption) {
		maySet = "SET"
	}
	return `SELECT rolname, rolsuper, pg_has_role(oid, 'USAGE') AND pg_has_role(oid, '` + maySet + `') FROM pg_roles
WHERE current_setting('server_encoding') IN ('UTF8', 'SQL_ASCII') OR rolname !~ '[^[:ascii:]]'`
}

// readCatalog takes one round trip, and one more for the shapes of any tables that are named.
func readCatalog(ctx context.Context, database stream.Database, shaped []ir.TableName) (*catalogOf, error) {
	var c *catalogOf
	err := database.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		c = &catalogOf{
			histories: map[uint32]history{}, labels: map[uint32][]label{}, constraintIndexes: map[uint32]string{}, expressions: map[ir.ObjectAddress]expression{},
			roles: map[ir.Name]role{}, available: map[ir.SchemaID]bool{}, shapes: catalog.Shapes{},
		}
		c.Schema, err = schema.Read(ctx, tx, c.queries(reconcile.Major(tx))...)
		if err != nil || len(shaped) == 0 {
			return err
		}
		return tx.Run(ctx, catalog.ReadShapes(c.Major, shaped, new(*ir.Tables), c.shapes)...)
	})
	if err != nil {
		return nil, err
	}
	c.index()
	return c, nil
}

func (c *catalogOf) queries(major ir.Major) []pg.Statement {
	type historyRow struct {
		OID, File, Version    uint32
		Columns               []uint32
		Attachment, Extension uint32
	}
	type expressionRow struct {
		ir.ObjectAddress
		Powerful bool
		Calls    []string
		Since    ir.Major
	}
	type labelRow struct {
		Enum, OID, Version uint32
		Text               string
	}
	type indexRow struct {
		OID        uint32
		Definition string
	}
	type roleRow struct {
		Name                 ir.Name
		Superuser, Assumable bool
	}
	return []pg.Statement{
		pg.Query(positionQuery, func(row struct{ Position string }) error {
			c.position = ir.ParseLSN(row.Position)
			return nil
		}),
		pg.Query(historiesQuery, func(row historyRow) error {
			c.histories[row.OID] = history{File: row.File, Version: row.Version, Columns: row.Columns, Attachment: row.Attachment, Extension: row.Extension}
			return nil
		}),
		pg.Query(expressionsQuery, func(row expressionRow) error {
			c.expressions[row.ObjectAddress] = expression{Powerful: row.Powerful, Calls: row.Calls, Since: row.Since}
			return nil
		}),
		pg.Query("SELECT enumtypid, oid, xmin::text::oid, enumlabel FROM pg_enum ORDER BY enumsortorder", func(row labelRow) error {
			c.labels[row.Enum] = append(c.labels[row.Enum], label{OID: row.OID, Version: row.Version, Text: row.Text})
			return nil
		}),
		pg.Query(constraintIndexesQuery, func(row indexRow) error {
			c.constraintIndexes[row.OID] = row.Definition
			return nil
		}),
		pg.Query(availableQuery, func(id ir.SchemaID) error {
			c.available[id] = true
			return nil
		}),
		pg.Query(rolesQuery(major), func(row roleRow) error {
			c.roles[row.Name] = role{Superuser: row.Superuser, Assumable: row.Assumable}
			return nil
		}),
	}
}

func (c *catalogOf) index() {
	c.byID, c.byAddress = map[ir.SchemaID]*ir.SchemaObject{}, map[ir.ObjectAddress]*ir.SchemaObject{}
	c.relations, c.dependents = map[ir.TableName]*ir.SchemaObject{}, map[*ir.SchemaObject][]*ir.SchemaObject{}
	for _, object := range c.Objects {
		// Such an object is read only for its grants.
		if object.Origin == ir.Implied && object.Parent == nil {
			continue
		}
		c.byAddress[object.Address] = object
		if object.Parent == nil {
			c.byID[object.ID] = object
		}
		switch object.ID.Kind {
		case ir.TableKind, ir.ForeignTableKind, ir.ViewKind, ir.MaterializedViewKind, ir.SequenceKind, ir.IndexKind:
			c.relations[qualifiedName(object)] = object
		case ir.CastKind:
			c.casts = append(c.casts, object)
		case ir.OperatorKind:
			c.operators = append(c.operators, object)
		default:
		}
		for _, needed := range object.Needs {
			if needed != object.Parent {
				c.dependents[needed] = append(c.dependents[needed], object)
			}
		}
	}
}

// The OIDs of pg_class and pg_extension.
const classCatalog, extensionCatalog = 1259, 3079

// table gives nil if no table has the OID.
func (c *catalogOf) table(oid uint32) *ir.SchemaObject {
	return c.byAddress[ir.ObjectAddress{Catalog: classCatalog, OID: oid}]
}

// namespace gives nil if no schema has the name.
func (c *catalogOf) namespace(name ir.Name) *ir.SchemaObject {
	return c.byID[ir.SchemaID{Kind: ir.NamespaceKind, Name: schema.PlainName(sqlgen.Ident(name))}]
}

// below gives a table's partitions and inheritance children.
func (c *catalogOf) below(table *ir.SchemaObject) []*ir.SchemaObject {
	var tables []*ir.SchemaObject
	for _, dependent := range c.dependents[table] {
		if slices.Contains(parentsOf(dependent), table) {
			tables = append(tables, dependent)
		}
	}
	return tables
}

// family gives a table and all that is below it, at any depth.
func (c *catalogOf) family(table *ir.SchemaObject) []*ir.SchemaObject {
	members := []*ir.SchemaObject{table}
	for _, child := range c.below(table) {
		members = append(members, c.family(child)...)
	}
	return members
}

// sequenceOf gives the sequence that a column owns, or nil.
func (c *catalogOf) sequenceOf(column *ir.SchemaObject) *ir.SchemaObject {
	return find(c.dependents[column], func(o *ir.SchemaObject) bool { return o.ID.Kind == ir.SequenceKind })
}
