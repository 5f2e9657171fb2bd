package publication_test

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/reconcile/publication"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// filterBench plans one filter on sales.t against another that was written by hand.
type filterBench struct {
	t      *testing.T
	db     *pgtest.DB
	conn   *pgtest.Conn
	client *reconcile.Client
}

var benchTable = ir.TableName{Schema: "sales", Name: "t"}

func newFilterBench(t *testing.T, since ir.Major, columns string) filterBench {
	t.Helper()
	pgtest.SkipBefore(t, int(since))
	db := pgtest.NewDB(t, "CREATE SCHEMA sales; CREATE TABLE sales.t ("+columns+"); CREATE PUBLICATION p WITH (publish = 'insert')")
	conn := db.Conn()
	conn.Exec("SET TimeZone = UTC")
	return filterBench{t, db, conn, superuserClient(t, db)}
}

func (b filterBench) plan(held, wanted string) publication.Planned {
	b.t.Helper()
	b.conn.Exec("ALTER PUBLICATION p SET TABLE sales.t WHERE (" + held + ")")
	prior, records := readBack(b.t, b.client, "p")
	plan, err := publication.Plan(b.t.Context(), b.client, publication.Change{
		Database: ir.Name(b.db.Name), Prior: prior, Records: records,
		Desired: &ir.Publication{
			Name: "p", Publish: ir.Insert, Generated: ir.GeneratedNone,
			Tables: map[ir.TableName]ir.Member{benchTable: {Filter: ir.Expression(wanted)}},
		},
	})
	if err != nil {
		b.t.Fatalf("%s: %v", wanted, err)
	}
	return plan
}

// recognises requires each filter to match the server's rewriting of it, and that rewriting to match its own.
func (b filterBench) recognises(filters ...string) {
	b.t.Helper()
	for _, filter := range filters {
		plan := b.plan(filter, filter)
		stored := b.conn.Value("SELECT pg_get_expr(prqual, prrelid) FROM pg_publication_rel")
		for _, plan := range []publication.Planned{plan, b.plan(stored, stored), b.plan(stored, filter)} {
			if plan.SQL != "" || len(plan.Reports) > 0 {
				b.t.Errorf("%s, stored as %s, is not recognised: %v", filter, stored, plan.Reports)
				break
			}
		}
	}
}

func (b filterBench) tellsApart(pairs ...[2]string) {
	b.t.Helper()
	for _, pair := range pairs {
		if b.plan(pair[0], pair[1]).SQL == "" || b.plan(pair[1], pair[0]).SQL == "" {
			b.t.Errorf("%s is taken for %s", pair[0], pair[1])
		}
	}
}

const benchColumns = `id int, big bigint, ok bool, s text, v varchar(9), c char(3), cs text COLLATE "C", n numeric(9,2), f float8,
	d date, ts timestamp, tz timestamptz, span interval, u uuid, j jsonb, tags text[], raw bytea, bits bit(3), ip inet, m money,
	during int4range, nm name, "Mixed Case" int, "user" text, "collate" text, sales int, t int,
	a_name_that_is_exactly_as_long_as_the_server_allows_any_name_be int, twice int GENERATED ALWAYS AS (id * 2) STORED`

func TestServerRewritingOfAFilterIsRecognised(t *testing.T) {
	b := newFilterBench(t, ir.RowFilters.Since, benchColumns)
	b.recognises(
		"ok", "NOT ok", "ok = true", "ok IS NOT TRUE", "true", "false", "NULL", "'yes'", "false AND id > 1", "id > 1 + 1",
		"id BETWEEN 1 AND 10 AND ok", "id NOT BETWEEN 1 AND 10 OR ok", "id BETWEEN SYMMETRIC 9 AND 1", "id != -1", "big > 3000000000",
		"id IN (1)", "id IN (1, 2)", "id NOT IN (1, big)", "id = ANY ('{1,2}')", "(id, big) > (1, 2)", "(id, s) = (1, 'a')", "id % 2 = 0",
		"s IS DISTINCT FROM 'a'", "s NOTNULL", "s LIKE 'a!%' ESCAPE '!'", "s ILIKE 'a%'", "s SIMILAR TO '(a|b)%'", `s ~ '\d'`,
		`s = E'a\nb'`, "s = $$it's$$", `s = U&'\00e9'`, `U&"\0069d" > 1`, "s = 'a'\n'b'", "lower(s) || 'x' = 'ax'", "coalesce(s, v) <> ''", "nullif(id, 0) > 1",
		"trim(both 'x' from s) = 'a'", "substring(s from 1 for 2) = 'ab'", "position('a' in s) > 0", "greatest(id, big) > 1",
		"CASE id WHEN 1 THEN ok ELSE s = 'a' END", "v = 'a'", "v::text IN ('a', 'b')", "c IN ('a', 'b')", "CAST(id AS bigint) > 1",
		`s COLLATE "C" > 'a'`, `s > 'a' COLLATE "C"`, `v COLLATE pg_catalog."POSIX" > 'a'`, `c COLLATE "C" > 'a'`, `lower(s COLLATE "C") = 'a'`,
		`(s || 'x') COLLATE "C" > 'a'`, `v > 'a' COLLATE "C"`, `c > 'a ' COLLATE "C"`, `nm > 'a' COLLATE "POSIX"`, `s COLLATE "C" IN ('a', 'b')`,
		`s COLLATE "C" BETWEEN 'a' AND 'b'`, `s COLLATE "C" LIKE 'a%'`, `cs > 'a'`, `t.collate = 'a'`,
		"n > 1.50", "n > 1", "f > 0.1234567890123456", "f < 'Infinity'", "d > '2020-02-01'", "d > date '2020-02-01' + 1", "extract(year from d) = 2020",
		"ts > '2020-02-01 10:00'", "tz > '2020-02-01 10:00+02'", "tz AT TIME ZONE 'UTC' > '2020-02-01'", "span > '1 day 2 hours'", "span > interval '1' day",
		"u = 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "j->>'k' = 'a'", `j @> '{"b":1,"a":2}'`, "j ? 'k'", "tags && ARRAY['a']", "'a' = ANY (tags)",
		`raw = '\x00ff'`, "bits = B'101'", "ip << '10.0.0.0/8'", "m > '1.50'", "during @> 5", "twice > 2",
		`"Mixed Case" > 1`, `"user" = 'a'`, "ID > 1", "t.id > 1", "sales.t.id > 1", `"sales" . "t" . "user" = 'a'`, b.db.Name+".sales.t.id > 1",
		"sales.t.sales > t.t", "sales > t", "id OPERATOR(pg_catalog.>) 1", "a_name_that_is_exactly_as_long_as_the_server_allows_any_name_be_and_more > 1",
	)
}

