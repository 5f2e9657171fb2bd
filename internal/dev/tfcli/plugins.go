package tfcli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/version"
)

// The source addresses and versions under which providers are installed.
const (
	Source           = "terraform.local/pgrepl/postgresql"
	Version          = version.Current
	IncumbentSource  = "registry.terraform.io/cyrilgdn/postgresql"
	IncumbentVersion = "1.26.0"
)

// Platform names this machine as Terraform's plugin folders do.
const Platform = runtime.GOOS + "_" + runtime.GOARCH

// Plugin is a provider's program and the address that configurations know it by.
type Plugin struct {
	Source  string
	Version string
	Program string
}

// Provider is this project's provider, built from the checkout once per process. It has the race detector if this
// process does.
func Provider() (Plugin, error) { return buildProvider() }

var buildProvider = sync.OnceValues(func() (Plugin, error) {
	root, err := ModuleRoot()
	if err != nil {
		return Plugin{}, err
	}
	return buildFrom(root, Version, raceDetector)
})

func buildFrom(sourceDir, sourceVersion string, detectRaces bool) (Plugin, error) {
	if pgtest.InUnitSuite() {
		return Plugin{}, pgtest.ErrUnitSuite
	}
	dir, err := pgtest.TempDir("provider")
	if err != nil {
		return Plugin{}, err
	}
	program := filepath.Join(dir, "terraform-provider-postgresql")
	flag, cgo := "-ldflags=-s -w", "CGO_ENABLED=0"
	if detectRaces {
		flag, cgo = "-race", "CGO_ENABLED=1"
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", flag, "-o", program, ".")
	cmd.Dir = sourceDir
	cmd.Env = append(os.Environ(), cgo)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return Plugin{}, fmt.Errorf("building version %s of the provider: %w\n%s", sourceVersion, err, out)
	}
	return Plugin{Source: Source, Version: sourceVersion, Program: program}, nil
}

// Incumbent is cyrilgdn/postgresql, from $PGREPL_INCUMBENT.
func Incumbent() (Plugin, error) {
	program := os.Getenv("PGREPL_INCUMBENT")
	if program == "" {
		return Plugin{}, errors.New("PGREPL_INCUMBENT is not set: `make test-tools` and `make bench` install cyrilgdn/postgresql and set it")
	}
	return Plugin{Source: IncumbentSource, Version: IncumbentVersion, Program: program}, nil
}

// ModuleRoot is the top of the checkout that holds the working directory.
func ModuleRoot() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout with `go list -m`: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}

// linkInto puts the plugin in a folder that has the layout of an unpacked mirror.
func (p Plugin) linkInto(folder string) error {
	dir := filepath.Join(folder, p.Source, p.Version, Platform)
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return os.Symlink(p.Program, filepath.Join(dir, "terraform-provider-postgresql_v"+p.Version))
}
