package tfcli

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// Release is an earlier version of the provider. Every later version must open what it stored.
type Release struct {
	Version string
	// Build builds the release from the checkout's git history, once per process.
	Build func() (Plugin, error)
}

// The releases.
var (
	Release010 = newRelease("0.1.0", "84682f86a50db0cc2c0dc01ede2d8ee6ac4f5cc0")
	Release020 = newRelease("0.2.0", "77e89cbd124f4118abccedbc65627d5670f60b49")

	Releases = []Release{Release010, Release020}
)

func newRelease(version, commit string) Release {
	build := func() (Plugin, error) { return buildCommit(version, commit) }
	return Release{Version: version, Build: sync.OnceValues(build)}
}

func buildCommit(version, commit string) (Plugin, error) {
	root, err := ModuleRoot()
	if err != nil {
		return Plugin{}, err
	}
	dir, err := pgtest.TempDir("released")
	if err != nil {
		return Plugin{}, err
	}
	archive := filepath.Join(dir, "source.tar")
	out, err := exec.Command("git", "-C", root, "archive", "--output", archive, commit).CombinedOutput()
	if err != nil {
		return Plugin{}, fmt.Errorf("reading version %s from commit %s, which needs a git clone with the full history "+
			"(in a shallow one, run `git fetch --unshallow`): %w\n%s", version, commit, err, out)
	}
	out, err = exec.Command("tar", "-xf", archive, "-C", dir).CombinedOutput()
	if err != nil {
		return Plugin{}, fmt.Errorf("unpacking version %s: %w\n%s", version, err, out)
	}
	// A race in a release can no longer be mended.
	return buildFrom(dir, version, false)
}
