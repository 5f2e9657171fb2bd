package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// forEachRelease runs a test once for each release, all in parallel.
func forEachRelease(t *testing.T, test func(t *testing.T, release tfcli.Release)) {
	t.Parallel()
	pgtest.Long(t)
	acctest.VersionIndependent(t)
	for _, release := range tfcli.Releases {
		t.Run(release.Version, func(t *testing.T) {
			t.Parallel()
			test(t, release)
		})
	}
}

// upgradeProvider switches to the current build, and requires that it has nothing to say or change. It leaves the
// state as the release wrote it.
func upgradeProvider(f *acctest.Fixture) {
	f.T.Helper()
	f.UseBuild(tfcli.Provider)
	f.Plan("-refresh=false").Quiet().Empty()
	f.Plan().Quiet().Empty()
}

func TestCompatibilityOfADestroyWithoutARefresh(t *testing.T) {
	forEachRelease(t, testCompatibilityOfADestroyWithoutARefresh)
}

func testCompatibilityOfADestroyWithoutARefresh(t *testing.T, release tfcli.Release) {
	l := newReleasedLink(t, release)
	l.DB.Exec("CREATE TABLE outgoing (id int)")
	l.Write("outgoing.tf", acctest.IdentityHCL("outgoing", "outgoing", "full")+
		acctest.PublicationHCL("outgoing", "tables = [postgresql_replica_identity.outgoing.table]"))
	l.Start()

	l.UseBuild(tfcli.Provider).Destroy("-refresh=false").OK()
	l.LeavesNothing()
	acctest.Equal(t, l.DB.Strings("SELECT pubname FROM pg_publication"), nil)
	acctest.Equal(t, acctest.IdentityOf(l.DB, "outgoing"), "d")
}

func TestChangelogHasEveryVersion(t *testing.T) {
	t.Parallel()
	versions := []string{tfcli.Version}
	for _, release := range tfcli.Releases {
		versions = append(versions, release.Version)
	}
	changelog := acctest.CheckoutFile(t, "CHANGELOG.md")
	for _, version := range versions {
		if !strings.Contains(changelog, "\n## "+version+"\n") {
			t.Errorf("CHANGELOG.md has no section for %s", version)
		}
	}
}
