package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSavedPlanAppliesInAnotherDirectory(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	planner := acctest.NewFixture(t, acctest.FeedTable).Config(acctest.FeedConfig + acctest.FeedIdentity)
	planner.Plan("-out=saved").Quiet()
	acctest.Equal(t, planner.DB.Dump(), "")

	runner := acctest.FixtureOn(t, planner.DB).Remove("provider.tf").Write("saved", planner.Read("saved"))
	runner.Apply("saved").Quiet()
	runner.Provider().Config(acctest.FeedConfig + acctest.FeedIdentity).Plan().Empty()
	acctest.Equal(t, acctest.Holds(runner.DB.Dump(), "ADD TABLE ONLY public.t", "REPLICA IDENTITY FULL"), true)
}

func TestServerUnknownAtPlan(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable, "CREATE TABLE keyless (a int)")
	relay := pgtest.NewRelay(t, f.DB.Endpoint(), 0)
	server := func(generation int) string {
		return fmt.Sprintf("resource \"terraform_data\" \"server\" {\ninput = %s\ntriggers_replace = %d\n}\n", tfcli.Quote(relay.Endpoint.ConnInfo()), generation)
	}
	f.ProviderOnly("connection_string = terraform_data.server.output")

	f.Config(server(1) + acctest.FeedConfig + acctest.FeedIdentity).Plan("-out=saved").Quiet()
	acctest.Equal(t, relay.TakeTraffic().Connections, 0)
	f.Apply("saved").Quiet()
	f.Plan().Empty()
	before := f.DB.Dump()
	acctest.Equal(t, acctest.Holds(before, "ADD TABLE ONLY public.t", "REPLICA IDENTITY FULL"), true)

	// While the server is being replaced nothing can be read, and the checks wait for the apply.
	f.ProviderAt(relay.Endpoint, fmt.Sprintf(`port = terraform_data.server.id == "" ? null : %d`, relay.Endpoint.Port))
	f.Config(server(2) + strings.Replace(acctest.FeedConfig, `["t"]`, `["t", "keyless"]`, 1) + acctest.FeedIdentity)
	f.Plan("-out=saved").Quiet().Plans(acctest.Changes{"terraform_data.server": tfcli.Replace, acctest.FeedAddress: tfcli.Update})
	f.Apply("saved").Refuses("unidentified-published-table", "keyless")
	acctest.Equal(t, f.DB.Dump(), before)
}

func TestDatabaseMadeByTheSameRun(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	for name, argument := range map[string]string{"unknown": "terraform_data.database.output", "known": "terraform_data.database.input", "the provider's": "null"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			later := pgtest.Shared(t).Database(pgtest.UniqueName("later"))
			t.Cleanup(func() { acctest.Must(t, later.Drop()) })
			f := acctest.FixtureOn(t, later.For(t))
			lines := "database = " + argument + "\ndepends_on = [terraform_data.database]\n"
			f.Config(fmt.Sprintf("resource \"terraform_data\" \"database\" { input = %q }\n", later.Name) +
				acctest.FeedWith(lines) + strings.Replace(acctest.FeedIdentity, "}", lines+"}", 1))
			f.Plan("-out=saved").Quiet()

			_, err := later.Server.CreateDatabase(later.Name, acctest.FeedTable)
			acctest.Must(t, err)
			f.Apply("saved").Quiet()
			acctest.Equal(t, acctest.Holds(f.DB.Dump(), "ADD TABLE ONLY public.t", "REPLICA IDENTITY FULL"), true)
		})
	}
}

func TestManyResourcesStayWithinMaxConnections(t *testing.T) {
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	t.Parallel()
	for _, limit := range []int{1, 8} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			t.Parallel()
			const tables = "CREATE TABLE t0 (id int PRIMARY KEY); CREATE TABLE t1 (id int PRIMARY KEY); CREATE TABLE t2 (id int PRIMARY KEY)"
			databases := []*pgtest.DB{pgtest.NewDB(t, tables), pgtest.NewDB(t, tables), pgtest.NewDB(t, tables)}
			relay := pgtest.NewRelay(t, databases[0].Endpoint(), 0)
			f := acctest.FixtureOn(t, databases[0]).ProviderAt(relay.Endpoint, fmt.Sprint("max_connections = ", limit))
			f.Config(fmt.Sprintf(`
				locals { databases = %s }
				resource "postgresql_publication" "p" {
					count    = 30
					name     = "p${count.index}"
					database = local.databases[count.index %% 3]
					tables   = ["t0", "t1", "t2"]
				}
				resource "postgresql_replica_identity" "i" {
					count    = 9
					database = local.databases[count.index %% 3]
					table    = "t${floor(count.index / 3)}"
					mode     = "full"
				}`, tfcli.List(databases[0].Name, databases[1].Name, databases[2].Name)))
			run := func(args ...string) {
				f.Run(append(args, "-json", "-parallelism=30")...).OK()
				// The relay may see a connection open before it has seen the one that made room for it close.
				if peak := relay.TakeTraffic().PeakConnections; peak > 2*limit {
					t.Errorf("%s had %d connections at once", args[0], peak)
				}
			}
			const counts = "SELECT (SELECT count(*) FROM pg_publication_rel), (SELECT count(*) FROM pg_class WHERE relreplident = 'f')"
			run("apply", "-auto-approve")
			for _, db := range databases {
				acctest.Equal(t, db.Value(counts), "30|3")
			}
			run("destroy", "-auto-approve")
			for _, db := range databases {
				acctest.Equal(t, db.Value(counts), "0|0")
			}
		})
	}
}

func TestDestroyWhileTheServerStaysUnknown(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable)
	f.ProviderOnly("connection_string = terraform_data.server.output")
	server := fmt.Sprintf("resource \"terraform_data\" \"server\" {\ninput = %s\n}\n", tfcli.Quote(f.DB.Endpoint().ConnInfo()))
	f.Config(server + acctest.FeedConfig).Apply().Quiet()
	before := f.DB.Dump()

	f.Run("state", "rm", "terraform_data.server").OK()
	f.Destroy().Fails("not known yet", "terraform state rm")
	acctest.Equal(t, f.DB.Dump(), before)
}
