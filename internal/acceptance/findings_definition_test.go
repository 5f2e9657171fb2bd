package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestFindingsOfADefinition(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, acctest.FindingsSchema)
	session := f.DB.Conn()
	session.Exec("CREATE TEMP TABLE brief (id int PRIMARY KEY)")
	temporary := session.Value("SELECT pg_my_temp_schema()::regnamespace") + ".brief"

	const viaRoot, insertOnly = "; publish_via_partition_root = true", `; publish = ["insert"]`
	cases := acctest.FindingCases{
		"healthy":    {Body: `tables = ["t", "ev", "sales.lines"]`},
		"everything": {Body: `all_tables = true`},
		"nothing":    {},
		"mixed":      {Body: `tables = ["t"]; schemas = ["sales"]; row_filters = { t = "id > 0" }`, Since: 15},
		"restricted": {Body: `tables = ["t"]; row_filters = { t = "id > 0" }; column_lists = { t = ["id", "s"] }`, Since: 15},

		"no_table": {
			Body: `tables = ["t", "Orders", "lines"]`, Warns: "unknown-published-table", At: "tables",
			Says: []string{"public.Orders does not exist (did you mean `public.orders`?)", "`sales.lines`"},
		},
		"no_schema": {Body: `schemas = ["sale"]`, Since: 15, Warns: "unknown-published-table", At: "schemas", Says: []string{"`sales`"}},
		"no_column": {
			Body: `tables = ["t"]; column_lists = { t = ["id", "S"] }`, Since: 15,
			Refuses: "unknown-published-column", At: "column_lists", Says: []string{"public.t has no column S (did you mean `s`?)"},
		},
		"no_filter_column": {
			Body: `tables = ["t"]; row_filters = { t = "tenant = 1" }`, Since: 15,
			Warns: "publication-row-filter-references-unmanaged-column", At: "row_filters", Says: []string{`"tenant"`, "42703"},
		},
		"varchar_in": {
			Body: `tables = ["t"]; row_filters = { t = "v IN ('a','b')" }` + insertOnly, Since: 15,
			Refuses: "invalid-row-filter", At: "row_filters", Says: []string{`"v::text IN ('a','b')"`},
		},
		"varchar_cast": {Body: `tables = ["t"]; row_filters = { t = "v::text IN ('a','b')" }` + insertOnly, Since: 15},
		"mutable": {
			Body: `tables = ["t"]; row_filters = { t = "now() > '2020-01-01'" }`, Since: 15, Refuses: "invalid-row-filter", Says: []string{"calls now"},
		},
		"syntax": {Body: `tables = ["t"]; row_filters = { t = "id >" }`, Since: 15, Refuses: "invalid-row-filter", Says: []string{"42601"}},
		// The DDL takes this one, and streaming would then fail on every row.
		"never_true": {Body: `tables = ["t"]; row_filters = { t = "id > 1 / 0" }`, Since: 15, Refuses: "invalid-row-filter", Says: []string{"22012"}},

		"unpublishable": {
			Body: `tables = ["a_view", "a_snapshot", "scratch", "remote", "pg_catalog.pg_class", "` + temporary + `"]`, Refuses: "unpublishable-relation", At: "tables",
			Says: []string{
				"a_view is a view", "a_snapshot is a materialized view", "scratch is unlogged", "remote is a foreign table",
				"pg_class is a system table", "brief is temporary", `ALTER TABLE "public"."scratch" SET LOGGED;`,
			},
		},

		"root_filter": {
			Body: `tables = ["ev"]; row_filters = { ev = "id > 0" }`, Since: 15,
			Refuses: "partition-filter-needs-root", At: "row_filters", Says: []string{"publish_via_partition_root = true"},
		},
		"root_list":   {Body: `tables = ["ev"]; column_lists = { ev = ["id"] }`, Since: 15, Refuses: "partition-filter-needs-root", At: "column_lists"},
		"via_root":    {Body: `tables = ["ev"]; row_filters = { ev = "id > 0" }; column_lists = { ev = ["id"] }` + viaRoot, Since: 15},
		"leaf_filter": {Body: `tables = ["ev", "ev1"]; row_filters = { ev1 = "id > 0" }`, Since: 15},
		"ignored_filter": {
			Body: `tables = ["ev", "ev1"]; row_filters = { ev1 = "s = 'a'" }` + viaRoot, Since: 15,
			Refuses: "redundant-row-filter", At: "row_filters", Says: []string{"public.ev1 is published through its ancestor public.ev"},
		},
		"ignored_list": {
			Body: `tables = ["ev", "ev1"]; column_lists = { ev1 = ["id"] }` + viaRoot, Since: 15,
			Refuses: "redundant-row-filter", At: "column_lists", Says: []string{"ignores its own column list"},
		},
		"filter_in_schema": {
			Body: `tables = ["sales.lines"]; schemas = ["sales"]; row_filters = { "sales.lines" = "id > 0" }`, Since: 15,
			Refuses: "redundant-row-filter", Says: []string{"through schema sales"},
		},

		"stray": {
			Body: `schemas = ["logs"]`, Since: 15, Warns: "partition-outside-schema", At: "schemas", Says: []string{"archive.log_old is a partition of logs.log"},
		},
		"stray_listed": {Body: `schemas = ["logs"]; tables = ["logs.log"]`, Since: 15},
		"both_schemas": {Body: `schemas = ["logs", "archive"]`, Since: 15},
	}.On(f)
	cases.Judge(f.Config(cases.HCL()).Plan())
}

