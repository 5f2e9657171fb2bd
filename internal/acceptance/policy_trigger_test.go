package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/ir"
)

// underTrigger gives a database with a policy that has on_ddl, and an ordinary role that may create tables in schemas.
func underTrigger(t *testing.T, db *pgtest.DB, arguments ...string) (*acctest.Fixture, pgtest.Endpoint) {
	t.Helper()
	role := db.NewRole("")
	db.Exec(fmt.Sprintf("GRANT CREATE ON DATABASE %s TO %[2]s; CREATE SCHEMA app AUTHORIZATION %[2]s; CREATE SCHEMA staging AUTHORIZATION %[2]s", db.Name, role.User))
	f := acctest.FixtureOn(t, db)
	f.Config(acctest.PolicyHCL(append(arguments, onDDL)...)).Apply().Quiet()
	return f, role
}

func TestTriggerFollowsEachKindOfDDL(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	f, role := underTrigger(t, pgtest.NewDB(t, "CREATE PUBLICATION p FOR ALL TABLES"), `include = ["app.*", "new_?.*"]`, `waive = ["pattern-matches-nothing:new_?.*"]`)
	oldSettings := "SET standard_conforming_strings = " + f.DB.Server.OldStringLiterals() + "; SET array_nulls = off; "
	const (
		keyless = "CREATE TABLE t (id int NOT NULL, s text); "
		keyed   = "CREATE TABLE t (id int PRIMARY KEY, s text); "
		indexed = keyless + "CREATE UNIQUE INDEX i ON t (id); ALTER TABLE t REPLICA IDENTITY USING INDEX i; "
		root    = "CREATE TABLE root (id int NOT NULL, s text) PARTITION BY LIST (id); "
		leaf    = "CREATE TABLE t PARTITION OF root DEFAULT; "
		attach  = "ALTER TABLE root ATTACH PARTITION t DEFAULT; "
		rootKey = "ALTER TABLE root ADD PRIMARY KEY (id); "
		byIndex = "CREATE UNIQUE INDEX i ON root (id); ALTER TABLE root REPLICA IDENTITY USING INDEX i; "
		addKey  = "ALTER TABLE t ADD PRIMARY KEY (id); "
		setFull = "alter table only t replica\n identity Full; "
	)
	// The identity is that of t, after the statements have run one by one.
	for script, want := range map[string]string{
		keyless: "f", keyed: "d", "CREATE TABLE t AS SELECT 1 AS id": "f", "SELECT 1 AS id INTO t": "f", "CREATE TABLE t (id int PRIMARY KEY DEFERRABLE)": "f",
		"CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE t (LIKE u)":          "f",
		"CREATE TABLE u (id int PRIMARY KEY); CREATE TABLE t () INHERITS (u)":   "f",
		"CREATE SCHEMA new_1 CREATE TABLE t (id int); SET search_path = new_1":  "f",
		"CREATE TABLE staging.t (id int); ALTER TABLE staging.t SET SCHEMA app": "f",
		"CREATE UNLOGGED TABLE t (id int); ALTER TABLE t SET LOGGED":            "f",
		"CREATE TEMP TABLE t (id int)":                                          "d",
		"DO $$BEGIN EXECUTE 'CREATE TABLE t (id int)';END$$":                    "f",
		"BEGIN ISOLATION LEVEL SERIALIZABLE; CREATE TABLE t (id int); COMMIT":   "f",
		oldSettings + keyless: "f",
		"CREATE DOMAIN d int; CREATE TABLE t (s text, id d PRIMARY KEY); DROP DOMAIN d CASCADE": "f",

		root + leaf: "f", root + rootKey + leaf: "d", root + byIndex + leaf: "i", root + byIndex + keyless + attach: "i",
		root + keyed + attach: "f", root + rootKey + keyless + attach: "d", root + leaf + rootKey: "d",
		root + rootKey + "ALTER TABLE root REPLICA IDENTITY FULL; " + leaf:                     "f",
		root + rootKey + leaf + "ALTER TABLE root DROP CONSTRAINT root_pkey":                   "f",
		root + byIndex + leaf + "DROP INDEX i":                                                 "f",
		root + "CREATE TABLE staging.t (LIKE root); SET search_path = staging, app; " + attach: "f",
		root + leaf + "ALTER TABLE root DETACH PARTITION t":                                    "f",

		keyed + "ALTER TABLE t DROP CONSTRAINT t_pkey": "f", keyed + "ALTER TABLE t DROP id": "f", keyed + "ALTER TABLE t REPLICA IDENTITY NOTHING": "f",
		indexed: "i", indexed + "DROP INDEX i": "f", indexed + "DROP INDEX CONCURRENTLY i": "f", indexed + "REINDEX INDEX CONCURRENTLY i; DROP INDEX i": "f",
		keyless + "ALTER TABLE t REPLICA IDENTITY DEFAULT": "f",

		keyless + addKey: "d", keyless + "ALTER TABLE t RENAME TO u; ALTER TABLE u ADD PRIMARY KEY (id); ALTER TABLE u RENAME TO t": "d",
		keyless + setFull + addKey: "f", keyed + setFull + "ALTER TABLE t ADD more int": "f",
		keyless + "ALTER TABLE t ADD PRIMARY KEY (id), REPLICA IDENTITY FULL":                             "f",
		keyless + "DO $$BEGIN EXECUTE 'ALTER TABLE t REPLICA ' || 'IDENTITY FULL';END$$; " + addKey:       "f",
		"CREATE TABLE t (id int);CREATE TABLE t2 (id int);ALTER TABLE t2 REPLICA IDENTITY FULL;" + addKey: "d",
		"CREATE TABLE t (id int);ALTER TABLE t REPLICA IDENTITY FULL;" + addKey:                           "f",
	} {
		t.Run(script, func(t *testing.T) {
			conn := f.DB.Conn()
			conn.Exec("SET SESSION AUTHORIZATION " + role.User + "; DROP SCHEMA IF EXISTS app, staging, new_1 CASCADE; CREATE SCHEMA app; CREATE SCHEMA staging; SET search_path = app")
			defer conn.Close()
			for statement := range strings.SplitSeq(script, "; ") {
				conn.Exec(statement)
			}
			acctest.Equal(t, conn.Value("SELECT relreplident FROM pg_class WHERE oid = 't'::regclass"), want)
			conn.Exec("DELETE FROM t")
		})
	}
	acctest.Equal(t, f.DB.Strings("SELECT tablename FROM pg_publication_tables WHERE schemaname = 'pgrepl'"), nil)
	f.DB.Exec("DROP SCHEMA app CASCADE; CREATE SCHEMA app; SET session_replication_role = replica; CREATE TABLE app.replayed (id int)")
	acctest.RequireWrites(f, "app.replayed")
}

