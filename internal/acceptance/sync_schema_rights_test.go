package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/schematest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const gainsRights = "copied-code-gains-rights"

// trappedFollower follows a trapped publisher into an empty database, whose server also hears witnesses in the workers.
type trappedFollower struct {
	follower
	trap *acctest.Trap
}

// newTrappedFollower runs the setup as the trap's owner. The subscriber has no such role yet.
func newTrappedFollower(t *testing.T, setup ...string) trappedFollower {
	t.Helper()
	trap := acctest.NewTrap(t, pgtest.Options{}, setup...)
	trap.Exec("CREATE PUBLICATION p FOR ALL TABLES")
	subscriber := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{acctest.WatchWorkers: "on"}}).NewDB(t)
	admin := subscriber.NewRole("SUPERUSER")
	subscriber.Exec("ALTER ROLE " + admin.User + " SET search_path = trap, public, pg_catalog")
	l := &acctest.Link{Fixture: acctest.FixtureOn(t, subscriber), Publisher: trap.DB, Name: "sub", Arguments: map[string]string{}}
	l.ProviderAt(admin, acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(trap.Admin)+" }")
	l.Set(`name = "sub"`, `publications = ["p"]`, `publisher = "source"`, `sync_schema = "tables"`, "wait_for_sync = true", "conninfo = "+tfcli.Quote(trap.Endpoint().ConnInfo()))
	return trappedFollower{follower{l}, trap}
}

// keepsToOwnersRights requires an apply that brings the rows, and in which no code has had more than its owner's rights. The hooks
// must have run on the subscriber by then.
func (f trappedFollower) keepsToOwnersRights(hooks ...string) trappedFollower {
	f.T.Helper()
	applied := f.Apply()
	acctest.WitnessesOn(f.T, f.DB.Server)
	applied.OK()
	f.awaitRows().Plan().Empty()
	ran := acctest.WitnessesOn(f.T, f.DB.Server)
	f.trap.Witnesses()
	acctest.Equal(f.T, slices.DeleteFunc(hooks, func(hook string) bool { return slices.Contains(ran, hook) }), hooks[:0])
	return f
}

// awaitRows waits until the subscriber has applied all that the publisher has committed.
func (f trappedFollower) awaitRows() follower {
	f.T.Helper()
	position := f.Publisher.Value("SELECT pg_logical_emit_message(true, 'test', '')")
	f.Publisher.WaitFor("SELECT confirmed_flush_lsn >= '"+position+"' FROM pg_replication_slots WHERE slot_name = 'sub'", "t")
	return f.hasPublishedRows()
}

// hasPublishersTables compares the catalogs, since a dump of the trapped database cannot be restored in its order.
func (f trappedFollower) hasPublishersTables() {
	f.T.Helper()
	unlike := schematest.Unlike(schematest.CatalogEntries(f.Publisher), schematest.CatalogEntries(f.DB))
	unlike = slices.DeleteFunc(unlike, func(entry string) bool {
		entry, isOfPublisher := strings.CutPrefix(entry, "< ")
		return isOfPublisher && !slices.Contains(ofTables, schematest.TypeOf(entry))
	})
	acctest.Equal(f.T, strings.Join(unlike, "\n"), "")
}

// refusesCode requires a refusal that changes nothing, and before which no code has run on the subscriber with other rights.
func (f trappedFollower) refusesCode(texts ...string) {
	f.T.Helper()
	f.refusesUnchanged(gainsRights, texts...)
	acctest.WitnessesOn(f.T, f.DB.Server)
	f.trap.Witnesses()
}