func TestFiltersThatDifferAreToldApart(t *testing.T) {
	newFilterBench(t, ir.RowFilters.Since, benchColumns).tellsApart([][2]string{
		{"id > 1", "id >= 1"},
		{"id > 1", "big > 1"},
		{"ok", "NOT ok"},
		{"ok", "ok IS TRUE"},
		{"true", "NULL"},
		{"s = 'a'", "s = 'A'"},
		{"s = 'a'", "s = 'a '"},
		{"f > 0.1234567890123456", "f > 0.1234567890123457"},
		{"id / 2 > 1", "id / 2.0 > 1"},
		{"n::int > 1", "n > 1"},
		{"v::varchar(1) = 'a'", "v = 'a'"},
		{"tz > '2020-02-01 10:00+02'", "tz > '2020-02-01 10:00'"},
		{"span > '1 day'", "span > '-1 day'"},
		{`s COLLATE "C" > 'a'`, `s COLLATE "POSIX" > 'a'`},
		{`s COLLATE "C" > 'a'`, "s > 'a'"},
		{`s > 'a' COLLATE "C"`, `s > 'a' COLLATE "POSIX"`},
		{`s COLLATE "C" > v AND v > s`, `s > v AND v COLLATE "C" > s`},
		{`lower(s) COLLATE "C" = 'a'`, `lower(s COLLATE "C") = 'a'`},
		{`s COLLATE "C" IN ('a', 'b')`, `s COLLATE "POSIX" IN ('a', 'b')`},
		{`s > ANY (ARRAY['a' COLLATE "C"])`, `s > ANY (ARRAY['a' COLLATE "POSIX"])`},
		{`c COLLATE "C" = 'a '`, `c::text COLLATE "C" = 'a '`},
		{`c COLLATE "C" LIKE 'a'`, `c::text COLLATE "C" LIKE 'a'`},
		{`tags COLLATE "C" > '{a}'`, `tags::text[] COLLATE "POSIX" > '{a}'`},
		{`s > 'a' COLLATE "C"`, "s > 'a'"},
		{`s IN ('a' COLLATE "C", 'b')`, `s IN ('a' COLLATE "POSIX", 'b')`},
		{`v > 'a'::varchar COLLATE "C"`, `v > 'a'::varchar COLLATE "POSIX"`},
		{`cs COLLATE "default" > 'a'`, "cs > 'a'"},
		// The server counts a column in a dead branch against the replica identity.
		{"false AND id > 1", "false AND big > 1"},
		{"id > 1 OR (false AND ok)", "id > 1"},
	}...)
}

func TestVirtualColumnsInAFilterAreRecognised(t *testing.T) {
	b := newFilterBench(t, ir.GeneratedColumns.Since, `id int, s text, g int GENERATED ALWAYS AS (id + 1), wide bigint GENERATED ALWAYS AS (id),
		short varchar(3) GENERATED ALWAYS AS (lower(s)), odd bool GENERATED ALWAYS AS (id % 2 = 1), one int GENERATED ALWAYS AS (1),
		sorted bool GENERATED ALWAYS AS (s COLLATE "C" > 'a'), cs text COLLATE "C" GENERATED ALWAYS AS (s)`)
	b.recognises("g > 1", "t.g > id", "wide > 1", "short = 'a'", "odd", "odd AND g > 1", "one = 1", "false AND g > 1", "sorted", "cs > 'a'")
	b.tellsApart([2]string{"g > 1", "id > 1"}, [2]string{"g > 1", "id + 2 > 1"}, [2]string{"sorted", "s > 'a'"}, [2]string{"cs > 'a'", "s > 'a'"})
}

func TestQueryAsAFilterIsRefusedWithoutReadingItsTable(t *testing.T) {
	b := newFilterBench(t, ir.RowFilters.Since, "id int")
	b.db.Exec("CREATE TABLE other (ok bool)")
	b.db.Conn().Exec("BEGIN; LOCK other")
	for _, filter := range []string{"SELECT ok FROM public.other", "TABLE public.other", "id > 0 AND (SELECT ok FROM public.other)"} {
		reports := b.plan("true", filter).Reports
		if len(reports) != 1 || reports[0].Code != check.InvalidFilter || !strings.Contains(reports[0].Detail(), "subquery") {
			t.Errorf("%s: got %v", filter, reports)
		}
	}
}
