package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/ir"
)

const (
	afterPolicy = "depends_on = [" + acctest.PolicyAddress + "]"
	onDDL       = "on_ddl = true"
	fullTables  = "SELECT relname FROM pg_class WHERE relreplident = 'f' ORDER BY 1"
)

var policyUpdate = acctest.Changes{acctest.PolicyAddress: tfcli.Update}

func TestMainPathPolicyKeepsKeylessTablesWritable(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, `CREATE TABLE keyed (id int PRIMARY KEY); CREATE TABLE keyless (id int); CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
		CREATE TABLE none (id int PRIMARY KEY); ALTER TABLE none REPLICA IDENTITY NOTHING; CREATE TABLE by_hand (id int); ALTER TABLE by_hand REPLICA IDENTITY FULL;
		CREATE TABLE indexed (id int NOT NULL UNIQUE); ALTER TABLE indexed REPLICA IDENTITY USING INDEX indexed_id_key;
		CREATE TABLE lost (id int NOT NULL); CREATE UNIQUE INDEX gone ON lost (id); ALTER TABLE lost REPLICA IDENTITY USING INDEX gone; DROP INDEX gone;
		CREATE SCHEMA parts; CREATE TABLE ev (id int) PARTITION BY LIST (id); CREATE TABLE parts.ev1 PARTITION OF ev (PRIMARY KEY (id)) DEFAULT;
		CREATE UNLOGGED TABLE cache (id int); CREATE TABLE tmp_1 (id int PRIMARY KEY); CREATE VIEW v AS SELECT 1`)
	publication := acctest.PublicationHCL("p", "all_tables = true", afterPolicy)
	f.Converge(acctest.PolicyHCL(`include = ["public.*"]`, `exclude = ["tmp_*"]`) + publication).Quiet()
	acctest.Equal(t, f.DB.Strings(fullTables), []string{"by_hand", "deferred", "ev", "ev1", "keyless", "lost", "none"})
	acctest.RequireWrites(f, "keyless", "deferred", "none", "lost", "ev", "indexed")
	acctest.Equal(t, f.DB.Value("SELECT to_regnamespace('pgrepl')"), "NULL")
	f.Config(acctest.PolicyHCL(`include = ["*"]`, `exclude = ["public.tmp_*"]`, `applies_to = "KEYLESS"`) + publication).Plan().Quiet().Empty()

	f.DB.Exec("CREATE TABLE later (id int)")
	f.Apply().Plans(policyUpdate).Warns("unidentified-published-table", "failing now", "public.later")
	acctest.RequireWrites(f, "later")

	f.Converge(acctest.PolicyHCL(`include = ["public.*"]`, `exclude = ["tmp_*"]`, `applies_to = "all"`) + publication).Quiet()
	acctest.Equal(t, acctest.IdentityOf(f.DB, "keyed", "indexed", "tmp_1"), "fid")
	f.Destroy().OK()
	acctest.Equal(t, f.DB.Strings(fullTables), []string{"by_hand", "none"})
}

func TestPolicyLetsGoOnlyWhereWritesGoOn(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	for name, mode := range map[string]string{"plain": "", "on_ddl": onDDL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := acctest.NewFixture(t, `CREATE TABLE a (id int); CREATE TABLE b (id int); CREATE TABLE c (id int);
				CREATE TABLE ev (id int) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev DEFAULT; CREATE PUBLICATION p FOR TABLE a, ev`)
			f.Converge(acctest.PolicyHCL(mode)).Quiet()
			f.Converge(acctest.PolicyHCL(mode, `exclude = ["a", "b"]`))
			acctest.Equal(t, f.DB.Strings(fullTables), []string{"a", "c", "ev", "ev1"})
			f.Destroy().OK().Warns("unidentified-published-table", "left FULL", "public.a needs FULL")
			acctest.Equal(t, f.DB.Strings(fullTables), []string{"a", "ev", "ev1"})
			acctest.Equal(t, f.DB.Value("SELECT to_regnamespace('pgrepl'), (SELECT count(*) FROM pg_event_trigger)"), "NULL|0")
		})
	}
}

