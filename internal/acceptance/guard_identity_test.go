package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestGuardOnAnIdentity(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `
CREATE TABLE muted (id int PRIMARY KEY, s text NOT NULL UNIQUE); CREATE TABLE idle (LIKE muted INCLUDING ALL);
CREATE TABLE filtered (LIKE muted INCLUDING ALL); CREATE TABLE listed (LIKE muted INCLUDING ALL); CREATE TABLE short (LIKE muted INCLUDING ALL);
CREATE TABLE stored (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id) STORED); CREATE TABLE blocked (a int);
CREATE TABLE ev (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT;
CREATE PUBLICATION theirs FOR TABLE muted, stored, blocked, ev1; CREATE PUBLICATION inserts FOR TABLE idle WITH (publish = 'insert')`)
	if f.db.Server.Major() >= 15 {
		f.db.Exec("ALTER PUBLICATION theirs ADD TABLE filtered WHERE (id > 0), listed (id, s), short (id)")
	}
	const unidentified = "unidentified-published-table"
	hazard := func(since int, body, code string, says ...string) findingCase {
		return findingCase{body: body, since: since, warns: code, refuses: code, at: "mode", says: append(says, `publication "theirs"`)}
	}
	cases := findingCases{
		"muted":    hazard(14, `table = "muted"; mode = "nothing"`, unidentified),
		"ev":       hazard(14, `table = "ev"; mode = "nothing"`, unidentified, "public.ev1 is in"),
		"filtered": hazard(15, `table = "filtered"; mode = "index"; index = "filtered_s_key"`, "filter-outside-identity"),
		"listed":   hazard(15, `table = "listed"; mode = "full"`, "column-list-outside-identity", "first: remove the table's column list"),
		"short":    hazard(15, `table = "short"; mode = "index"; index = "short_s_key"`, "column-list-outside-identity", "first: add s to"),
		"stored":   hazard(18, `table = "stored"; mode = "full"`, "generated-column-in-identity"),
	}.on(f)
	before := f.db.Dump()
	refused := cases.judge(f.config(cases.hcl()).apply())
	equal(t, f.db.Dump(), before)

	for name := range cases {
		requireWrites(f, name)
		cases[name] = findingCase{body: fmt.Sprintf("table = %q; %s", name, strings.ReplaceAll(offeredCode(refused.about(name)[0])[0], "mode  =", "mode ="))}
	}
	cases["idle"] = findingCase{body: `table = "idle"; mode = "nothing"`}
	cases["blocked"] = findingCase{body: `table = "blocked"; mode = "nothing"`, warns: unidentified, says: []string{"already fail"}}
	cases["muted"] = findingCase{body: `table = "muted"; mode = "nothing"; ` + offeredWaiver(refused.about("muted")[0])}
	cases.judge(f.config(cases.hcl()).apply().ok())
	requireWrites(f, "idle", "ev", "filtered", "listed", "short", "stored")
	equal(t, writeFailure(f.db, "muted"), "55000")
}

func TestGuardOrdersFullAndAColumnList(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	needsPostgreSQL(t, 15)
	f := newFixture(t, "CREATE TABLE t (id int PRIMARY KEY, s text)")
	config := func(mode, list string) string {
		return findingCases{"t": {body: `table = "t"; mode = "` + mode + `"`}, "p": {body: "tables = [postgresql_replica_identity.t.table]; " + list}}.hcl()
	}
	const list = `column_lists = { t = ["id"] }`
	f.config(config("default", list)).apply().quiet()
	f.config(config("full", "")).apply().refuses("column-list-outside-identity", `change publication "p" first`, "on its own")
	requireWrites(f, "t")

	f.config(config("default", "")).apply().quiet()
	f.config(config("full", "")).apply().quiet()
	// The other way round, the identity comes first anyway.
	f.config(config("default", list)).apply().quiet()
	requireWrites(f, "t")
}

func TestGuardKeepsAnIdentityThatIsStillNeeded(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, "CREATE TABLE k (a int); CREATE TABLE ours (a int)")
	f.config(findingCases{
		"k":    {body: `table = "k"; mode = "full"; waive = ["unidentified-published-table"]`},
		"ours": {body: `table = "ours"; mode = "full"`},
		"p":    {body: "tables = [postgresql_replica_identity.ours.table]"},
	}.hcl()).apply().quiet()
	f.db.Exec("CREATE PUBLICATION theirs FOR TABLE k")

	f.destroy().ok().warns("unidentified-published-table", `Replica identity of "public.k" was left as it is`, `"theirs"`)
	equal(t, f.db.Strings("SELECT relname, relreplident FROM pg_class WHERE relname IN ('k', 'ours') ORDER BY 1"), []string{"k|f", "ours|d"})
	requireWrites(f, "k", "ours")
}

// guardCommitGate holds every transaction that ran DDL at its commit, after its guard, while advisory lock 1 is taken.
const guardCommitGate = `
CREATE TABLE gate (id serial PRIMARY KEY);
CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
CREATE CONSTRAINT TRIGGER wait AFTER INSERT ON gate INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION wait_at_gate();
CREATE FUNCTION enter_gate() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.gate DEFAULT VALUES; END';
CREATE EVENT TRIGGER enter ON ddl_command_end EXECUTE FUNCTION enter_gate()`

func TestGuardKeepsConcurrentChangesApart(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	// A publication of all tables takes no table lock, so the server would let both through.
	identity, publication := findingCases{"t": {body: `table = "t"; mode = "nothing"`}}.hcl(), feedHCL("p", "all_tables = true")
	for name, configs := range map[string][]string{"identity first": {identity, publication}, "publication first": {publication, identity}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "CREATE TABLE t (id int PRIMARY KEY)", guardCommitGate)
			gate := f.db.Conn()
			gate.Exec("SELECT pg_advisory_lock(1)")
			var applies []*tfcli.Process
			for i, hcl := range configs {
				applies = append(applies, fixtureOn(t, f.db).provider(`lock_timeout = "2m"`).config(hcl).startApply())
				f.db.WaitFor("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'", fmt.Sprint(i+1))
			}
			gate.Close()
			f.outcome(applies[0].Wait()).quiet()
			f.outcome(applies[1].Wait()).refuses("unidentified-published-table", "public.t ")
			requireWrites(f, "t")
		})
	}
}
