package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// The function can take the login's rights back from the role that the provider acts as.
func TestRightsOfTheLoginBehindTheProvidersRole(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	acctest.NeedsTerraform(t, 14)
	trap := acctest.NewTrap(t, pgtest.Options{}, hookedTables, hookedRows)
	f := acctest.FixtureOn(t, trap.DB).ProviderAt(trap.Admin, "role = "+tfcli.Quote(acctest.TrapOwner))
	retype(f, "t", "s", "varchar(20)").OK()
	requireRan(t, trap, "check")
}

func TestRightsOfARoleThatIsNoSuperuser(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, 16)
	p, publisher, subscriber := trappedPair(t)
	subscriber.AsOwner("ALTER TABLE t DISABLE ROW LEVEL SECURITY")
	operator := subscriber.NewRole("IN ROLE pg_create_subscription, " + acctest.TrapOwner)
	reader := publisher.NewRole("BYPASSRLS IN ROLE pg_read_all_data")
	p.ProviderAt(operator, acctest.PasswordsWaived, "publishers = { source = "+acctest.PublisherHCL(reader)+" }")
	p.Apply().OK()
	p.Set(`recopy = { t = "1" }`).Apply().OK()
	p.Streams("t")
	requireRan(t, subscriber, "truncate trigger")

	// The reader cannot become the owner, whose code must not read all data.
	p.Write("compare.tf", `data "postgresql_subscription_comparison" "c" {
		subscription = "sub"
		publisher    = "source"
		tables       = ["u"]
	}`).Plan().Fails("code that belongs to role owner", "SET ROLE owner", "OWNER TO")
	publisher.Exec("ALTER FUNCTION trap.witness OWNER TO postgres")
	acctest.Equal(t, publisher.Witnesses(), nil)
	p.Plan().OK()
}

func TestRightsOfAnEventTriggerThatReliesOnTheSearchPath(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 15, 19)
	f := acctest.NewFixture(t, `REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE ddl_log (tag text);
		CREATE FUNCTION log_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO ddl_log VALUES (TG_TAG); END';
		CREATE EVENT TRIGGER log_ddl ON ddl_command_end EXECUTE FUNCTION log_ddl()`)
	publication := func(name string) string { return acctest.PublicationHCL(name, `tables = ["t"]`) }
	f.Converge(publication("p")).Quiet()
	acctest.Equal(t, f.DB.Strings("TABLE ddl_log"), []string{"CREATE PUBLICATION"})

	role := f.DB.NewRole("").User
	f.DB.Exec("GRANT CREATE ON SCHEMA public TO " + role)
	f.Config(publication("p")+publication("q")).Apply().Fails(`"ddl_log" does not exist`, "event trigger", "with its schema")
	// What the role has left behind is still found.
	f.DB.Exec(fmt.Sprintf("CREATE FUNCTION left_behind() RETURNS int LANGUAGE sql AS 'SELECT 1'; ALTER FUNCTION left_behind OWNER TO %s; REVOKE CREATE ON SCHEMA public FROM %[1]s", role))
	f.Apply().Fails(`"ddl_log" does not exist`)

	f.DB.Exec("CREATE OR REPLACE FUNCTION log_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.ddl_log VALUES (TG_TAG); END'")
	f.Apply().Quiet()
}
