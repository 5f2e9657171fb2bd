package acceptance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// follower is a subscription with sync_schema, whose subscriber starts empty.
type follower struct{ *acctest.Link }

// newFollower runs the setup on the publisher, which then has nothing else. Unless the setup creates the publication p, that has
// all tables. Nothing is applied yet.
func newFollower(t *testing.T, mode string, setup ...string) follower {
	t.Helper()
	return followerOf(acctest.NewLink(t), mode, setup...)
}

func followerOf(l *acctest.Link, mode string, setup ...string) follower {
	l.T.Helper()
	l.DB.Exec("DROP TABLE t, u")
	l.Publisher.Exec("DROP PUBLICATION p, q; DROP TABLE t, u")
	for _, sql := range setup {
		l.Publisher.Exec(sql)
	}
	if l.Publisher.Value("SELECT count(*) FROM pg_publication") == "0" {
		l.Publisher.Exec("CREATE PUBLICATION p FOR ALL TABLES")
	}
	return follower{l.WithPublisher("show_sql = false").Set("sync_schema = "+tfcli.Quote(mode), "wait_for_sync = true")}
}

// migrate runs each of the transactions on the publisher.
func (f follower) migrate(transactions ...string) follower {
	f.T.Helper()
	for _, sql := range transactions {
		f.Publisher.Exec(sql)
	}
	return f
}

// follows requires one quiet apply after which the rows are equal, and nothing is left to do or to clean up.
func (f follower) follows() follower {
	f.T.Helper()
	f.Apply().Quiet()
	return f.isLevel()
}

func (f follower) isLevel() follower {
	f.T.Helper()
	f.hasPublishedRows().Settled()
	acctest.Equal(f.T, f.DB.Strings(`SELECT description FROM pg_description WHERE description LIKE 'Stands in%'
UNION ALL SELECT indexrelid::regclass::text FROM pg_index WHERE NOT indisvalid
UNION ALL SELECT adrelid::regclass::text FROM pg_attrdef WHERE pg_get_expr(adbin, adrelid) LIKE 'COALESCE%'`), nil)
	return f
}

// hasPublishedRows compares each published table, by the publisher's columns that are not generated.
func (f follower) hasPublishedRows() follower {
	f.T.Helper()
	for _, query := range f.Publisher.Strings(`
SELECT format('SELECT ROW(%s)::text COLLATE "C" FROM %s ORDER BY 1', string_agg(quote_ident(attname), ', ' ORDER BY attnum), attrelid::regclass)
FROM pg_publication_tables JOIN pg_attribute ON attrelid = format('%I.%I', schemaname, tablename)::regclass
WHERE pubname = 'p' AND attnum > 0 AND NOT attisdropped AND attgenerated = '' GROUP BY attrelid`) {
		acctest.Equal(f.T, f.DB.Strings(query), f.Publisher.Strings(query))
	}
	return f
}

// pending gives what a refresh puts there.
func (f follower) pending() []string {
	f.T.Helper()
	f.Apply("-refresh-only").OK()
	var entries []string
	for _, entry := range f.State(acctest.LinkAddress)["pending"].([]any) {
		entries = append(entries, fmt.Sprint(entry))
	}
	return entries
}

// definitions lists the subscriber's columns, constraints, indexes and labels.
const definitions = `
SELECT concat_ws(' ', attrelid::regclass, attname, format_type(atttypid, atttypmod), CASE WHEN attnotnull THEN 'NOT NULL' END, NULLIF(attidentity, ''),
  (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum)) COLLATE "C"
FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relkind IN ('r', 'p') AND c.oid >= 16384 AND attnum > 0 AND NOT attisdropped
UNION ALL SELECT concat_ws(' ', conrelid::regclass, conname, pg_get_constraintdef(oid)) FROM pg_constraint WHERE oid >= 16384 AND contype <> 'n'
UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname <> 'pg_catalog'
UNION ALL SELECT concat_ws(' ', enumtypid::regtype, array_agg(enumlabel ORDER BY enumsortorder)) FROM pg_enum GROUP BY enumtypid ORDER BY 1`

