package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

const describedSchema = `
CREATE TABLE t (gone int, s text, id int PRIMARY KEY, hidden text); ALTER TABLE t DROP gone;
CREATE TABLE child () INHERITS (t); ALTER TABLE child REPLICA IDENTITY FULL;
CREATE TABLE k (a int); CREATE UNLOGGED TABLE scratch (a int); CREATE VIEW a_view AS SELECT 1;
CREATE SCHEMA sales; CREATE TABLE sales.lines (id int PRIMARY KEY, s text);
CREATE TABLE sales.ev (id int PRIMARY KEY, s text) PARTITION BY RANGE (id);
CREATE TABLE mid PARTITION OF sales.ev FOR VALUES FROM (0) TO (10) PARTITION BY RANGE (id);
CREATE TABLE leaf1 PARTITION OF mid DEFAULT; CREATE TABLE sales.leaf2 PARTITION OF sales.ev FOR VALUES FROM (10) TO (20);
ALTER TABLE sales.leaf2 REPLICA IDENTITY NOTHING;
CREATE TABLE bare (id int) PARTITION BY LIST (id)`

func TestPublicationDataSourceAgreesWithTheServer(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, describedSchema, `
CREATE PUBLICATION nothing; CREATE PUBLICATION everything FOR ALL TABLES WITH (publish = 'insert');
CREATE PUBLICATION roots FOR ALL TABLES WITH (publish = 'insert', publish_via_partition_root);
CREATE PUBLICATION "My 'feed'" FOR TABLE t, k, bare; COMMENT ON PUBLICATION "My 'feed'" IS 'a note';
CREATE PUBLICATION leaves FOR TABLE sales.ev; CREATE PUBLICATION middle FOR TABLE mid, leaf1 WITH (publish_via_partition_root)`)
	view := "SELECT schemaname || '.' || tablename FROM pg_publication_tables WHERE pubname = $1 ORDER BY schemaname, tablename"
	if f.DB.Server.AtLeast(15) {
		view = strings.Replace(view, " FROM", ", array_to_string(attnames, ','), rowfilter FROM", 1)
		f.DB.Exec(`
CREATE PUBLICATION restricted FOR TABLE ONLY t (id, s) WHERE (id > 0), sales.ev (id) WHERE (id < 5) WITH (publish_via_partition_root);
CREATE PUBLICATION mixed FOR TABLE sales.lines WHERE (id > 0), leaf1 WHERE (id > 1), TABLES IN SCHEMA sales`)
	}
	schema := describedSchema
	if f.DB.Server.AtLeast(18) {
		const generated = "CREATE TABLE gen (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id) STORED, v int GENERATED ALWAYS AS (id) VIRTUAL)"
		schema += "; " + generated
		f.DB.Exec(generated + "; CREATE PUBLICATION stored FOR TABLE gen WITH (publish_generated_columns = stored)")
	}

	found, twin := acctest.DescribePublications(f), f.DB.Server.NewDB(t, schema)
	acctest.Equal(t, fmt.Sprint(len(found)), f.DB.Value("SELECT count(*) FROM pg_publication"))
	for name, p := range found {
		var rows []string
		for _, table := range p.Published {
			row := table.Name
			if filter := new("NULL"); f.DB.Server.AtLeast(15) {
				if table.Filter != nil {
					filter = table.Filter
				}
				row += "|" + strings.Join(table.Columns, ",") + "|" + *filter
			}
			rows = append(rows, row)
			acctest.Equal(t, len(table.FilterColumns) > 0, table.Filter != nil)
			acctest.Equal(t, table.Writable, acctest.WriteFailure(f.DB, table.Name) == "")
			acctest.Equal(t, table.Identity[:1], f.DB.Value("SELECT relreplident FROM pg_class WHERE oid = $1::regclass", table.Name))
		}
		acctest.Equal(t, rows, f.DB.Strings(view, name))
		twin.Exec(p.SQL)
	}
	acctest.Equal(t, twin.Dump(), f.DB.Dump())

	feed := found["My 'feed'"]
	feed.SQL, feed.Published = "", nil
	acctest.Equal(t, feed, acctest.DescribedPublication{
		ID: f.DB.Name + ".My 'feed'", Tables: []string{"public.bare", "public.child", "public.k", "public.t"},
		Publish: []string{"delete", "insert", "truncate", "update"}, Owner: pgtest.Superuser, Comment: "a note",
	})
	acctest.Equal(t, found["roots"].AllTables && found["roots"].ViaRoot, true)
	if f.DB.Server.AtLeast(15) {
		acctest.Equal(t, found["mixed"].Schemas, []string{"sales"})
		acctest.Equal(t, found["restricted"].RowFilters, map[string]string{"public.t": "(id > 0)", "sales.ev": "(id < 5)"})
		acctest.Equal(t, found["restricted"].ColumnLists, map[string][]string{"public.t": {"id", "s"}, "sales.ev": {"id"}})
		acctest.Equal(t, found["restricted"].Published[0].FilterColumns, []string{"id"})
	}
}
