// Package acceptance tests the provider through a real terraform against real servers.
package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// cli is the terraform or tofu under test.
var cli tfcli.CLI

func TestMain(m *testing.M) {
	if err := isolate(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// isolate sets up the environment, which terraform-plugin-testing and a provider in this process both read.
func isolate() (err error) {
	if cli, err = tfcli.Find(); err != nil {
		return err
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		libpq := strings.HasPrefix(name, "PG") && !strings.HasPrefix(name, "PGREPL_")
		terraform := strings.HasPrefix(name, "TF_") && !strings.HasPrefix(name, "TF_ACC") && !strings.HasPrefix(name, "TF_LOG")
		if libpq || terraform {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}

	dir, err := pgtest.TempDir("plugin-testing")
	if err != nil {
		return err
	}
	config := filepath.Join(dir, "terraformrc")
	settings := map[string]string{
		"TF_ACC":                    "1",
		"TF_ACC_TERRAFORM_PATH":     cli.Path,
		"TF_ACC_TEMP_DIR":           dir,
		"TF_ACC_PROVIDER_NAMESPACE": "hashicorp", // OpenTofu refuses the default, "-".
		"TF_CLI_CONFIG_FILE":        config,
		"CHECKPOINT_DISABLE":        "1",
	}
	for name, value := range settings {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return os.WriteFile(config, []byte(tfcli.MirrorOnly(dir)), 0o600)
}

// needsPostgreSQL skips a test of something that servers before this major lack.
func needsPostgreSQL(t *testing.T, major int) {
	t.Helper()
	if have := pgtest.Shared(t).Major(); have < major {
		t.Skipf("needs PostgreSQL %d; this is %d", major, have)
	}
}

// needsTerraform skips a test of something that came with Terraform 1.minor and that OpenTofu lacks.
func needsTerraform(t *testing.T, minor int) {
	t.Helper()
	if cli.OpenTofu || cli.Minor < minor {
		t.Skipf("needs Terraform 1.%d; this is %s", minor, cli)
	}
}

// needsCLI skips a test of something that came with version 1.minor of both Terraform and OpenTofu.
func needsCLI(t *testing.T, minor int) {
	t.Helper()
	if cli.Minor < minor {
		t.Skipf("needs version 1.%d; this is %s", minor, cli)
	}
}

// versionIndependent marks a test whose outcome does not depend on the server's version. The matrix runs it on the
// newest only, and passes -short on the others.
func versionIndependent(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("does not depend on the server's version")
	}
}