const followedShop = `
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE t (id int PRIMARY KEY, s varchar(5) NOT NULL DEFAULT 'none', n int CONSTRAINT small CHECK (n < 100), m mood, code text UNIQUE);
CREATE INDEX by_s ON t (s);
CREATE TABLE u (id serial PRIMARY KEY, t int REFERENCES t);
CREATE TABLE log (at int, line text); ALTER TABLE log REPLICA IDENTITY FULL;
CREATE TABLE ev (id int PRIMARY KEY, s text) PARTITION BY RANGE (id);
CREATE TABLE ev1 PARTITION OF ev FOR VALUES FROM (0) TO (10); CREATE TABLE ev0 PARTITION OF ev DEFAULT;
INSERT INTO t VALUES (1, 'a', 1, 'sad', 'x'), (2, 'b', 2, 'glad', 'y'); INSERT INTO u (t) VALUES (1); INSERT INTO log VALUES (1, 'a'), (2, 'b'); INSERT INTO ev VALUES (1, 'a'), (-1, 'b')`

const throughRoots = "CREATE PUBLICATION p FOR ALL TABLES WITH (publish_via_partition_root)"

func TestSyncSchemaStartsFromNothing(t *testing.T) {
	pgtest.AlsoOn(t, 14, 19)
	t.Parallel()
	f := newFollower(t, "tables", followedShop, "DROP PUBLICATION IF EXISTS p; CREATE PUBLICATION other")
	f.Write("source.tf", tfcli.ProviderBlock("postgresql", f.Publisher.Endpoint(), `alias = "source"`)+acctest.PublicationHCL("p", "provider = postgresql.source", "all_tables = true"))
	f.Set("publications = [postgresql_publication.p.name]")
	f.follows()
	acctest.Equal(t, f.DB.Strings(definitions), f.Publisher.Strings(definitions))
	acctest.Equal(t, f.DB.Strings("SELECT DISTINCT tablename::text FROM pg_stats WHERE schemaname = 'public' ORDER BY 1"), []string{"ev", "ev0", "ev1", "log", "t", "u"})
}

func TestMinimalSchemaHasOnlyWhatTheRowsNeed(t *testing.T) {
	t.Parallel()
	f := newFollower(t, " Minimal", followedShop, "CREATE PUBLICATION p FOR TABLE t, u").follows()
	acctest.Equal(t, f.DB.Strings(definitions), []string{
		"CREATE UNIQUE INDEX t_pkey ON public.t USING btree (id)", "CREATE UNIQUE INDEX u_pkey ON public.u USING btree (id)", "mood {sad,glad}",
		"t code text", "t id integer NOT NULL", "t m mood", "t n integer", "t s character varying(5)", "t t_pkey PRIMARY KEY (id)",
		"u id integer NOT NULL", "u t integer", "u u_pkey PRIMARY KEY (id)",
	})
	f.Set(`sync_schema = "tables"`).Apply().Quiet()
	acctest.Equal(t, f.isLevel().DB.Value("SELECT count(*) FROM pg_constraint WHERE conname IN ('small', 't_code_key', 'u_t_fkey') AND convalidated"), "3")
	f.Set(`sync_schema = "all"`).Validate().Fails(`use "minimal" or "tables"`)
	f.Set(`sync_schema = "tables"`, "publisher").Validate().Fails("set publisher or check_publisher")
}

func TestStepsAfterTheCopyStayPendingWithoutTheWait(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "tables", followedShop)
	f.Set("wait_for_sync").Apply().Quiet()
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_class WHERE relname = 'by_s'"), "0")
	f.DB.WaitFor("SELECT count(*) FROM pg_subscription_rel WHERE srsubstate NOT IN ('s', 'r')", "0")
	if pending := f.pending(); !slices.Contains(pending, "create index public.by_s") || !slices.Contains(pending, "analyze public.t") {
		t.Fatalf("pending is %q", pending)
	}
	acctest.Equal(t, f.follows().DB.Strings(definitions), f.Publisher.Strings(definitions))
}

func TestPlanShowsEachObjectOfAMigration(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "tables", followedShop).follows()
	f.migrate(`ALTER TYPE mood ADD VALUE 'wild' BEFORE 'glad'; CREATE TABLE v (id int PRIMARY KEY); ALTER TABLE t ADD tier text NOT NULL DEFAULT 'free';
CREATE INDEX by_tier ON t (tier)`)
	acctest.Equal(t, f.pending(), []string{
		"add label wild to type public.mood", "create table public.v", "add column public.t.tier", "take on public.v",
		"set NOT NULL on column public.t.tier", "set the default of column public.t.tier", "create index public.by_tier", "analyze public.v",
	})
	f.WithPublisher("show_sql = true").Plan().Plans(acctest.LinkUpdate).Says(
		`ALTER TYPE "public"."mood" ADD VALUE IF NOT EXISTS 'wild' BEFORE 'glad';`, `ALTER TABLE "public"."t" ADD COLUMN "tier" "text" DEFAULT COALESCE('free'::"text");`,
		"REFRESH PUBLICATION", `CREATE INDEX CONCURRENTLY "by_tier" ON "public"."t" USING "btree" ("tier");`)
	f.WithPublisher()
	acctest.Equal(t, f.follows().DB.Strings(definitions), f.Publisher.Strings(definitions))
}