// moreHookedTables adds to hookedTables the hooks that run when an object is created, or when a foreign key is checked.
const moreHookedTables = `
CREATE FUNCTION trap.definer() RETURNS bool IMMUTABLE SECURITY DEFINER LANGUAGE sql RETURN trap.witness('definer');
CREATE DOMAIN in_constant AS int CHECK (trap.witness('constant'));
CREATE TYPE boxed AS (n in_constant);
CREATE TYPE spanned AS RANGE (SUBTYPE = in_constant);
CREATE FUNCTION trap.with_constant(ns in_constant[] DEFAULT '{1}') RETURNS bool IMMUTABLE LANGUAGE sql RETURN ns <> '{9}';
CREATE DOMAIN defaulted AS in_constant[] DEFAULT '{1}' CHECK (VALUE <> '{9}');
CREATE TABLE row_type (n in_constant PRIMARY KEY);
CREATE TABLE constants (id int PRIMARY KEY CHECK (trap.definer() AND trap.with_constant()), ns in_constant[] DEFAULT '{1}' CHECK (ns <> '{9}'), b boxed DEFAULT '(1)',
  s spanned_multirange DEFAULT '{[1,2)}', r row_type DEFAULT '(1)', d defaulted, t int REFERENCES t, EXCLUDE (id WITH =) WHERE (ns <> '{8}'));
CREATE INDEX ON constants (id) WHERE ns <> '{7}';
CREATE DOMAIN growing AS int;
CREATE TABLE elder (id int PRIMARY KEY, n growing DEFAULT 1, g bool GENERATED ALWAYS AS (trap.witness('inherited generation')) STORED);
CREATE TABLE younger (g bool, PRIMARY KEY (id)) INHERITS (elder);
CREATE TABLE bounded (g bool GENERATED ALWAYS AS (trap.witness('generated before a key')) STORED, id counted PRIMARY KEY, u int REFERENCES u) PARTITION BY LIST (id);
CREATE TABLE bounded_1 PARTITION OF bounded FOR VALUES IN (1);
ALTER TABLE parted ADD FOREIGN KEY (id) REFERENCES t; CREATE INDEX ON parted (s); ALTER TABLE parted ALTER s SET DEFAULT 'none', ADD CHECK (id > 0);
INSERT INTO constants (id, t) VALUES (1, 1); INSERT INTO younger (id) VALUES (1); INSERT INTO bounded (id, u) VALUES (1, 1); INSERT INTO referrer VALUES (1, 1)`

// hookedMigration gives each kind of hook to tables that hold rows.
var hookedMigration = []string{
	`CREATE DOMAIN checked AS int CHECK (trap.witness('new domain')); ALTER DOMAIN growing ADD CHECK (trap.witness('new check of a domain'));
ALTER TABLE referrer ADD c checked DEFAULT 1, ADD cs checked[] DEFAULT '{1}', ADD g bool GENERATED ALWAYS AS (trap.witness('new generated column')) STORED,
  ADD CHECK (id > 0 AND trap.witness('new check')), ADD t int REFERENCES t, ALTER u SET NOT NULL`,
	`CREATE INDEX ON referrer ((trap.witness('new index') AND id > 0)); ALTER TABLE t ALTER s SET NOT NULL, ADD UNIQUE (s);
CREATE OR REPLACE FUNCTION trap.definer() RETURNS bool IMMUTABLE SECURITY DEFINER LANGUAGE sql RETURN trap.witness('replaced definer');
CREATE TABLE bounded_2 PARTITION OF bounded FOR VALUES IN (2); CREATE TABLE negative PARTITION OF parted (PRIMARY KEY (id)) FOR VALUES IN (false);
ALTER TABLE parted ADD u int REFERENCES u, ALTER s SET NOT NULL; CREATE TABLE newcomer (id checked PRIMARY KEY, t int REFERENCES t)`,
	"INSERT INTO bounded (id, u) VALUES (2, 1); INSERT INTO newcomer VALUES (1, 1); INSERT INTO referrer VALUES (2, 1); UPDATE parted SET s = 'later'",
}

func TestCopiedCodeGainsNoRights(t *testing.T) {
	pgtest.AlsoOn(t, 14, 16, 19)
	t.Parallel()
	f := newTrappedFollower(t, hookedTables, hookedRows, moreHookedTables)
	f.refusesCode("public.t needs")
	f.DB.Exec("CREATE ROLE " + acctest.TrapOwner)
	if !f.DB.Server.AtLeast(16) {
		f.refusesCode("only from PostgreSQL 16")
		return
	}
	f.refusesCode("needs CREATE on the subscriber's schema public")
	f.DB.Exec("GRANT CREATE ON SCHEMA public TO " + acctest.TrapOwner)
	f.Set("run_as_owner = true")
	f.refusesCode("without run_as_owner")
	f.Set("run_as_owner")
	f.keepsToOwnersRights("check", "domain", "generated column", "index predicate", "index expression", "partition key", "constant", "definer", "inherited generation")
	f.hasPublishersTables()
	f.trap.AsOwner(hookedMigration...)
	f.keepsToOwnersRights("new domain", "new check of a domain", "new generated column", "new check", "new index")
	f.trap.AsOwner("INSERT INTO constants (id) VALUES (2); UPDATE t SET s = 'later'; DELETE FROM referrer; TRUNCATE parted")
	f.keepsToOwnersRights("replaced definer")
}