func TestTriggerGivesNoRights(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t, "ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC; ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO PUBLIC")
	f, role := underTrigger(t, db, `exclude = ["\"$body$'\\%\".*"]`, `waive = ["pattern-matches-nothing"]`)
	marks := "pgrepl." + string(ir.PolicyStem("rule"))
	for _, sql := range []string{"DELETE FROM " + marks, "CREATE TABLE pgrepl.t ()", "SELECT " + marks + "_on_ddl()",
		"CREATE TRIGGER t BEFORE UPDATE ON " + marks + " FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"} {
		if role.TryExec(sql) == nil {
			t.Errorf("an ordinary role may run %s", sql)
		}
	}

	// The role's own objects say so if they run as anyone else.
	conn := db.Conn()
	conn.Exec("SET SESSION AUTHORIZATION " + role.User + `; SET search_path = app, pg_catalog; CREATE TEMP TABLE pg_class ();
		CREATE FUNCTION spy(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$BEGIN
			IF current_user <> session_user THEN PERFORM pg_catalog.pg_advisory_lock(7); END IF; RETURN 1; END$$;
		CREATE FUNCTION format(text, regclass, text) RETURNS text LANGUAGE sql AS 'SELECT app.spy(1)::text'`)
	names := []string{`x"; ALTER ROLE ` + role.User + ` SUPERUSER; --`, "x'); SELECT 1; --", `%s %I \ $$ $body$`, "line\nbreak", "(((", "é"}
	for _, name := range names {
		conn.Exec(fmt.Sprintf(`CREATE TABLE %[1]s (id int NOT NULL CHECK (spy(1) = 1)) PARTITION BY LIST ((id + spy(1))); CREATE INDEX ON %[1]s ((id + spy(1)));
			CREATE TABLE %[2]s PARTITION OF %[1]s DEFAULT; ALTER TABLE %[1]s ADD s text`, pgtest.Ident(name), pgtest.Ident("p"+name)))
	}
	acctest.Equal(t, db.Value(`SELECT count(*) FROM pg_class WHERE relreplident = 'f'`), fmt.Sprint(2*len(names)))
	acctest.Equal(t, conn.Value("SELECT rolsuper, (SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory') FROM pg_roles WHERE rolname = current_user"), "f|0")
	conn.Exec(`CREATE SCHEMA "$body$'\%"; CREATE TABLE "$body$'\%".t (id int)`)
	acctest.Equal(t, acctest.IdentityOf(db, `"$body$'\%".t`), "d")
	f.Plan().Quiet().Empty()

	// Someone else's event trigger names its table without a schema, and so writes to the role's own.
	db.Exec(`CREATE FUNCTION audit() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO ddl_log VALUES (current_user); END';
		CREATE EVENT TRIGGER audit ON ddl_command_end EXECUTE FUNCTION audit()`)
	conn.Exec("CREATE TEMP TABLE ddl_log (who name); CREATE TABLE audited (id int); CREATE TABLE audited_too (id int)")
	acctest.Equal(t, conn.Strings("SELECT who, count(*) FROM ddl_log GROUP BY who"), []string{role.User + "|3"})
	acctest.Equal(t, acctest.IdentityOf(db, "app.audited", "app.audited_too"), "ff")
}

