package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

func importHCL(address, id string) string {
	return fmt.Sprintf("import {\nto = %s\nid = %s\n}\n", address, tfcli.Quote(id))
}

func TestMainPathPublicationSpellingMakesNoDiff(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	f := newFixture(t, shopSchema)
	hcl := publicationHCL("names",
		`tables = ["people", " public . \"t\" ", "sales.orders"]`,
		`column_lists = { "public.people" = ["name", "id"], t = null }`,
		`row_filters = { "\"people\"" = "WHERE id IN (1, 2) -- few", "sales.orders" = "sales.orders.id > 1", t = null }`,
		`publish = ["UPDATE", "insert", "Insert"]`, `publish_generated_columns = "NONE"`, `schemas = []`, `comment = ""`) +
		strings.ReplaceAll(publicationHCL("heredoc", `tables = ["t"]`, `publish = ["insert"]`, `row_filters = { t = <<-SQL
			-- the first; rows (
			id BETWEEN 1 AND 10
			  AND s COLLATE "C" > 'a' /* why */
		SQL
		}`), "\n", "\r\n")
	respelled := publicationHCL("names",
		`tables = ["public.people", "t", "\"sales\".orders"]`,
		`column_lists = { people = ["id", "name"] }`,
		`row_filters = { people = "id = ANY (ARRAY[1, 2])", "sales.orders" = "(id > 1)" }`, `publish = ["insert", "update"]`) +
		publicationHCL("heredoc", `tables = ["public.t"]`, `publish = ["INSERT"]`, `column_lists = {}`,
			`row_filters = { "public.t" = "id >= 1 and id <= 10 and t.s collate \"C\" > 'a'::text" }`)

	f.converge(hcl).quiet()
	equal(t, f.state("postgresql_publication.names")["row_filters"],
		any(map[string]any{`"people"`: "WHERE id IN (1, 2) -- few", "sales.orders": "sales.orders.id > 1", "t": nil}))
	f.config(respelled).plan().quiet().empty()
	f.plan("-refresh=false").quiet().empty()
	dump := f.db.Dump()

	imported := fixtureOn(t, f.db).config(hcl + importHCL("postgresql_publication.names", "names") + importHCL("postgresql_publication.heredoc", "heredoc"))
	imported.apply().quiet().plans(publicationChanges(tfcli.Import, "names", "heredoc"))
	imported.config(hcl).plan("-refresh=false").quiet().empty()
	equal(t, f.db.Dump(), dump)

	// A real change beside the respelled arguments is the only one made, however small.
	const rows = "SELECT oid FROM pg_publication_rel WHERE prrelid <> 't'::regclass ORDER BY 1"
	untouched := f.db.Strings(rows)
	imported.converge(strings.NewReplacer(`"C"`, `"POSIX"`, `id > 1", t = null`, `id > 1", t = "true"`).Replace(hcl)).
		plans(publicationChanges(tfcli.Update, "names", "heredoc"))
	equal(t, f.db.Strings(rows), untouched)
	equal(t, f.db.Strings("SELECT rowfilter FROM pg_publication_tables WHERE tablename = 't' ORDER BY pubname"),
		[]string{`(((id >= 1) AND (id <= 10)) AND ((s COLLATE "POSIX") > 'a'::text))`, "true"})
}

func TestPublicationFilterWithNowStaysAsApplied(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	versionIndependent(t)
	f := newFixture(t, shopSchema, "CREATE TABLE stamps (at timestamptz PRIMARY KEY)")
	since := func(filter, other string) string {
		return publicationHCL("p", `tables = ["stamps", "t"]`, fmt.Sprintf("row_filters = { stamps = %q, t = %q }", filter, other))
	}
	const frozen = "SELECT rowfilter FROM pg_publication_tables WHERE tablename = 'stamps'"
	f.converge(since("at > 'now'", "id > 1")).quiet()
	moment := f.db.Value(frozen)

	f.config(since("WHERE (AT > 'now')", "id > 2")).apply("-refresh=false").plans(publicationChanges(tfcli.Update, "p"))
	f.plan().empty()
	equal(t, f.db.Value(frozen), moment)

	f.db.Exec("ALTER PUBLICATION p SET TABLE t WHERE (id > 2), stamps WHERE (at > '2000-01-01')")
	f.plan().plans(publicationChanges(tfcli.Update, "p"))
}

func TestPublicationIgnoresTheRolesOutputSettings(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	const schema = `CREATE TABLE "tablé" (d date, at timestamptz, span interval, f float8, raw bytea, s text, tags text[]);
		CREATE SCHEMA decoy; CREATE TABLE decoy."tablé" (id int);
		CREATE TABLE decoy.pg_publication (LIKE pg_publication); CREATE TABLE decoy.pg_class (oid oid)`
	const filter = `d > '01/02/2020' AND at > '2020-02-01 10:00' AND span > '-1 day 2 hours' AND f > 0.1234567890123456 ` +
		`AND raw <> '\x00ff' AND s <> 'é\' AND tags <> '{NULL}' AND (s = NULL OR true)`
	f := newFixture(t, schema)
	role := f.db.NewRole("SUPERUSER")
	for _, setting := range []string{
		"DateStyle = 'German, DMY'", "TimeZone = 'Asia/Tokyo'", "IntervalStyle = sql_standard", "extra_float_digits = -10", "bytea_output = escape",
		"standard_conforming_strings = off", "quote_all_identifiers = on", "search_path = decoy, pg_catalog", "client_encoding = LATIN1",
		"array_nulls = off", "transform_null_equals = on", "default_transaction_isolation = serializable",
	} {
		f.db.Exec("ALTER ROLE " + role.User + " SET " + setting)
	}
	hcl := publicationHCL("p", `tables = ["tablé"]`, `publish = ["insert"]`, `owner = "postgres"`,
		`row_filters = { "tablé" = `+tfcli.Quote(filter)+" }", "comment = "+tfcli.Quote(`é\'`))
	f.providerAt(role).converge(hcl).quiet()
	dumpOracle(t, f.db, schema)(`SET TimeZone = UTC; SET DateStyle = 'ISO, MDY';
		CREATE PUBLICATION p FOR TABLE public."tablé" WHERE (` + filter + `) WITH (publish = 'insert'); COMMENT ON PUBLICATION p IS 'é\'''`)

	f.provider().plan().quiet().empty()
	fixtureOn(t, f.db).providerAt(role).config(hcl + importHCL("postgresql_publication.p", "p")).plan().quiet().plans(publicationChanges(tfcli.Import, "p"))
}
