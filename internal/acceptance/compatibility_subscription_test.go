package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// newReleasedLink is a link whose commands run the release.
func newReleasedLink(t *testing.T, release tfcli.Release) *acctest.Link {
	t.Helper()
	acctest.NeedsCLI(t, 11)
	l := acctest.NewLinkFromOwnServer(t)
	l.UseBuild(release.Build)
	return l
}

func TestCompatibilityOfASubscription(t *testing.T) {
	forEachRelease(t, testCompatibilityOfASubscription)
}

func testCompatibilityOfASubscription(t *testing.T, release tfcli.Release) {
	l := newReleasedLink(t, release).Start("password_wo_version = 1", "binary = true", `comment = "ours"`, "wait_for_sync = true")
	before := l.Catalog("oid, subslotname")

	upgradeProvider(l.Fixture)

	role := l.Replicator()
	l.Via(role).Set("password_wo_version = 2", `publications = ["p", "q"]`).Apply().Quiet().Plans(acctest.LinkUpdate)
	l.Streams("t", "u").Settled()
	acctest.Equal(t, l.Catalog("oid, subslotname"), before)
	acctest.Equal(t, acctest.Holds(l.Catalog("subconninfo"), role.User), true)

	l.Destroy().OK()
	l.LeavesNothing()
}

func TestCompatibilityOfAnImportedSubscription(t *testing.T) {
	forEachRelease(t, testCompatibilityOfAnImportedSubscription)
}

func testCompatibilityOfAnImportedSubscription(t *testing.T, release tfcli.Release) {
	// These arguments plan an update, unless private state says that the subscription was imported.
	l := newReleasedLink(t, release).SubscribeByHand().Set("password_wo_version = 1", "copy_data = false", "wait_for_sync = true")
	l.Run("import", acctest.LinkAddress, l.Name).Quiet()
	before := l.Settled().Catalog("oid, xmin")

	upgradeProvider(l.Fixture)

	l.Apply().Quiet().Empty()
	acctest.Equal(t, l.Settled().Catalog("oid, xmin"), before)
	l.Set("binary = true").Apply().Quiet().Plans(acctest.LinkUpdate)
	acctest.Equal(t, l.Streams("t").Settled().Catalog("subbinary"), "t")

	l.Destroy().OK()
	l.LeavesNothing()
}

func TestCompatibilityOfASubscriptionThatIsOwedARefresh(t *testing.T) {
	forEachRelease(t, testCompatibilityOfASubscriptionThatIsOwedARefresh)
}

func testCompatibilityOfASubscriptionThatIsOwedARefresh(t *testing.T, release tfcli.Release) {
	const subscribedTables = "SELECT srrelid::regclass::text FROM pg_subscription_rel ORDER BY 1"
	l := newReleasedLink(t, release).Start()
	l.Publisher.Exec("ALTER PUBLICATION p ADD TABLE u")
	l.Set("enabled = false", "refresh_triggers = { round = 2 }").Apply().Quiet()
	acctest.Equal(t, l.DB.Strings(subscribedTables), []string{"t"})

	upgradeProvider(l.Fixture)

	// Only private state tells that a refresh is owed.
	l.Set("enabled").Apply().Quiet().Plans(acctest.LinkUpdate)
	acctest.Equal(t, l.DB.Strings(subscribedTables), []string{"t", "u"})
	l.Streams("t", "u").Settled()

	l.Destroy().OK()
	l.LeavesNothing()
}

func TestCompatibilityOfASubscriptionWhoseWaitFailed(t *testing.T) {
	forEachRelease(t, testCompatibilityOfASubscriptionWhoseWaitFailed)
}