// followedMigration is some transactions on followedShop.
type followedMigration struct {
	transactions string
	// publication is empty for one of all tables.
	publication string
	// keeps holds what the subscriber has afterwards, and the publisher does not.
	keeps []string
	// recopy names the tables that need a copy.
	recopy []string
}

const detachedPartition = `INSERT INTO ev VALUES (2, 'c') | ALTER TABLE ev DETACH PARTITION ev1 | INSERT INTO ev1 VALUES (50, 'd') | ALTER TABLE ev ADD a int | ALTER TABLE ev1 ADD b int |
INSERT INTO ev VALUES (3, 'e', 3) | INSERT INTO ev1 VALUES (4, 'f', 4)`

var followedMigrations = map[string]followedMigration{
	"columns with stored values": {transactions: `INSERT INTO t (id) VALUES (3) | ALTER TABLE t ADD at timestamptz NOT NULL DEFAULT now(), ADD tags int[] DEFAULT '{1,2}', ADD blank text |
ALTER TABLE t ALTER tags SET DEFAULT '{3}' | INSERT INTO t (id) VALUES (4) | ALTER TABLE log ADD level int DEFAULT 3 | UPDATE log SET line = 'c' WHERE at = 1 | ALTER TABLE ev ADD k int DEFAULT 7`},
	"columns for a table without a key": {transactions: `UPDATE log SET line = 'c' WHERE at = 1 | ALTER TABLE log ADD a int DEFAULT 1, ADD b int | DELETE FROM log WHERE at = 2 |
ALTER TABLE log ADD c int DEFAULT 2 | UPDATE log SET at = 3 | ALTER TABLE log ADD d int DEFAULT 3`},
	"a column for a table that has lost its key": {transactions: `ALTER TABLE t ADD z int | UPDATE t SET z = 1 | ALTER TABLE u DROP CONSTRAINT u_pkey, REPLICA IDENTITY FULL | UPDATE u SET t = 2 |
ALTER TABLE u ADD a int DEFAULT 1 | UPDATE u SET id = 5`},
	"another key for partitions": {transactions: "UPDATE ev SET s = 'c' | ALTER TABLE ev DROP CONSTRAINT ev_pkey, ADD PRIMARY KEY (id, s) | INSERT INTO ev VALUES (1, 'd') | DELETE FROM ev WHERE s = 'c'"},
	"another key for a root": {
		transactions: "UPDATE ev SET s = 'c' | ALTER TABLE ev DROP CONSTRAINT ev_pkey, ADD PRIMARY KEY (id, s) | INSERT INTO ev VALUES (1, 'd') | DELETE FROM ev WHERE s = 'c'", publication: throughRoots,
	},
	"a backfill":                      {transactions: "ALTER TABLE t ADD b int | UPDATE t SET b = id | ALTER TABLE t ALTER b SET NOT NULL, ADD UNIQUE (b), ADD CHECK (b > 0)"},
	"a rewrite that leaves one value": {transactions: "ALTER TABLE t ADD b int DEFAULT 3 | VACUUM FULL t | INSERT INTO t (id, b) VALUES (3, 4)"},
	"renames": {transactions: `UPDATE t SET n = 5 | ALTER TABLE t RENAME n TO k | UPDATE t SET k = 6 WHERE id = 1 | ALTER TABLE t RENAME k TO l | INSERT INTO u (t) VALUES (2) |
ALTER TABLE u RENAME TO w | INSERT INTO w (t) VALUES (1) | ALTER TABLE ev RENAME s TO body | INSERT INTO ev VALUES (2, 'c') | ALTER INDEX by_s RENAME TO by_text | ALTER TYPE mood RENAME TO temper`},
	"a column under three names": {transactions: `ALTER TABLE t ADD a int DEFAULT 1 | UPDATE t SET a = 2 WHERE id = 1 | ALTER TABLE t RENAME a TO b | INSERT INTO t (id, b) VALUES (3, 3) |
ALTER TABLE t RENAME b TO c`},
	"a name that is used again": {transactions: "UPDATE t SET n = 3 WHERE id = 1 | ALTER TABLE t RENAME n TO former | ALTER TABLE t ADD n text DEFAULT 'new' | INSERT INTO t (id, former, n) VALUES (3, 3, 'x')"},
	"scratch objects": {transactions: `CREATE SCHEMA work; CREATE TABLE work.scratch (id int PRIMARY KEY); INSERT INTO work.scratch VALUES (1); INSERT INTO t (id) VALUES (3) |
ALTER TABLE t ADD tmp uuid | UPDATE t SET tmp = gen_random_uuid(), n = 9 | ALTER TABLE t DROP tmp | DROP SCHEMA work CASCADE | ALTER TABLE t ADD kept int | INSERT INTO t (id, kept) VALUES (4, 4) |
CREATE TABLE a (id int PRIMARY KEY, x int) | INSERT INTO a VALUES (1, 1) | ALTER TABLE a RENAME x TO y | INSERT INTO a VALUES (2, 2) | ALTER TABLE a RENAME TO b`},
	"drops": {
		transactions: "ALTER TABLE t DROP s, DROP CONSTRAINT small, DROP CONSTRAINT t_code_key | INSERT INTO t (id, n, code) VALUES (3, 500, 'x') | DROP TABLE u | TRUNCATE t | INSERT INTO t (id) VALUES (1)",
		keeps: []string{
			"CREATE INDEX by_s ON public.t USING btree (s)", "CREATE UNIQUE INDEX u_pkey ON public.u USING btree (id)", "t s character varying(5)",
			"u id integer NOT NULL nextval('u_id_seq'::regclass)", "u t integer", "u u_pkey PRIMARY KEY (id)",
		},
	},
	"wider types": {transactions: "ALTER TABLE t ALTER s TYPE varchar(50), ALTER n TYPE bigint | ALTER TABLE ev ALTER s TYPE varchar | ALTER TABLE ev ALTER s TYPE text | INSERT INTO t (id, s, n) VALUES (3, 'much longer', -9000000000)"},
	"a wider key": {transactions: "ALTER TABLE u ALTER id TYPE bigint | INSERT INTO u VALUES (9000000000, 1)"},
	"labels": {transactions: `INSERT INTO t (id, m) VALUES (3, 'sad') | ALTER TYPE mood RENAME VALUE 'sad' TO 'blue' | INSERT INTO t (id, m) VALUES (4, 'blue'), (5, 'glad') | ALTER TYPE mood ADD VALUE 'wild' |
ALTER TYPE mood RENAME VALUE 'glad' TO 'happy' | INSERT INTO t (id, m) VALUES (6, 'wild'), (7, 'happy')`},
	"a label that only the stream has": {transactions: `ALTER TYPE mood ADD VALUE 'wlid' | INSERT INTO t (id, m) VALUES (3, 'wlid') | ALTER TYPE mood RENAME VALUE 'wlid' TO 'wild' |
INSERT INTO t (id, m) VALUES (4, 'wild')`},
	"another key": {transactions: `UPDATE log SET line = 'c' WHERE at = 1 | ALTER TABLE log ADD PRIMARY KEY (at), REPLICA IDENTITY DEFAULT | DELETE FROM log WHERE at = 2 |
UPDATE u SET t = 2 | ALTER TABLE u DROP CONSTRAINT u_pkey, ADD PRIMARY KEY (id, t) | INSERT INTO u VALUES (1, 1) | DELETE FROM u WHERE t = 2`},
	"a rule that was away": {transactions: "ALTER TABLE t DROP CONSTRAINT small | UPDATE t SET n = 500 | UPDATE t SET n = 5 | ALTER TABLE t ADD CONSTRAINT small CHECK (n < 100)"},
	"a partition":          {transactions: "CREATE TABLE ev2 PARTITION OF ev FOR VALUES FROM (10) TO (20) | INSERT INTO ev VALUES (11, 'c') | CREATE INDEX ON ev (s)"},
	"a partition through its root": {
		transactions: "CREATE TABLE ev2 PARTITION OF ev FOR VALUES FROM (10) TO (20) | INSERT INTO ev VALUES (11, 'c') | CREATE INDEX ON ev (s)", publication: throughRoots,
	},
	"a detached partition": {transactions: detachedPartition},
	"generated and identity columns": {transactions: `CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN $1 * 2; ALTER TABLE t ADD g int GENERATED ALWAYS AS (twice(n)) STORED |
ALTER TABLE t ALTER id ADD GENERATED BY DEFAULT AS IDENTITY (START 10) | INSERT INTO t (n) VALUES (4)`},

	"a volatile default":          {transactions: "ALTER TABLE t ADD r uuid DEFAULT gen_random_uuid() | INSERT INTO t (id) VALUES (3)", recopy: []string{"t"}},
	"a backfill and a USING":      {transactions: "ALTER TABLE t ADD b int | UPDATE t SET b = 1 | ALTER TABLE t ALTER b TYPE int USING b * 100", recopy: []string{"t"}},
	"the same in one transaction": {transactions: "ALTER TABLE t ADD b int; UPDATE t SET b = 1; ALTER TABLE t ALTER b TYPE int USING b * 100", recopy: []string{"t"}},
	"text that becomes jsonb":     {transactions: "UPDATE ev SET s = '{}' | ALTER TABLE ev ALTER s TYPE jsonb USING s::jsonb | CREATE INDEX ON ev USING gin (s)", recopy: []string{"ev0", "ev1"}},
	"a column added again behind a stop": {
		transactions: "ALTER TABLE u ADD z int | UPDATE u SET z = 1 | UPDATE ev SET s = NULL | ALTER TABLE ev DROP s | ALTER TABLE ev ADD s text", recopy: []string{"ev0", "ev1"},
	},
	"a default partition that is split": {
		transactions: `ALTER TABLE ev DETACH PARTITION ev0; CREATE TABLE ev2 PARTITION OF ev FOR VALUES FROM (-5) TO (0); INSERT INTO ev SELECT * FROM ev0; DELETE FROM ev0;
ALTER TABLE ev ATTACH PARTITION ev0 DEFAULT`, publication: throughRoots, recopy: []string{"ev"},
	},
	"a retype with USING":                 {transactions: "ALTER TABLE t ALTER n TYPE int USING n + 10", recopy: []string{"t"}},
	"a widening with USING":               {transactions: "ALTER TABLE t ALTER n TYPE bigint USING n + 10", recopy: []string{"t"}},
	"another kind of type":                {transactions: "ALTER TABLE ev ALTER s TYPE int USING ascii(s) | INSERT INTO ev VALUES (2, 2)", publication: throughRoots, recopy: []string{"ev"}},
	"a column added again":                {transactions: "ALTER TABLE t DROP n | ALTER TABLE t ADD n int", recopy: []string{"t"}},
	"a column swapped in":                 {transactions: "ALTER TABLE ev ADD b text | UPDATE ev SET b = upper(s) | ALTER TABLE ev DROP s | ALTER TABLE ev RENAME b TO s | INSERT INTO ev VALUES (2, 'C')", recopy: []string{"ev0", "ev1"}},
	"both names at once":                  {transactions: "UPDATE t SET n = 3; ALTER TABLE t RENAME n TO k; UPDATE t SET k = 4 WHERE id = 1", recopy: []string{"t"}},
	"a column amid changes without a key": {transactions: "UPDATE log SET line = 'c'; ALTER TABLE log ADD a int DEFAULT 1; DELETE FROM log WHERE at = 1", recopy: []string{"log"}},
	"a drop without a key":                {transactions: "ALTER TABLE log DROP line | UPDATE log SET at = 3 WHERE at = 1", recopy: []string{"log"}},
	"a partition detached from its root":  {transactions: detachedPartition, publication: throughRoots, recopy: []string{"ev", "ev1"}},
	"a table swapped in": {
		transactions: "DROP TABLE log; CREATE TABLE log (at int PRIMARY KEY, note text) | INSERT INTO log VALUES (7, 'new')", recopy: []string{"log"},
	},
}

