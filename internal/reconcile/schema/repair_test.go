package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/schematest"
)

func TestRepairsLoseNoData(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	server := pgtest.Shared(t)
	needsClients(t, server)
	open := func(sql string) side { return sideOf(t, server.NewDB(t, sql)) }

	want := open("CREATE TYPE size AS ENUM ('s', 'l'); CREATE TABLE t (id int PRIMARY KEY, a text, b size, c bigint); CREATE VIEW v AS SELECT a, b FROM t")
	have := open(`CREATE TYPE size AS ENUM ('l', 'm', 's'); CREATE TABLE t (b size, id int PRIMARY KEY, c int, a text); CREATE VIEW v AS SELECT a, b FROM t;
INSERT INTO t VALUES ('s', 1, 3, 'kept')`)
	mend(want, have)
	acctest.Equal(t, schematest.Unlike(want.client.Entries(), have.client.Entries()), nil)
	acctest.Equal(t, have.Strings("SELECT t::text FROM t"), []string{"(1,kept,s,3)"})

	for _, change := range []string{"ALTER TABLE t RENAME c TO d", "ALTER TABLE t RENAME TO u", "DROP VIEW v; ALTER TABLE t ALTER a TYPE varchar(2)"} {
		changed := open("SELECT")
		restore(want, changed)
		changed.Exec(change)
		sql, _ := script(compare(changed, have))
		if output := strings.Join(have.client.PasteLeniently(sql), "\n"); !strings.Contains(output, "holds data") && !strings.Contains(output, "too long") {
			t.Errorf("after %s, want an error from:\n%s\ngot %s", change, sql, output)
		}
		acctest.Equal(t, have.Strings("SELECT concat_ws(' ', id, a, b, c) FROM t"), []string{"1 kept s 3"})
		have.Exec("DROP TABLE IF EXISTS u CASCADE; ALTER TABLE t DROP COLUMN IF EXISTS d")
	}

	// Each column is retyped in its place, and then moved too.
	for _, order := range []string{"n %s, id int", "id int, n %s"} {
		for wanted, held := range map[string]string{"numeric(4, 1)": "numeric DEFAULT 1.25", "date": "timestamp DEFAULT '2020-01-01 10:00'", "short": "text DEFAULT 'long'"} {
			const table = "CREATE DOMAIN short AS varchar(2); CREATE TABLE t "
			narrow, wide := open(table+"("+fmt.Sprintf(order, wanted)+")"), open(table+"(n "+held+", id int); INSERT INTO t DEFAULT VALUES")
			before := wide.Strings("SELECT n::text FROM t")
			sql, _ := script(compare(narrow, wide))
			if output := strings.Join(wide.client.PasteLeniently(sql), "\n"); !strings.Contains(output, "its new type would change") {
				t.Errorf("want an error from:\n%s\ngot %s", sql, output)
			}
			acctest.Equal(t, wide.Strings("SELECT n::text FROM t"), before)
			wide.Exec("UPDATE t SET n = '" + map[string]string{"numeric(4, 1)": "1.5", "date": "2020-01-01", "short": "ab"}[wanted] + "'")
			mend(narrow, wide)
		}
	}

	_, unmendable := script(compare(open("CREATE TABLE p (id int) PARTITION BY LIST (id)"), open("CREATE TABLE p (id int)")))
	acctest.Equal(t, unmendable, []string{"table public.p: definition"})
}

func TestRepairsOfColumnsThatHoldRows(t *testing.T) {
	t.Parallel()
	const rows = "CREATE TABLE t (id text PRIMARY KEY); CREATE TABLE u (t text REFERENCES t); INSERT INTO t VALUES ('00000000-0000-0000-0000-000000000001')"
	want, have := sideOf(t, pgtest.NewDB(t, rows, `CREATE TYPE state AS ENUM ('a', 'b'); ALTER TABLE t ADD s state DEFAULT 'a';
ALTER TABLE u DROP CONSTRAINT u_t_fkey; ALTER TABLE t ALTER id TYPE uuid USING id::uuid; ALTER TABLE u ALTER t TYPE uuid USING t::uuid, ADD FOREIGN KEY (t) REFERENCES t`)),
		sideOf(t, pgtest.NewDB(t, rows))
	needsClients(t, want.Server)
	mend(want, have)
	acctest.Equal(t, have.Strings("SELECT t::text FROM t"), want.Strings("SELECT t::text FROM t"))
}