// singleHooks maps an object, as a refusal names it, to a table that has no other code.
var singleHooks = map[string]string{
	"constraint public.a.checked": "CREATE TABLE a (id int PRIMARY KEY CONSTRAINT checked CHECK (trap.witness('check')))",
	"default public.b.d":          "CREATE TABLE b (id int PRIMARY KEY, d bool DEFAULT trap.witness('default'))",
	"column public.c.g":           "CREATE TABLE c (id int PRIMARY KEY, g bool GENERATED ALWAYS AS (trap.witness('generated column')) STORED)",
	"index public.computed":       "CREATE TABLE d (id int PRIMARY KEY); CREATE INDEX computed ON d ((trap.witness('index expression') AND id > 0))",
	"index public.partial":        "CREATE TABLE e (id int PRIMARY KEY); CREATE INDEX partial ON e (id) WHERE trap.witness('index predicate')",
	"table public.f":              "CREATE TABLE f (id int) PARTITION BY LIST ((trap.witness('partition key') AND id > 0)); CREATE TABLE f0 PARTITION OF f (PRIMARY KEY (id)) DEFAULT",
	"column public.g.ns":          "CREATE DOMAIN counted AS int CHECK (trap.witness('domain')); CREATE TABLE g (id int PRIMARY KEY, ns counted[])",
	"default public.h.size":       "CREATE TABLE h (id int PRIMARY KEY, size bigint DEFAULT pg_database_size('postgres'))",
	"column public.i.span": `CREATE FUNCTION gap(int, int) RETURNS float8 IMMUTABLE RETURN trap.witness('range')::int;
CREATE TYPE span AS RANGE (SUBTYPE = int, SUBTYPE_DIFF = gap); CREATE TABLE i (id int PRIMARY KEY, span span)`,
}

func TestEachHookOfAMissingOwnerIsRefused(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	f := newTrappedFollower(t, slices.Collect(maps.Values(singleHooks))...)
	f.refusesCode(slices.Collect(maps.Keys(singleHooks))...)
}

// Each of these migrations is made by a superuser, beside tables of the owner's that have been copied.
func TestCodeThatWouldGainRightsIsRefused(t *testing.T) {
	pgtest.Long(t)
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	f := newTrappedFollower(t, hookedTables, hookedRows)
	f.DB.Exec(fmt.Sprintf("CREATE ROLE %[1]s; GRANT CREATE ON SCHEMA public TO %[1]s", acctest.TrapOwner))
	f.keepsToOwnersRights("check")
	f.trap.Exec(`CREATE ROLE missing;
CREATE TABLE calls (id int PRIMARY KEY CHECK (trap.witness('call')));
CREATE TABLE holds_rows (id int PRIMARY KEY, whole odd_key);
CREATE TABLE refers (id int PRIMARY KEY REFERENCES u);
CREATE FUNCTION runs(text) RETURNS bool LANGUAGE plpgsql AS 'BEGIN EXECUTE $1; RETURN true; END';
CREATE TABLE chooses (id int PRIMARY KEY CHECK (runs('SELECT trap.witness(''argument'')'))); ALTER TABLE chooses OWNER TO missing;
CREATE FUNCTION has_constant(ns counted[] DEFAULT '{1}') RETURNS bool IMMUTABLE LANGUAGE sql RETURN true; ALTER TABLE t ADD CHECK (has_constant());
CREATE FUNCTION strangers() RETURNS bool IMMUTABLE SECURITY DEFINER LANGUAGE sql RETURN true; ALTER FUNCTION strangers OWNER TO missing; ALTER TABLE u ADD CHECK (strangers());
CREATE INDEX with_constant ON odd_key (m) WHERE ns <> '{7}'`)
	f.refusesCode("constraint public.calls.calls_check", "column public.holds_rows.whole", "constraint public.refers.refers_id_fkey", "constraint public.chooses.chooses_check",
		"function public.has_constant", "function public.strangers()", "index public.with_constant")
}

