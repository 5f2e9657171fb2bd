package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestGuardOnAnIdentity(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, `
CREATE TABLE muted (id int PRIMARY KEY, s text NOT NULL UNIQUE); CREATE TABLE idle (LIKE muted INCLUDING ALL);
CREATE TABLE filtered (LIKE muted INCLUDING ALL); CREATE TABLE listed (LIKE muted INCLUDING ALL); CREATE TABLE short (LIKE muted INCLUDING ALL);
CREATE TABLE stored (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id) STORED); CREATE TABLE blocked (a int);
CREATE TABLE ev (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT;
CREATE PUBLICATION theirs FOR TABLE muted, stored, blocked, ev1; CREATE PUBLICATION inserts FOR TABLE idle WITH (publish = 'insert')`)
	if f.DB.Server.AtLeast(15) {
		f.DB.Exec("ALTER PUBLICATION theirs ADD TABLE filtered WHERE (id > 0), listed (id, s), short (id)")
	}
	const unidentified = "unidentified-published-table"
	hazard := func(since int, body, code string, says ...string) acctest.FindingCase {
		return acctest.FindingCase{Body: body, Since: since, Warns: code, Refuses: code, At: "mode", Says: append(says, `publication "theirs"`)}
	}
	cases := acctest.FindingCases{
		"muted":    hazard(14, `table = "muted"; mode = "nothing"`, unidentified),
		"ev":       hazard(14, `table = "ev"; mode = "nothing"`, unidentified, "public.ev1 is in"),
		"filtered": hazard(15, `table = "filtered"; mode = "index"; index = "filtered_s_key"`, "filter-outside-identity"),
		"listed":   hazard(15, `table = "listed"; mode = "full"`, "column-list-outside-identity", "first: remove the table's column list"),
		"short":    hazard(15, `table = "short"; mode = "index"; index = "short_s_key"`, "column-list-outside-identity", "first: add s to"),
		"stored":   hazard(18, `table = "stored"; mode = "full"`, "generated-column-in-identity"),
	}.On(f)
	before := f.DB.Dump()
	refused := cases.Judge(f.Config(cases.HCL()).Apply())
	acctest.Equal(t, f.DB.Dump(), before)

	for name := range cases {
		acctest.RequireWrites(f, name)
		cases[name] = acctest.FindingCase{Body: fmt.Sprintf("table = %q; %s", name, strings.ReplaceAll(acctest.OfferedCode(refused.About(name)[0])[0], "mode  =", "mode ="))}
	}
	cases["idle"] = acctest.FindingCase{Body: `table = "idle"; mode = "nothing"`}
	cases["blocked"] = acctest.FindingCase{Body: `table = "blocked"; mode = "nothing"`, Warns: unidentified, Says: []string{"already fail"}}
	cases["muted"] = acctest.FindingCase{Body: `table = "muted"; mode = "nothing"; ` + acctest.OfferedWaiver(refused.About("muted")[0])}
	cases.Judge(f.Config(cases.HCL()).Apply().OK())
	acctest.RequireWrites(f, "idle", "ev", "filtered", "listed", "short", "stored")
	acctest.Equal(t, acctest.WriteFailure(f.DB, "muted"), "55000")
}

func TestGuardOrdersFullAndAColumnList(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, "CREATE TABLE t (id int PRIMARY KEY, s text)")
	config := func(mode, list string) string {
		return acctest.FindingCases{"t": {Body: `table = "t"; mode = "` + mode + `"`}, "p": {Body: "tables = [postgresql_replica_identity.t.table]; " + list}}.HCL()
	}
	const list = `column_lists = { t = ["id"] }`
	f.Config(config("default", list)).Apply().Quiet()
	f.Config(config("full", "")).Apply().Refuses("column-list-outside-identity", `change publication "p" first`, "on its own")
	acctest.RequireWrites(f, "t")

	f.Config(config("default", "")).Apply().OK().Warns(sendsMore, "the column s")
	f.Config(config("full", "")).Apply().Quiet()
	// The other way round, the identity comes first anyway.
	f.Config(config("default", list)).Apply().Quiet()
	acctest.RequireWrites(f, "t")
}

func TestGuardKeepsAnIdentityThatIsStillNeeded(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, "CREATE TABLE k (a int); CREATE TABLE ours (a int)")
	f.Config(acctest.FindingCases{
		"k":    {Body: `table = "k"; mode = "full"; waive = ["unidentified-published-table"]`},
		"ours": {Body: `table = "ours"; mode = "full"`},
		"p":    {Body: "tables = [postgresql_replica_identity.ours.table]"},
	}.HCL()).Apply().Quiet()
	f.DB.Exec("CREATE PUBLICATION theirs FOR TABLE k")

	f.Destroy().OK().Warns("unidentified-published-table", `Replica identity of "public.k" was left as it is`, `"theirs"`)
	acctest.Equal(t, f.DB.Strings("SELECT relname, relreplident FROM pg_class WHERE relname IN ('k', 'ours') ORDER BY 1"), []string{"k|f", "ours|d"})
	acctest.RequireWrites(f, "k", "ours")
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
	acctest.VersionIndependent(t)
	// A publication of all tables takes no table lock, so the server would let both through.
	identity, publication := acctest.FindingCases{"t": {Body: `table = "t"; mode = "nothing"`}}.HCL(), acctest.FeedHCL("p", "all_tables = true")
	for name, configs := range map[string][]string{"identity first": {identity, publication}, "publication first": {publication, identity}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := acctest.NewFixture(t, "CREATE TABLE t (id int PRIMARY KEY)", guardCommitGate)
			gate := f.DB.Conn()
			gate.Exec("SELECT pg_advisory_lock(1)")
			var applies []*tfcli.Process
			for i, hcl := range configs {
				applies = append(applies, acctest.FixtureOn(t, f.DB).Provider(`lock_timeout = "2m"`).Config(hcl).StartApply())
				f.DB.WaitFor("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'", fmt.Sprint(i+1))
			}
			gate.Close()
			f.Outcome(applies[0].Wait()).Quiet()
			f.Outcome(applies[1].Wait()).Refuses("unidentified-published-table", "public.t ")
			acctest.RequireWrites(f, "t")
		})
	}
}
