package acctest

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// Fixture is a database and a root module whose provider, the built program, logs in to it as the superuser.
type Fixture struct {
	T  *testing.T
	DB *pgtest.DB
	TF *tfcli.Workspace
}

// NewFixture makes a database on the shared server and runs the setup in it.
func NewFixture(t *testing.T, setup ...string) *Fixture {
	t.Helper()
	return FixtureOn(t, pgtest.NewDB(t, setup...))
}

// FixtureOn makes a module, with no state, for an existing database. Other plugins are installed beside ours.
func FixtureOn(t *testing.T, db *pgtest.DB, others ...tfcli.Plugin) *Fixture {
	t.Helper()
	ours, err := tfcli.Provider()
	Must(t, err)
	tf, err := tfcli.New(append([]tfcli.Plugin{ours}, others...)...)
	Must(t, err)
	t.Cleanup(tf.Close)
	// Nothing reads the result of a killed command, and an example's script runs terraform by itself.
	t.Cleanup(func() {
		if !t.Failed() {
			Must(t, tf.DataRaces())
		}
	})
	f := &Fixture{T: t, DB: db.For(t), TF: tf}
	return f.Env("TF_CLI_ARGS=-no-color").Env(tfcli.QuickStart...).Provider()
}

// UseBuild has later commands run another build of the provider, such as tfcli.Release020.Build, on the same state.
func (f *Fixture) UseBuild(build func() (tfcli.Plugin, error)) *Fixture {
	f.T.Helper()
	plugin, err := build()
	Must(f.T, err)
	Must(f.T, f.TF.Install(plugin))
	return f
}

// Provider rewrites provider.tf with further arguments, one each, such as `show_sql = true`.
func (f *Fixture) Provider(arguments ...string) *Fixture {
	f.T.Helper()
	return f.ProviderAt(f.DB.Endpoint(), arguments...)
}

// ProviderAt is Provider for another way in: a role, a relay or a pooler.
func (f *Fixture) ProviderAt(endpoint pgtest.Endpoint, arguments ...string) *Fixture {
	f.T.Helper()
	return f.Write("provider.tf", tfcli.ProviderBlock("postgresql", endpoint, arguments...))
}

// Config rewrites main.tf.
func (f *Fixture) Config(hcl string) *Fixture {
	f.T.Helper()
	return f.Write("main.tf", hcl)
}

// Write creates or replaces a file of the module.
func (f *Fixture) Write(name, text string) *Fixture {
	f.T.Helper()
	Must(f.T, f.TF.Write(name, text))
	return f
}

// Read gives a file of the module.
func (f *Fixture) Read(name string) string {
	f.T.Helper()
	text, err := f.TF.Read(name)
	Must(f.T, err)
	return text
}

// Remove deletes a file of the module.
func (f *Fixture) Remove(name string) *Fixture {
	f.T.Helper()
	Must(f.T, os.Remove(filepath.Join(f.TF.Dir, name)))
	return f
}

// Env adds NAME=value entries to the environment of later commands.
func (f *Fixture) Env(entries ...string) *Fixture {
	f.TF.Env = append(f.TF.Env, entries...)
	return f
}

// Outcome makes a Result of what a Workspace or a Process returned, and ends the test if the command could not run.
func (f *Fixture) Outcome(r *tfcli.Result, err error) Result {
	f.T.Helper()
	Must(f.T, err)
	result := newResult(f.T, r)
	result.requireDocumentedVerdicts()
	return result
}

// Run runs any command. Without -json the result's Text is what a user sees.
func (f *Fixture) Run(args ...string) Result {
	f.T.Helper()
	return f.Outcome(f.TF.Run(args...))
}

// Init is needed only for modules and after a change of providers.
func (f *Fixture) init() Result {
	f.T.Helper()
	return f.Outcome(f.TF.Init())
}

// Validate runs validate.
func (f *Fixture) Validate() Result {
	f.T.Helper()
	return f.Outcome(f.TF.Run("validate", "-json"))
}

// Plan runs plan.
func (f *Fixture) Plan(args ...string) Result {
	f.T.Helper()
	return f.Outcome(f.TF.Plan(args...))
}

// Apply plans and applies. Its result holds the changes and diagnostics of both.
func (f *Fixture) Apply(args ...string) Result {
	f.T.Helper()
	return f.Outcome(f.TF.Apply(args...))
}

// Destroy plans and applies the removal of every resource.
func (f *Fixture) Destroy(args ...string) Result {
	f.T.Helper()
	return f.Apply(append([]string{"-destroy"}, args...)...)
}

// Converge applies a configuration, requires the next plan to be empty, and gives the apply's result.
func (f *Fixture) Converge(hcl string) Result {
	f.T.Helper()
	applied := f.Config(hcl).Apply().OK()
	f.Plan().Empty()
	return applied
}

// StartApply applies in the background. f.Outcome(process.Wait()) gives the result.
func (f *Fixture) StartApply(args ...string) *tfcli.Process {
	f.T.Helper()
	process, err := f.TF.Start(append([]string{"apply", "-json", "-auto-approve"}, args...)...)
	Must(f.T, err)
	f.T.Cleanup(process.Kill)
	return process
}

// State gives a resource's attributes as decoded JSON, or nil if it is not in the state.
func (f *Fixture) State(address string) map[string]any {
	f.T.Helper()
	resources, err := f.TF.State()
	Must(f.T, err)
	if resource := resources[address]; resource != nil {
		return resource.AttributeValues
	}
	return nil
}

// ProviderOnly writes a provider block that has these arguments and no others.
func (f *Fixture) ProviderOnly(arguments ...string) *Fixture {
	return f.Write("provider.tf", "provider \"postgresql\" {\n"+strings.Join(arguments, "\n")+"\n}\n")
}

// LoginByVariables replaces the fixture's provider block with PG* variables.
func (f *Fixture) LoginByVariables(sslmode string) *Fixture {
	e := f.DB.Endpoint()
	return f.Remove("provider.tf").Env("PGHOST="+e.Host, "PGPORT="+strconv.Itoa(e.Port), "PGDATABASE="+e.Database,
		"PGUSER="+e.User, "PGPASSWORD="+e.Password, "PGSSLMODE="+sslmode)
}

// WithSource gives a module with the provider installed under a source address that the configuration must name.
func (f *Fixture) WithSource(source string) *Fixture {
	f.T.Helper()
	plugin, err := tfcli.Provider()
	Must(f.T, err)
	if source == plugin.Source {
		return f.Remove("versions.tf")
	}
	plugin.Source = source
	return FixtureOn(f.T, f.DB, plugin).Remove("versions.tf")
}
