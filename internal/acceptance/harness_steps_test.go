package acceptance

import (
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/provider"
)

// runSteps runs terraform-plugin-testing steps, with a provider block for the database added to each Config.
func runSteps(t *testing.T, db *pgtest.DB, steps ...resource.TestStep) {
	t.Helper()
	steps = slices.Clone(steps)
	for i := range steps {
		if steps[i].Config != "" {
			steps[i].Config = tfcli.ProviderBlock("postgresql", db.Endpoint()) + steps[i].Config
		}
	}
	resource.Test(t, resource.TestCase{ProtoV6ProviderFactories: providerFactories(t), Steps: steps})
}

// providerFactories serves the provider from this process. Each command gets a new one, and nothing ends the one
// before, so its connections are closed here.
func providerFactories(t *testing.T) map[string]func() (tfprotov6.ProviderServer, error) {
	var current *provider.Provider
	closeCurrent := func() {
		if current != nil {
			current.Close()
		}
	}
	t.Cleanup(closeCurrent)
	return map[string]func() (tfprotov6.ProviderServer, error){
		"postgresql": func() (tfprotov6.ProviderServer, error) {
			closeCurrent()
			current = provider.New(tfcli.Version)
			return current.Server(), nil
		},
	}
}

func TestMainPathClosedProviderLeavesNoSession(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	db := pgtest.NewDB(t)
	t.Cleanup(func() {
		db.WaitFor(`SELECT pid FROM pg_stat_activity
			WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()`)
	})
	runSteps(t, db, resource.TestStep{
		Config:        `resource "postgresql_publication" "p" { name = "p" }`,
		PostApplyFunc: func() { equal(t, db.Value("SELECT pubname FROM pg_publication"), "p") },
	})
	equal(t, db.Strings("SELECT pubname FROM pg_publication"), nil)
}
