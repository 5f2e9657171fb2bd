package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

const cannotBeCopied = "schema-cannot-be-copied"

// newerThan14 maps what PostgreSQL 14 cannot hold, as a refusal names it, to the SQL that gives it to the table t.
var newerThan14 = map[string]string{
	"constraint public.t.nulls":        "ALTER TABLE t ADD CONSTRAINT nulls UNIQUE NULLS NOT DISTINCT (n)",
	"index public.null_index":          "CREATE UNIQUE INDEX null_index ON t (id, n) NULLS NOT DISTINCT",
	"constraint public.t.sets_null":    "ALTER TABLE t ADD CONSTRAINT sets_null FOREIGN KEY (n) REFERENCES t ON DELETE SET NULL (n)",
	"column public.t.rounded":          "ALTER TABLE t ADD rounded numeric(3, -1)",
	"column public.t.virtual":          "ALTER TABLE t ADD virtual int GENERATED ALWAYS AS (id + 1) VIRTUAL",
	"constraint public.t.unenforced":   "ALTER TABLE t ADD CONSTRAINT unenforced CHECK (n > 0) NOT ENFORCED",
	"column public.t.unproven":         "ALTER TABLE t ADD unproven int; ALTER TABLE t ADD NOT NULL unproven NOT VALID",
	"default public.t.uid":             "ALTER TABLE t ADD uid uuid DEFAULT uuidv7()",
	"default public.t.dice":            "ALTER TABLE t ADD dice int DEFAULT random(1, 6)",
	"constraint public.t.is_json":      "ALTER TABLE t ADD CONSTRAINT is_json CHECK (s IS JSON)",
	"function public.newer(text)":      "CREATE FUNCTION newer(text) RETURNS int IMMUTABLE RETURN regexp_count($1, 'a'); CREATE INDEX ON t (newer(s))",
	"domain public.document":           "CREATE DOMAIN document AS jsonb CHECK (JSON_EXISTS(VALUE, '$.a')); ALTER TABLE t ADD doc document",
	"collation public.built_in":        "CREATE COLLATION built_in (PROVIDER = builtin, LOCALE = 'C'); ALTER TABLE t ADD sorted text COLLATE built_in",
	"sequence public.unlogged_numbers": "CREATE UNLOGGED SEQUENCE unlogged_numbers; ALTER TABLE t ADD number bigint DEFAULT nextval('unlogged_numbers')",
	"constraint public.spans.temporal": "CREATE TABLE spans (id int4range, during daterange, CONSTRAINT temporal PRIMARY KEY (id, during WITHOUT OVERLAPS))",
	"constraint public.parted.apart":   "CREATE TABLE parted (id int, CONSTRAINT apart EXCLUDE (id WITH =)) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF parted DEFAULT",
	"table public.heaped":              "CREATE TABLE heaped (id int) PARTITION BY LIST (id) USING heap; CREATE TABLE heap PARTITION OF heaped DEFAULT",
	"table public.tuned":               "CREATE TABLE tuned (id int) WITH (autovacuum_vacuum_max_threshold = 5)",
}

func TestWhatAnOlderSubscriberCannotHoldIsRefusedByName(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 18)
	t.Parallel()
	f := newSchemaServers(t, usualVersion, version14).follower(t, "CREATE TABLE t (id int PRIMARY KEY, n int, s text)")
	var objects []string
	for object, sql := range newerThan14 {
		f.migrate(sql)
		objects = append(objects, "needs the "+object+",")
	}
	f.refusesUnchanged(cannotBeCopied, objects...)

	// A waiver leaves out what the rows can do without.
	f.migrate("ALTER TABLE t DROP rounded, DROP doc, DROP sorted; DROP TABLE heaped, tuned, spans; INSERT INTO t (id, n, s, unproven) VALUES (1, 1, '1', 1)")
	f.Set(`waive = ["` + cannotBeCopied + `"]`).Apply().OK()
	f.hasPublishedRows().Plan().Empty()
}

// The publisher's catalog is edited to name what no server here has.
func TestMissingExtensionOrCollationIsRefusedByName(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	f := newFollower(t, "tables", `CREATE SCHEMA first; CREATE TABLE first.plain (id int PRIMARY KEY); CREATE EXTENSION citext; CREATE EXTENSION hstore;
CREATE COLLATION own (LOCALE = 'C'); CREATE COLLATION pg_catalog.imported (LOCALE = 'C');
CREATE TABLE t (id int PRIMARY KEY, email citext, tags hstore, name text COLLATE own, code text COLLATE imported)`)
	f.migrate("UPDATE pg_extension SET extname = 'absent' WHERE extname = 'citext'")
	f.DB.Exec("CREATE SCHEMA elsewhere; CREATE EXTENSION hstore SCHEMA elsewhere")
	f.refusesUnchanged(cannotBeCopied, "extension absent", "collation imported", "has in schema")

	f.migrate("ALTER TABLE t DROP email, DROP tags, DROP code; UPDATE pg_collation SET collcollate = 'xx_XX', collctype = 'xx_XX' WHERE collname = 'own'")
	f.refusesUnchanged(cannotBeCopied, "collation public.own")
	f.DB.Exec("CREATE COLLATION own (LOCALE = 'C')")
	f.migrate("UPDATE pg_collation SET collcollate = 'C', collctype = 'C' WHERE collname = 'own'").follows()
}

