//go:build extras

package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestGuideMigrating(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	e := acctest.OpenExample(t, acctest.MigratingExample)
	incumbent, err := tfcli.Incumbent()
	acctest.Must(t, err)
	f := acctest.FixtureOn(t, e.Shop().DB, incumbent).Remove("versions.tf")
	replaced, beside := e.File("replaced.tf"), e.File("side-by-side.tf")
	former := strings.Replace(replaced, tfcli.Source, tfcli.IncumbentSource, 1)
	f.Config(former).Apply().OK()
	const row = "SELECT oid, xmin FROM pg_publication"
	before, state := f.DB.Value(row), f.Read("terraform.tfstate")

	// Side by side, from a state that also holds a grant.
	forgetful := strings.Replace(beside, "provider = cyrilgdn", "", 1)
	const grantHeader = `resource "postgresql_grant"`
	_, grant, _ := strings.Cut(forgetful, grantHeader)
	f.Config(former + grantHeader + grant).Apply().OK()
	f.Write("cyrilgdn.tf", tfcli.ProviderBlock("cyrilgdn", f.DB.Endpoint()))
	f.Config(beside).Run("init", "-upgrade").OK()
	f.Config(forgetful).Plan().Fails("Invalid resource type", "postgresql_grant")
	onlyDeprecations(f.Config(beside).Apply()).Empty()
	resources, err := f.TF.State()
	acctest.Must(t, err)
	acctest.Equal(t, resources["postgresql_publication.ledger"].ProviderName, tfcli.Source)
	acctest.Equal(t, resources["postgresql_grant.reader"].ProviderName, tfcli.IncumbentSource)

	// Only the source changes.
	f.Remove("cyrilgdn.tf").Write("terraform.tfstate", state).Config(replaced).Run("init", "-upgrade").OK()
	onlyDeprecations(f.Apply()).Empty()
	acctest.Equal(t, strings.Contains(f.Read("terraform.tfstate"), tfcli.IncumbentSource), false)

	// cyrilgdn/postgresql can no longer be installed.
	f.UseBuild(tfcli.Provider).Remove(".terraform.lock.hcl").Write("terraform.tfstate", state)
	if out := e.Script(f, "replace-provider.sh"); !strings.Contains(out, "No changes.") {
		t.Fatalf("want an empty plan:\n%s", out)
	}
	acctest.Equal(t, f.DB.Value(row), before)
}

// cyrilgdn/postgresql leaves alone what a configuration leaves out, so the guide gives ignore_changes for it.
func TestGuideMigratingKeepsWhatWasLeftToOthers(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	incumbent, err := tfcli.Incumbent()
	acctest.Must(t, err)
	f := acctest.FixtureOn(t, pgtest.NewDB(t, acctest.FeedTable), incumbent)
	ours, config := f.Read("versions.tf"), acctest.FeedHCL("kept", "")+acctest.FeedHCL("emptied", "")
	f.Write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.IncumbentSource})).Config(config).Apply().OK()
	f.DB.Exec("ALTER PUBLICATION kept ADD TABLE t; ALTER PUBLICATION kept SET (publish = 'insert'); ALTER PUBLICATION emptied ADD TABLE t")
	f.Plan().Empty()

	f.Write("versions.tf", ours).Config(acctest.FeedHCL("kept", "lifecycle { ignore_changes = [tables, publish] }") + acctest.FeedHCL("emptied", ""))
	f.Plan().Plans(acctest.PublicationChanges(tfcli.Update, "emptied"))
}
