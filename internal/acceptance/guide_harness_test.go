package acceptance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// checkout is the top of the repository, seen from this package.
const checkout = "../.."

func checkoutFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, filepath.Join(path...)))
	must(t, err)
	return string(text)
}

// example is one directory of examples/. Its test fails unless it uses every file there.
type example struct {
	t    *testing.T
	dir  string
	used map[string]bool
}

func openExample(t *testing.T, dir string) *example {
	t.Helper()
	e := &example{t: t, dir: dir, used: map[string]bool{}}
	entries, err := os.ReadDir(filepath.Join(checkout, "examples", dir))
	must(t, err)
	t.Cleanup(func() {
		for _, entry := range entries {
			if isExampleFile(entry) && !e.used[entry.Name()] && !t.Failed() && !t.Skipped() {
				t.Errorf("no test uses examples/%s/%s", dir, entry.Name())
			}
		}
	})
	return e
}

// isExampleFile leaves out what running terraform in the directory would add.
func isExampleFile(entry os.DirEntry) bool {
	isState, _ := filepath.Match("terraform.tfstate*", entry.Name())
	return !entry.IsDir() && entry.Name()[0] != '.' && !isState
}

func (e *example) file(name string) string {
	e.t.Helper()
	e.used[name] = true
	return checkoutFile(e.t, "examples", e.dir, name)
}

// shop makes a database on the shared server with the examples' tables, and runs the setup in it.
func (e *example) shop(setup ...string) *fixture {
	e.t.Helper()
	return newFixture(e.t, append([]string{checkoutFile(e.t, "examples", "schema.sql")}, setup...)...)
}

// ownShop is shop on a server of its own, for examples that name a database, role or slot.
func (e *example) ownShop(options pgtest.Options, setup ...string) *fixture {
	e.t.Helper()
	database, err := pgtest.NewServer(e.t, options).CreateDatabase("shop", append([]string{checkoutFile(e.t, "examples", "schema.sql")}, setup...)...)
	must(e.t, err)
	return fixtureOn(e.t, database.For(e.t))
}

// script runs a shell example in the fixture's module, stops it at its first failure, and answers its questions.
func (e *example) script(f *fixture, name string) string {
	e.t.Helper()
	cmd := exec.CommandContext(e.t.Context(), "sh", "-ec", "terraform() { \"$0\" \"$@\"; }\n"+e.file(name), cli.Path)
	cmd.Dir = f.tf.Dir
	cmd.Env = append([]string{
		"TF_CLI_ARGS_apply=-auto-approve", "TF_CLI_ARGS_destroy=-auto-approve", "TF_CLI_ARGS_state_replace_provider=-auto-approve",
	}, f.tf.Env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		e.t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}

// loginByVariables replaces the fixture's provider block with PG* variables.
func (f *fixture) loginByVariables(sslmode string) *fixture {
	e := f.db.Endpoint()
	return f.remove("provider.tf").env("PGHOST="+e.Host, "PGPORT="+strconv.Itoa(e.Port), "PGDATABASE="+e.Database,
		"PGUSER="+e.User, "PGPASSWORD="+e.Password, "PGSSLMODE="+sslmode)
}

// withSource gives a module with the provider installed under a source address that the configuration must name.
func (f *fixture) withSource(source string) *fixture {
	f.t.Helper()
	plugin, err := tfcli.Provider()
	must(f.t, err)
	if source == plugin.Source {
		return f.remove("versions.tf")
	}
	plugin.Source = source
	return fixtureOn(f.t, f.db, plugin).remove("versions.tf")
}

func conninfoWithoutPassword(e pgtest.Endpoint) string {
	return fmt.Sprintf("host=%s port=%d dbname=%s user=%s sslmode=disable", e.Host, e.Port, e.Database, e.User)
}
