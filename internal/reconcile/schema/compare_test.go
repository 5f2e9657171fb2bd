package schema_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/schematest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/schema"
)

// twoSides makes a database on each of two servers. In the SQL, THIS stands for the database's name.
func twoSides(t *testing.T, onBoth, onWant, onHave string) (want, have side) {
	var sides []side
	for _, own := range []string{onWant, onHave} {
		db := schematest.NewServer(t, "").NewDB(t)
		db.Exec(strings.ReplaceAll(onBoth+"; "+own, "THIS", db.Name))
		sides = append(sides, sideOf(t, db))
	}
	needsClients(t, sides[0].Server)
	return sides[0], sides[1]
}

func TestRolesAndSettings(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	want, have := twoSides(t, `CREATE TABLE t (id int); CREATE ROLE visitor LOGIN; CREATE ROLE joiner; CREATE ROLE team; CREATE ROLE reports LOGIN; GRANT SELECT ON t TO team, app, reports;
ALTER ROLE app SET search_path = "$user", "a,b"; ALTER DATABASE THIS SET work_mem = '5MB'`, `
CREATE ROLE staff; CREATE ROLE member LOGIN IN ROLE team, staff CONNECTION LIMIT 5; ALTER ROLE member SET work_mem = '2MB'; GRANT keeper, pg_monitor TO app;
ALTER ROLE app IN DATABASE THIS SET search_path = a, "B,c"; ALTER ROLE ALL SET lock_timeout = '7s'; ALTER DATABASE THIS SET app.tenant = 'it''s';
REVOKE TEMPORARY ON DATABASE THIS FROM PUBLIC; ALTER DATABASE THIS OWNER TO keeper;
ALTER ROLE visitor SET work_mem = '1MB'; CREATE ROLE azure_etl IN ROLE team; CREATE ROLE elsewhere LOGIN; ALTER ROLE stranger SET work_mem = '3MB'; ALTER ROLE app IN DATABASE postgres SET work_mem = '3MB'`, `
ALTER ROLE app NOLOGIN BYPASSRLS; ALTER ROLE reports SUPERUSER VALID UNTIL '2001-01-01'; GRANT pg_write_all_data TO reports;
ALTER DATABASE THIS SET work_mem = '6MB'; ALTER DATABASE THIS SET default_transaction_isolation = serializable; CREATE ROLE only_here LOGIN; GRANT team TO joiner`)
	acctest.Equal(t, describe(schema.Compare(want.read("stranger"), have.read("stranger"), schema.Options{}).Differences), []string{
		"role app: BYPASSRLS, LOGIN", "role azure_etl: missing", "role member: missing", "role reports: administrative attributes, expiry of the password", "role staff: missing", "database: owner, grants",
		"membership app in keeper: missing", "membership app in pg_monitor: missing", "setting app.tenant: missing", "setting default_transaction_isolation: surplus",
		"membership joiner in team: surplus", "setting lock_timeout of all roles: missing", "membership reports in pg_write_all_data: surplus", "setting search_path of role app in this database: missing",
		"setting work_mem: value", "setting work_mem of role visitor: missing",
	})
	mend(want, have)
	const settings = `SELECT setrole::regrole || ' ' || setting FROM pg_db_role_setting, unnest(setconfig) setting WHERE setting !~ '3MB' ORDER BY 1`
	acctest.Equal(t, have.Strings(settings), want.Strings(settings))

	// No statement gives a password, and no remedy makes an administrator.
	want.Exec("ALTER ROLE app PASSWORD 'x' CREATEDB")
	comparison := compare(want, have)
	acctest.Equal(t, describe(comparison.Differences), []string{"role app: administrative attributes, password, tolerable"})
	acctest.Equal(t, comparison.Repairs(comparison.Differences)[0].Steps, nil)
}

