package acceptance

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/pg"
)

// writeFailure deletes from and updates a table, undoes that, and gives the SQLSTATE of a failure or "".
func writeFailure(db *pgtest.DB, table string) string {
	column := db.Value("SELECT attname FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum LIMIT 1", table)
	err := db.TryExec("BEGIN; UPDATE " + table + " SET " + column + " = " + column + "; DELETE FROM " + table + "; ROLLBACK")
	if err != nil && pg.State(err) == "" {
		return err.Error()
	}
	return pg.State(err)
}

// guardHazards gives definitions that PostgreSQL accepts and that then block writes, each on tables of its own.
func guardHazards(t *testing.T) (*fixture, findingCases, []string) {
	t.Helper()
	f := newFixture(t, `
CREATE TABLE k (a int); CREATE TABLE "2 k" (a int); CREATE TABLE "2-k" (a int);
CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
CREATE TABLE muted (id int PRIMARY KEY); ALTER TABLE muted REPLICA IDENTITY NOTHING;
CREATE TABLE lost (id int NOT NULL); CREATE UNIQUE INDEX lost_key ON lost (id);
ALTER TABLE lost REPLICA IDENTITY USING INDEX lost_key; DROP INDEX lost_key; CREATE UNIQUE INDEX lost_key ON lost (id);
CREATE TABLE ev (id int) PARTITION BY LIST (id); ALTER TABLE ev REPLICA IDENTITY FULL;
CREATE TABLE ev1 PARTITION OF ev FOR VALUES IN (1); CREATE TABLE ev2 PARTITION OF ev DEFAULT;
CREATE SCHEMA sales; CREATE TABLE sales.k (a int);
CREATE TABLE filtered (id int PRIMARY KEY, s text); CREATE TABLE listed (LIKE filtered INCLUDING ALL);
CREATE TABLE whole (LIKE filtered INCLUDING ALL); ALTER TABLE whole REPLICA IDENTITY FULL;
CREATE TABLE narrow (LIKE filtered INCLUDING ALL); CREATE TABLE shared (LIKE filtered INCLUDING ALL);
CREATE TABLE stored (id int, g int GENERATED ALWAYS AS (id + 1) STORED); ALTER TABLE stored REPLICA IDENTITY FULL`)
	tables := []string{"k", `"2 k"`, `"2-k"`, "deferred", "muted", "lost", "ev", "sales.k", "filtered", "listed", "whole", "narrow", "shared", "stored"}
	if f.db.Server.Major() >= 15 {
		f.db.Exec("CREATE PUBLICATION theirs FOR TABLE shared (id, s)")
	}
	if f.db.Server.Major() >= 18 {
		f.db.Exec("CREATE TABLE virtual (id int PRIMARY KEY, v int GENERATED ALWAYS AS (id + 1) VIRTUAL); ALTER TABLE virtual REPLICA IDENTITY FULL")
		tables = append(tables, "virtual")
	}

	const unidentified, filter, list = "unidentified-published-table", "filter-outside-identity", "column-list-outside-identity"
	hazard := func(since int, body, code, at string, says ...string) findingCase {
		return findingCase{body: body, since: since, warns: code, at: at, says: says}
	}
	return f, findingCases{
		"keyless":  hazard(14, `tables = ["k", "2 k", "2-k"]`, unidentified, "tables", "public.k has no primary key, so UPDATE and DELETE would fail"),
		"deferred": hazard(14, `tables = ["deferred"]`, unidentified, "tables", "deferrable primary key", `mode = "full"`),
		"muted":    hazard(14, `tables = ["muted"]`, unidentified, "tables", "NOTHING", `mode = "default"`),
		"lost":     hazard(14, `tables = ["lost"]`, unidentified, "tables", "lost its identity index", `index = "lost_key"`),
		"leaves":   hazard(14, `tables = ["ev"]; publish_via_partition_root = true`, unidentified, "tables", "public.ev1 has", "public.ev2 has"),
		"schema":   hazard(15, `schemas = ["sales"]`, unidentified, "schemas", "sales.k has"),
		"filtered": hazard(15, `tables = ["filtered"]; row_filters = { filtered = "s = 'a'" }`, filter, "row_filters", "reads s, outside its identity (id)"),
		"listed":   hazard(15, `tables = ["listed"]; column_lists = { listed = ["s"] }`, list, "column_lists", "leaves out id"),
		"whole":    hazard(15, `tables = ["whole"]; column_lists = { whole = ["id", "s"] }`, list, "column_lists", "identity FULL"),
		// FULL would cure these two filters, and trip over a column list.
		"narrow":  hazard(15, `tables = ["narrow"]; row_filters = { narrow = "s = 'a'" }; column_lists = { narrow = ["id"] }`, filter, "row_filters"),
		"shared":  hazard(15, `tables = ["shared"]; row_filters = { shared = "s = 'a'" }`, filter, "row_filters"),
		"stored":  hazard(18, `tables = ["stored"]`, "generated-column-in-identity", "tables", `publish_generated_columns = "stored"`),
		"virtual": hazard(18, `tables = ["virtual"]; publish_generated_columns = "stored"`, "generated-column-in-identity", "tables", "column v "),
	}.on(f), tables
}

func requireWrites(f *fixture, tables ...string) {
	f.t.Helper()
	for _, table := range tables {
		if failure := writeFailure(f.db, table); failure != "" {
			f.t.Fatalf("writes to %s fail: %s", table, failure)
		}
	}
}