func TestWithheldColumnsAndRowsLeaveNoTrace(t *testing.T) {
	pgtest.AlsoOn(t, 15)
	acctest.NeedsPostgreSQL(t, 15)
	t.Parallel()
	f := newFollower(t, "tables", `CREATE TYPE secret_kind AS ENUM ('a'); CREATE FUNCTION secret_digest(text) RETURNS text IMMUTABLE RETURN md5($1);
CREATE TABLE people (id int PRIMARY KEY, name text NOT NULL DEFAULT 'none', secret text UNIQUE DEFAULT 'secret' CHECK (secret <> name), secret_kind secret_kind, secret_number serial,
  secret_id int GENERATED ALWAYS AS IDENTITY, secret_digest text GENERATED ALWAYS AS (secret_digest(secret)) STORED);
CREATE INDEX secret_included ON people (name) INCLUDE (secret); CREATE INDEX secret_predicate ON people (name) WHERE secret > ''; CREATE INDEX by_name ON people (name);
CREATE FUNCTION secret_of(people) RETURNS text IMMUTABLE RETURN ($1).secret; CREATE INDEX secret_of_row ON people (secret_of(people));
CREATE TABLE unpublished (id int PRIMARY KEY); CREATE TABLE filtered (id int PRIMARY KEY);
CREATE TABLE notes (id int PRIMARY KEY, person int REFERENCES people, code text REFERENCES people (secret), u int REFERENCES unpublished, f int REFERENCES filtered);
CREATE TABLE parted (id int PRIMARY KEY, secret text CHECK (secret <> '')) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF parted DEFAULT; CREATE INDEX secret_parted ON parted (secret);
CREATE TABLE keyed (id int, secret int) PARTITION BY LIST (secret); CREATE TABLE secret_keyed PARTITION OF keyed FOR VALUES IN (7);
INSERT INTO people (id) VALUES (1); INSERT INTO unpublished VALUES (1); INSERT INTO filtered VALUES (1), (2); INSERT INTO notes VALUES (1, 1, 'secret', 1, 1);
INSERT INTO parted VALUES (1, 'secret'); INSERT INTO keyed VALUES (1, 7)`,
		`CREATE PUBLICATION p FOR TABLE people (id, name), notes, filtered WHERE (id > 1), parted (id) WITH (publish_via_partition_root);
CREATE PUBLICATION q FOR TABLE keyed (id) WITH (publish_via_partition_root, publish = 'insert')`)
	f.Set(`publications = ["p", "q"]`).Apply().OK()
	f.Plan().Empty()
	acctest.Equal(t, f.DB.Strings("SELECT people::text FROM people UNION ALL SELECT parted::text FROM parted UNION ALL SELECT keyed::text FROM keyed UNION ALL SELECT filtered::text FROM filtered"),
		[]string{"(1,none)", "(1)", "(1)", "(2)"})
	acctest.Equal(t, f.DB.Strings("SELECT conname::text FROM pg_constraint WHERE contype = 'f'"), []string{"notes_person_fkey"})
	acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_class WHERE relname = 'by_name'"), "1")
	everything := strings.Join(append(f.DB.Strings(definitions), f.DB.Strings("SELECT pg_describe_object(classid, objid, objsubid) FROM pg_depend WHERE objid >= 16384")...), "\n")
	if strings.Contains(everything, "secret") || strings.Contains(everything, "unpublished") {
		t.Fatalf("the subscriber has:\n%s", everything)
	}
}

func TestPublishedSequencesAreCreatedAndCopied(t *testing.T) {
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 19)
	t.Parallel()
	f := newFollower(t, "tables", `CREATE SCHEMA counters; CREATE SEQUENCE counters.loose START 5; SELECT nextval('counters.loose');
CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n serial, plain int NOT NULL); INSERT INTO t (plain) VALUES (1), (2)`,
		"CREATE PUBLICATION p FOR ALL TABLES, ALL SEQUENCES")
	const values = "SELECT sequencename::text, last_value FROM pg_sequences ORDER BY 1"
	f.follows().DB.WaitFor(values, f.Publisher.Strings(values)...)
	f.migrate(`CREATE TABLE u (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY); INSERT INTO u DEFAULT VALUES; CREATE SEQUENCE later;
ALTER TABLE t ALTER plain ADD GENERATED ALWAYS AS IDENTITY`).follows().DB.WaitFor(values, f.Publisher.Strings(values)...)

	// A new column gets its identity only after the refresh, so a second apply subscribes to its sequence.
	f.migrate("ALTER TABLE t ADD k int NOT NULL DEFAULT 0; ALTER TABLE t ALTER k DROP DEFAULT, ALTER k ADD GENERATED BY DEFAULT AS IDENTITY").Apply().Quiet()
	f.follows().DB.WaitFor(values, f.Publisher.Strings(values)...)
	acctest.Equal(t, f.DB.Strings(definitions), f.Publisher.Strings(definitions))
}

func TestIndexThatCannotBeCopiedFailsAnApplyWithNothingElseToDo(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 18)
	t.Parallel()
	f := newSchemaServers(t, usualVersion, version14).follower(t, "CREATE TABLE t (id int PRIMARY KEY, n int)").follows()
	f.migrate(newerThan14["index public.null_index"]).refusesUnchanged(cannotBeCopied, "public.null_index")
}
