package acctest

import (
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
	"terraform-provider-postgresql/internal/provider"
)

// RunSteps runs terraform-plugin-testing steps, with a provider block for the database added to each Config.
func RunSteps(t *testing.T, db *pgtest.DB, steps ...resource.TestStep) {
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
		"postgresql": func() (tfprotov6.ProviderServer, error) { //nolint:unparam // The library fixes the signature.
			closeCurrent()
			current = provider.New(tfcli.Version)
			return current.Server(), nil
		},
	}
}

// PlannedAs requires that a step's plan has this action for the resource.
func PlannedAs(address string, action plancheck.ResourceActionType) resource.ConfigPlanChecks {
	return resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(address, action)}}
}
