package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/sqlgen"
)

const schemaDiffers = "switchover-schema-differs"

// pasteRepair runs the SQL of a result's schema finding, which is all its code but the waiver.
func pasteRepair(r acctest.Result, db *pgtest.DB) {
	pieces := acctest.OfferedCode(r.Findings(schemaDiffers)[0])
	for _, sql := range pieces[:len(pieces)-1] {
		db.Exec(sql)
	}
}

func TestSwitchoverRefusesAnotherSchema(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	p := acctest.NewPair(t)
	p.Apply().Quiet()
	p.Publisher.Exec(fmt.Sprintf(`CREATE ROLE readers; CREATE ROLE app LOGIN IN ROLE readers; CREATE ROLE of_another_database LOGIN;
GRANT SELECT ON t TO readers; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (id > 1);
CREATE FUNCTION shout() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.s := upper(NEW.s);
  RETURN NEW;
END $$;
CREATE TRIGGER shouting BEFORE INSERT ON u FOR EACH ROW EXECUTE FUNCTION shout();
CREATE VIEW v AS SELECT id FROM t; CREATE INDEX by_s ON t (s); ALTER TABLE u ADD FOREIGN KEY (id) REFERENCES t, ADD CONSTRAINT short CHECK (length(s) < 9);
ALTER DATABASE %s SET search_path = "$user", public; ALTER ROLE app SET work_mem = '9MB'; ALTER ROLE of_another_database SET work_mem = '1MB'`, p.Publisher.Name))
	p.DB.Exec("CREATE RULE deaf AS ON DELETE TO t DO INSTEAD NOTHING; CREATE INDEX reporting ON u (s)")

	said := []string{
		"role app is missing on the subscriber", "readers lacks SELECT", "row security", "policy public.t.few is missing", "trigger public.u.shouting is missing",
		"view public.v is missing", "index public.by_s is missing", "constraint public.u.u_id_fkey is missing", "setting search_path is missing",
		"rule public.t.deaf is only on the subscriber", "index public.reporting is only on the subscriber, which does not refuse a switch",
		`"switchover-schema-differs:public.u.shouting"`,
	}
	// The check of the reverse stream would have the CHECK dropped on the primary.
	p.Plan().Empty().Warns(schemaDiffers, said...).Lacks("subscriber-schema-mismatch").Omits("of_another_database")
	p.Want(onSubscriber).Apply().Refuses(schemaDiffers, said...)
	p.HasPrimary(onPublisher)

	p.Switchover(`waive = ["switchover-schema-differs:public.by_s", "switchover-schema-differs:public.reporting"]`)
	pasteRepair(p.Apply().Refuses(schemaDiffers).Omits("by_s", "reporting"), p.DB)
	p.SwitchTo(onSubscriber)
	p.DB.Exec("INSERT INTO u VALUES (2, 'quiet'); DELETE FROM t WHERE id = 3")
	acctest.Equal(t, p.DB.Value("SELECT s FROM u WHERE id = 2"), "QUIET")
	acctest.Equal(t, p.DB.Value("SELECT count(*) FROM t WHERE id = 3"), "0")
	app := p.DB.Conn()
	app.Exec("SET ROLE app")
	acctest.Equal(t, app.Strings("SELECT id FROM t"), []string{"2"})
	acctest.Equal(t, p.DB.Value("SELECT rolconfig::text FROM pg_roles WHERE rolname = 'app'"), "{work_mem=9MB}")

	// On the way back the subscriber is the model.
	p.DB.Exec("GRANT INSERT ON u TO app")
	pasteRepair(p.Want(onPublisher).Apply().Refuses(schemaDiffers, "table public.u differs on the publisher in its grants (app lacks INSERT)"), p.Publisher)
	p.SwitchTo(onPublisher)
}