func TestPolicyWithholdsFullThatWouldBlockWrites(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 15)
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, `CREATE TABLE listed (id int PRIMARY KEY, s text); CREATE TABLE other (id int PRIMARY KEY);
		CREATE PUBLICATION p FOR TABLE listed (id); CREATE SCHEMA app; CREATE PUBLICATION q FOR TABLES IN SCHEMA app`)
	f.Converge(acctest.PolicyHCL(`applies_to = "all"`, onDDL)).Warns("column-list-outside-identity", "public.listed has a column list", "keeps its key")
	f.DB.Exec(`ALTER TABLE listed ADD more int; CREATE TABLE app.made (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id) STORED);
		CREATE TABLE app.altered (id int PRIMARY KEY); ALTER TABLE app.altered ADD g int GENERATED ALWAYS AS (id) STORED`)
	acctest.RequireWrites(f, "listed", "app.made", "app.altered")
	acctest.Equal(t, acctest.IdentityOf(f.DB, "listed", "other"), "df")

	// No trigger follows a publication, so it is for the apply to take back a FULL that has come to block writes.
	f.DB.Exec("ALTER PUBLICATION p ADD TABLE other (id)")
	f.Apply().Plans(policyUpdate).Says("this apply cures it")
	acctest.RequireWrites(f, "other")

	f.DB.Exec("ALTER TABLE listed DROP CONSTRAINT listed_pkey")
	planned := f.Plan().Empty().Warns("column-list-outside-identity", "failing now")
	if f.DB.Server.AtLeast(18) {
		planned.Warns("generated-column-in-identity", "app.made", "app.altered")
	}
}

func TestBusyTableDelaysNoOther(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.CreateTables(4, "(id int)")).Config(acctest.PolicyHCL(onDDL))
	forGood, forNow := f.DB.Conn(), f.DB.Conn()
	forGood.Exec("BEGIN; SELECT FROM t0")
	forNow.Exec("BEGIN; SELECT FROM t1")
	apply := f.Provider(`lock_timeout = "200ms"`, `lock_retry_for = "1h"`).StartApply()
	f.DB.WaitFor(fullTables, "t2", "t3")
	acctest.Equal(t, f.DB.Strings(`SELECT relation::regclass FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND granted
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`), nil)
	forNow.Close()
	f.DB.WaitFor(fullTables, "t1", "t2", "t3")
	apply.Interrupt()
	f.Outcome(apply.Wait()).Fails("3 of 4 tables are done", "public.t0")

	f.Provider(`lock_timeout = "50ms"`, `lock_retry_for = "0s"`).Apply().Fails("Apply again for public.t0", "pid")
	forGood.Close()
	f.Apply().Quiet()
	f.Destroy().Quiet()
	acctest.Equal(t, f.DB.Strings(fullTables), nil)
}

func TestPolicyNamesWhatItLacks(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, "CREATE TABLE mine (id int); CREATE TABLE theirs (id int); CREATE SCHEMA empty")
	role := f.DB.NewRole("")
	f.DB.Exec("ALTER TABLE mine OWNER TO " + role.User)
	f.ProviderAt(role).Config(acctest.PolicyHCL(onDDL, `include = ["public.*", "empty.*"]`, `exclude = ["their"]`)).Apply().
		Warns("missing-privilege", "not a superuser", "on_ddl", "does not own table public.theirs").PointsAt(onDDL).
		Warns("pattern-matches-nothing", "did you mean `public.theirs`").Refuses("missing-privilege")
	acctest.Equal(t, f.DB.Strings(fullTables), nil)
	f.Converge(acctest.PolicyHCL(`include = ["mine", "empty.*"]`)).Quiet()
	acctest.Equal(t, f.DB.Strings(fullTables), []string{"mine"})

	f.DB.Exec("CREATE SCHEMA pgrepl AUTHORIZATION " + role.User)
	f.Provider().Config(acctest.PolicyHCL(onDDL)).Apply().Refuses("name-taken", "schema pgrepl belongs to "+role.User)
}

