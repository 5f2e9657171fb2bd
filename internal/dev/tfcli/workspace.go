package tfcli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// Workspace is a root module in a temporary directory.
type Workspace struct {
	Dir string
	// Env is the whole environment of each command. A later entry overrides an earlier one.
	Env []string
	CLI CLI

	base, mirror string
}

// QuickStart is an environment for tests. Each command starts the provider several times, and much of its time would go
// to collecting garbage, to idle threads and to making the certificates for the socket between the two.
var QuickStart = []string{"GOGC=400", "GOMAXPROCS=1", "TF_DISABLE_PLUGIN_TLS=1"}

// New makes a workspace in which the plugins are installed, the first under the local name postgresql in versions.tf.
//
// It needs no init unless the configuration calls a module. That saves a command, and with no checksums in the lock
// file Terraform does not hash the plugins on every run.
func New(plugins ...Plugin) (*Workspace, error) {
	cli, err := Find()
	if err != nil {
		return nil, err
	}
	base, err := pgtest.TempDir("tf")
	if err != nil {
		return nil, err
	}
	mirror, config := filepath.Join(base, "mirror"), filepath.Join(base, "terraformrc")
	w := &Workspace{Dir: filepath.Join(base, "module"), CLI: cli, base: base, mirror: mirror, Env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + base, "TF_CLI_CONFIG_FILE=" + config,
		"CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0", raceOptions(base),
		// A killed provider leaves its socket here.
		"TMPDIR=" + base,
	}}
	for _, dir := range []string{w.Dir, mirror} {
		if err := os.Mkdir(dir, 0o750); err != nil {
			return nil, err
		}
	}
	if err := os.WriteFile(config, []byte(MirrorOnly(mirror)), 0o600); err != nil || len(plugins) == 0 {
		return w, err
	}

	if err := w.Install(plugins...); err != nil {
		return nil, err
	}
	return w, w.Write("versions.tf", RequiredProviders(map[string]string{"postgresql": plugins[0].Source}))
}

// Install makes these the only plugins of the workspace, and leaves its configuration and state as they are.
func (w *Workspace) Install(plugins ...Plugin) error {
	for _, folder := range []string{w.mirror, filepath.Join(w.Dir, ".terraform", "providers")} {
		if err := os.RemoveAll(folder); err != nil {
			return err
		}
		for _, plugin := range plugins {
			if err := plugin.linkInto(folder); err != nil {
				return err
			}
		}
	}
	var lock strings.Builder
	for _, plugin := range plugins {
		fmt.Fprintf(&lock, "provider %q {\n  version = %q\n}\n", plugin.Source, plugin.Version)
	}
	return w.Write(".terraform.lock.hcl", lock.String())
}

// Close removes the workspace.
func (w *Workspace) Close() { _ = os.RemoveAll(w.base) }

// Write creates or replaces a file of the module.
func (w *Workspace) Write(name, text string) error {
	path := filepath.Join(w.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// Read gives a file of the module.
func (w *Workspace) Read(name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(w.Dir, name))
	return string(text), err
}

// Init runs a real init, which installs the plugins from a mirror and records their checksums.
func (w *Workspace) Init() (*Result, error) {
	for _, name := range []string{".terraform.lock.hcl", ".terraform/providers"} {
		if err := os.RemoveAll(filepath.Join(w.Dir, name)); err != nil {
			return nil, err
		}
	}
	return w.Run("init", "-no-color")
}

// Plan runs plan with machine-readable output.
func (w *Workspace) Plan(args ...string) (*Result, error) {
	return w.Run(append([]string{"plan", "-json"}, args...)...)
}

// Apply runs apply with machine-readable output, and asks nothing.
func (w *Workspace) Apply(args ...string) (*Result, error) {
	return w.Run(append([]string{"apply", "-json", "-auto-approve"}, args...)...)
}

// State gives the root module's resources and data sources by address.
func (w *Workspace) State() (map[string]*tfjson.StateResource, error) {
	result, err := Succeeded(w.Run("show", "-json"))
	if err != nil {
		return nil, err
	}
	var state tfjson.State
	if err := json.Unmarshal([]byte(result.Stdout), &state); err != nil {
		return nil, err
	}
	resources := map[string]*tfjson.StateResource{}
	if state.Values != nil {
		for _, resource := range state.Values.RootModule.Resources {
			resources[resource.Address] = resource
		}
	}
	return resources, nil
}
