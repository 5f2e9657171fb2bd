package acceptance

import (
	"fmt"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// These tests give Terraform no way to the publisher.

const refreshNeeded = "subscriber-refresh-needed"

// promptLink has a subscriber of its own, whose launcher is busy with no other test's workers.
func promptLink(t *testing.T) *acctest.Link {
	t.Helper()
	return acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), pgtest.NewServer(t, pgtest.Options{}))
}

func TestCopyThatCannotStartFailsTheApply(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	l := promptLink(t)
	l.Publisher.Exec("ALTER TABLE t ADD extra int; ALTER TABLE u ADD extra int")
	l.Apply().Refuses(linkNotRunning, "public.t", "lacks a published column", "dropped again")
	l.LeavesNothing()
	l.DB.Exec("ALTER TABLE t ADD extra int")
	l.Start()

	l.Set(`publications = ["p", "q"]`).Apply().Refuses(linkNotRunning, "public.u", "keeps trying")
	l.DB.Exec("ALTER TABLE u ADD extra int")
	l.Streams("t", "u").Settled()
}

func TestFailedCreateKeepsTheRowsThatItHasBrought(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	// This is the server's default, under which a worker fails only once in the first seconds.
	subscriber := pgtest.NewServer(t, pgtest.Options{Settings: map[string]string{"wal_retrieve_retry_interval": "5s"}})
	l := acctest.LinkBetween(t, pgtest.NewServer(t, pgtest.Options{}), subscriber)
	l.Publisher.Exec("ALTER TABLE u ADD extra int")
	l.Set(`publications = ["p", "q"]`).Apply().Refuses(linkNotRunning, "public.u", "terraform untaint")
	l.DB.Exec("ALTER TABLE u ADD extra int")
	l.Run("untaint", acctest.LinkAddress).OK()
	l.Streams("t", "u").Settled()
}

func TestRowSecurityFailsACopyInsteadOfCuttingItShort(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	l := promptLink(t)
	login := l.Replicator()
	l.Publisher.Exec("ALTER TABLE t ENABLE ROW LEVEL SECURITY; ALTER TABLE u ENABLE ROW LEVEL SECURITY; CREATE POLICY every_row ON u USING (true)")
	l.Via(login).Set("conninfo = " + tfcli.Quote(acctest.LinkConnInfo(login)+" options='-c work_mem=8MB'"))
	refused := l.Apply().Refuses(linkNotRunning, "row-level security")
	l.LeavesNothing()
	l.Set(`waive = ["row-security-hides-rows:u"]`).Apply().Refuses(linkNotRunning, "row-level security")
	l.Publisher.Exec(firstCode(refused, linkNotRunning))
	l.Start("waive").Settled()

	// A policy that shows every row serves once the publisher is there to show that.
	l.Publisher.Exec("ALTER ROLE " + login.User + " NOBYPASSRLS; CREATE POLICY every_row ON t USING (true)")
	l.Set(`publications = ["p", "q"]`).Apply().Refuses(linkNotRunning, "public.u", "check_publisher")
	l.Set("check_publisher = true").Apply().OK()
	l.Streams("t", "u").Settled()
}

func TestSubscriptionFollowsAPublicationThatComesJustAfterIt(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	l := acctest.NewLink(t).Set(`publications = ["late"]`)
	relay := pgtest.NewRelay(t, l.DB.Endpoint(), 0)
	fired := relay.Intercept([]string{"DROP SUBSCRIPTION"}, pgtest.Delivered, func() {
		acctest.Must(t, l.Publisher.TryExec("INSERT INTO t VALUES (2, 'before the publication')"))
		acctest.Must(t, l.Publisher.TryExec("CREATE PUBLICATION late FOR TABLE t"))
	})
	l.ProviderAt(relay.Endpoint).Apply().Quiet().Require(fired(), "the first try to be given up")
	l.Streams("t").Settled()
}

func TestSubscriptionCatchesUpByItsOwnView(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14)
	l := acctest.NewLink(t).Start()
	release := l.HoldBack("t")
	insertRows(l, 10)
	l.Publisher.Exec("CREATE PUBLICATION b FOR TABLE t")
	l.Set(`publications = ["b"]`, `timeouts = { update = "3s" }`).Apply().Refuses(changesMissed, "takes on publication b")
	acctest.Equal(t, l.Catalog("subpublications"), "{p}")

	relay := pgtest.NewRelay(t, l.DB.Endpoint(), 0)
	fired := relay.Intercept([]string{"LogicalApplyMain"}, pgtest.Delivered, release)
	l.ProviderAt(relay.Endpoint)
	l.Set("timeouts").Apply().Quiet().Require(fired(), "the wait to begin while the subscription is behind")
	acctest.Equal(t, l.Streams("t").Settled().Catalog("subpublications"), "{b}")
}

