package catalog_test

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
)

func readTables(t *testing.T, db *pgtest.DB, scope catalog.Scope) *ir.Tables {
	t.Helper()
	var tables *ir.Tables
	read(t, db, catalog.ReadTables(majorOf(db), scope, &tables))
	return tables
}

const partitionTree = `CREATE SCHEMA other;
CREATE TABLE root (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE mid PARTITION OF root FOR VALUES FROM (0) TO (10) PARTITION BY RANGE (id);
CREATE TABLE other.leaf PARTITION OF mid DEFAULT;
CREATE TABLE sibling PARTITION OF root DEFAULT;
CREATE TABLE plain (); CREATE TABLE heir () INHERITS (plain); CREATE VIEW v AS SELECT 1`

func TestScopeChoosesTables(t *testing.T) {
	pgtest.AlsoOn(t, 14, 19)
	db := pgtest.NewDB(t, partitionTree)
	branch := []string{"other.leaf", "public.mid", "public.root"}
	for _, test := range []struct {
		name  string
		scope catalog.Scope
		want  []string
	}{
		{"missing", catalog.Scope{Tables: []ir.TableName{inPublic("leaf")}}, nil},
		{"partitions and ancestors", catalog.Scope{Tables: []ir.TableName{inPublic("mid")}}, branch},
		{"no heirs", catalog.Scope{Tables: []ir.TableName{inPublic("plain")}}, []string{"public.plain"}},
		{"schema", catalog.Scope{Schemas: ir.Names{"other"}}, branch},
		{"all tables", catalog.Scope{AllTables: true}, []string{"other.leaf", "public.heir", "public.mid", "public.plain", "public.root", "public.sibling"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, name := range readTables(t, db, test.scope).Names() {
				got = append(got, name.String())
			}
			acctest.Equal(t, got, test.want)
		})
	}
}

func TestReadLockedPartitionTree(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, partitionTree)
	leaf := ir.TableName{Schema: "other", Name: "leaf"}
	var tables *ir.Tables
	readWhileLocked(t, db, "root", catalog.ReadTables(majorOf(db), catalog.Scope{AllTables: true, ForUnsentRows: true}, &tables))
	acctest.Equal(t, tables.Get(leaf), &ir.Table{
		Name: leaf, OID: tables.Get(leaf).OID, Kind: ir.KindTable, Persistence: ir.Permanent, Parent: inPublic("mid"), Owner: "postgres", Owned: true,
		Identity: ir.Identity{Mode: ir.IdentityDefault},
		Indexes:  []ir.Index{{Name: "leaf_pkey", Parent: "mid_pkey", Primary: true, Unique: true, Immediate: true, Valid: true, Key: ir.Names{"id"}}},
	})
	acctest.Equal(t, fmt.Sprint(tables.Get(leaf).OID), db.Value("SELECT 'other.leaf'::regclass::oid"))
	acctest.Equal(t, tables.Get(inPublic("mid")).Kind, ir.KindPartitioned)
	acctest.Equal(t, tables.Get(inPublic("heir")).Parent, ir.TableName{})
}

func TestReadUnpublishableRelations(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, "CREATE UNLOGGED TABLE scratch (); CREATE VIEW v AS SELECT 1")
	system := ir.TableName{Schema: "pg_catalog", Name: "pg_class"}
	tables := readTables(t, db, catalog.Scope{Tables: []ir.TableName{inPublic("scratch"), inPublic("v"), system}})
	acctest.Equal(t, tables.Get(inPublic("scratch")).Persistence, ir.Unlogged)
	acctest.Equal(t, tables.Get(inPublic("v")).Kind, "view")
	acctest.Equal(t, tables.Get(system).System, true)
}

