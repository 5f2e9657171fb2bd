package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// A local server gives a service's roles none of their powers, so these tests judge mostly plans. Roles belong to the whole
// server and mark it as the service's, so none is made on a shared one.

const lacksPrivilege = "missing-privilege"

// servicePlan holds resources of several logins, and what must be said of each.
type servicePlan struct {
	hcl   strings.Builder
	cases acctest.FindingCases
}

func (p *servicePlan) logIn(alias string, login pgtest.Endpoint) {
	p.hcl.WriteString(tfcli.ProviderBlock("postgresql", login, "alias = "+tfcli.Quote(alias)))
}

func (p *servicePlan) add(alias, kind, label, body, warns string, says ...string) {
	name := alias + "_" + label
	if kind != "replica_identity" {
		body = "name = " + tfcli.Quote(name) + "; " + body
	}
	fmt.Fprintf(&p.hcl, "resource \"postgresql_%s\" %q {\nprovider = postgresql.%s\n%s\n}\n", kind, name, alias, strings.ReplaceAll(body, "; ", "\n"))
	p.cases[name] = acctest.FindingCase{Warns: warns, Says: says}
}

func newServicePlan() *servicePlan { return &servicePlan{cases: acctest.FindingCases{}} }

func TestAdminRoleExcusesOnlyWhatTakesASuperuser(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14, 19)
	const walLevel, both = "wal-level-not-logical", "wal-level-not-logical " + lacksPrivilege
	server, _ := pgtest.NewServerWithoutDecoding(t)
	db := server.NewDB(t, acctest.LinkTables, "CREATE ROLE rds_replication")
	db.Exec("GRANT CREATE ON DATABASE " + db.Name + " TO PUBLIC")
	plan := newServicePlan()
	for _, service := range []struct{ admin, setting, replication string }{
		{"rds_superuser", "rds.logical_replication = 1", `GRANT "rds_replication" TO`},
		{"cloudsqlsuperuser", "cloudsql.logical_decoding = on", `" REPLICATION;`},
		{"alloydbsuperuser", "alloydb.logical_decoding = on", `" REPLICATION;`},
		{"azure_pg_admin", "the server parameters", `" REPLICATION;`},
		{"neon_superuser", "enable logical replication", "a role made in its console"},
	} {
		admin := service.admin
		db.Exec("CREATE ROLE " + admin)
		plan.logIn(admin, db.NewRole("IN ROLE "+admin))
		plan.add(admin, "publication", "all", "all_tables = true", walLevel, service.setting)
		plan.add(admin, "publication", "listed", `tables = ["t"]`, both, "does not own table public.t")
		plan.add(admin, "replication_slot", "slot", "", both, "lacks the REPLICATION attribute", service.replication)
	}
	plan.add("rds_superuser", "replica_identity", "u", `table = "u"; mode = "full"`, lacksPrivilege, "does not own table public.u")

	const subscription = `conninfo = "host=127.0.0.1 port=%d"; publications = ["p"]`
	if body := fmt.Sprintf(subscription, db.Server.Port); db.Server.AtLeast(16) {
		plan.add("rds_superuser", "subscription", "sub", body, lacksPrivilege, "not a member of pg_create_subscription")
	} else {
		plan.add("rds_superuser", "subscription", "sub", body, "")
	}

	plan.logIn("replicator", db.NewRole("IN ROLE rds_replication"))
	plan.add("replicator", "replication_slot", "slot", "", walLevel, "rds.logical_replication = 1")
	plan.add("replicator", "publication", "all", "all_tables = true", both, "Do not grant rds_superuser")
	plan.cases.Judge(acctest.FixtureOn(t, db).Config(plan.hcl.String()).Plan())
}

