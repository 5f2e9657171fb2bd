package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathPublicationDriftIsRepaired(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, acctest.ShopSchema, "CREATE TABLE rebuilt (id int PRIMARY KEY)")
	const (
		plain    = `tables = ["kept", "t"]`
		filtered = plain + "\nrow_filters = { t = \"s > 'a' COLLATE \\\"C\\\"\" }\npublish = [\"insert\"]"
		narrowed = "tables = [\"people\"]\ncolumn_lists = { people = [\"id\", \"name\"] }"
		schemas  = plain + "\nschemas = [\"sales\"]"
		alter    = "ALTER PUBLICATION @ "
	)
	stranger := f.DB.NewRole("").User
	var hcl, drift string
	want := acctest.Changes{}
	for name, c := range map[string]struct {
		since            int
		arguments, drift string
		action           tfcli.Action
	}{
		"dropped":           {14, plain, "DROP PUBLICATION @", tfcli.Create},
		"swapped":           {14, plain, "DROP PUBLICATION @; CREATE PUBLICATION @ FOR ALL TABLES", tfcli.Replace},
		"swapped_back":      {14, "all_tables = true", "DROP PUBLICATION @; CREATE PUBLICATION @", tfcli.Replace},
		"table_added":       {14, plain, alter + "ADD TABLE people", tfcli.Update},
		"first_table":       {14, "", alter + "ADD TABLE people", tfcli.Update},
		"table_removed":     {14, plain, alter + "DROP TABLE t", tfcli.Update},
		"table_rebuilt":     {14, `tables = ["rebuilt"]`, "DROP TABLE rebuilt; CREATE TABLE rebuilt (id int PRIMARY KEY)", tfcli.Update},
		"leaves_for_root":   {14, `tables = ["ev"]`, alter + "SET TABLE ev1, ev2", tfcli.Update},
		"publish_narrowed":  {14, plain, alter + "SET (publish = 'insert')", tfcli.Update},
		"publish_widened":   {14, `publish = ["INSERT"]`, alter + "SET (publish = 'insert, truncate')", tfcli.Update},
		"publish_emptied":   {14, plain, alter + "SET (publish = '')", tfcli.Update},
		"via_root":          {14, plain, alter + "SET (publish_via_partition_root)", tfcli.Update},
		"owner":             {14, `owner = "postgres"`, alter + "OWNER TO " + stranger, tfcli.Update},
		"comment_added":     {14, plain, "COMMENT ON PUBLICATION @ IS 'x'", tfcli.Update},
		"comment_removed":   {14, `comment = "x"`, "COMMENT ON PUBLICATION @ IS NULL", tfcli.Update},
		"filter_added":      {15, plain, alter + "SET TABLE kept, t WHERE (id > 1)", tfcli.Update},
		"filter_removed":    {15, filtered, alter + "SET TABLE kept, t", tfcli.Update},
		"filter_changed":    {15, filtered, alter + `SET TABLE kept, t WHERE (s > 'a' COLLATE "POSIX")`, tfcli.Update},
		"filter_rewritten":  {15, filtered, alter + `SET TABLE kept, t WHERE (true AND s > 'a' COLLATE "C")`, ""},
		"list_added":        {15, plain, alter + "SET TABLE kept, t (id)", tfcli.Update},
		"list_removed":      {15, narrowed, alter + "SET TABLE people", tfcli.Update},
		"list_widened":      {15, narrowed, alter + "SET TABLE people (id, name, ssn)", tfcli.Update},
		"list_for_schema":   {15, narrowed, alter + "SET TABLES IN SCHEMA public", tfcli.Update},
		"schema_added":      {15, schemas, alter + "ADD TABLES IN SCHEMA audit", tfcli.Update},
		"schema_removed":    {15, schemas, alter + "DROP TABLES IN SCHEMA sales", tfcli.Update},
		"generated_added":   {18, plain, alter + "SET (publish_generated_columns = stored)", tfcli.Update},
		"generated_removed": {18, `publish_generated_columns = "stored"`, alter + "SET (publish_generated_columns = none)", tfcli.Update},
	} {
		if !f.DB.Server.AtLeast(c.since) {
			continue
		}
		hcl, drift = hcl+acctest.PublicationHCL(name, c.arguments), drift+strings.ReplaceAll(c.drift, "@", name)+";"
		if c.action != "" {
			want["postgresql_publication."+name] = c.action
		}
	}
	f.Config(hcl).Apply().Quiet()
	declared := f.DB.Dump()

	f.DB.Exec(drift)
	f.Converge(hcl).Plans(want)
	// The filter that was only rewritten means the same, and so stays as it is.
	acctest.Equal(t, strings.Replace(f.DB.Dump(), `(true AND (s > ('a'::text COLLATE "C")))`, `(s > ('a'::text COLLATE "C"))`, 1), declared)
}

func TestPublicationDriftByRenameIsSeen(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.ShopSchema)
	f.Config(acctest.PublicationHCL("filter", `tables = ["people"]`, `row_filters = { people = "name <> ''" }`, `publish = ["insert"]`) +
		acctest.PublicationHCL("list", `tables = ["people"]`, `column_lists = { people = ["id", "name"] }`) +
		acctest.PublicationHCL("table", `tables = ["t"]`) + acctest.PublicationHCL("schema", `schemas = ["audit"]`) + acctest.PublicationHCL("own")).Apply().Quiet()

	// The server follows each rename, so every publication now holds something that its configuration does not name.
	f.DB.Exec(`ALTER TABLE people RENAME name TO former; ALTER TABLE people ADD name text;
		ALTER TABLE t RENAME TO former; CREATE TABLE t (id int PRIMARY KEY);
		ALTER SCHEMA audit RENAME TO former; CREATE SCHEMA audit; CREATE TABLE audit.log (id int PRIMARY KEY);
		ALTER PUBLICATION own RENAME TO undeclared`)
	want := acctest.PublicationChanges(tfcli.Update, "filter", "list", "table", "schema")
	want["postgresql_publication.own"] = tfcli.Create
	f.Apply().Plans(want)
	acctest.Equal(t, f.DB.Strings("SELECT pubname, schemaname, tablename, attnames, rowfilter FROM pg_publication_tables ORDER BY 1"), []string{
		"filter|public|people|{id,former,ssn,name}|(name <> ''::text)", "list|public|people|{id,name}|NULL",
		"schema|audit|log|{id}|NULL", "table|public|t|{id}|NULL",
	})
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_publication WHERE pubname IN ('own', 'undeclared')"), "2")
}

// The catalog is edited by hand to look as a newer server's would.
func TestPublicationThatCannotBeExpressedIsAnError(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, acctest.ShopSchema)
	f.Config(acctest.PublicationHCL("excepting", `tables = ["t"]`) + acctest.PublicationHCL("newer")).Apply().Quiet()
	f.DB.Exec("UPDATE pg_publication SET puballtables = true WHERE pubname = 'excepting'")
	hasGenerated := f.DB.Server.AtLeast(18)
	if hasGenerated {
		f.DB.Exec("UPDATE pg_publication SET pubgencols = 'v' WHERE pubname = 'newer'")
	}
	const rows = "SELECT oid, xmin FROM pg_publication UNION ALL SELECT oid, xmin FROM pg_publication_rel ORDER BY 1"
	before := f.DB.Strings(rows)

	refused := f.Apply().Fails(`"excepting"`, "also lists public.t", "cannot express")
	if hasGenerated {
		refused.Fails(`"newer"`, "publish_generated_columns", "cannot express")
	}
	acctest.Equal(t, f.DB.Strings(rows), before)
}
