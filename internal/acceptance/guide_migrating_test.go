//go:build extras

package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestGuideMigrating(t *testing.T) {
	acctest.VersionIndependent(t)
	t.Parallel()
	e := acctest.OpenExample(t, acctest.MigratingExample)
	incumbent, err := tfcli.Incumbent()
	acctest.Must(t, err)
	f := acctest.FixtureOn(t, e.Shop().DB, incumbent).Remove("versions.tf").Config(e.File("before.tf"))
	f.Apply().OK()
	const row = "SELECT oid, xmin FROM pg_publication"
	before, state := f.DB.Value(row), f.Read("terraform.tfstate")

	f.Config(e.File("side-by-side.tf")).Write("pgrepl.tf", tfcli.ProviderBlock("pgrepl", f.DB.Endpoint())).Apply().Quiet().Empty()
	acctest.Equal(t, strings.Contains(f.Read("terraform.tfstate"), tfcli.IncumbentSource), false)

	f.Remove("pgrepl.tf").Remove(".terraform.lock.hcl").Write("terraform.tfstate", state).Config(e.File("replaced.tf"))
	if out := e.Script(f, "replace-provider.sh"); !strings.Contains(out, "No changes.") {
		t.Fatalf("want an empty plan:\n%s", out)
	}
	acctest.Equal(t, f.DB.Value(row), before)
}