func TestSwitchoverComparesSchemasWithoutSecretsOrLongWaits(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t, "CREATE EXTENSION postgres_fdw; CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw; CREATE MATERIALIZED VIEW counts AS SELECT count(*) FROM t WITH NO DATA")
	p.Apply().OK()
	const secret = "hunter2-sesame"
	p.Publisher.Exec(strings.ReplaceAll(fmt.Sprintf(`CREATE USER MAPPING FOR PUBLIC SERVER far OPTIONS (user 'them', password 'SECRET');
ALTER DATABASE %s SET app.jwt_secret = 'SECRET'; REFRESH MATERIALIZED VIEW counts;
CREATE FUNCTION link() RETURNS text LANGUAGE sql RETURN 'host=far user=them password=SECRET'`, p.Publisher.Name), "SECRET", secret))

	p.Env("TF_LOG_PROVIDER=TRACE")
	refused := p.Want(onSubscriber).Apply().
		Refuses(schemaDiffers, "Give user mapping FOR PUBLIC SERVER far the password", `OPTIONS ("user" 'them')`, "setting app.jwt_secret is missing", "function public.link() is not shown").
		Refuses(leavesBehind, "public.counts is a materialized view that has never been refreshed", `REFRESH MATERIALIZED VIEW "public"."counts";`)
	refused.Says("pg_user_mappings").Omits(secret)

	migration := p.Publisher.Conn()
	migration.Exec("BEGIN; LOCK TABLE t")
	p.Want(onPublisher).Plan().Empty().Warns(schemaDiffers, "a table is locked exclusively on the publisher")
}

func TestSwitchoverMendsTheSchemaOfAReadOnlySide(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	p.Switchover("move_clients = true").Apply().OK()
	p.Publisher.Exec("CREATE INDEX by_s ON t (s); CREATE VIEW v AS SELECT 1")
	// The administrator's session is read-only even where the provider's is not.
	runInOneSession(p.DB, sqlgen.AllowWrites, "ALTER ROLE CURRENT_USER SET default_transaction_read_only = off")
	sql := acctest.OfferedCode(p.Plan().Warns(schemaDiffers).Findings(schemaDiffers)[0])[0]
	p.DB.Exec("ALTER ROLE CURRENT_USER RESET ALL")
	runInOneSession(p.DB, sql)
	p.Plan().Lacks(schemaDiffers)

	// The subscription's own remedies work there too.
	p.Publisher.Exec("ALTER TABLE t ADD tier text DEFAULT 'free'; INSERT INTO t VALUES (9)")
	const mismatch = "subscriber-schema-mismatch"
	runInOneSession(p.DB, acctest.OfferedCode(p.Plan("-target=" + acctest.LinkAddress).Warns(mismatch).Findings(mismatch)[0])[0])
	p.DB.WaitFor("SELECT id, tier FROM t ORDER BY id", "1|free", "9|free")

	p.Publisher.Exec("CREATE TABLE seeded (id int PRIMARY KEY); INSERT INTO seeded VALUES (1)")
	runInOneSession(p.DB, sqlgen.BeginPastFence, "CREATE TABLE seeded (id int PRIMARY KEY); INSERT INTO seeded VALUES (2); COMMIT")
	runInOneSession(p.DB, acctest.OfferedCode(p.Apply().Refuses(copyIntoFilled).Findings(copyIntoFilled)[0])[0])
	p.Apply().Quiet()
	acctest.Equal(t, p.DB.Strings("SELECT id FROM seeded"), []string{"1"})
}

func TestSwitchoverTakesPlannedIdentitiesAsSet(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	p.Apply().Quiet()
	p.Publisher.Exec("ALTER TABLE t REPLICA IDENTITY FULL")
	p.Plan().Warns(schemaDiffers, "table public.t differs on the subscriber in its replica identity")
	p.Write("identity.tf", "resource \"postgresql_replica_identity\" \"t\" {\ntable = \"t\"\nmode = "+tfcli.Quote("full")+"\n}\n")
	p.Switchover("depends_on = [postgresql_replica_identity.t]").Want(onSubscriber).Plan().Lacks(schemaDiffers)
	p.Apply().Lacks(schemaDiffers)
	p.HasPrimary(onSubscriber)
}