func testCompatibilityOfASubscriptionWhoseWaitFailed(t *testing.T, release tfcli.Release) {
	l := newReleasedLink(t, release).Set(`publications = ["p", "q"]`, "wait_for_sync = true", `timeouts = { create = "5s" }`)
	l.DB.Exec("ALTER TABLE u ADD CONSTRAINT never CHECK (false)")
	l.Apply().Fails("public.u")
	l.DB.Exec("ALTER TABLE u DROP CONSTRAINT never")
	before := l.Streams("t", "u").Catalog("oid")

	// This is the step that the changelog gives for a tainted subscription.
	l.UseBuild(tfcli.Provider).Plan().Warns(copyIntoFilled, "will be refused", "terraform untaint")
	l.Run("untaint", acctest.LinkAddress).OK()
	// Only private state tells that the wait is still owed.
	l.Apply().Quiet().Plans(acctest.LinkUpdate)
	acctest.Equal(t, l.Streams("t", "u").Settled().Catalog("oid"), before)

	l.Destroy().OK()
	l.LeavesNothing()
}

func TestCompatibilityOfASubscriptionWhoseTablesWereReplaced(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	l := newReleasedLink(t, tfcli.Release020).Start(`publications = ["p", "q"]`, "wait_for_sync = true")
	// The release notes that t was replaced. Of u it has only the OID.
	l.DB.Exec("DROP TABLE t; CREATE TABLE t (id int PRIMARY KEY, s text)")
	l.Apply("-refresh-only").OK()
	l.DB.Exec("DROP TABLE u; CREATE TABLE u (id int PRIMARY KEY, s text)")

	l.UseBuild(tfcli.Provider).Plan().Warns(changesMissed, "public.t has been replaced").Warns(changesMissed, "public.u has been replaced")
	l.Set(`recopy = { t = "1", u = "1" }`).Apply().OK()
	l.Streams("t", "u").Settled()
}

func TestCompatibilityOfAPausedSubscription(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 15)
	l := newReleasedLink(t, tfcli.Release020).Start("disable_on_error = true", "wait_for_sync = true")
	l.DB.Exec("INSERT INTO t VALUES (100, 'in the way')")
	l.Publisher.Exec("INSERT INTO t VALUES (100, 'sent')")
	l.DB.WaitFor(acctest.LinkCatalog("subenabled"), "f")
	l.DB.Exec("DELETE FROM t WHERE id = 100; ALTER SUBSCRIPTION " + l.Name + " ENABLE")
	l.Streams("t").Set("enabled = false").Apply().Quiet()

	// The server has counted an error, so only private state tells that disable_on_error did not stop the subscription.
	upgradeProvider(l.Fixture)

	l.Set("enabled").Apply().Quiet().Plans(acctest.LinkUpdate)
	l.Streams("t")
}

func TestCompatibilityOfARecopyThatFailedAfterEmptyingItsTable(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	acctest.NeedsPostgreSQL(t, 16)
	l := newReleasedLink(t, tfcli.Release020)
	owner := asOrdinaryOwner(l)
	l.Start("wait_for_sync = true")
	l.DB.Exec("UPDATE t SET s = 'wrong'")
	relay := pgtest.NewRelay(t, owner, 0)
	relay.CutBefore("DROP TABLE")
	l.Set(`recopy = { t = "1" }`).ProviderAt(relay.Endpoint).Apply().Fails("public.t may have been emptied")

	// With the entry gone, only private state names the table.
	l.Set("recopy").ProviderAt(owner).UseBuild(tfcli.Provider).Apply().Plans(acctest.LinkUpdate).Warns(tableEmptied, "public.t")
	l.Streams("t").Settled()
}

func TestCompatibilityOfARecopyWhoseWaitFailed(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	l := newReleasedLink(t, tfcli.Release020).Start()
	l.DB.Exec("ALTER TABLE t ADD CONSTRAINT never CHECK (false) NOT VALID")
	l.Set(`recopy = { t = "1" }`, `timeouts = { update = "5s" }`).Apply().Refuses(linkNotRunning, "The wait for the new copy failed")
	l.DB.Exec("ALTER TABLE t DROP CONSTRAINT never")
	l.Matches("t")

	// Only private state tells that no apply has seen the copy finish.
	l.UseBuild(tfcli.Provider).Apply().Quiet().Plans(acctest.LinkUpdate)
	l.Streams("t").Settled()
}