func TestRepairsOfIndexesWhoseNamesAreHeld(t *testing.T) {
	t.Parallel()
	const tables = `CREATE TABLE t (id int PRIMARY KEY); CREATE INDEX by_id ON t (id); CREATE VIEW v AS TABLE t;
CREATE TABLE p (id int) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF p DEFAULT; CREATE INDEX ON p (id)`
	want, have := sideOf(t, pgtest.NewDB(t, tables)), sideOf(t, pgtest.NewDB(t, tables, "ALTER TABLE t RENAME TO u; ALTER INDEX p1_id_idx SET (fillfactor = 60)"))
	needsClients(t, want.Server)
	mend(want, have)
	acctest.Equal(t, schematest.Unlike(want.client.Entries(), have.client.Entries()), nil)
}

// migrated makes two databases alike, and then runs the migration's transactions on the first.
func migrated(t *testing.T, onBoth string, migration ...string) (want, have side) {
	// On a shared server, other tests would take OIDs from between a type and its labels.
	server := pgtest.NewServer(t, pgtest.Options{})
	needsClients(t, server)
	return sideOf(t, server.NewDB(t, append([]string{onBoth}, migration...)...)), sideOf(t, server.NewDB(t, onBoth))
}

func TestRepairsLeaveTheRowsAsTheMigrationDid(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	const (
		plain       = "CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2)"
		partitioned = `CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1) PARTITION BY LIST (id);
CREATE TABLE t11 PARTITION OF t1 DEFAULT; CREATE TABLE t2 PARTITION OF t DEFAULT; INSERT INTO t VALUES (1), (2)`
		labelled = "CREATE TYPE mood AS ENUM ('glad', 'sad'); CREATE TABLE t (id int, m mood); INSERT INTO t VALUES (1, 'sad')"
		columns  = `ALTER TABLE t ADD at timestamptz NOT NULL DEFAULT now(), ADD tier text DEFAULT 'it''s free', ADD blank text DEFAULT '', ADD tags int[] DEFAULT '{1,2}',
  ADD word text DEFAULT 'NULL', ADD later int; ALTER TABLE t ALTER tier SET DEFAULT 'paid', ALTER tags DROP DEFAULT, ALTER blank DROP DEFAULT, ALTER later SET DEFAULT 7`
		// In the order of names, each caller comes before what it calls.
		calls = `CREATE TABLE z_rates (rate int); CREATE FUNCTION z_inner(n int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT n + 1';
CREATE FUNCTION y_middle(n int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN Public.Z_Inner(n) + (SELECT count(*) FROM public.z_rates); END';
CREATE FUNCTION a_outer(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT public.y_middle($1)';`
	)
	for name, test := range map[string]struct {
		onBoth    string
		migration []string
	}{
		"new columns":                  {plain, []string{columns}},
		"new columns of partitions":    {partitioned, []string{columns}},
		"a default after a rewrite":    {plain, []string{"ALTER TABLE t ADD n int DEFAULT 3", "VACUUM FULL t"}},
		"a default from a new routine": {plain, []string{calls + "ALTER TABLE t ADD n int DEFAULT a_outer(1)"}},
		"an index":                     {plain, []string{calls + "CREATE INDEX a ON t (a_outer(id))"}},
		"a check":                      {plain, []string{calls + "ALTER TABLE t ADD CHECK (a_outer(id) > 0)"}},
		"a generated column":           {plain, []string{calls + "ALTER TABLE t ADD n int GENERATED ALWAYS AS (a_outer(id)) STORED"}},
		"a materialized view":          {plain, []string{calls + "CREATE VIEW v AS SELECT a_outer(id) FROM t; CREATE MATERIALIZED VIEW a AS TABLE v"}},
		"over unrefreshed views": {
			plain + "; CREATE MATERIALIZED VIEW z AS TABLE t WITH NO DATA; CREATE MATERIALIZED VIEW y AS TABLE z WITH NO DATA; CREATE VIEW v AS TABLE y",
			[]string{"REFRESH MATERIALIZED VIEW z; REFRESH MATERIALIZED VIEW y; CREATE MATERIALIZED VIEW a AS TABLE v"},
		},
		"types that respell": {
			`CREATE TABLE t (id text, j json, js json[]); INSERT INTO t VALUES ('A0EEBC999C0B4EF8BB6D6BB9BD380A11', '{"b":1,"a":2}', ARRAY['[1,2]'::json])`,
			[]string{"ALTER TABLE t ALTER id TYPE uuid USING id::uuid, ALTER j TYPE jsonb, ALTER js TYPE jsonb[]"},
		},
		"a column that a child had first": {
			plain + "; CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (3); ALTER TABLE child ADD n int DEFAULT 5", []string{"ALTER TABLE t ADD n int"},
		},
		"a new partition's own value": {
			strings.Replace(partitioned, "t2 PARTITION OF t DEFAULT", "t2 PARTITION OF t FOR VALUES IN (2)", 1),
			[]string{"ALTER TABLE t ADD s text; CREATE TABLE t3 (id int); ALTER TABLE t3 ADD s text DEFAULT 'old'; ALTER TABLE t ATTACH PARTITION t3 FOR VALUES IN (3)"},
		},
		"a rewritten partition":      {partitioned, []string{"VACUUM FULL t2", "ALTER TABLE t ADD n int; ALTER TABLE ONLY t ALTER n SET DEFAULT 7; ALTER TABLE t11 ALTER n SET DEFAULT 8"}},
		"a default of only the root": {partitioned, []string{"ALTER TABLE t ADD n int DEFAULT 1; ALTER TABLE t ALTER n DROP DEFAULT; ALTER TABLE ONLY t ALTER n SET DEFAULT 2"}},
		"the default of a domain": {
			plain, []string{"CREATE DOMAIN d AS int; ALTER TABLE t ADD a d; ALTER DOMAIN d SET DEFAULT 4; ALTER TABLE t ADD b d DEFAULT NULL, ADD c d; ALTER DOMAIN d SET DEFAULT 5"},
		},
		"a list of relations and a declared type": {plain, []string{`CREATE VIEW z AS SELECT 1; CREATE TYPE z_type AS ENUM ('a');
CREATE FUNCTION f() RETURNS bigint LANGUAGE plpgsql AS 'DECLARE v public.z_type; BEGIN RETURN (SELECT count(*) FROM public.t, public.z); END';
CREATE MATERIALIZED VIEW a AS SELECT f()`}},
		"a body that names what needs its caller": {plain, []string{`CREATE FUNCTION score(n int, cached bool) RETURNS int LANGUAGE plpgsql AS
  'BEGIN IF cached THEN RETURN (SELECT s FROM public.top WHERE id = n); END IF; RETURN n; END';
CREATE MATERIALIZED VIEW scores AS SELECT id, score(id, false) s FROM t; CREATE VIEW top AS TABLE scores`}},
		"an overload that needs the table": {plain, []string{`CREATE FUNCTION label(int) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1::text';
CREATE FUNCTION a_slug(int) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT public.label($1)';
CREATE TABLE items (id int, slug text GENERATED ALWAYS AS (a_slug(id)) STORED); CREATE FUNCTION label(items) RETURNS text LANGUAGE sql AS 'SELECT $1.slug'`}},
		"an unrefreshed view behind a function": {
			plain + `; CREATE MATERIALIZED VIEW z AS TABLE t WITH NO DATA; CREATE FUNCTION f() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM public.z); END';
CREATE MATERIALIZED VIEW y AS SELECT f() WITH NO DATA`,
			[]string{"REFRESH MATERIALIZED VIEW z; REFRESH MATERIALIZED VIEW y; CREATE MATERIALIZED VIEW a AS TABLE y"},
		},
		// The new partition and the child come first by name.
		"a partition of a table that has lost a column": {
			"CREATE TABLE t (id int CONSTRAINT known CHECK (id > 0), gone int) PARTITION BY LIST (id)",
			[]string{"ALTER TABLE t DROP gone, DROP CONSTRAINT known; CREATE TABLE a PARTITION OF t DEFAULT"},
		},
		"a child of a table that has lost a column": {"CREATE TABLE t (id int, gone int); CREATE TABLE a (id int)", []string{"ALTER TABLE t DROP gone; ALTER TABLE a INHERIT t"}},
		"a child of a table that has gained a column": {
			plain + "; CREATE TABLE u (id int); INSERT INTO u VALUES (3)", []string{"ALTER TABLE u INHERIT t; ALTER TABLE t ADD n int NOT NULL DEFAULT 5, ADD CHECK (id > 0)"},
		},
		"a partition of a table that has gained a column": {
			"CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE u (id int); INSERT INTO u VALUES (3)",
			[]string{"ALTER TABLE t ATTACH PARTITION u DEFAULT; ALTER TABLE t ADD n int NOT NULL DEFAULT 5, ADD CHECK (id > 0)"},
		},
		"a renamed label": {labelled, []string{"ALTER TYPE mood RENAME VALUE 'sad' TO 'blue'"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, have := migrated(t, test.onBoth, test.migration...)
			mend(want, have)
			acctest.Equal(t, schematest.Unlike(want.client.Entries(), have.client.Entries()), nil)
			const rows = "SELECT t::text FROM t ORDER BY id"
			acctest.Equal(t, have.Strings(rows), want.Strings(rows))
		})
	}
}

