//go:build extras

package acceptance

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestGuideMigrating(t *testing.T) {
	versionIndependent(t)
	t.Parallel()
	e := openExample(t, migratingExample)
	incumbent, err := tfcli.Incumbent()
	must(t, err)
	f := fixtureOn(t, e.shop().db, incumbent).remove("versions.tf").config(e.file("before.tf"))
	f.apply().ok()
	const row = "SELECT oid, xmin FROM pg_publication"
	before, state := f.db.Value(row), f.read("terraform.tfstate")

	f.config(e.file("side-by-side.tf")).write("pgrepl.tf", tfcli.ProviderBlock("pgrepl", f.db.Endpoint())).apply().quiet().empty()
	equal(t, strings.Contains(f.read("terraform.tfstate"), tfcli.IncumbentSource), false)

	f.remove("pgrepl.tf").remove(".terraform.lock.hcl").write("terraform.tfstate", state).config(e.file("replaced.tf"))
	if out := e.script(f, "replace-provider.sh"); !strings.Contains(out, "No changes.") {
		t.Fatalf("want an empty plan:\n%s", out)
	}
	equal(t, f.db.Value(row), before)
}
