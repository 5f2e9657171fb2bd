package acctest

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// PublicationChanges gives each of the named publications the same action.
func PublicationChanges(action tfcli.Action, names ...string) Changes {
	all := Changes{}
	for _, name := range names {
		all["postgresql_publication."+name] = action
	}
	return all
}

// PublicationForms are the six forms, as arguments and as the SQL that follows the publication's name.
var PublicationForms = []struct {
	Since          int
	Arguments, SQL string
}{
	{14, `all_tables = true`, "FOR ALL TABLES"},
	{14, `tables = ["t", "sales.orders"]`, "FOR TABLE t, sales.orders"},
	{15, `schemas = ["sales", "audit"]`, "FOR TABLES IN SCHEMA sales, audit"},
	{15, `tables = ["t", "kept"]
		row_filters = { t = "id BETWEEN 1 AND 9 AND CASE WHEN id > 2 THEN true END" }`,
		"FOR TABLE kept, t WHERE (id BETWEEN 1 AND 9 AND CASE WHEN id > 2 THEN true END)"},
	{15, `tables = ["people", "kept"]
		column_lists = { people = ["name", "id"] }`, "FOR TABLE kept, people (id, name)"},
	{15, `tables = ["t"]
		schemas = ["sales"]`, "FOR TABLE t, TABLES IN SCHEMA sales"},
}

// DumpOracle returns a check that db holds just the publications that some SQL makes in a twin with the same schema.
func DumpOracle(t *testing.T, db *pgtest.DB, schema string) func(sql string) {
	t.Helper()
	twin := pgtest.NewDB(t, schema)
	return func(sql string) {
		t.Helper()
		twin.Exec(`DO $$ DECLARE p name; BEGIN
			FOR p IN SELECT pubname FROM pg_publication LOOP EXECUTE format('DROP PUBLICATION %I', p); END LOOP; END $$;` + sql)
		Equal(t, db.Dump(), twin.Dump())
	}
}