// A worker that writes through a root has the rights of that table's owner in each partition.
func TestCodeOfAPartitionIsNotRunAsItsRootsOwner(t *testing.T) {
	pgtest.Long(t)
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	f := newTrappedFollower(t, "CREATE TABLE leaf (id int PRIMARY KEY CHECK (trap.witness('check'))); INSERT INTO leaf VALUES (1)")
	f.DB.Exec("CREATE ROLE " + acctest.TrapOwner)
	f.trap.Exec("CREATE TABLE root (id int PRIMARY KEY) PARTITION BY LIST (id); ALTER TABLE root ATTACH PARTITION leaf DEFAULT; ALTER PUBLICATION p SET (publish_via_partition_root)")
	f.refusesCode("writes through public.root as its owner")
	f.trap.Exec("ALTER PUBLICATION p SET (publish_via_partition_root = false)")
	f.keepsToOwnersRights("check")
}

func TestPartitionKeyGainsNoRightsInARecopy(t *testing.T) {
	pgtest.Long(t)
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	f := newTrappedFollower(t, "CREATE TABLE root (id int) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF root FOR VALUES IN (1); INSERT INTO root VALUES (1)")
	f.DB.Exec("CREATE ROLE " + acctest.TrapOwner + "; GRANT CREATE ON SCHEMA public TO " + acctest.TrapOwner)
	f.trap.Exec("ALTER PUBLICATION p SET (publish_via_partition_root, publish = insert)")
	f.keepsToOwnersRights()
	f.trap.AsOwner(`CREATE TABLE two PARTITION OF root FOR VALUES IN (2) PARTITION BY LIST ((trap.witness('partition key') AND id > 0));
CREATE TABLE rest PARTITION OF two DEFAULT; INSERT INTO root VALUES (2)`)
	f.Set(`recopy = { root = "1" }`)
	f.keepsToOwnersRights("partition key")
}

// The owner needs no right on the subscriber for these, though they reach into what belongs to a superuser.
func TestOwnersCodeNeedsNoGrantsByHand(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 16)
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	f := newTrappedFollower(t)
	f.DB.Exec("CREATE ROLE " + acctest.TrapOwner)
	f.trap.Exec(`CREATE ROLE users ROLE owner; CREATE SCHEMA shared; CREATE SCHEMA work; GRANT USAGE ON SCHEMA shared TO users; GRANT ALL ON SCHEMA work TO owner;
CREATE FUNCTION shared.positive(int) RETURNS bool IMMUTABLE LANGUAGE sql RETURN $1 > 0;
CREATE TABLE shared.kinds (id int PRIMARY KEY); INSERT INTO shared.kinds VALUES (1); GRANT REFERENCES ON shared.kinds TO owner`)
	f.trap.AsOwner(`CREATE TABLE t (id int PRIMARY KEY CHECK (shared.positive(id)) REFERENCES shared.kinds, g bool GENERATED ALWAYS AS (trap.witness('generated column')) STORED, s text);
CREATE INDEX ON t ((trap.witness('index expression') AND id > 0));
CREATE TABLE work.parted (id int CHECK (trap.witness('check')) REFERENCES shared.kinds) PARTITION BY LIST (id); CREATE TABLE work.part PARTITION OF work.parted (PRIMARY KEY (id)) DEFAULT;
CREATE TABLE work.elder (id int PRIMARY KEY, g bool GENERATED ALWAYS AS (true) STORED);
CREATE TABLE work.younger (g bool GENERATED ALWAYS AS (trap.witness('own generation of a child')) STORED, PRIMARY KEY (id)) INHERITS (work.elder);
CREATE TABLE work.keyed (id int) PARTITION BY LIST ((trap.witness('partition key') AND id > 0)); CREATE TABLE work.key PARTITION OF work.keyed (PRIMARY KEY (id)) DEFAULT;
INSERT INTO t (id) VALUES (1); INSERT INTO work.parted VALUES (1)`)
	f.keepsToOwnersRights("generated column", "index expression", "check", "own generation of a child").hasPublishersTables()
	f.trap.AsOwner("UPDATE t SET s = 'later'")
	// A superuser's partition goes to the owner of its root.
	f.migrate("CREATE TABLE work.second PARTITION OF work.parted (PRIMARY KEY (id)) FOR VALUES IN (2)")
	f.keepsToOwnersRights()
}