func TestRepairsRenameNoLabelOnAGuess(t *testing.T) {
	t.Parallel()
	const replace = `ALTER TYPE mood RENAME TO former; CREATE TYPE mood AS ENUM (%s); ALTER TABLE t ALTER m TYPE mood USING 'glad'; DROP TYPE former`
	for _, migration := range [][]string{
		{fmt.Sprintf(replace, "'glad', 'wild'")},
		{fmt.Sprintf(replace, "'glad'"), "ALTER TYPE mood ADD VALUE 'wild'"},
	} {
		want, have := migrated(t, "CREATE TYPE mood AS ENUM ('glad', 'blue'); CREATE TABLE t (m mood); INSERT INTO t VALUES ('blue')", migration...)
		// This rename is long past, and proves no other.
		have.Exec("ALTER TYPE mood RENAME VALUE 'blue' TO 'sad'")
		sql, _ := script(compare(want, have))
		if output := strings.Join(have.client.PasteLeniently(sql), "\n"); !strings.Contains(output, "invalid input value for enum") {
			t.Errorf("want an error from:\n%s\ngot %s", sql, output)
		}
		acctest.Equal(t, have.Strings("SELECT m::text FROM t"), []string{"sad"})
		have.Exec("UPDATE t SET m = 'glad'")
		mend(want, have)
	}
}

