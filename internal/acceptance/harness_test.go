package acceptance

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// fixture is a database and a root module whose provider, the built program, logs in to it as the superuser.
type fixture struct {
	t  *testing.T
	db *pgtest.DB
	tf *tfcli.Workspace
}

// newFixture makes a database on the shared server and runs the setup in it.
func newFixture(t *testing.T, setup ...string) *fixture {
	t.Helper()
	return fixtureOn(t, pgtest.NewDB(t, setup...))
}

// fixtureOn makes a module, with no state, for an existing database. Other plugins are installed beside ours.
func fixtureOn(t *testing.T, db *pgtest.DB, others ...tfcli.Plugin) *fixture {
	t.Helper()
	ours, err := tfcli.Provider()
	must(t, err)
	tf, err := tfcli.New(append([]tfcli.Plugin{ours}, others...)...)
	must(t, err)
	t.Cleanup(tf.Close)
	f := &fixture{t: t, db: db.For(t), tf: tf}
	return f.env("TF_CLI_ARGS=-no-color").provider()
}

// provider rewrites provider.tf with further arguments, one each, such as `show_sql = true`.
func (f *fixture) provider(arguments ...string) *fixture {
	f.t.Helper()
	return f.providerAt(f.db.Endpoint(), arguments...)
}

// providerAt is provider for another way in: a role, a relay or a pooler.
func (f *fixture) providerAt(endpoint pgtest.Endpoint, arguments ...string) *fixture {
	f.t.Helper()
	return f.write("provider.tf", tfcli.ProviderBlock("postgresql", endpoint, arguments...))
}

// config rewrites main.tf.
func (f *fixture) config(hcl string) *fixture {
	f.t.Helper()
	return f.write("main.tf", hcl)
}

func (f *fixture) write(name, text string) *fixture {
	f.t.Helper()
	must(f.t, f.tf.Write(name, text))
	return f
}

func (f *fixture) read(name string) string {
	f.t.Helper()
	text, err := f.tf.Read(name)
	must(f.t, err)
	return text
}

func (f *fixture) remove(name string) *fixture {
	f.t.Helper()
	must(f.t, os.Remove(filepath.Join(f.tf.Dir, name)))
	return f
}

// env adds NAME=value entries to the environment of later commands.
func (f *fixture) env(entries ...string) *fixture {
	f.tf.Env = append(f.tf.Env, entries...)
	return f
}

func (f *fixture) outcome(r *tfcli.Result, err error) result {
	f.t.Helper()
	must(f.t, err)
	return result{Result: r, t: f.t}
}

// run runs any command. Without -json the result's Text is what a user sees.
func (f *fixture) run(args ...string) result {
	f.t.Helper()
	return f.outcome(f.tf.Run(args...))
}

// init is needed only for modules and after a change of providers.
func (f *fixture) init() result {
	f.t.Helper()
	return f.outcome(f.tf.Init())
}

func (f *fixture) validate() result {
	f.t.Helper()
	return f.outcome(f.tf.Run("validate", "-json"))
}

func (f *fixture) plan(args ...string) result {
	f.t.Helper()
	return f.outcome(f.tf.Plan(args...))
}

// apply plans and applies. Its result holds the changes and diagnostics of both.
func (f *fixture) apply(args ...string) result {
	f.t.Helper()
	return f.outcome(f.tf.Apply(args...))
}

func (f *fixture) destroy(args ...string) result {
	f.t.Helper()
	return f.apply(append([]string{"-destroy"}, args...)...)
}

// converge applies a configuration, requires the next plan to be empty, and gives the apply's result.
func (f *fixture) converge(hcl string) result {
	f.t.Helper()
	applied := f.config(hcl).apply().ok()
	f.plan().empty()
	return applied
}

// startApply applies in the background. f.outcome(process.Wait()) gives the result.
func (f *fixture) startApply(args ...string) *tfcli.Process {
	f.t.Helper()
	process, err := f.tf.Start(append([]string{"apply", "-json", "-auto-approve"}, args...)...)
	must(f.t, err)
	f.t.Cleanup(process.Kill)
	return process
}

// state gives a resource's attributes as decoded JSON, or nil if it is not in the state.
func (f *fixture) state(address string) map[string]any {
	f.t.Helper()
	resources, err := f.tf.State()
	must(f.t, err)
	if resource := resources[address]; resource != nil {
		return resource.AttributeValues
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// equal compares deeply, and takes an empty slice or map for a nil one.
func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}