// A worker looks at each index of a table without a key, for one by which to find its rows.
func TestIndexOfAKeylessTableGainsNoRights(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 17)
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	f := newTrappedFollower(t, `CREATE TABLE t (id int PRIMARY KEY); ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1);
CREATE INDEX computed ON t ((trap.witness('index') AND id > 0))`)
	f.DB.Exec("CREATE ROLE " + acctest.TrapOwner)
	f.keepsToOwnersRights("index").trap.AsOwner("ALTER TABLE t DROP CONSTRAINT t_pkey")
	if !f.DB.Server.AtLeast(18) {
		f.refusesCode("index public.computed", "Give the table a primary key")
		return
	}
	f.keepsToOwnersRights().trap.AsOwner("UPDATE t SET id = 2")
	f.keepsToOwnersRights()
}

// These tables belong to a role that the subscriber lacks, and have no code that could tell whose rights it runs with.
func TestHarmlessExpressionsAreCopiedWithoutTheirOwner(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	f := newFollower(t, "tables", followedShop, `CREATE EXTENSION pgcrypto; CREATE EXTENSION citext; CREATE DOMAIN email AS citext CHECK (VALUE ~ '@');
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql RETURN $1 * 2;
CREATE TABLE v (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), at timestamptz DEFAULT now() CHECK (at::date > '2000-01-01'), e email, by text DEFAULT current_user,
  n int DEFAULT twice(1), words tsvector GENERATED ALWAYS AS (to_tsvector('english', e::text)) STORED, day text DEFAULT to_char(now(), 'YYYY'));
CREATE INDEX ON v (lower(e)) WHERE n > 0; INSERT INTO v (e) VALUES ('a@example.com')`)
	owner := f.Publisher.NewRole("").User
	f.migrate(fmt.Sprintf("ALTER TABLE t OWNER TO %[1]s; ALTER TABLE u OWNER TO %[1]s; ALTER TABLE v OWNER TO %[1]s; ALTER DOMAIN email OWNER TO %[1]s", owner))
	acctest.Equal(t, f.follows().DB.Strings(definitions), f.Publisher.Strings(definitions))
}

func TestMinimalSchemaCopiesNoCode(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	f := newTrappedFollower(t, hookedTables, hookedRows, "DROP TABLE parted")
	f.Set(`sync_schema = "minimal"`)
	f.keepsToOwnersRights()
	acctest.Equal(t, f.DB.Strings("SELECT proname::text FROM pg_proc WHERE oid >= 16384"), nil)
	acctest.Equal(t, acctest.WitnessesOn(t, f.DB.Server), nil)
}

// The provider's role is a member of the owner on both sides. It may replicate from the publisher, and subscribe on the subscriber.
func TestSyncSchemaNeedsNoSuperuser(t *testing.T) {
	pgtest.Long(t)
	pgtest.AlsoOn(t, 16)
	acctest.NeedsPostgreSQL(t, 16)
	t.Parallel()
	f := newTrappedFollower(t, hookedTables, hookedRows, moreHookedTables, "CREATE EXTENSION citext; ALTER TABLE u ADD email citext; ALTER TABLE t DISABLE ROW LEVEL SECURITY")
	reader := f.Publisher.NewRole("REPLICATION IN ROLE " + acctest.TrapOwner)
	f.DB.Exec(fmt.Sprintf("CREATE ROLE %[1]s; GRANT CREATE ON SCHEMA public TO %[1]s", acctest.TrapOwner))
	provider := f.DB.NewRole("IN ROLE pg_create_subscription, " + acctest.TrapOwner)
	f.DB.Exec("GRANT CREATE ON DATABASE " + f.DB.Name + " TO " + provider.User)
	f.ProviderAt(provider, acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(reader)+" }")
	f.Set("conninfo = " + tfcli.Quote(reader.ConnInfo()))
	f.keepsToOwnersRights("check", "domain", "partition key", "constant", "definer").hasPublishersTables()
	f.trap.AsOwner(hookedMigration...)
	f.keepsToOwnersRights("new domain", "new check", "new index")

	f.migrate("CREATE FUNCTION compiled(int, int) RETURNS int IMMUTABLE LANGUAGE internal AS 'int4pl'; CREATE TABLE last (id int PRIMARY KEY); CREATE INDEX ON last (compiled(id, 1))")
	f.refusesUnchanged(cannotBeCopied, "function public.compiled(integer,integer), for its index public.last_compiled_idx, which only a superuser can create")
}