func TestReadIndexes(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t)
	id := ir.Names{"id"}
	for _, test := range []struct {
		name, sql  string
		allIndexes bool
		want       []ir.Index
	}{
		{"included column", "CREATE UNIQUE INDEX i ON t (id) INCLUDE (note)", false, []ir.Index{{Name: "i", Unique: true, Immediate: true, Valid: true, Key: id}}},
		{"nullable column", "CREATE UNIQUE INDEX i ON t (note, id)", false,
			[]ir.Index{{Name: "i", Unique: true, Immediate: true, Valid: true, Key: ir.Names{"id", "note"}, Nullable: ir.Names{"note"}}}},
		{"deferrable", "ALTER TABLE t ADD CONSTRAINT i PRIMARY KEY (id) DEFERRABLE", false, []ir.Index{{Name: "i", Primary: true, Unique: true, Valid: true, Key: id}}},
		{"partial", "CREATE UNIQUE INDEX i ON t (id) WHERE id > 0", false, []ir.Index{{Name: "i", Unique: true, Immediate: true, Valid: true, Partial: true, Key: id}}},
		{"expression", "CREATE UNIQUE INDEX i ON t (lower(note))", false, []ir.Index{{Name: "i", Unique: true, Immediate: true, Valid: true, Expressions: true}}},
		{"invalid", "CREATE UNIQUE INDEX i ON t (id); UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'i'::regclass", false,
			[]ir.Index{{Name: "i", Unique: true, Immediate: true, Key: id}}},
		{"not unique", "CREATE INDEX i ON t (id)", false, nil},
		{"not unique, asked for", "CREATE INDEX i ON t (id)", true, []ir.Index{{Name: "i", Immediate: true, Valid: true, Key: id}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			db.For(t).Exec("DROP TABLE IF EXISTS t; CREATE TABLE t (id int NOT NULL, note text);" + test.sql)
			tables := readTables(t, db, catalog.Scope{AllTables: true, ForAlter: test.allIndexes})
			acctest.Equal(t, tables.Get(inPublic("t")).Indexes, test.want)
		})
	}
}

func TestReadIdentities(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, "CREATE TABLE t (id int PRIMARY KEY); CREATE UNIQUE INDEX i ON t (id)")
	for _, step := range []struct {
		sql  string
		want ir.Identity
	}{
		{"ALTER TABLE t REPLICA IDENTITY FULL", ir.Identity{Mode: ir.IdentityFull}},
		{"ALTER TABLE t REPLICA IDENTITY NOTHING", ir.Identity{Mode: ir.IdentityNothing}},
		{"ALTER TABLE t REPLICA IDENTITY USING INDEX i", ir.Identity{Mode: ir.IdentityIndex, Index: "i"}},
		{"DROP INDEX i", ir.Identity{Mode: ir.IdentityIndex}},
		{"ALTER TABLE t REPLICA IDENTITY DEFAULT", ir.Identity{Mode: ir.IdentityDefault}},
	} {
		db.Exec(step.sql)
		acctest.Equal(t, readTables(t, db, catalog.Scope{AllTables: true}).Get(inPublic("t")).Identity, step.want)
	}
}

func TestReadColumns(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, `CREATE TYPE mood AS ENUM ('calm');
CREATE TABLE t (price numeric(12,2), gone int, mood mood, twice numeric GENERATED ALWAYS AS (price * 2) STORED); ALTER TABLE t DROP gone`)
	generated := ir.Column{Name: "twice", Number: 4, Type: "numeric", Generation: ir.Stored}
	all := []ir.Column{{Name: "price", Number: 1, Type: "numeric(12,2)"}, {Name: "mood", Number: 3, Type: "public.mood", UserDefined: true}, generated}
	for _, test := range []struct {
		name  string
		scope catalog.Scope
		want  []ir.Column
	}{
		{"only generated", catalog.Scope{AllTables: true}, []ir.Column{generated}},
		{"detailed", catalog.Scope{AllTables: true, Detailed: []ir.TableName{inPublic("t")}}, all},
		{"all columns", catalog.Scope{AllTables: true, AllColumns: true}, all},
	} {
		t.Run(test.name, func(t *testing.T) {
			acctest.Equal(t, readTables(t, db, test.scope).Get(inPublic("t")).Columns, test.want)
		})
	}
}

func TestReadVirtualColumn(t *testing.T) {
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 18)
	db := pgtest.NewDB(t, `CREATE TABLE t (note text, small text COLLATE "C" GENERATED ALWAYS AS (lower(note)) VIRTUAL)`)
	tables := readTables(t, db, catalog.Scope{AllTables: true, Detailed: []ir.TableName{inPublic("t")}})
	acctest.Equal(t, tables.Get(inPublic("t")).Columns[1], ir.Column{Name: "small", Number: 2, Type: "text", Generation: ir.Virtual, Expression: `(lower(note)) COLLATE "C"`})
}
