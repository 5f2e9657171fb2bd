package acceptance

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/reconcile/publication"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlscan"
)

const filterVerdictSchema = `
CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE COLLATION mine FROM "C";
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 2 * $1';
CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = int4eq);
CREATE TABLE t (
  id int PRIMARY KEY, big bigint, n numeric(10,2), f float8, s text, v varchar(20), c char(2), ok bool, u uuid, ip inet,
  d date, ts timestamp, tz timestamptz, iv interval, j jsonb, js json, tags text[], vs varchar(5)[], nums int[], r int4range,
  raw bytea, bits bit(4), pt point, m mood, p positive, own text COLLATE mine, "Mixed" int, "user" text, year int, text text,
  date date, "with" int, zone text, g int GENERATED ALWAYS AS (id + 1) STORED)`

// One filter a line. The server says which it takes.
const (
	// filtersJudgedAtPlan must get no finding if the DDL takes them, and one if it does not.
	filtersJudgedAtPlan = `
id > 0
t.id > 0 AND public.t.big < 5
"Mixed" = 1
Mixed = 1
"user" = 'a'
t.user = 'a'
user = 'a'
"with" > 0
(t.with > 0)
year = 1 AND text = 'a' AND date > date '2020-01-01'
ok
NOT ok IS TRUE
true
NULL
'yes'
id
s
nope = 1
s = "draft"
other.id = 1
id =
id = 'x'
s = 1
id IN (1, 2, 3)
id NOT IN (1, big)
id BETWEEN SYMMETRIC 1 AND 5
id IS DISTINCT FROM big
(id, big) > (1, 2)
(id, big) IN ((1, 2), (3, 4))
ROW(id, big) IS NOT NULL
id % 2 = 0
id / 0 = 1
id::bigint > 1
id::numeric(10, 2) > 1
id::text = '1'
CAST(id AS text) = '1'
CAST(n AS numeric(5)) > 1
n::int > 1
f > double precision '1.5'
n > numeric(5, 2) '1.5'
s = varchar(5) 'a'
ts > timestamp(0) '2020-01-01'
tz > timestamp(3) with time zone '2020-01-01 00:00+00'
iv > interval(0) '1 day'
iv > interval '1' second(2)
bits = bit(4) '0101'
bits = B'0101'
abs(id) > 1
round(n, 1) > 1
pg_catalog.abs(id) > 1
greatest(id, big) > 1
coalesce(s, 'a') = 'a'
nullif(id, 0) > 1
CASE s WHEN 'a' THEN true ELSE false END
CASE WHEN (id > 0) THEN (ok) ELSE (NOT ok) END
s IN ('a', 'b')
s LIKE 'a%' ESCAPE ('!')
s NOT ILIKE ('a%')
s SIMILAR TO ('a|b')
s ~ '^a'
s || 'x' = 'ax'
s::int = 1
s::varchar(3) = 'a'
s COLLATE "C" > 'a'
s COLLATE public.mine > 'a'
lower(s) = 'a'
length(s) > 1
substring(s FROM 1 FOR (2)) = 'a'
position('a' IN (s)) > 0
position('a' IN v) > 0
overlay(s PLACING ('a') FROM 1) = 'a'
trim(BOTH ('x') FROM s) = 'a'
trim(LEADING 'x' FROM s) = 'a'
left(s, 1) = 'a'
md5(s) = 'a'
hashtext(s) % 4 = 0
starts_with(s, 'a')
s IS NORMALIZED
normalize(s, NFC) = s
concat(s, 'a') = 'a'
format('%s', s) = 'a'
s = 'now()'
s = $$it's (SELECT 1)$$
s = E'a\'b'
s = U&'\0061'
s = 'a' -- now()
s = current_user
s = current_setting('a.b')
s = version()
v = 'a'
v IN ('a')
v IN ('a', 'b')
v NOT IN ('a', 'b')
(v) IN ('a', 'b')
t.v IN ('a', 'b') AND id > 0
id > 0 OR NOT v IN ('a', 'b', NULL)
v IN ('a'::text, 'b'::text)
v IN ('a'::varchar, 'b'::varchar)
v IN ($$a$$, E'b')
v IN (s, text)
v IN ('a', s)
v::text IN ('a', 'b')
lower(v) IN ('a', 'b')
s || v IN ('a', 'b')
v = ANY ('{a,b}')
v = ANY (ARRAY['a', 'b'])
v <> ALL (ARRAY['a', 'b'])
c IN ('a', 'b')
c::text = 'a'
ok::text = 'true'
ok::int = 1
u = '00000000-0000-0000-0000-000000000000'
u::text LIKE 'a%'
u <> gen_random_uuid()
ip << '10.0.0.0/8'
ip::text = 'a'
d > '2020-01-01'
d > current_date
d::text = 'a'
d::timestamp > ts
extract(year FROM d) = 2020
extract(year FROM ts) = year
date_trunc('day', ts) = ts
date(ts) = d
to_char(ts, 'YY') = '20'
ts > localtimestamp
ts + interval '1 day' > ts
(ts, ts) OVERLAPS (ts, ts)
tz > '2020-01-01 00:00+00'
tz > now()
tz > now() - interval '1 day'
tz > CURRENT_TIMESTAMP
tz > current_timestamp(0)
tz AT TIME ZONE 'UTC' > ts
tz AT TIME ZONE ('UTC') > ts
tz AT TIME ZONE zone > ts
random() > 0.5
j ->> 'a' = 'b'
j @> '{"a": 1}'
j ? 'a'
j ?| ARRAY['a', 'b']
(j -> 'a')::int = 1
(j ->> 'a')::int = 1
ok AND (j->'a'->>'b')::boolean
(js #>> '{a,b}')::date > d
(j ->> 'a')::varchar = 'a'
length(j ->> 'a')::bigint = 1
id > 1::pg_catalog.int8
j::int = 1
j::text = 'a'
j['a'] = '1'
js ->> 'a' = 'b'
jsonb_typeof(j) = 'object'
jsonb_path_exists(j, '$.a')
tags @> ARRAY['a']
tags && '{a}'
'a' = ANY (tags)
tags[1] = 'a'
cardinality(nums) > 0
id = ANY (nums)
vs = '{a}'
r @> id
int4range(1, 5) @> id
raw = '\x00'
pt <@ box '((0,0),(1,1))'
pt[0] > 1
g > 1
m = 'ok'
m::text = 'ok'
m IS NULL
p > 1
own = 'a'
id > 1::public.positive
s = 'ok'::public.mood::text
twice(id) > 1
public.twice(id) > 1
id === 1
id OPERATOR(pg_catalog.=) 1
id OPERATOR(public.===) 1
id IN (SELECT 1)
EXISTS (SELECT FROM t)
id IN (VALUES (1))
count(*) > 0
sum(id) OVER () > 0
generate_series(1, id) > 0
xmin::text = '1'
tableoid = 1
ctid IS NULL
id = DEFAULT`

	// filtersJudgedAtApply are refused for what only the DDL sees.
	filtersJudgedAtApply = `
tz > d
(id)::text = '1'
t IS NOT NULL
t.* IS NOT NULL
tz::date = d
tz + iv > tz
extract(year FROM tz) = 2020
date_trunc('day', tz) = tz
s || id = 'a'
(id + 1)::text = '1'
vs::text[] = '{a}'
coalesce(v, 'a') IN ('a', 'b')`
)

