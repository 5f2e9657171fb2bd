package catalog_test

import (
	"testing"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
)

type members = map[ir.TableName]ir.Member

func TestReadPublications(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, `CREATE SCHEMA "a.b"; CREATE SCHEMA sales; CREATE TABLE "a.b"."It's ""x""" (); CREATE TABLE t ();
CREATE TABLE root (id int) PARTITION BY LIST (id); CREATE TABLE leaf PARTITION OF root DEFAULT; CREATE PUBLICATION bystander FOR TABLE t`)
	for _, test := range []struct {
		name       string
		since      int
		definition string
		want       ir.Publication
	}{
		{"empty", 14, "", ir.Publication{Publish: ir.AllActions}},
		{"all tables", 14, "FOR ALL TABLES", ir.Publication{AllTables: true, Publish: ir.AllActions}},
		{"no operation", 14, "WITH (publish = '')", ir.Publication{}},
		{"inserts and deletes", 14, "WITH (publish = 'delete, insert')", ir.Publication{Publish: ir.Insert | ir.Delete}},
		{"updates and deletes", 14, "WITH (publish = 'update, delete')", ir.Publication{Publish: ir.Update | ir.Delete}},
		{"via root", 14, "WITH (publish_via_partition_root)", ir.Publication{Publish: ir.AllActions, ViaRoot: true}},
		{"comment", 14, "; COMMENT ON PUBLICATION p IS 'it''s'", ir.Publication{Publish: ir.AllActions, Comment: "it's"}},
		{"tables as declared", 14, `FOR TABLE root, "a.b"."It's ""x"""`,
			ir.Publication{Publish: ir.AllActions, Tables: members{inPublic("root"): {}, {Schema: "a.b", Name: `It's "x"`}: {}}}},
		{"schemas", 15, `FOR TABLES IN SCHEMA sales, "a.b"`, ir.Publication{Publish: ir.AllActions, Schemas: ir.Names{"a.b", "sales"}}},
		{"generated columns", 18, "WITH (publish_generated_columns = stored)", ir.Publication{Publish: ir.AllActions, Generated: ir.GeneratedStored}},
	} {
		t.Run(test.name, func(t *testing.T) {
			acctest.NeedsPostgreSQL(t, test.since)
			db.For(t).Exec("DROP PUBLICATION IF EXISTS p; CREATE PUBLICATION p " + test.definition)
			want := test.want
			want.Name, want.Owner = "p", "postgres"
			if want.Generated == "" {
				want.Generated = ir.GeneratedNone
			}
			got := catalog.Publications{}
			read(t, db, catalog.ReadPublications(majorOf(db), got, catalog.WithFilterText, "p", "missing")...)
			acctest.Equal(t, got, catalog.Publications{"p": &want})
		})
	}
}

func TestReadFiltersAndColumnLists(t *testing.T) {
	pgtest.AlsoOn(t, 15, 19)
	acctest.NeedsPostgreSQL(t, 15)
	// The number of c1 is the beginning of that of c11.
	db := pgtest.NewDB(t, `CREATE TABLE t (c1 int, c2 int, c3 int, c4 int, c5 int, c6 int, c7 int, c8 int, c9 int, c10 int, c11 int);
ALTER TABLE t DROP COLUMN c3; CREATE PUBLICATION p FOR TABLE t (c4, c1) WHERE (c11 > c2)`)
	// FilterColumns is compared on its own, since Member.Equal leaves it out.
	member := ir.Member{Columns: ir.Names{"c1", "c4"}, FilterColumns: ir.Names{"c11", "c2"}}

	got := catalog.Publications{}
	readWhileLocked(t, db, "t", catalog.ReadPublications(majorOf(db), got, catalog.WithoutFilterText, "p")...)
	acctest.Equal(t, got["p"].Tables[inPublic("t")].FilterColumns, member.FilterColumns)
	acctest.Equal(t, got["p"].Tables, members{inPublic("t"): member})

	member.Filter = "(c11 > c2)"
	read(t, db, catalog.ReadPublications(majorOf(db), got, catalog.WithFilterText, "p")...)
	acctest.Equal(t, got["p"].Tables[inPublic("t")].FilterColumns, member.FilterColumns)
	acctest.Equal(t, got["p"].Tables, members{inPublic("t"): member})
}

func TestReadEveryPublication(t *testing.T) {
	pgtest.AlsoOn(t, 14, 15, 19)
	db := pgtest.NewDB(t, "CREATE TABLE a (); CREATE TABLE b (); CREATE PUBLICATION q FOR TABLE b; CREATE PUBLICATION p FOR TABLE a, b")
	var names ir.Names
	whole, overA := catalog.Publications{}, catalog.Publications{}
	read(t, db, catalog.ReadPublicationNames(&names))
	read(t, db, catalog.ReadAllPublications(majorOf(db), whole, catalog.WithFilterText)...)
	read(t, db, catalog.ReadPublicationsOver(majorOf(db), overA, []ir.TableName{inPublic("a"), inPublic("missing")}, catalog.WithoutFilterText)...)

	acctest.Equal(t, names, ir.Names{"p", "q"})
	acctest.Equal(t, whole["p"].Tables, members{inPublic("a"): {}, inPublic("b"): {}})
	acctest.Equal(t, whole["q"].Tables, members{inPublic("b"): {}})
	acctest.Equal(t, overA["p"].Tables, members{inPublic("a"): {}})
	acctest.Equal(t, overA["q"].Tables, nil)
}