// Each migration meets a stream that has got as far as it can, and one that has been disabled since before it.
func TestOneApplyFollowsAMigration(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	for name, m := range followedMigrations {
		for _, isBehind := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, behind=%t", name, isBehind), func(t *testing.T) {
				if isBehind || len(m.recopy) > 0 {
					pgtest.Long(t)
				}
				t.Parallel()
				f := newFollower(t, "tables", followedShop, m.publication)
				f.Apply().Quiet()
				if isBehind {
					f.StopByHand()
				}
				f.migrate(strings.Split(m.transactions, "|")...)
				if len(m.recopy) > 0 {
					f.needsRecopy(m.recopy...)
				} else {
					f.follows()
				}
				want := slices.Sorted(slices.Values(append(f.Publisher.Strings(definitions), m.keeps...)))
				acctest.Equal(t, f.DB.Strings(definitions), want)
			})
		}
	}
}

// needsRecopy requires a refusal that changes nothing, and whose remedy brings the rows.
func (f follower) needsRecopy(tables ...string) {
	f.T.Helper()
	before := f.DB.Strings(definitions)
	refused := f.Apply().Refuses("migration-needs-recopy", tables...)
	acctest.Equal(f.T, f.DB.Strings(definitions), before)
	offered := acctest.OfferedCode(refused.Findings("migration-needs-recopy")[0])[0]
	f.Set(offered).Apply().OK()
	f.isLevel()
}