func TestRepairsMoveASequenceOnlyUpToItsNewBounds(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	want, have := migrated(t, `CREATE SEQUENCE behind; CREATE SEQUENCE within; CREATE SEQUENCE turned; SELECT setval('within', 500);
CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY)`, `ALTER SEQUENCE behind MINVALUE 100 START 100 RESTART; ALTER SEQUENCE within MINVALUE 100 START 100;
ALTER SEQUENCE turned INCREMENT -1 MINVALUE -9 MAXVALUE -1 START -1 RESTART; ALTER TABLE t ALTER id SET MINVALUE 70 SET START 70 RESTART`)
	mend(want, have)
	acctest.Equal(t, have.Value("SELECT nextval('behind'), nextval('within'), nextval('turned'), nextval('t_id_seq')"), "100|501|-1|70")
}

func TestRepairsOfLikeSchemasStayApart(t *testing.T) {
	t.Parallel()
	const tenant = `CREATE FUNCTION %[1]s.z(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION %[1]s.a(int) RETURNS int IMMUTABLE LANGUAGE plpgsql SET search_path = %[1]s AS 'BEGIN RETURN z($1); END'; CREATE INDEX ON %[1]s.t (%[1]s.a(id))`
	want, have := migrated(t, "CREATE SCHEMA one; CREATE SCHEMA two; CREATE TABLE one.t AS SELECT 1 id; CREATE TABLE two.t AS TABLE one.t",
		fmt.Sprintf(tenant, "one"), fmt.Sprintf(tenant, "two"))
	comparison := compare(want, have)
	acctest.Equal(t, len(comparison.Repairs(comparison.Differences)), 2)
	mend(want, have)
}