var columnListsArgument = regexp.MustCompile(`column_lists = \{[^}]*\}`)

func TestMainPathGuardRefusesAndItsRemedyWorks(t *testing.T) {
	t.Parallel()
	f, cases, tables := guardHazards(t)
	before := f.db.Dump()
	plan := cases.judge(f.config(cases.hcl()).plan().ok()).says("The apply will be refused")

	refusals := maps.Clone(cases)
	for name, c := range refusals {
		c.refuses, c.says = c.warns, append(c.says, "nothing was changed")
		refusals[name] = c
	}
	refusals.judge(f.apply())
	equal(t, f.db.Dump(), before)
	requireWrites(f, tables...)

	var identities []string
	for name, c := range cases {
		pieces := offeredCode(plan.about(name)[0])
		// The last two are the other ways out: to publish less, and to waive.
		for _, piece := range pieces[:len(pieces)-2] {
			switch {
			case strings.HasSuffix(piece, ";"):
				for statement := range strings.Lines(piece) {
					f.db.Exec(statement)
				}
			case strings.HasPrefix(piece, "resource "):
				identities = append(identities, piece)
			case strings.HasPrefix(piece, `"`):
				c.body = columnListsArgument.ReplaceAllLiteralString(c.body, "column_lists = { "+piece+" }")
			default:
				c.body += "; " + piece
			}
		}
		cases[name] = c
	}
	f.config(cases.hcl() + strings.Join(identities, "\n")).apply().quiet()
	requireWrites(f, tables...)
	equal(t, f.db.Strings("SELECT pubname FROM pg_publication WHERE NOT pubupdate OR NOT pubdelete"), nil)
	f.plan().empty().quiet()
}

func TestGuardSparesInsertsAndYieldsToAWaiver(t *testing.T) {
	t.Parallel()
	f, cases, tables := guardHazards(t)
	with := func(argument func(name string) string) string {
		changed := findingCases{}
		for name, c := range cases {
			changed[name] = findingCase{body: c.body + "; " + argument(name)}
		}
		return changed.hcl()
	}
	f.config(with(func(string) string { return `publish = ["insert", "truncate"]` })).apply().quiet()
	requireWrites(f, tables...)

	before := f.db.Dump()
	refused := f.config(cases.hcl()).apply()
	for name, c := range cases {
		refused.refuses(c.warns, `Publication "`+name+`"`)
	}
	equal(t, f.db.Dump(), before)

	f.config(with(func(name string) string { return offeredWaiver(refused.about(name)[0]) })).apply().quiet()
	for _, table := range f.db.Strings("SELECT format('%I.%I', schemaname, tablename) FROM pg_publication_tables WHERE pubname <> 'theirs'") {
		if writeFailure(f.db, table) == "" {
			t.Errorf("%s takes writes, so its finding was a false alarm", table)
		}
	}
}

func TestGuardOnlyWarnsOfWhatIsAlreadyBlocked(t *testing.T) {
	t.Parallel()
	const code = "unidentified-published-table"
	f := newFixture(t, `
CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE k (a int); CREATE TABLE half (a int);
CREATE PUBLICATION theirs FOR TABLE k; CREATE PUBLICATION deletes FOR TABLE half WITH (publish = 'delete')`)
	f.config(feedHCL("p", `tables = ["t", "k"]`)).apply().ok().warns(code, "public.k has no primary key, so UPDATE and DELETE already fail")

	f.db.Exec("DROP PUBLICATION theirs; ALTER TABLE t DROP CONSTRAINT t_pkey")
	plan := f.plan().empty().warns(code, "public.t has no primary key, so UPDATE and DELETE already fail")
	equal(t, holds(plan.Text(), "will be refused"), false)
	f.config(feedHCL("p", `tables = ["t", "k"]; comment = "still blocked"`)).apply().ok().warns(code)

	// DELETE fails already, but UPDATE does not.
	refused := f.config(feedHCL("p", `tables = ["t", "k", "half"]`)).apply().refuses(code, "public.half has")
	f.db.Exec("UPDATE half SET a = 1")
	errs := refused.findings(code)
	equal(t, holds(errs[len(errs)-1].Detail, "public.k has"), false)
}

// What the plan saw does not count: the table loses its key, or turns up, only afterwards.
func TestGuardJudgesAtApply(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, "CREATE TABLE t (id int PRIMARY KEY)")
	f.config(feedHCL("listed", `tables = ["t"]`) + feedHCL("everything", "all_tables = true")).plan("-out=saved").quiet()
	f.db.Exec("ALTER TABLE t DROP CONSTRAINT t_pkey; CREATE TABLE later (a int)")
	f.apply("saved").
		refuses("unidentified-published-table", `"listed"`, "public.t has").
		refuses("unidentified-published-table", `"everything"`, "public.later has")
	equal(t, f.db.Dump(), "")
	requireWrites(f, "t", "later")
}

func TestChecksRunAtApplyWhenTheServerIsUnknown(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, "CREATE TABLE k (a int); CREATE VIEW v AS SELECT 1").provider("port = terraform_data.port.output")
	cases := findingCases{"keyless": {body: `tables = ["k"]`}, "view": {body: `tables = ["v"]`}}
	f.config(cases.hcl() + fmt.Sprintf(`resource "terraform_data" "port" { input = %d }`, f.db.Server.Port)).plan("-out=saved").quiet()
	f.apply("saved").refuses("unidentified-published-table", "public.k").refuses("unpublishable-relation", "public.v")
	equal(t, f.db.Dump(), "")
}