func TestFindingsOfAnIdentityIndex(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, `
CREATE TABLE t (id int NOT NULL, n int, late int NOT NULL CONSTRAINT late UNIQUE DEFERRABLE, same int NOT NULL);
INSERT INTO t VALUES (1, 1, 1, 0), (2, 2, 2, 0);
CREATE UNIQUE INDEX good ON t (id) INCLUDE (n); CREATE INDEX plain ON t (id); CREATE UNIQUE INDEX nullable ON t (n);
CREATE UNIQUE INDEX partial ON t (id) WHERE n > 0; CREATE UNIQUE INDEX computed ON t ((id + 1));
CREATE TABLE ev (id int NOT NULL) PARTITION BY RANGE (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT;
CREATE UNIQUE INDEX unattached ON ONLY ev (id)`)
	if f.DB.TryExec("CREATE UNIQUE INDEX CONCURRENTLY broken ON t (same)") == nil {
		t.Fatal("the duplicates should have left the index invalid")
	}
	cases := acctest.FindingCases{
		"good":     {Body: `table = "t"; mode = "index"; index = "good"`},
		"no_table": {Body: `table = "evv"; mode = "full"`, Warns: "unknown-published-table", At: "table", Says: []string{"`public.ev`"}},
		"unattached": {
			Body: `table = "ev"; mode = "index"; index = "unattached"`, Refuses: "unknown-replica-identity-index", Says: []string{"public.ev1 has no index attached"},
		},
	}
	for index, flaw := range map[string]string{
		"goood": "did you mean `good`?", "plain": "is not unique", "nullable": "not NOT NULL (n)", "partial": "is partial",
		"computed": "is on an expression", "late": "deferrable", "broken": "is invalid",
	} {
		cases[index] = acctest.FindingCase{
			Body: `table = "t"; mode = "index"; index = "` + index + `"`, Refuses: "unknown-replica-identity-index", At: "index", Says: []string{flaw},
		}
	}
	cases.Judge(f.Provider(`waive = ["declared-twice"]`).Config(cases.HCL()).Plan())
}

func TestFindingsThatCannotBeWaived(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FindingsSchema)
	const gate, shape = "publication-feature-requires-pg-version", "schema-with-column-list"
	f.Config(acctest.FeedHCL("p", `tables = ["t"]; schemas = ["sales"]; column_lists = { t = ["id"] }; waive = ["`+shape+`"]`))
	f.Validate().Refuses(shape, "public.t has a column list", "cannot be waived").PointsAt("column_lists")

	f.Provider("min_pg_version = 14", `waive = ["`+gate+`"]`)
	cases := acctest.FindingCases{
		"old_enough": {Body: `tables = ["t"]; publish_generated_columns = "none"`},
		"schemas":    {Body: `schemas = ["sales"]`, Refuses: gate, At: "schemas", Says: []string{"PostgreSQL 15", "cannot be waived"}},
		"filter":     {Body: `tables = ["t"]; row_filters = { t = "id > 0" }`, Refuses: gate, At: "row_filters"},
		"list":       {Body: `tables = ["t"]; column_lists = { t = ["id"] }`, Refuses: gate, At: "column_lists"},
		"generated":  {Body: `publish_generated_columns = "stored"`, Refuses: gate, Says: []string{"PostgreSQL 18"}},
	}
	cases.Judge(f.Config(cases.HCL()).Plan())
}

