package acceptance

import (
	"regexp"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

// Given a version with a patch, as go.mod has, setup-go installs that very patch.
func TestWorkflowsTakeTheNewestPatchOfGo(t *testing.T) {
	t.Parallel()
	minor := regexp.MustCompile(`(?m)^go (\d+\.\d+)`).FindStringSubmatch(acctest.CheckoutFile(t, "go.mod"))[1]
	for _, name := range []string{"release.yml", "scheduled.yml", "test.yml"} {
		if !acctest.Holds(acctest.CheckoutFile(t, ".github", "workflows", name), `go-version: "`+minor+`" check-latest: true`) {
			t.Errorf("%s must set go-version to %q, the minor version in go.mod, with check-latest", name, minor)
		}
	}
}
