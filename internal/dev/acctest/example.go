package acctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// Checkout is the top of the repository, seen from internal/acceptance, where the tests run.
const Checkout = "../.."

// CheckoutFile reads a file of the repository.
func CheckoutFile(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Checkout, filepath.Join(path...)))
	Must(t, err)
	return string(text)
}

// Example is one directory of examples/. Its test fails unless it uses every file there.
type Example struct {
	T    *testing.T
	dir  string
	used map[string]bool
}

// OpenExample opens a directory of examples/ for one test.
func OpenExample(t *testing.T, dir string) *Example {
	t.Helper()
	e := &Example{T: t, dir: dir, used: map[string]bool{}}
	entries, err := os.ReadDir(filepath.Join(Checkout, "examples", dir))
	Must(t, err)
	t.Cleanup(func() {
		for _, entry := range entries {
			if IsExampleFile(entry) && !e.used[entry.Name()] && !t.Failed() && !t.Skipped() {
				t.Errorf("no test uses examples/%s/%s", dir, entry.Name())
			}
		}
	})
	return e
}

// IsExampleFile leaves out what running terraform in the directory would add.
func IsExampleFile(entry os.DirEntry) bool {
	isState, _ := filepath.Match("terraform.tfstate*", entry.Name())
	return !entry.IsDir() && entry.Name()[0] != '.' && !isState
}

// File reads one of the example's files, and marks it as used.
func (e *Example) File(name string) string {
	e.T.Helper()
	e.used[name] = true
	return CheckoutFile(e.T, "examples", e.dir, name)
}

// Shop makes a database on the shared server with the examples' tables, and runs the setup in it.
func (e *Example) Shop(setup ...string) *Fixture {
	e.T.Helper()
	return NewFixture(e.T, append([]string{CheckoutFile(e.T, "examples", "schema.sql")}, setup...)...)
}

// OwnShop is Shop on a server of its own, for examples that name a database, role or slot.
func (e *Example) OwnShop(options pgtest.Options, setup ...string) *Fixture {
	e.T.Helper()
	database, err := pgtest.NewServer(e.T, options).CreateDatabase("shop", append([]string{CheckoutFile(e.T, "examples", "schema.sql")}, setup...)...)
	Must(e.T, err)
	return FixtureOn(e.T, database.For(e.T))
}

// Script runs a shell example in the fixture's module, stops it at its first failure, and answers its questions.
func (e *Example) Script(f *Fixture, name string) string {
	e.T.Helper()
	return e.Shell(f, e.File(name))
}

// Shell is Script for commands that are in no file.
func (e *Example) Shell(f *Fixture, commands string) string {
	e.T.Helper()
	cmd := exec.CommandContext(e.T.Context(), "sh", "-ec", "terraform() { \"$0\" \"$@\"; }\n"+commands, CLI.Path)
	cmd.Dir = f.TF.Dir
	cmd.Env = append([]string{
		"TF_CLI_ARGS_apply=-auto-approve", "TF_CLI_ARGS_destroy=-auto-approve", "TF_CLI_ARGS_state_replace_provider=-auto-approve",
	}, f.TF.Env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		e.T.Fatalf("%s: %v\n%s", commands, err, out)
	}
	return string(out)
}

// The tests of these directories need other programs, and so the build tag extras.
const (
	BastionExample   = "guides/bastion"
	MigratingExample = "guides/migrating"
	UpgradeExample   = "guides/upgrade"
)

// ShopRowsSQL fills the examples' tables.
const ShopRowsSQL = `INSERT INTO sales.customers (name, region, tax_id) VALUES ('a', 'eu', 'secret'), ('b', 'us', 'secret');
		INSERT INTO sales.orders (customer_id, total) VALUES (1, 10); INSERT INTO sales.page_views VALUES ('/', 1)`