func TestAdminRoleIsToldWhyItsSlotIsRefused(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.FixtureOn(t, pgtest.NewServer(t, pgtest.Options{}).NewDB(t, "CREATE ROLE cloudsqlsuperuser"))
	admin := f.DB.NewRole("IN ROLE cloudsqlsuperuser")
	refused := f.ProviderAt(admin).Config(acctest.SlotBlock("s")).Apply().Warns(lacksPrivilege).Refuses(lacksPrivilege, "SQLSTATE 42501")
	f.DB.Exec(acctest.OfferedCode(refused.About("s")[0])[0])

	const create = "EXECUTE ON FUNCTION pg_create_logical_replication_slot"
	f.DB.Exec("REVOKE " + create + " FROM PUBLIC")
	unforeseen := f.Apply().Fails("SQLSTATE 42501", "refuses the provider's role")
	refused.Omits("plugin's name")
	unforeseen.Omits("plugin's name")

	// This server gives the role no powers, so it refuses what the plan left to it.
	f.DB.Exec("GRANT " + create + " TO PUBLIC; GRANT CREATE ON DATABASE " + f.DB.Name + " TO PUBLIC")
	f.Write("all.tf", acctest.FeedHCL("p", "all_tables = true")).Apply().Fails("SQLSTATE 42501", "Grant the privilege").Lacks(lacksPrivilege)
	acctest.Equal(t, f.DB.Strings(acctest.LinkSlots), []string{"s"})
}

func TestSupabasePrivilegedRoleMayPublishAndNoMore(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, acctest.LinkTables, "CREATE PUBLICATION member_altered; CREATE PUBLICATION member_commented")
	privileged := f.DB.NewRole("").User
	f.DB.Exec("ALTER DATABASE " + f.DB.Name + " SET supautils.privileged_role = " + privileged)
	plan := newServicePlan()
	plan.logIn("member", f.DB.NewRole("IN ROLE "+privileged))
	plan.add("member", "publication", "all", "all_tables = true", "")
	plan.add("member", "publication", "listed", `tables = ["t"]`, "")
	plan.add("member", "publication", "altered", `tables = ["t"]; publish = ["insert"]`, "")
	plan.add("member", "publication", "commented", `tables = ["t"]; comment = "c"`, lacksPrivilege, "does not own publication")
	plan.add("member", "publication", "handed", "all_tables = true; owner = "+tfcli.Quote(privileged), lacksPrivilege, "handing a publication")
	plan.add("member", "replica_identity", "u", `table = "u"; mode = "full"`, lacksPrivilege, "does not own table public.u")
	plan.add("member", "replication_slot", "slot", "", lacksPrivilege, "lacks the REPLICATION attribute")
	plan.add("member", "subscription", "sub", fmt.Sprintf(`conninfo = "host=127.0.0.1 port=%d"; publications = ["p"]`, f.DB.Server.Port), lacksPrivilege, "not a superuser")
	if f.DB.Server.AtLeast(15) {
		plan.add("member", "publication", "schemas", `schemas = ["public"]`, "")
	}
	for _, name := range []string{"member_altered", "member_commented"} {
		fmt.Fprintf(&plan.hcl, "import {\nprovider = postgresql.member\nto = postgresql_publication.%s\nid = %[1]q\n}\n", name)
	}
	plan.logIn("uninheriting", f.DB.NewRole("NOINHERIT IN ROLE "+privileged))
	plan.add("uninheriting", "publication", "all", "all_tables = true", lacksPrivilege, "Do not grant "+privileged)
	plan.cases.Judge(f.Config(plan.hcl.String()).Plan())
}

func TestServicesOwnObjectsRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.FixtureOn(t, pgtest.NewServer(t, acctest.SlotLosingServer).NewDB(t,
		"CREATE PUBLICATION supabase_realtime; CREATE PUBLICATION supabase_realtime_messages_publication",
		"SELECT pg_create_physical_replication_slot('wal_retention_slot', true)"))
	acctest.LoseSlot(t, f.DB, "wal_retention_slot")
	f.DB.Exec("SELECT pg_create_logical_replication_slot('supabase_realtime_messages_replication_slot_', 'pgoutput')")
	applied := f.Config(slotListing + `
		data "postgresql_publications" "all" { managed = ["supabase_realtime"] }
		data "postgresql_publication" "changes" { name = "supabase_realtime" }
		output "consumers" { value = length(data.postgresql_publication.changes.consumers) }`).Apply().Quiet()
	acctest.Equal(t, acctest.Output[int](applied, "consumers"), 0)
}
