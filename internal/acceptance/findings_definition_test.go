package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

const findingsSchema = `
CREATE TABLE t (id int PRIMARY KEY, s text, v varchar(9), g int GENERATED ALWAYS AS (id + 1) STORED);
CREATE TABLE orders (id int PRIMARY KEY);
CREATE TABLE ev (id int PRIMARY KEY, s text) PARTITION BY RANGE (id);
CREATE TABLE ev1 PARTITION OF ev FOR VALUES FROM (0) TO (10);
CREATE TABLE ev2 PARTITION OF ev FOR VALUES FROM (10) TO (20);
CREATE SCHEMA sales; CREATE SCHEMA archive;
CREATE TABLE sales.lines (id int PRIMARY KEY, s text);
CREATE SCHEMA logs;
CREATE TABLE logs.log (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE archive.log_old PARTITION OF logs.log FOR VALUES FROM (0) TO (10);
CREATE VIEW a_view AS SELECT 1 AS id;
CREATE MATERIALIZED VIEW a_snapshot AS SELECT 1 AS id;
CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY);
CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE remote (id int) SERVER nowhere`

func TestFindingsOfADefinition(t *testing.T) {
	t.Parallel()
	f := newFixture(t, findingsSchema)
	session := f.db.Conn()
	session.Exec("CREATE TEMP TABLE brief (id int PRIMARY KEY)")
	temporary := session.Value("SELECT pg_my_temp_schema()::regnamespace") + ".brief"

	const viaRoot, insertOnly = "; publish_via_partition_root = true", `; publish = ["insert"]`
	cases := findingCases{
		"healthy":    {body: `tables = ["t", "ev", "sales.lines"]`},
		"everything": {body: `all_tables = true`},
		"nothing":    {},
		"mixed":      {body: `tables = ["t"]; schemas = ["sales"]; row_filters = { t = "id > 0" }`, since: 15},
		"restricted": {body: `tables = ["t"]; row_filters = { t = "id > 0" }; column_lists = { t = ["id", "s"] }`, since: 15},

		"no_table": {
			body: `tables = ["t", "Orders", "lines"]`, warns: "unknown-published-table", at: "tables",
			says: []string{"public.Orders does not exist (did you mean `public.orders`?)", "`sales.lines`"},
		},
		"no_schema": {body: `schemas = ["sale"]`, since: 15, warns: "unknown-published-table", at: "schemas", says: []string{"`sales`"}},
		"no_column": {
			body: `tables = ["t"]; column_lists = { t = ["id", "S"] }`, since: 15,
			refuses: "unknown-published-column", at: "column_lists", says: []string{"public.t has no column S (did you mean `s`?)"},
		},
		"no_filter_column": {
			body: `tables = ["t"]; row_filters = { t = "tenant = 1" }`, since: 15,
			warns: "publication-row-filter-references-unmanaged-column", at: "row_filters", says: []string{`"tenant"`, "42703"},
		},
		"varchar_in": {
			body: `tables = ["t"]; row_filters = { t = "v IN ('a','b')" }` + insertOnly, since: 15,
			refuses: "invalid-row-filter", at: "row_filters", says: []string{`"v::text IN ('a','b')"`},
		},
		"varchar_cast": {body: `tables = ["t"]; row_filters = { t = "v::text IN ('a','b')" }` + insertOnly, since: 15},
		"mutable": {
			body: `tables = ["t"]; row_filters = { t = "now() > '2020-01-01'" }`, since: 15, refuses: "invalid-row-filter", says: []string{"calls now"},
		},
		"syntax": {body: `tables = ["t"]; row_filters = { t = "id >" }`, since: 15, refuses: "invalid-row-filter", says: []string{"42601"}},
		// The DDL takes this one, and streaming would then fail on every row.
		"never_true": {body: `tables = ["t"]; row_filters = { t = "id > 1 / 0" }`, since: 15, refuses: "invalid-row-filter", says: []string{"22012"}},

		"unpublishable": {
			body: `tables = ["a_view", "a_snapshot", "scratch", "remote", "pg_catalog.pg_class", "` + temporary + `"]`, refuses: "unpublishable-relation", at: "tables",
			says: []string{
				"a_view is a view", "a_snapshot is a materialized view", "scratch is unlogged", "remote is a foreign table",
				"pg_class is a system table", "brief is temporary", `ALTER TABLE "public"."scratch" SET LOGGED;`,
			},
		},

		"root_filter": {
			body: `tables = ["ev"]; row_filters = { ev = "id > 0" }`, since: 15,
			refuses: "partition-filter-needs-root", at: "row_filters", says: []string{"publish_via_partition_root = true"},
		},
		"root_list":   {body: `tables = ["ev"]; column_lists = { ev = ["id"] }`, since: 15, refuses: "partition-filter-needs-root", at: "column_lists"},
		"via_root":    {body: `tables = ["ev"]; row_filters = { ev = "id > 0" }; column_lists = { ev = ["id"] }` + viaRoot, since: 15},
		"leaf_filter": {body: `tables = ["ev", "ev1"]; row_filters = { ev1 = "id > 0" }`, since: 15},
		"ignored_filter": {
			body: `tables = ["ev", "ev1"]; row_filters = { ev1 = "s = 'a'" }` + viaRoot, since: 15,
			warns: "redundant-row-filter", at: "row_filters", says: []string{"public.ev1 is published through its ancestor public.ev"},
		},
		"ignored_list": {
			body: `tables = ["ev", "ev1"]; column_lists = { ev1 = ["id"] }` + viaRoot, since: 15,
			warns: "redundant-row-filter", at: "column_lists", says: []string{"its own column list is ignored"},
		},
		"filter_in_schema": {
			body: `tables = ["sales.lines"]; schemas = ["sales"]; row_filters = { "sales.lines" = "id > 0" }`, since: 15,
			warns: "redundant-row-filter", says: []string{"through schema sales"},
		},

		"stray": {
			body: `schemas = ["logs"]`, since: 15, warns: "partition-outside-schema", at: "schemas", says: []string{"archive.log_old is a partition of logs.log"},
		},
		"stray_listed": {body: `schemas = ["logs"]; tables = ["logs.log"]`, since: 15},
		"both_schemas": {body: `schemas = ["logs", "archive"]`, since: 15},
	}.on(f)
	cases.judge(f.config(cases.hcl()).plan())
}

