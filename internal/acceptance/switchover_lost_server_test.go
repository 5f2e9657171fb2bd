package acceptance

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// The state of an import lacks what only the configuration gives.
func TestFailoverAfterAnImport(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	for name, configure := range map[string]func(p *acctest.Pair){
		"with the password in conninfo": func(*acctest.Pair) {},
		"with recopy":                   func(p *acctest.Pair) { p.Set(`recopy = { u = "1" }`) },
		"with password_wo":              func(p *acctest.Pair) { p.Via(p.Publisher.Endpoint()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := acctest.NewPair(t, failoverTables)
			configure(p)
			p.SwitchTo(onPublisher).SwitchTo(onSubscriber)
			for _, address := range []string{acctest.LinkAddress, acctest.SwitchoverAddress} {
				p.Run("state", "rm", address).OK()
				p.Run("import", address, p.Name).OK()
			}
			failOverToThePublisher(p)
			p.Plan().Empty()
		})
	}
}

func TestFailoverBesideArgumentsThatComeAndGo(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t, failoverTables)
	p.Set(`recopy = { u = "1" }`, `comment = "Zürich"`)
	p.SwitchTo(onPublisher).SwitchTo(onSubscriber)
	lost, survivor := losePrimary(p, onSubscriber)
	p.Switchover(`waive = ["primary-unreachable"]`).Want(onPublisher)
	p.Set(`skip_lsn = "0/1"`).Apply().Fails("The change of skip_lsn needs that server")
	p.Set("skip_lsn", `recopy = { u = "2" }`).Apply().Fails("The change of recopy needs that server")
	p.Set(`recopy = { u = "1" }`, "binary = true").Apply().Fails("The change of binary needs that server")
	acctest.Fenced(t, survivor, placeOrders)

	p.Set("binary", "recopy", `timeouts = { update = "9m" }`, `waive = ["primary-unreachable"]`).Apply().OK()
	survivor.Exec(placeOrders)
	p.Plan().Empty()
	p.Set("timeouts", "waive")
	p.Switchover("waive").Apply().OK()
	fencesOnReturn(p, lost, survivor)
	p.Plan().Empty()
}

// A publication on the lost server must not stop the plan of the failover.
func TestFailoverBesideTheLostServersResources(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t)
	old := p.Publisher.Endpoint()
	declare := func(waiver string) {
		p.Write("old.tf", fmt.Sprintf(`provider "postgresql" {
  alias             = "old"
  connection_string = %s
  %s
}
resource "postgresql_publication" "other" {
  provider = postgresql.old
  name     = "other"
  tables   = ["t"]
}`, tfcli.Quote(old.ConnInfo()), waiver))
	}
	declare("")
	p.Set("depends_on = [postgresql_publication.other]").Apply().OK()
	p.Publisher.Server.Crash()
	p.Switchover(`waive = ["primary-unreachable"]`).Want(onSubscriber).Plan().Fails("connection refused")

	declare(`waive = ["primary-unreachable"]`)
	p.Apply().OK()
	p.DB.Exec("DELETE FROM t")
	p.Plan().Empty()
}

func TestFailoverOfASubscriptionWhoseNameIsNotASCII(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	p := acctest.NewPair(t, failoverTables)
	p.Set(`name = "zürich"`, "slot_name = "+tfcli.Quote(p.Name))
	p.SwitchTo(onPublisher).SwitchTo(onSubscriber)
	failOverToThePublisher(p)
}

// ofEveryKind makes each kind of resource that a primary may have, under a provider that goes on without its server.
func ofEveryKind(t *testing.T) *acctest.Fixture {
	acctest.NeedsPostgreSQL(t, 15)
	db := pgtest.NewServer(t, pgtest.Options{}).NewDB(t, acctest.LinkTables, `CREATE TABLE "größe" (a int NOT NULL); CREATE UNIQUE INDEX by_a ON "größe" (a)`)
	f := acctest.FixtureOn(t, db).Provider(`waive = ["primary-unreachable"]`).Config(`
resource "postgresql_publication" "a" {
  name        = "a"
  tables      = ["t"]
  row_filters = { t = "id > 1" }
}
resource "postgresql_publication" "b" {
  name              = "b"
  tables            = ["u"]
  keep_other_tables = true
}
resource "postgresql_publication_table" "t" {
  publication = postgresql_publication.b.name
  table       = "t"
  row_filter  = "id > 1"
}
resource "postgresql_replica_identity" "size" {
  table = "größe"
  mode  = "index"
  index = "by_a"
}
resource "postgresql_replica_identity_policy" "all" {
  name = "all"
}
resource "postgresql_replication_slot" "s" {
  name         = "s"
  publications = [postgresql_publication.a.name]
}`)
	f.Apply().OK()
	return f
}

// The state then has each filter as the server prints it.
func TestImportedResourcesStayAsTheyAreWithoutTheirServer(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := ofEveryKind(t)
	for address, id := range map[string]string{"postgresql_publication.a": "a", "postgresql_publication_table.t": "b.public.t", "postgresql_replication_slot.s": "s"} {
		f.Run("state", "rm", address).OK()
		f.Run("import", address, id).OK()
	}
	f.Apply().OK()
	f.DB.Server.Crash()
	f.Plan().Empty()
	f.Plan("-refresh=false").Empty()
}

func TestDriftIsNotCalledMendedWithoutTheServer(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := ofEveryKind(t)
	f.DB.Exec("ALTER PUBLICATION b SET TABLE u, t")
	f.Plan("-out=saved").OK()
	f.DB.Server.Crash()
	f.Apply("saved").Fails("The change of row_filter needs that server")
	acctest.Equal(t, f.State("postgresql_publication_table.t")["row_filter"], nil)

	acctest.Must(t, f.DB.Server.Restart())
	f.Apply().OK()
	acctest.Equal(t, f.DB.Value("SELECT rowfilter FROM pg_publication_tables WHERE pubname = 'b' AND tablename = 't'"), "(id > 1)")
}