// TestFilterVerdictsFollowTheDDL requires no false alarm in the plan, and an explanation of every refusal.
func TestFilterVerdictsFollowTheDDL(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	db := pgtest.NewDB(t, filterVerdictSchema)
	conn, client := db.Conn(), reconcile.New(acctest.Cluster(t, db), check.Policy{}, nil)
	table := ir.TableName{Schema: "public", Name: "t"}

	for _, text := range strings.Split(filtersJudgedAtPlan+filtersJudgedAtApply, "\n")[1:] {
		conn.Exec("BEGIN")
		verdict := conn.TryExec("CREATE PUBLICATION oracle FOR TABLE t WHERE (" + text + "\n)")
		conn.Exec("ROLLBACK")

		filter, err := sqlscan.ParseFilter(text)
		acctest.Must(t, err)
		change := publication.Change{Database: ir.Name(db.Name), Desired: &ir.Publication{
			Name: "p", Publish: ir.Insert, Generated: ir.GeneratedNone, Tables: map[ir.TableName]ir.Member{table: {Filter: filter}},
		}}
		plan, err := publication.Plan(t.Context(), client, change)
		switch {
		case err != nil:
			t.Errorf("%s: the plan failed: %v", text, err)
		case verdict == nil && len(plan.Reports) > 0:
			t.Errorf("%s: the server takes it, but the plan says:\n%s", text, plan.Reports[0].Detail())
		case verdict != nil && len(plan.Reports) == 0 && !slices.Contains(strings.Split(filtersJudgedAtApply, "\n"), text):
			t.Errorf("%s: the plan is quiet, but the server says: %v", text, verdict)
		}
		if verdict == nil {
			continue
		}

		// The waiver sends even a filter that is known to be bad on to the server.
		change.Waivers = check.Waivers{{Code: check.InvalidFilter}}
		_, err = publication.Apply(t.Context(), client, change)
		if _, explained := errors.AsType[*reconcile.RefusedError](err); !explained || !acctest.Holds(err.Error(), "public.t ", "SQLSTATE "+pg.State(verdict)) {
			t.Errorf("%s: the server says %v, and the apply: %v", text, verdict, err)
		}
	}
	acctest.Equal(t, db.Dump(), "")
}
