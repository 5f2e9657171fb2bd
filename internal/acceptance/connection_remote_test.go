package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestSavedPlanAppliesInAnotherDirectory(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	planner := newFixture(t, feedTable).config(feedConfig + feedIdentity)
	planner.plan("-out=saved").quiet()
	equal(t, planner.db.Dump(), "")

	runner := fixtureOn(t, planner.db).remove("provider.tf").write("saved", planner.read("saved"))
	runner.apply("saved").quiet()
	runner.provider().config(feedConfig + feedIdentity).plan().empty()
	equal(t, holds(runner.db.Dump(), "ADD TABLE ONLY public.t", "REPLICA IDENTITY FULL"), true)
}

func TestServerUnknownAtPlan(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	f := newFixture(t, feedTable, "CREATE TABLE keyless (a int)")
	relay := pgtest.NewRelay(t, f.db.Endpoint(), 0)
	server := func(generation int) string {
		return fmt.Sprintf("resource \"terraform_data\" \"server\" {\ninput = %s\ntriggers_replace = %d\n}\n", tfcli.Quote(relay.Endpoint.ConnInfo()), generation)
	}
	f.providerOnly("connection_string = terraform_data.server.output")

	f.config(server(1) + feedConfig + feedIdentity).plan("-out=saved").quiet()
	equal(t, relay.TakeTraffic().Connections, 0)
	f.apply("saved").quiet()
	f.plan().empty()
	before := f.db.Dump()
	equal(t, holds(before, "ADD TABLE ONLY public.t", "REPLICA IDENTITY FULL"), true)

	// While the server is being replaced nothing can be read, and the checks wait for the apply.
	f.providerAt(relay.Endpoint, fmt.Sprintf(`port = terraform_data.server.id == "" ? null : %d`, relay.Endpoint.Port))
	f.config(server(2) + strings.Replace(feedConfig, `["t"]`, `["t", "keyless"]`, 1) + feedIdentity)
	f.plan("-out=saved").quiet().plans(changes{"terraform_data.server": tfcli.Replace, feedAddress: tfcli.Update})
	f.apply("saved").refuses("unidentified-published-table", "keyless")
	equal(t, f.db.Dump(), before)
}

func TestDatabaseMadeByTheSameRun(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	for name, argument := range map[string]string{"unknown": "terraform_data.database.output", "known": "terraform_data.database.input", "the provider's": "null"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			later := pgtest.Shared(t).Database(pgtest.UniqueName("later"))
			t.Cleanup(func() { must(t, later.Drop()) })
			f := fixtureOn(t, later.For(t))
			lines := "database = " + argument + "\ndepends_on = [terraform_data.database]\n"
			f.config(fmt.Sprintf("resource \"terraform_data\" \"database\" { input = %q }\n", later.Name) +
				feedWith(lines) + strings.Replace(feedIdentity, "}", lines+"}", 1))
			f.plan("-out=saved").quiet()

			_, err := later.Server.CreateDatabase(later.Name, feedTable)
			must(t, err)
			f.apply("saved").quiet()
			equal(t, holds(f.db.Dump(), "ADD TABLE ONLY public.t", "REPLICA IDENTITY FULL"), true)
		})
	}
}

func TestManyResourcesStayWithinMaxConnections(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	for _, limit := range []int{1, 8} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			t.Parallel()
			const tables = "CREATE TABLE t0 (id int PRIMARY KEY); CREATE TABLE t1 (id int PRIMARY KEY); CREATE TABLE t2 (id int PRIMARY KEY)"
			databases := []*pgtest.DB{pgtest.NewDB(t, tables), pgtest.NewDB(t, tables), pgtest.NewDB(t, tables)}
			relay := pgtest.NewRelay(t, databases[0].Endpoint(), 0)
			f := fixtureOn(t, databases[0]).providerAt(relay.Endpoint, fmt.Sprint("max_connections = ", limit))
			f.config(fmt.Sprintf(`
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
				f.run(append(args, "-json", "-parallelism=30")...).ok()
				// The relay may see a connection open before it has seen the one that made room for it close.
				if peak := relay.TakeTraffic().PeakConnections; peak > 2*limit {
					t.Errorf("%s had %d connections at once", args[0], peak)
				}
			}
			const counts = "SELECT (SELECT count(*) FROM pg_publication_rel), (SELECT count(*) FROM pg_class WHERE relreplident = 'f')"
			run("apply", "-auto-approve")
			for _, db := range databases {
				equal(t, db.Value(counts), "30|3")
			}
			run("destroy", "-auto-approve")
			for _, db := range databases {
				equal(t, db.Value(counts), "0|0")
			}
		})
	}
}

func TestDestroyWhileTheServerStaysUnknown(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	f := newFixture(t, feedTable)
	f.providerOnly("connection_string = terraform_data.server.output")
	server := fmt.Sprintf("resource \"terraform_data\" \"server\" {\ninput = %s\n}\n", tfcli.Quote(f.db.Endpoint().ConnInfo()))
	f.config(server + feedConfig).apply().quiet()
	before := f.db.Dump()

	f.run("state", "rm", "terraform_data.server").ok()
	f.destroy().fails("not known yet", "terraform state rm")
	equal(t, f.db.Dump(), before)
}
