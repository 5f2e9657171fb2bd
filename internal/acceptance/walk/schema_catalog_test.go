package walk

import (
	"encoding/json"
	"slices"

	"terraform-provider-postgresql/internal/dev/acctest"
)

const (
	// heartbeats is never migrated, so a lock on it holds back the stream and none of the provider's DDL.
	heartbeats = "public.heartbeats"
	enumType   = "shop.status"
)

// liveTable is a table of the publisher that is no partition. Every name is quoted as SQL needs it.
type liveTable struct {
	OID  string
	Name string
	// Columns begins with fixedColumns.
	Columns []liveColumn
	// Key is empty for a table with REPLICA IDENTITY FULL.
	Key        []string
	Partitions []livePartition
	// Indexes leaves out those of constraints.
	Indexes []string
	// A table has at most one constraint of each of these kinds.
	KeyName, CheckName, UniqueName, ForeignKeyName string
	// ParentQuery gives a value that the foreign key accepts.
	ParentQuery string
}

type liveColumn struct {
	Name, Type string
	NotNull    bool
}

type livePartition struct {
	Name   string
	Region int
}

// defaultRegion is listed by no partition, so its rows go to the default one.
const defaultRegion = -1

// fixedColumns are in every table and are never dropped. Only the first is ever renamed or retyped.
const (
	fixedColumns     = "id integer NOT NULL, code integer NOT NULL, region integer NOT NULL, amount integer, parent_id integer"
	fixedColumnCount = 5
)

func (t liveTable) id() liveColumn             { return t.Columns[0] }
func (t liveTable) otherColumns() []liveColumn { return t.Columns[fixedColumnCount:] }
func (t liveTable) isPartitioned() bool        { return len(t.Partitions) > 0 }

// uniqueOver adds the partition key, which each unique index of a partitioned table must have.
func (t liveTable) uniqueOver(columns ...string) []string {
	if t.isPartitioned() {
		return append(columns, "region")
	}
	return columns
}

func (t liveTable) usesEnum() bool {
	return slices.ContainsFunc(t.Columns, func(c liveColumn) bool { return c.Type == enumType })
}

const liveTablesQuery = `
SELECT json_agg(t ORDER BY t.oid::oid) FROM (
  SELECT c.oid::text, format('%s.%I', relnamespace::regnamespace, relname) AS name,
    (SELECT json_agg(json_build_object('name', quote_ident(attname), 'type', format_type(atttypid, atttypmod), 'notNull', attnotnull) ORDER BY attnum)
      FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) AS columns,
    (SELECT json_agg(quote_ident(attname) ORDER BY attnum) FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
      WHERE conrelid = c.oid AND contype = 'p') AS key,
    (SELECT json_agg(json_build_object('name', p.oid::regclass, 'region', coalesce(substring(pg_get_expr(p.relpartbound, p.oid) FROM '\d+')::int, $2)) ORDER BY p.oid)
      FROM pg_inherits JOIN pg_class p ON p.oid = inhrelid WHERE inhparent = c.oid) AS partitions,
    (SELECT json_agg(indexrelid::regclass ORDER BY indexrelid) FROM pg_index WHERE indrelid = c.oid AND NOT indisunique) AS indexes,
    (SELECT quote_ident(conname) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p') AS keyName,
    (SELECT quote_ident(conname) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'c') AS checkName,
    (SELECT quote_ident(conname) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'u') AS uniqueName,
    (SELECT quote_ident(conname) FROM pg_constraint WHERE conrelid = c.oid AND contype = 'f') AS foreignKeyName,
    (SELECT format('SELECT max(%I) FROM %s', attname, confrelid::regclass) FROM pg_constraint JOIN pg_attribute ON attrelid = confrelid AND attnum = confkey[1]
      WHERE conrelid = c.oid AND contype = 'f') AS parentQuery
  FROM pg_class c WHERE c.oid >= 16384 AND relkind IN ('r', 'p') AND NOT relispartition AND c.oid <> $1::text::regclass) t`

func (w *schemaWorld) tables() (tables []liveTable) {
	encoded := w.onPublisher.Value(liveTablesQuery, heartbeats, defaultRegion)
	acctest.Must(w.t, json.Unmarshal([]byte(encoded), &tables))
	return tables
}

// rootOID identifies the publisher's table of that name, or the table of which it is a partition. It is "NULL" if there is none.
func (w *schemaWorld) rootOID(name string) string {
	return w.onPublisher.Value("SELECT coalesce(pg_partition_root(to_regclass($1)), to_regclass($1))::oid", name)
}

// table reads a table as it is now.
func (w *schemaWorld) table(name string) liveTable {
	oid := w.rootOID(name)
	return where(w.tables(), func(t liveTable) bool { return t.OID == oid })[0]
}
