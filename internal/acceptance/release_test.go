//go:build extras

package acceptance

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const releasePrefix = "terraform-provider-postgresql_" + tfcli.Version + "_"

func TestReleaseIsSignedAndRuns(t *testing.T) {
	t.Parallel()
	// Each further platform compiles every dependency again, so only `make test-release` builds them all.
	platforms, targets := []string{tfcli.Platform}, tfcli.Platform
	if os.Getenv("PGREPL_ALL_TARGETS") != "" {
		platforms, targets = []string{"darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64", "windows_amd64", "windows_arm64"}, ""
	}
	keys := newKeyring(t)
	checkout := untaggedCheckout(t)
	if out, err := acctest.RunMake(t, checkout, []string{keys.env}, "release", "GPG_FINGERPRINT="+keys.generate(), "TARGETS="+targets); err != nil {
		t.Fatalf("make release: %v\n%s", err, out)
	}
	path := func(suffix string) string { return filepath.Join(checkout, "dist", releasePrefix+suffix) }
	read := func(suffix string) []byte {
		data, err := os.ReadFile(path(suffix))
		acctest.Must(t, err)
		return data
	}

	keys.gpg("--verify", path("SHA256SUMS.sig"), path("SHA256SUMS"))
	acctest.Equal(t, bytes.HasPrefix(read("SHA256SUMS.sig"), []byte("-----")), false)
	acctest.Equal(t, acctest.Holds(string(read("manifest.json")), `"protocol_versions": ["6.0"]`), true)
	files := []string{"manifest.json"}
	for _, platform := range platforms {
		files = append(files, platform+".zip")
		requireStaticProgram(t, path(platform+".zip"), platform)
	}
	var sums []string
	for _, file := range files {
		sums = append(sums, fmt.Sprintf("%x  %s\n", sha256.Sum256(read(file)), releasePrefix+file))
	}
	acctest.Equal(t, slices.Sorted(strings.Lines(string(read("SHA256SUMS")))), slices.Sorted(slices.Values(sums)))

	bundled := tfcli.Platform + ".zip"
	f := acctest.UninstalledFixture(t).Env("PATH=")
	f.Write(filepath.Join("terraform.d", "plugins", tfcli.Source, releasePrefix+bundled), string(read(bundled)))
	f.RunMainJob()
	// A plugin that came from `make install` and not from the zip would be a link.
	installed, err := os.Lstat(filepath.Join(f.TF.Dir, ".terraform", "providers", tfcli.Source, tfcli.Version, tfcli.Platform))
	acctest.Must(t, err)
	acctest.Equal(t, installed.IsDir(), true)
}

func TestReleaseNeedsAKey(t *testing.T) {
	t.Parallel()
	keys := newKeyring(t)
	checkout := untaggedCheckout(t)
	for fingerprint, want := range map[string]string{"": "GPG_FINGERPRINT=", "0123456789ABCDEF": "no secret key 0123456789ABCDEF"} {
		out, err := acctest.RunMake(t, checkout, []string{keys.env}, "release", "GPG_FINGERPRINT="+fingerprint)
		if err == nil || !strings.Contains(out, want) {
			t.Errorf("with the key %q, want a failure that says %q; got %v\n%s", fingerprint, want, err, out)
		}
	}
}

func requireStaticProgram(t *testing.T, zipPath, platform string) {
	t.Helper()
	archive, err := zip.OpenReader(zipPath)
	acctest.Must(t, err)
	defer archive.Close()
	goos, goarch, _ := strings.Cut(platform, "_")
	name := "terraform-provider-postgresql_v" + tfcli.Version
	if goos == "windows" {
		name += ".exe"
	}
	program, err := fs.ReadFile(archive, name)
	acctest.Must(t, err)
	info, err := buildinfo.Read(bytes.NewReader(program))
	acctest.Must(t, err)
	for key, value := range map[string]string{"GOOS": goos, "GOARCH": goarch, "CGO_ENABLED": "0"} {
		if !slices.Contains(info.Settings, debug.BuildSetting{Key: key, Value: value}) {
			t.Errorf("%s was not built with %s=%s", zipPath, key, value)
		}
	}
}

// untaggedCheckout copies what a release is built from into a repository with one commit, no tag and no remote.
func untaggedCheckout(t *testing.T) string {
	t.Helper()
	root, err := tfcli.ModuleRoot()
	acctest.Must(t, err)
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", `
		cp -Rp main.go go.mod go.sum internal scripts GNUmakefile LICENSE .gitignore .goreleaser.yml terraform-registry-manifest.json "$0"
		cd "$0"; git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm Release`, dir)
	cmd.Dir, cmd.Env = root, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("copying the checkout: %v\n%s", err, out)
	}
	return dir
}

// keyring is a throw-away GnuPG home.
type keyring struct {
	t   *testing.T
	env string
}

func newKeyring(t *testing.T) keyring {
	t.Helper()
	// The path of t.TempDir is too long for the agent's socket. The agent ends when its directory goes.
	dir, err := pgtest.TempDir("gpg")
	acctest.Must(t, err)
	t.Cleanup(func() { acctest.Must(t, os.RemoveAll(dir)) })
	return keyring{t: t, env: "GNUPGHOME=" + dir}
}

func (k keyring) gpg(args ...string) string {
	k.t.Helper()
	cmd := exec.Command("gpg", append([]string{"--batch"}, args...)...)
	cmd.Env = append(os.Environ(), k.env)
	out, err := cmd.CombinedOutput()
	if err != nil {
		k.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// generate makes a signing key and gives its fingerprint.
func (k keyring) generate() string {
	k.t.Helper()
	k.gpg("--passphrase", "", "--quick-generate-key", "Throw-away key", "rsa2048", "sign", "1d")
	return regexp.MustCompile(`(?m)^fpr:+(\w+):`).FindStringSubmatch(k.gpg("--with-colons", "--list-secret-keys"))[1]
}
