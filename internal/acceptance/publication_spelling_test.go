package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathPublicationSpellingMakesNoDiff(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, acctest.ShopSchema)
	hcl := acctest.PublicationHCL("names",
		`tables = ["people", " public . \"t\" ", "sales.orders"]`,
		`column_lists = { "public.people" = ["name", "id"], t = null }`,
		`row_filters = { "\"people\"" = "WHERE id IN (1, 2) -- few", "sales.orders" = "sales.orders.id > 1", t = null }`,
		`publish = ["UPDATE", "insert", "Insert"]`, `publish_generated_columns = "NONE"`, `schemas = []`, `comment = ""`) +
		strings.ReplaceAll(acctest.PublicationHCL("heredoc", `tables = ["t"]`, `publish = ["insert"]`, `row_filters = { t = <<-SQL
			-- the first; rows (
			id BETWEEN 1 AND 10
			  AND s COLLATE "C" > 'a' /* why */
		SQL
		}`), "\n", "\r\n")
	respelled := acctest.PublicationHCL("names",
		`tables = ["public.people", "t", "\"sales\".orders"]`,
		`column_lists = { people = ["id", "name"] }`,
		`row_filters = { people = "id = ANY (ARRAY[1, 2])", "sales.orders" = "(id > 1)" }`, `publish = ["insert", "update"]`) +
		acctest.PublicationHCL("heredoc", `tables = ["public.t"]`, `publish = ["INSERT"]`, `column_lists = {}`,
			`row_filters = { "public.t" = "id >= 1 and id <= 10 and t.s collate \"C\" > 'a'::text" }`)

	f.Converge(hcl).Quiet()
	acctest.Equal(t, f.State("postgresql_publication.names")["row_filters"],
		any(map[string]any{`"people"`: "WHERE id IN (1, 2) -- few", "sales.orders": "sales.orders.id > 1", "t": nil}))
	f.Config(respelled).Plan().Quiet().Empty()
	f.Plan("-refresh=false").Quiet().Empty()
	dump := f.DB.Dump()

	imported := acctest.FixtureOn(t, f.DB).Config(hcl + acctest.ImportHCL("postgresql_publication.names", "names") + acctest.ImportHCL("postgresql_publication.heredoc", "heredoc"))
	imported.Apply().Quiet().Plans(acctest.PublicationChanges(tfcli.Import, "names", "heredoc"))
	imported.Config(hcl).Plan("-refresh=false").Quiet().Empty()
	acctest.Equal(t, f.DB.Dump(), dump)

	// A real change beside the respelled arguments is the only one made, however small.
	const rows = "SELECT oid FROM pg_publication_rel WHERE prrelid <> 't'::regclass ORDER BY 1"
	untouched := f.DB.Strings(rows)
	imported.Converge(strings.NewReplacer(`"C"`, `"POSIX"`, `id > 1", t = null`, `id > 1", t = "true"`).Replace(hcl)).
		Plans(acctest.PublicationChanges(tfcli.Update, "names", "heredoc"))
	acctest.Equal(t, f.DB.Strings(rows), untouched)
	acctest.Equal(t, f.DB.Strings("SELECT rowfilter FROM pg_publication_tables WHERE tablename = 't' ORDER BY pubname"),
		[]string{`(((id >= 1) AND (id <= 10)) AND ((s COLLATE "POSIX") > 'a'::text))`, "true"})
}

func TestPublicationFilterWithNowStaysAsApplied(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.ShopSchema, "CREATE TABLE stamps (at timestamptz PRIMARY KEY)")
	since := func(filter, other string) string {
		return acctest.PublicationHCL("p", `tables = ["stamps", "t"]`, fmt.Sprintf("row_filters = { stamps = %q, t = %q }", filter, other))
	}
	const frozen = "SELECT rowfilter FROM pg_publication_tables WHERE tablename = 'stamps'"
	f.Converge(since("at > 'now'", "id > 1")).Quiet()
	moment := f.DB.Value(frozen)

	f.Config(since("WHERE (AT > 'now')", "id > 2")).Apply("-refresh=false").Plans(acctest.PublicationChanges(tfcli.Update, "p"))
	f.Plan().Empty()
	acctest.Equal(t, f.DB.Value(frozen), moment)

	f.DB.Exec("ALTER PUBLICATION p SET TABLE t WHERE (id > 2), stamps WHERE (at > '2000-01-01')")
	f.Plan().Plans(acctest.PublicationChanges(tfcli.Update, "p"))
}

func TestPublicationIgnoresTheRolesOutputSettings(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 15)
	const schema = `CREATE TABLE "tablé" (d date, at timestamptz, span interval, f float8, raw bytea, s text, tags text[]);
		CREATE SCHEMA decoy; CREATE TABLE decoy."tablé" (id int);
		CREATE TABLE decoy.pg_publication (LIKE pg_publication); CREATE TABLE decoy.pg_class (oid oid)`
	const filter = `d > '01/02/2020' AND at > '2020-02-01 10:00' AND span > '-1 day 2 hours' AND f > 0.1234567890123456 ` +
		`AND raw <> '\x00ff' AND s <> 'é\' AND tags <> '{NULL}' AND (s = NULL OR true)`
	f := acctest.NewFixture(t, schema)
	role := f.DB.NewRole("SUPERUSER")
	for _, setting := range []string{
		"DateStyle = 'German, DMY'", "TimeZone = 'Asia/Tokyo'", "IntervalStyle = sql_standard", "extra_float_digits = -10", "bytea_output = escape",
		"standard_conforming_strings = " + f.DB.Server.OldStringLiterals(), "quote_all_identifiers = on", "search_path = decoy, pg_catalog", "client_encoding = LATIN1",
		"array_nulls = off", "transform_null_equals = on", "default_transaction_isolation = serializable",
	} {
		f.DB.Exec("ALTER ROLE " + role.User + " SET " + setting)
	}
	hcl := acctest.PublicationHCL("p", `tables = ["tablé"]`, `publish = ["insert"]`, `owner = "postgres"`,
		`row_filters = { "tablé" = `+tfcli.Quote(filter)+" }", "comment = "+tfcli.Quote(`é\'`))
	f.ProviderAt(role).Converge(hcl).Quiet()
	acctest.DumpOracle(t, f.DB, schema)(`SET TimeZone = UTC; SET DateStyle = 'ISO, MDY';
		CREATE PUBLICATION p FOR TABLE public."tablé" WHERE (` + filter + `) WITH (publish = 'insert'); COMMENT ON PUBLICATION p IS 'é\'''`)

	f.Provider().Plan().Quiet().Empty()
	acctest.FixtureOn(t, f.DB).ProviderAt(role).Config(hcl + acctest.ImportHCL("postgresql_publication.p", "p")).Plan().Quiet().Plans(acctest.PublicationChanges(tfcli.Import, "p"))
}