func TestAlteredTriggerIsDrift(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.FixtureOn(t, pgtest.NewServer(t, pgtest.Options{}).NewDB(t, "CREATE TABLE t (id int); CREATE ROLE app"))
	f.Provider("show_sql = true").Config(acctest.PolicyHCL(onDDL)).Apply().Says("CREATE EVENT TRIGGER", `ALTER TABLE ONLY "public"."t" REPLICA IDENTITY FULL`)
	f.ProviderAt(f.DB.NewRole("")).Plan().Quiet().Empty()
	f.ProviderAt(f.DB.Standby().Endpoint()).Plan().Quiet().Empty()
	f.Provider().Run("state", "rm", acctest.PolicyAddress).OK()
	f.Config(acctest.PolicyHCL(onDDL, `exclude = ["t"]`)).Apply().Refuses("name-taken", "terraform import")
	f.Config(acctest.PolicyHCL(onDDL)).Run("import", acctest.PolicyAddress, "rule").OK()
	f.Plan().Quiet().Empty()

	stem := strings.NewReplacer("STEM", string(ir.PolicyStem("rule")))
	f.DB.Exec(stem.Replace(`ALTER EVENT TRIGGER STEM_ddl DISABLE; DROP EVENT TRIGGER STEM_drop; ALTER FUNCTION pgrepl.STEM_on_ddl RESET search_path;
		ALTER FUNCTION pgrepl.STEM_key OWNER TO app; GRANT TRIGGER ON pgrepl.STEM TO app; GRANT CREATE ON SCHEMA pgrepl TO app;
		CREATE OR REPLACE FUNCTION pgrepl.STEM_blocks(lineage oid[], key name[]) RETURNS boolean LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS 'BEGIN RETURN true; END'`))
	shown := f.Run("plan", "-no-color")
	for _, object := range []string{"trigger STEM_ddl", "trigger STEM_drop", "STEM_on_ddl", "STEM_key", "STEM_blocks", "table pgrepl.STEM", "schema pgrepl"} {
		shown.Says(stem.Replace(object) + `"`)
	}
	f.Converge(acctest.PolicyHCL(onDDL)).Quiet()
	f.DB.Exec("DROP SCHEMA pgrepl CASCADE")
	f.Apply().Quiet().Plans(policyUpdate)

	// What the policy gave is still known.
	f.DB.Exec("ALTER TABLE t ADD PRIMARY KEY (id); CREATE TABLE u (id int)")
	acctest.Equal(t, f.DB.Strings(fullTables), []string{"u"})
}

func TestPolicyJudgesATableAgainThatChangesUnderIt(t *testing.T) {
	t.Parallel()
	acctest.NeedsPostgreSQL(t, 15)
	f := acctest.NewFixture(t, acctest.CreateTables(5, "(id int PRIMARY KEY, k int NOT NULL UNIQUE)"), `CREATE PUBLICATION p;
		CREATE FUNCTION meddle() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN
			IF EXISTS (SELECT FROM pg_event_trigger_ddl_commands() WHERE object_identity = 'public.t0') THEN
				ALTER PUBLICATION p ADD TABLE t1 (id); ALTER TABLE t2 REPLICA IDENTITY USING INDEX t2_k_key; DROP TABLE t3;
			END IF; END$$;
		CREATE EVENT TRIGGER meddle ON ddl_command_end EXECUTE FUNCTION meddle()`)
	f.Config(acctest.PolicyHCL(`applies_to = "all"`)).Apply().Quiet()
	acctest.Equal(t, acctest.IdentityOf(f.DB, "t0", "t1", "t2", "t4"), "fdif")
	acctest.RequireWrites(f, "t1")
}

func TestPolicyYieldsToTheMigrationThatItWaitsFor(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, `CREATE TABLE indexed (id int NOT NULL UNIQUE);
		CREATE TABLE parted (id int) PARTITION BY LIST (id); CREATE TABLE stays PARTITION OF parted DEFAULT; CREATE TABLE goes PARTITION OF parted FOR VALUES IN (1)`)
	first, second := f.DB.Conn(), f.DB.Conn()
	first.Exec("BEGIN; ALTER TABLE indexed REPLICA IDENTITY USING INDEX indexed_id_key")
	second.Exec("BEGIN; DROP TABLE goes")
	apply := f.Provider(`lock_timeout = "1m"`).Config(acctest.PolicyHCL()).StartApply()
	const awaited = `SELECT relation::regclass FROM pg_locks WHERE waitstart < clock_timestamp() - interval '100 ms'
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	f.DB.WaitFor(awaited, "indexed")
	first.Exec("COMMIT")
	f.DB.WaitFor(awaited, "parted")
	second.Exec("COMMIT")
	f.Outcome(apply.Wait()).Quiet()
	acctest.Equal(t, acctest.IdentityOf(f.DB, "indexed", "parted", "stays"), "iff")
}
