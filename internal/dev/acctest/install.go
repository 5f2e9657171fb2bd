package acctest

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

// RunMake keeps Go's caches in reach, whatever HOME is in env.
func RunMake(t *testing.T, dir string, env []string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.Command("make", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "MAKEFLAGS=")
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"} {
		value, err := exec.Command("go", "env", name).Output()
		Must(t, err)
		cmd.Env = append(cmd.Env, name+"="+strings.TrimSpace(string(value)))
	}
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// UninstalledFixture has no plugin, no HOME and no mirror, so init looks only in its usual folders.
func UninstalledFixture(t *testing.T) *Fixture {
	t.Helper()
	pgtest.SkipInUnitSuite(t)
	tf, err := tfcli.New()
	Must(t, err)
	t.Cleanup(tf.Close)
	tf.Env = slices.DeleteFunc(tf.Env, func(entry string) bool { return strings.HasPrefix(entry, "HOME=") })
	f := &Fixture{T: t, TF: tf, DB: pgtest.NewDB(t)}
	// Should the plugin not be found, this keeps init from looking up the host.
	f.Write("offline.tfrc", `host "terraform.local" { services = {} }`).Env("TF_CLI_CONFIG_FILE=" + filepath.Join(tf.Dir, "offline.tfrc"))
	return f.Provider().Write("versions.tf", tfcli.RequiredProviders(map[string]string{"postgresql": tfcli.Source}))
}