func TestWhatReplicationNeedsIsLeftOut(t *testing.T) {
	t.Parallel()
	want, have := twoSides(t, "CREATE TABLE t (id int); CREATE TABLE u (id int)", `
CREATE ROLE sender LOGIN REPLICATION; GRANT SELECT ON t, u TO sender; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO sender;
ALTER ROLE app IN DATABASE THIS SET statement_timeout = 0; CREATE POLICY everything ON t TO sender USING (true); GRANT INSERT ON u TO app; ALTER TABLE t REPLICA IDENTITY FULL`, `
CREATE SCHEMA pgrepl; CREATE TABLE pgrepl.marks (id int PRIMARY KEY CHECK (id > 0)); CREATE FUNCTION pgrepl.fence() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE TRIGGER any_name BEFORE INSERT ON t EXECUTE FUNCTION pgrepl.fence(); CREATE FUNCTION pgrepl.watch() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE EVENT TRIGGER any_name ON sql_drop EXECUTE FUNCTION pgrepl.watch(); COMMENT ON TYPE t IS '`+ir.IdentityNotePrefix+`mode=default include_partitions=true';
ALTER DATABASE THIS SET default_transaction_read_only = on`)
	// A stream that logs in as the application's role does not hide that role's grants.
	options := schema.Options{ToolRoles: ir.NewNames("sender", "app"), AnyIdentity: map[ir.TableName]bool{{Schema: "public", Name: "t"}: true}, AnyReadOnly: true}
	acctest.Equal(t, describe(schema.Compare(want.read(), have.read(), options).Differences), []string{"table public.u: grants"})
	acctest.Equal(t, len(compare(want, have).Differences), 7)
}

func TestWhatOnlyTheOtherSideHas(t *testing.T) {
	t.Parallel()
	const base = "CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE p (id int) PARTITION BY LIST (id); CREATE FUNCTION f(int) RETURNS int RETURN 1"
	want, have := sideOf(t, pgtest.NewDB(t, base)), sideOf(t, pgtest.NewDB(t, base, `
CREATE TABLE own (id int PRIMARY KEY); CREATE VIEW v AS SELECT 1; CREATE INDEX plain ON t (n); CREATE FUNCTION g(int) RETURNS int RETURN 1;
CREATE UNIQUE INDEX strict ON t (n); CREATE FUNCTION f(bigint) RETURNS int RETURN 2; CREATE TABLE p1 PARTITION OF p DEFAULT; CREATE TABLE holds (id int REFERENCES t);
ALTER TABLE t ADD more int`))
	acctest.Equal(t, describe(compare(want, have).Differences), []string{
		"function public.f(bigint): surplus", "table public.holds: surplus", "table public.p1: surplus", "index public.strict: surplus", "column public.t.more: surplus",
		"function public.g(integer): surplus, tolerable", "table public.own: surplus, tolerable", "index public.plain: surplus, tolerable", "view public.v: surplus, tolerable",
	})
}

func TestAFailedIndexBuildIsNoIndex(t *testing.T) {
	t.Parallel()
	const table = "CREATE TABLE t (n int)"
	want, have := sideOf(t, pgtest.NewDB(t, table, "CREATE UNIQUE INDEX i ON t (n)")), sideOf(t, pgtest.NewDB(t, table, "INSERT INTO t VALUES (1), (1)"))
	if have.TryExec("CREATE UNIQUE INDEX CONCURRENTLY i ON t (n)") == nil {
		t.Fatal("want the build to fail")
	}
	acctest.Equal(t, describe(compare(have, sideOf(t, pgtest.NewDB(t, table))).Differences), nil)
	acctest.Equal(t, describe(compare(want, have).Differences), []string{"index public.i: validity"})
	have.Exec("TRUNCATE t")
	mend(want, have)
}

// pg_dump does not show that DISABLE TRIGGER ALL, which is common around a load, has turned a foreign key off.
func TestAKeyWithDisabledTriggers(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	const tables = `CREATE TABLE t (id int PRIMARY KEY) PARTITION BY HASH (id); CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE u (id int PRIMARY KEY REFERENCES t); CREATE TABLE v (id int REFERENCES u)`
	want, have := sideOf(t, pgtest.NewDB(t, tables)), sideOf(t, pgtest.NewDB(t, tables, "ALTER TABLE t0 DISABLE TRIGGER ALL; ALTER TABLE v DISABLE TRIGGER ALL"))
	needsClients(t, want.Server)
	acctest.Equal(t, describe(compare(have, want).Differences), nil)
	acctest.Equal(t, describe(compare(want, have).Differences), []string{"constraint public.u.u_id_fkey: disabled triggers", "constraint public.v.v_id_fkey: disabled triggers"})
	mend(want, have)
	if have.TryExec("INSERT INTO v VALUES (1)") == nil {
		t.Error("want the key to refuse an orphan")
	}
}

func TestVersionsOfAnExtension(t *testing.T) {
	t.Parallel()
	const grant = "GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA public TO app"
	newer, older := twoSides(t, "SELECT", "CREATE EXTENSION pg_stat_statements VERSION '1.9';"+grant, "CREATE EXTENSION pg_stat_statements VERSION '1.6';"+grant)
	acctest.Equal(t, describe(compare(older, newer).Differences), nil)
	comparison := compare(newer, older)
	acctest.Equal(t, describe(comparison.Differences), []string{"extension pg_stat_statements: version, tolerable"})
	sql, _ := script(comparison)
	older.client.Paste(sql)
	mend(newer, older)
}