func TestBacklogWaitsForTheRefreshThroughAFailureAndAKill(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	pgtest.AlsoOn(t, 14, 19)
	l := acctest.NewLink(t)
	login := l.DB.Endpoint()
	l.DB.Exec(acctest.LinkRows)
	if l.DB.Server.AtLeast(16) {
		login = asOrdinaryOwner(l)
		l.Set("disable_on_error = true")
	}
	l.Start("copy_data = false", `comment = "mine"`).Set("enabled = false").Apply().Quiet()
	l.Publisher.Exec("CREATE TABLE w (id int PRIMARY KEY); ALTER PUBLICATION p ADD TABLE u, w")
	l.Publisher.Exec("INSERT INTO u VALUES (2, 'backlog')")
	const held = "subenabled, subslotname, obj_description(oid, 'pg_subscription')"

	l.Set("enabled", "refresh_triggers = { round = 2 }").Apply().Fails("public.w")
	acctest.Equal(t, l.Catalog(held), "f|"+l.Name+"|mine")
	l.Publisher.Exec("DROP TABLE w")

	relay, started := pgtest.NewRelay(t, login, 0), make(chan *tfcli.Process, 1)
	fired := relay.Intercept([]string{"REFRESH PUBLICATION"}, pgtest.Lost, func() { (<-started).Kill() })
	apply := l.ProviderAt(relay.Endpoint).StartApply()
	started <- apply
	l.Outcome(apply.Wait()).Require(fired(), "the apply to be killed")
	// The worker gets every chance to read.
	time.Sleep(time.Second)

	l.ProviderAt(login).Apply().Quiet().Plans(acctest.LinkUpdate)
	acctest.Equal(t, l.Streams("t", "u").Settled().Catalog(held), "t|"+l.Name+"|mine")
}

// subscribeAsADumpDoes makes the subscription again on its slot, without its tables and its origin.
func subscribeAsADumpDoes(l *acctest.Link) {
	l.DB.Exec(fmt.Sprintf("ALTER SUBSCRIPTION %[1]s DISABLE; ALTER SUBSCRIPTION %[1]s SET (slot_name = NONE); DROP SUBSCRIPTION %[1]s", l.Name))
	l.DB.Exec(fmt.Sprintf("CREATE SUBSCRIPTION %s CONNECTION %s PUBLICATION p WITH (connect = false)", l.Name, pgtest.Literal(l.Publisher.Endpoint().ConnInfo())))
}

func TestSubscriptionThatHasLostItsTablesIsNotEnabledOverAGap(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	l := acctest.NewLink(t).Start()
	// No run has seen where it stopped.
	l.StopByHand()
	subscribeAsADumpDoes(l)
	insertRows(l, 10)
	l.Set("enabled = false").Apply().OK()
	l.Plan().Empty().Warns(changesMissed, "public.t is no longer subscribed")

	l.Set("enabled", "copy_data = false").Apply("-replace="+acctest.LinkAddress).Refuses(changesMissed, "has lost its tables and its position")
	refused := l.Apply().Refuses(changesMissed, "public.t is no longer subscribed")
	acctest.Equal(t, l.Catalog("subenabled"), "f")
	l.Set(firstCode(refused, changesMissed)).Apply().OK()
	l.Streams("t").Settled()
}

func TestImportedSubscriptionThatNeverConnectedGetsItsTables(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).SubscribeByHand().Matches("t")
	l.StopByHand()
	subscribeAsADumpDoes(l)
	l.DB.Exec("TRUNCATE t")
	l.Set("enabled = false", "conninfo", "password_wo").Run("import", acctest.LinkAddress, l.Name).OK()
	l.Plan().Empty().Warns(refreshNeeded, "no table is subscribed")
	l.Start("enabled").Settled()
}

func TestDisabledSubscriptionGetsItsPublicationsBackBeforeItReads(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t).Start()
	l.StopByHand()
	l.DB.Exec("ALTER SUBSCRIPTION " + l.Name + " SET PUBLICATION q WITH (refresh = false)")
	insertRows(l, 10)
	l.Start().Settled()
}

func TestSubscriptionThatNothingWillGiveATableSaysSo(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.NeedsPostgreSQL(t, 15)
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t)
	l.Publisher.Exec("ALTER PUBLICATION p DROP TABLE t")
	l.Set("refresh_triggers = { tables = 0 }").Apply().Quiet()
	l.Settled().Destroy().OK()

	l.Set("refresh_triggers").Apply().OK().Warns(refreshNeeded, "no table is subscribed")
	l.Publisher.Exec("ALTER PUBLICATION p ADD TABLE t")
	warned := l.Plan().Warns(refreshNeeded, "no table is subscribed")
	l.Start(firstCode(warned, refreshNeeded)).Settled()
}
