package acctest

import (
	"os"
	"path/filepath"
	"strings"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// CLI is the terraform or tofu under test.
var CLI tfcli.CLI

// Isolate sets up the environment, which terraform-plugin-testing and a provider in this process both read.
func Isolate() (err error) {
	if !pgtest.InUnitSuite() {
		CLI, err = tfcli.Find()
		if err != nil {
			return err
		}
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		libpq := strings.HasPrefix(name, "PG") && !strings.HasPrefix(name, "PGREPL_")
		terraform := strings.HasPrefix(name, "TF_") && !strings.HasPrefix(name, "TF_ACC") && !strings.HasPrefix(name, "TF_LOG")
		proxy := strings.EqualFold(name, "ALL_PROXY")
		if libpq || terraform || proxy {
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
		"TF_ACC_TERRAFORM_PATH":     CLI.Path,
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
