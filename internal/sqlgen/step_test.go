package sqlgen

import (
	"strings"
	"testing"
	"unicode/utf8"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

var (
	awkwardTable = ir.TableName{Schema: "a.b", Name: `Sé"t`}
	plainTable   = ir.TableName{Schema: "public", Name: "t"}
	twoListings  = []diff.Listing{
		{Table: awkwardTable, Member: ir.Member{Columns: ir.Names{"id", "user"}, Filter: "s = 'ééé'"}},
		{Table: plainTable, Member: ir.Member{Filter: "ok"}},
	}
)

func TestScript(t *testing.T) {
	mixed := &ir.Publication{
		Name: "p", Tables: map[ir.TableName]ir.Member{plainTable: {}, awkwardTable: {}}, Schemas: ir.Names{"S", "s"},
		Publish: ir.Insert | ir.Delete, ViaRoot: true, Generated: ir.GeneratedStored,
	}
	for _, c := range []struct {
		step diff.Step
		want string
	}{
		{
			diff.CreatePublication{Publication: mixed},
			`CREATE PUBLICATION "p" FOR TABLE ONLY "a.b"."Sé""t", ONLY "public"."t", TABLES IN SCHEMA "S", "s" ` +
				`WITH (publish = 'insert, delete', publish_via_partition_root = true, publish_generated_columns = 'stored')`,
		},
		{
			diff.CreatePublication{Publication: &ir.Publication{Name: "p", Publish: ir.Insert, Generated: ir.GeneratedNone}},
			`CREATE PUBLICATION "p" WITH (publish = 'insert')`,
		},
		{
			diff.ReplacePublication{Old: "o", New: &ir.Publication{Name: "p", AllTables: true, Publish: ir.Update}},
			"DROP PUBLICATION \"o\";\nCREATE PUBLICATION \"p\" FOR ALL TABLES WITH (publish = 'update')",
		},
		{diff.RenamePublication{From: "p", To: `"; --`}, `ALTER PUBLICATION "p" RENAME TO """; --"`},
		{
			diff.AddTables{Publication: "p", Tables: twoListings},
			`ALTER PUBLICATION "p" ADD TABLE ONLY "a.b"."Sé""t" ("id", "user") WHERE (s = 'ééé'), ONLY "public"."t" WHERE (ok)`,
		},
		{diff.SetTables{Publication: "p", Tables: twoListings[1:]}, `ALTER PUBLICATION "p" SET TABLE ONLY "public"."t" WHERE (ok)`},
		{diff.DropTables{Publication: "p", Tables: []ir.TableName{plainTable}}, `ALTER PUBLICATION "p" DROP TABLE ONLY "public"."t"`},
		{diff.AddSchemas{Publication: "p", Schemas: ir.Names{"current_schema"}}, `ALTER PUBLICATION "p" ADD TABLES IN SCHEMA "current_schema"`},
		{diff.DropSchemas{Publication: "p", Schemas: ir.Names{"s"}}, `ALTER PUBLICATION "p" DROP TABLES IN SCHEMA "s"`},
		{diff.SetPublicationOption{Publication: "p", Option: ir.Publish, Value: "insert, update, delete, truncate"}, `ALTER PUBLICATION "p" SET (publish = 'insert, update, delete, truncate')`},
		{diff.SetPublicationOption{Publication: "p", Option: ir.PublishViaRoot, Value: ir.Off}, `ALTER PUBLICATION "p" SET (publish_via_partition_root = false)`},
		{diff.SetPublicationOption{Publication: "p", Option: ir.PublishGenerated, Value: "none"}, `ALTER PUBLICATION "p" SET (publish_generated_columns = 'none')`},
		{diff.SetOwner{Kind: diff.KindPublication, Name: "p", Owner: "current_user"}, `ALTER PUBLICATION "p" OWNER TO "current_user"`},
		{diff.SetComment{Kind: diff.KindPublication, Name: "p", Comment: `it's \'`}, `COMMENT ON PUBLICATION "p" IS E'it''s \\'''`},
		{diff.SetComment{Kind: diff.KindPublication, Name: "p"}, `COMMENT ON PUBLICATION "p" IS NULL`},
		{diff.LockTables{Tables: []ir.TableName{plainTable}}, `LOCK TABLE ONLY "public"."t" IN ACCESS EXCLUSIVE MODE`},
		{diff.SetIdentity{Table: plainTable, Identity: ir.Identity{Mode: ir.IdentityNothing}}, `ALTER TABLE ONLY "public"."t" REPLICA IDENTITY NOTHING`},
		{
			diff.SetIdentity{Table: plainTable, Identity: ir.Identity{Mode: ir.IdentityIndex, Index: "K"}},
			`ALTER TABLE ONLY "public"."t" REPLICA IDENTITY USING INDEX "K"`,
		},
		{
			diff.RetypeColumn{Table: plainTable, Column: "s", Type: "int", Using: "s::int"},
			`ALTER TABLE "public"."t" ALTER COLUMN "s" TYPE int USING (s::int)`,
		},
	} {
		if got := Script([]diff.Step{c.step}); got != c.want+";" {
			t.Errorf("%T:\n got %s\nwant %s;", c.step, got, c.want)
		}
	}
}

func TestTableAtCountsCharacters(t *testing.T) {
	sql := Script([]diff.Step{diff.AddTables{Publication: "p", Tables: twoListings}})
	for text, want := range map[string]ir.TableName{"ALTER": {}, "s = ": awkwardTable, `ONLY "public"`: plainTable, "ok)": plainTable} {
		before, _, _ := strings.Cut(sql, text)
		if got, _ := TableAt(sql, utf8.RuneCountInString(before)+1, twoListings); got != want {
			t.Errorf("at %q: got %v, want %v", text, got, want)
		}
	}
}
