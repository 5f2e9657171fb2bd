// Package tfcli drives a real terraform or tofu against the built provider, for tests, the demo and benchmarks.
// It reads none of the user's settings and reaches no registry.
package tfcli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// CLI is a terraform or tofu program.
type CLI struct {
	Path     string
	OpenTofu bool
	// Minor is the 15 of version 1.15.5.
	Minor int
}

var versionLine = regexp.MustCompile(`(?m)^(Terraform|OpenTofu) v1\.(\d+)`)

// Find gives the program at $TF_ACC_TERRAFORM_PATH, else the terraform on PATH.
func Find() (CLI, error) { return find() }

var find = sync.OnceValues(func() (CLI, error) {
	if pgtest.InUnitSuite() {
		return CLI{}, pgtest.ErrUnitSuite
	}
	name := os.Getenv("TF_ACC_TERRAFORM_PATH")
	if name == "" {
		name = "terraform"
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return CLI{}, fmt.Errorf("no Terraform found: run `make test`, which installs one, or set TF_ACC_TERRAFORM_PATH: %w", err)
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return CLI{}, err
	}
	cmd := exec.Command(path, "version")
	cmd.Env = append(os.Environ(), "CHECKPOINT_DISABLE=1")
	out, err := cmd.CombinedOutput()
	match := versionLine.FindStringSubmatch(string(out))
	if err != nil || match == nil {
		return CLI{}, errors.Join(fmt.Errorf("%s is not Terraform or OpenTofu 1.x: %s", path, out), err)
	}
	minor, err := strconv.Atoi(match[2])
	return CLI{Path: path, OpenTofu: match[1] == "OpenTofu", Minor: minor}, err
})

func (c CLI) String() string {
	if c.OpenTofu {
		return fmt.Sprintf("OpenTofu 1.%d", c.Minor)
	}
	return fmt.Sprintf("Terraform 1.%d", c.Minor)
}