// The model is a managed service, where the first superuser has another name and postgres is an ordinary role.
func TestLeavingAService(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	want, have := twoSides(t, "CREATE ROLE azure_pg_admin; CREATE TABLE t (id int); GRANT SELECT ON t TO app", `
CREATE ROLE rdsadmin SUPERUSER LOGIN PASSWORD `+pgtest.Literal(pgtest.Password)+`; CREATE ROLE rds_superuser; GRANT ALL ON DATABASE THIS TO app;
ALTER SCHEMA public OWNER TO azure_pg_admin; CREATE SCHEMA cron AUTHORIZATION rdsadmin; CREATE SCHEMA topology AUTHORIZATION rdsadmin;
GRANT EXECUTE ON FUNCTION pg_reload_conf TO azure_pg_admin, rds_superuser WITH GRANT OPTION;
SET ROLE rds_superuser; GRANT EXECUTE ON FUNCTION pg_reload_conf TO app; RESET ROLE`, `
CREATE SCHEMA cron; GRANT EXECUTE ON FUNCTION pg_reload_conf TO app; ALTER DATABASE THIS OWNER TO app`)
	acctest.Equal(t, describe(compare(want, have).Differences), []string{"schema topology: missing"})
	mend(want, have)

	admin := want.Endpoint()
	admin.User = "rdsadmin"
	acctest.Must(t, admin.TryExec("UPDATE pg_authid SET rolsuper = false WHERE rolname = 'postgres'; GRANT pg_monitor TO postgres; ALTER DATABASE "+want.Name+" OWNER TO rdsadmin"))
	comparison := compare(want, have)
	acctest.Equal(t, describe(comparison.Differences), []string{"role postgres: administrative attributes, tolerable"})
	acctest.Equal(t, comparison.Repairs(comparison.Differences)[0].Steps, nil)
	acctest.Must(t, admin.TryExec("UPDATE pg_authid SET rolsuper = true WHERE rolname = 'postgres'"))
}

func TestEncodingAndLocale(t *testing.T) {
	t.Parallel()
	server := pgtest.Shared(t)
	latin := server.Database(pgtest.UniqueName("latin"))
	acctest.Must(t, server.Database("postgres").TryExec("CREATE DATABASE "+latin.Name+" TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'POSIX'"))
	t.Cleanup(func() { acctest.Must(t, latin.Drop()) })
	_, unmendable := script(compare(sideOf(t, server.NewDB(t)), sideOf(t, latin.For(t))))
	acctest.Equal(t, unmendable, []string{"database: encoding"})
}

func TestReadTakesOneRoundTripAndFewLocks(t *testing.T) {
	t.Parallel()
	// The tables and views would not all fit this lock table at once.
	server := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{
		"max_locks_per_transaction": "10", "max_connections": "6", "max_wal_senders": "0", "max_worker_processes": "0", "wal_level": "minimal", "autovacuum": "off",
	}})
	db := server.NewDB(t)
	relay := pgtest.NewRelay(t, db.Endpoint(), 0)
	cluster := clusterAs(t, relay.Endpoint, "")
	defer cluster.Close()
	trips := func() int {
		relay.TakeTraffic()
		acctest.Must(t, cluster.Read(t.Context(), db.Name, func(tx *pg.Tx) error {
			_, err := schema.Read(t.Context(), tx)
			return err
		}))
		return relay.TakeTraffic().RoundTrips
	}
	trips()
	acctest.Equal(t, trips(), 1)
	db.Exec(fmt.Sprintf(`DO $$BEGIN FOR i IN 1..%d LOOP
  EXECUTE format('CREATE TABLE t%%1$s (id int CHECK (id > 0)); CREATE VIEW v%%1$s AS TABLE t%%1$s', i); COMMIT;
END LOOP; END$$`, 700))
	if db.TryExec("SELECT count(pg_get_viewdef(oid)) FROM pg_class WHERE relkind = 'v'") == nil {
		t.Fatal("want the lock table to be too small for all views")
	}
	acctest.Equal(t, trips(), 1)

	// A table with only a key and defaults is read without a lock.
	db.Exec("CREATE TABLE plain (id serial PRIMARY KEY, at timestamptz DEFAULT now())")
	db.Conn().Exec("BEGIN; LOCK TABLE plain")
	acctest.Equal(t, trips(), 1)
}