func TestFindingsOfAnIdentityIndex(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `
CREATE TABLE t (id int NOT NULL, n int, late int NOT NULL CONSTRAINT late UNIQUE DEFERRABLE, same int NOT NULL);
INSERT INTO t VALUES (1, 1, 1, 0), (2, 2, 2, 0);
CREATE UNIQUE INDEX good ON t (id) INCLUDE (n); CREATE INDEX plain ON t (id); CREATE UNIQUE INDEX nullable ON t (n);
CREATE UNIQUE INDEX partial ON t (id) WHERE n > 0; CREATE UNIQUE INDEX computed ON t ((id + 1));
CREATE TABLE ev (id int NOT NULL) PARTITION BY RANGE (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT;
CREATE UNIQUE INDEX unattached ON ONLY ev (id)`)
	if f.db.TryExec("CREATE UNIQUE INDEX CONCURRENTLY broken ON t (same)") == nil {
		t.Fatal("the duplicates should have left the index invalid")
	}
	cases := findingCases{
		"good":     {body: `table = "t"; mode = "index"; index = "good"`},
		"no_table": {body: `table = "evv"; mode = "full"`, warns: "unknown-published-table", at: "table", says: []string{"`public.ev`"}},
		"unattached": {
			body: `table = "ev"; mode = "index"; index = "unattached"`, refuses: "unknown-replica-identity-index", says: []string{"public.ev1 has no index attached"},
		},
	}
	for index, flaw := range map[string]string{
		"goood": "did you mean `good`?", "plain": "is not unique", "nullable": "not NOT NULL (n)", "partial": "is partial",
		"computed": "is on an expression", "late": "deferrable", "broken": "is invalid",
	} {
		cases[index] = findingCase{
			body: `table = "t"; mode = "index"; index = "` + index + `"`, refuses: "unknown-replica-identity-index", at: "index", says: []string{flaw},
		}
	}
	cases.judge(f.config(cases.hcl()).plan())
}

func TestFindingsThatCannotBeWaived(t *testing.T) {
	t.Parallel()
	f := newFixture(t, findingsSchema)
	const gate, shape = "publication-feature-requires-pg-version", "schema-with-column-list"
	f.config(feedHCL("p", `tables = ["t"]; schemas = ["sales"]; column_lists = { t = ["id"] }; waive = ["`+shape+`"]`))
	f.validate().refuses(shape, "public.t has a column list", "cannot be waived").pointsAt("column_lists")

	f.provider("min_pg_version = 14", `waive = ["`+gate+`"]`)
	cases := findingCases{
		"old_enough": {body: `tables = ["t"]; publish_generated_columns = "none"`},
		"schemas":    {body: `schemas = ["sales"]`, refuses: gate, at: "schemas", says: []string{"PostgreSQL 15", "cannot be waived"}},
		"filter":     {body: `tables = ["t"]; row_filters = { t = "id > 0" }`, refuses: gate, at: "row_filters"},
		"list":       {body: `tables = ["t"]; column_lists = { t = ["id"] }`, refuses: gate, at: "column_lists"},
		"generated":  {body: `publish_generated_columns = "stored"`, refuses: gate, says: []string{"PostgreSQL 18"}},
	}
	cases.judge(f.config(cases.hcl()).plan())
}