func TestFindingsOutsideManagedSchemas(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, acctest.FindingsSchema).Provider(`managed_schemas = ["public", "archive"]`)
	const captures = "publication-captures-unmanaged-table"
	cases := acctest.FindingCases{
		"inside": {Body: `tables = ["t"]; row_filters = { t = "id > 0" }; schemas = ["archive"]`, Since: 15},
		"table":  {Body: `tables = ["t", "sales.lines"]`, Warns: captures, At: "tables", Says: []string{captures + ":sales.lines"}},
		"schema": {Body: `schemas = ["sales"]`, Since: 15, Warns: captures, At: "schemas", Says: []string{"schema sales"}},
		"filter": {
			Body: `tables = ["sales.lines"]; row_filters = { "sales.lines" = "id > 0" }`, Since: 15,
			Warns: captures + " publication-row-filter-references-unmanaged-column",
		},
	}.On(f)
	cases.Judge(f.Config(cases.HCL()).Apply().OK())
	cases.Judge(f.Plan().Empty())
}

func TestFindingsAreQuietOnUnknownValues(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 18)
	f := acctest.NewFixture(t, acctest.FindingsSchema, "CREATE TABLE k (a int); ALTER TABLE t REPLICA IDENTITY FULL")
	cases := acctest.FindingCases{
		"generated": {Body: `tables = ["t"]; publish_generated_columns = terraform_data.later.output.generated`},
		"publish":   {Body: `tables = ["k"]; publish = [terraform_data.later.output.action]`},
		"via_root":  {Body: `tables = ["ev"]; row_filters = { ev = "id > 0" }; publish_via_partition_root = terraform_data.later.output.on`},
		"leaf":      {Body: `tables = ["ev", "ev1"]; row_filters = { ev1 = "id > 0" }; publish_via_partition_root = !terraform_data.later.output.on`},
	}
	f.Config(cases.HCL() + `resource "terraform_data" "later" { input = { generated = "stored", action = "insert", on = true } }`).Apply().Quiet()
}

func TestFindingsWithoutLogicalWAL(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	server, level := pgtest.NewServerWithoutDecoding(t)
	f := acctest.FixtureOn(t, server.NewDB(t, "CREATE TABLE t (id int PRIMARY KEY)"))
	f.Config(acctest.FeedHCL("p", `tables = ["t"]`)).Apply().OK()
	f.Plan().Empty().Warns("wal-level-not-logical", "wal_level is "+level, "ALTER SYSTEM SET wal_level = logical;")
}

// The subscriber shows which restrictions are ignored, and the plan must refuse just those.
func TestRedundantFilterAtASubscriber(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, "CREATE SCHEMA whole; CREATE TABLE whole.t (id int PRIMARY KEY, s text); CREATE SCHEMA roots")
	for root, leaf := range map[string]string{"a": "a1", "b": "b1", "c": "c1", "roots.d": "d1"} {
		f.DB.Exec("CREATE TABLE " + root + " (id int PRIMARY KEY, s text) PARTITION BY RANGE (id); CREATE TABLE " + leaf + " PARTITION OF " + root + " DEFAULT")
	}
	write := func(rows string) {
		for _, table := range []string{"a", "b", "c", "roots.d", "whole.t"} {
			f.DB.Exec("INSERT INTO " + table + " SELECT id, 'secret' FROM unnest('" + rows + "'::int[]) id")
		}
	}
	const redundant = "redundant-row-filter"
	cases := acctest.FindingCases{
		"leaves":       {Body: `tables = ["a", "a1"]; row_filters = { a1 = "id % 2 = 0" }; column_lists = { a1 = ["id"] }`},
		"root_filter":  {Body: `tables = ["b", "b1"]; row_filters = { b1 = "id % 2 = 0" }; publish_via_partition_root = true`, Refuses: redundant},
		"root_list":    {Body: `tables = ["c", "c1"]; column_lists = { c1 = ["id"] }; publish_via_partition_root = true`, Refuses: redundant},
		"roots_schema": {Body: `tables = ["d1"]; schemas = ["roots"]; row_filters = { d1 = "id % 2 = 0" }`},
		"own_schema":   {Body: `tables = ["whole.t"]; schemas = ["whole"]; row_filters = { "whole.t" = "id % 2 = 0" }`, Refuses: redundant},
	}
	cases.Judge(f.Config(cases.HCL()).Plan())
	f.Provider(`waive = ["redundant-row-filter"]`).Apply().OK()

	write("{1,2}")
	subscriber := f.DB.Subscribe("leaves", "root_filter", "root_list", "roots_schema", "own_schema")
	write("{3,4}")
	subscriber.WaitFor("SELECT * FROM a ORDER BY 1", "2|NULL", "4|NULL")
	subscriber.WaitFor("SELECT id FROM roots.d ORDER BY 1", "2", "4")
	for _, table := range []string{"b", "c", "whole.t"} {
		subscriber.WaitSame("SELECT * FROM " + table + " ORDER BY 1")
	}
}