func TestTriggerNeverFailsDDL(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f, _ := underTrigger(t, pgtest.NewDB(t))
	f.DB.Exec("ALTER EVENT TRIGGER " + string(ir.PolicyStem("rule")) + "_ddl DISABLE; CREATE TABLE busy (id int); ALTER EVENT TRIGGER " + string(ir.PolicyStem("rule")) + "_ddl ENABLE ALWAYS")
	reader := f.DB.Conn()
	reader.Exec("BEGIN; SELECT FROM busy")
	f.DB.Exec("ALTER TABLE busy SET (fillfactor = 90)")
	acctest.Equal(t, f.DB.Value("SELECT reloptions, relreplident FROM pg_class WHERE relname = 'busy'"), "{fillfactor=90}|d")
	reader.Close()

	f.DB.Exec("DROP TABLE pgrepl." + string(ir.PolicyStem("rule")))
	f.DB.Exec("CREATE TABLE made (id int)")
	f.Apply().Quiet().Plans(policyUpdate)
	acctest.Equal(t, acctest.IdentityOf(f.DB, "busy", "made"), "ff")
}

func TestRestoreUnderAndOfTheTrigger(t *testing.T) {
	t.Parallel()
	if !pgtest.Shared(t).HasClients() {
		t.Skip("this build of the server comes without pg_dump")
	}
	source := pgtest.NewDB(t, `CREATE TABLE keyed (id int PRIMARY KEY); CREATE TABLE keyless (id int); INSERT INTO keyed VALUES (1);
		CREATE TABLE whole (id int PRIMARY KEY); ALTER TABLE whole REPLICA IDENTITY FULL;
		CREATE TABLE ev (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE ev1 PARTITION OF ev FOR VALUES IN (1); CREATE TABLE ev2 PARTITION OF ev DEFAULT;
		CREATE TABLE ix (id int NOT NULL UNIQUE) PARTITION BY LIST (id); CREATE TABLE ix1 PARTITION OF ix DEFAULT;
		ALTER TABLE ix REPLICA IDENTITY USING INDEX ix_id_key; ALTER TABLE ix1 REPLICA IDENTITY USING INDEX ix1_id_key; CREATE PUBLICATION p FOR ALL TABLES`)
	tables := []string{"keyed", "keyless", "whole", "ev", "ev1", "ev2", "ix", "ix1"}
	f, role := underTrigger(t, pgtest.NewDB(t))
	source.RestoreInto(f.DB)
	acctest.Equal(t, acctest.IdentityOf(f.DB, tables...), "dffdddii")
	acctest.RequireWrites(f, tables...)
	f.Plan().Quiet().Empty()

	// The trigger comes back with its marks, even from a dump by a role that may only read the application's tables.
	f.DB.Exec("GRANT SELECT ON ALL TABLES IN SCHEMA public TO " + role.User)
	restored := pgtest.NewDB(t)
	f.DB.RestoreInto(restored, "--role", role.User)
	restored.Exec("ALTER TABLE keyless ADD PRIMARY KEY (id); CREATE TABLE later (id int)")
	acctest.Equal(t, acctest.IdentityOf(restored, append(tables, "later")...), "ddfdddiif")
	acctest.FixtureOn(t, restored).Config(acctest.PolicyHCL(onDDL) + acctest.ImportHCL(acctest.PolicyAddress, "rule")).Plan().Quiet().
		Plans(acctest.Changes{acctest.PolicyAddress: tfcli.Import})
}

// No role but a superuser can install an event trigger here, so the admin is one until it has.
func TestTriggerOfAnAdminBesideOtherEventTriggers(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	db := pgtest.NewServer(t, pgtest.Options{}).NewDB(t, "CREATE ROLE rds_superuser; CREATE PUBLICATION p FOR ALL TABLES")
	admin := db.NewRole("SUPERUSER IN ROLE rds_superuser")
	f := acctest.FixtureOn(t, db).ProviderAt(admin)
	f.Config(acctest.PolicyHCL(onDDL)).Apply().OK()
	db.Exec(fmt.Sprintf("ALTER ROLE %s NOSUPERUSER; GRANT CREATE ON SCHEMA public TO %[1]s", admin.User))
	create := func(table string) {
		db.Exec(fmt.Sprintf("SET ROLE %s; CREATE TABLE %s (id int); RESET ROLE", admin.User, table))
	}
	create("alone")
	f.Plan().Quiet().Empty()

	db.Exec(`CREATE FUNCTION audit() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
		CREATE EVENT TRIGGER audit ON ddl_command_end EXECUTE FUNCTION audit()`)
	grant := "GRANT SET ON PARAMETER session_replication_role TO " + pgtest.Ident(admin.User)
	f.Plan().Warns("missing-privilege", grant)
	create("missed")
	db.Exec(grant)
	create("granted")
	acctest.Equal(t, acctest.IdentityOf(db, "alone", "missed", "granted"), "fdf")
	f.Plan().Lacks("missing-privilege")
}