func TestFindingsOutsideManagedSchemas(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, findingsSchema).provider(`managed_schemas = ["public", "archive"]`)
	const captures = "publication-captures-unmanaged-table"
	cases := findingCases{
		"inside": {body: `tables = ["t"]; row_filters = { t = "id > 0" }; schemas = ["archive"]`, since: 15},
		"table":  {body: `tables = ["t", "sales.lines"]`, warns: captures, at: "tables", says: []string{captures + ":sales.lines"}},
		"schema": {body: `schemas = ["sales"]`, since: 15, warns: captures, at: "schemas", says: []string{"schema sales"}},
		"filter": {
			body: `tables = ["sales.lines"]; row_filters = { "sales.lines" = "id > 0" }`, since: 15,
			warns: captures + " publication-row-filter-references-unmanaged-column",
		},
	}.on(f)
	cases.judge(f.config(cases.hcl()).apply().ok())
	cases.judge(f.plan().empty())
}

func TestFindingsAreQuietOnUnknownValues(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 18)
	f := newFixture(t, findingsSchema, "CREATE TABLE k (a int); ALTER TABLE t REPLICA IDENTITY FULL")
	cases := findingCases{
		"generated": {body: `tables = ["t"]; publish_generated_columns = terraform_data.later.output.generated`},
		"publish":   {body: `tables = ["k"]; publish = [terraform_data.later.output.action]`},
		"via_root":  {body: `tables = ["ev"]; row_filters = { ev = "id > 0" }; publish_via_partition_root = terraform_data.later.output.on`},
		"leaf":      {body: `tables = ["ev", "ev1"]; row_filters = { ev1 = "id > 0" }; publish_via_partition_root = !terraform_data.later.output.on`},
	}
	f.config(cases.hcl() + `resource "terraform_data" "later" { input = { generated = "stored", action = "insert", on = true } }`).apply().quiet()
}

func TestFindingsWithoutLogicalWAL(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_level": "replica"}})
	f := fixtureOn(t, server.NewDB(t, "CREATE TABLE t (id int PRIMARY KEY)"))
	f.config(feedHCL("p", `tables = ["t"]`)).apply().ok()
	f.plan().empty().warns("wal-level-not-logical", "wal_level is replica", "ALTER SYSTEM SET wal_level = logical;")
}

// The subscriber shows which restrictions are ignored, and the plan must warn of just those.
func TestRedundantFilterAtASubscriber(t *testing.T) {
	t.Parallel()
	needsPostgreSQL(t, 15)
	f := newFixture(t, "CREATE SCHEMA whole; CREATE TABLE whole.t (id int PRIMARY KEY, s text); CREATE SCHEMA roots")
	for root, leaf := range map[string]string{"a": "a1", "b": "b1", "c": "c1", "roots.d": "d1"} {
		f.db.Exec("CREATE TABLE " + root + " (id int PRIMARY KEY, s text) PARTITION BY RANGE (id); CREATE TABLE " + leaf + " PARTITION OF " + root + " DEFAULT")
	}
	write := func(rows string) {
		for _, table := range []string{"a", "b", "c", "roots.d", "whole.t"} {
			f.db.Exec("INSERT INTO " + table + " SELECT id, 'secret' FROM unnest('" + rows + "'::int[]) id")
		}
	}
	const redundant = "redundant-row-filter"
	cases := findingCases{
		"leaves":       {body: `tables = ["a", "a1"]; row_filters = { a1 = "id % 2 = 0" }; column_lists = { a1 = ["id"] }`},
		"root_filter":  {body: `tables = ["b", "b1"]; row_filters = { b1 = "id % 2 = 0" }; publish_via_partition_root = true`, warns: redundant},
		"root_list":    {body: `tables = ["c", "c1"]; column_lists = { c1 = ["id"] }; publish_via_partition_root = true`, warns: redundant},
		"roots_schema": {body: `tables = ["d1"]; schemas = ["roots"]; row_filters = { d1 = "id % 2 = 0" }`},
		"own_schema":   {body: `tables = ["whole.t"]; schemas = ["whole"]; row_filters = { "whole.t" = "id % 2 = 0" }`, warns: redundant},
	}
	cases.judge(f.config(cases.hcl()).apply().ok())

	write("{1,2}")
	subscriber := f.db.Subscribe("leaves", "root_filter", "root_list", "roots_schema", "own_schema")
	write("{3,4}")
	subscriber.WaitFor("SELECT * FROM a ORDER BY 1", "2|NULL", "4|NULL")
	subscriber.WaitFor("SELECT id FROM roots.d ORDER BY 1", "2", "4")
	for _, table := range []string{"b", "c", "whole.t"} {
		subscriber.WaitSame("SELECT * FROM " + table + " ORDER BY 1")
	}
}
