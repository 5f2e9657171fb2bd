package acceptance

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathInstallIsFoundFromAnyDirectory(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	root, err := tfcli.ModuleRoot()
	must(t, err)
	home := t.TempDir()
	out, err := runMake(t, root, []string{"HOME=" + home}, "install")
	if err != nil || !strings.Contains(out, tfcli.Source) {
		t.Fatalf("make install: %v\n%s", err, out)
	}

	f := uninstalledFixture(t).env("HOME=" + home)
	f.runMainJob()
}

// runMake keeps Go's caches in reach, whatever HOME is in env.
func runMake(t *testing.T, dir string, env []string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.Command("make", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "MAKEFLAGS=")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"} {
		value, err := exec.Command("go", "env", name).Output()
		must(t, err)
		cmd.Env = append(cmd.Env, name+"="+strings.TrimSpace(string(value)))
	}
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// uninstalledFixture has no plugin, no HOME and no mirror, so init looks only in its usual folders.
func uninstalledFixture(t *testing.T) *fixture {
	t.Helper()
	tf, err := tfcli.New()
	must(t, err)
	t.Cleanup(tf.Close)
	tf.Env = slices.DeleteFunc(tf.Env, func(entry string) bool { return strings.HasPrefix(entry, "HOME=") })
	f := &fixture{t: t, tf: tf, db: pgtest.NewDB(t)}
	// Should the plugin not be found, this keeps init from looking up the host.
	f.write("offline.tfrc", `host "terraform.local" { services = {} }`).env("TF_CLI_CONFIG_FILE=" + filepath.Join(tf.Dir, "offline.tfrc"))
	return f.provider().write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.Source}))
}

// runMainJob publishes a table without a key, and sees an UPDATE reach a subscriber.
func (f *fixture) runMainJob() {
	f.t.Helper()
	f.db.Exec("CREATE TABLE orders AS SELECT 1 AS id, 'new' AS status")
	f.init().ok().says(tfcli.Source + " v" + tfcli.Version)
	f.converge(`
		resource "postgresql_replica_identity" "orders" {
			table = "public.orders"
			mode  = "full"
		}
		resource "postgresql_publication" "orders" {
			name   = "orders_feed"
			tables = [postgresql_replica_identity.orders.table]
		}`)
	subscriber := f.db.Subscribe("orders_feed")
	f.db.Exec("UPDATE orders SET status = 'paid'")
	subscriber.WaitFor("TABLE orders", "1|paid")
}
