package tfcli

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// The first release, whose state every later one must read.
const (
	releasedVersion = "0.1.0"
	releasedCommit  = "84682f86a50db0cc2c0dc01ede2d8ee6ac4f5cc0"
)

// ReleasedProvider is this project's first release, built from the checkout's git history once per process.
func ReleasedProvider() (Plugin, error) { return buildReleasedProvider() }

var buildReleasedProvider = sync.OnceValues(func() (Plugin, error) {
	root, err := ModuleRoot()
	if err != nil {
		return Plugin{}, err
	}
	dir, err := pgtest.TempDir("released")
	if err != nil {
		return Plugin{}, err
	}
	archive := filepath.Join(dir, "source.tar")
	out, err := exec.Command("git", "-C", root, "archive", "--output", archive, releasedCommit).CombinedOutput()
	if err != nil {
		return Plugin{}, fmt.Errorf("reading version %s from commit %s, which needs a git clone with the full history "+
			"(in a shallow one, run `git fetch --unshallow`): %w\n%s", releasedVersion, releasedCommit, err, out)
	}
	out, err = exec.Command("tar", "-xf", archive, "-C", dir).CombinedOutput()
	if err != nil {
		return Plugin{}, fmt.Errorf("unpacking version %s: %w\n%s", releasedVersion, err, out)
	}
	return buildFrom(dir, releasedVersion)
})
