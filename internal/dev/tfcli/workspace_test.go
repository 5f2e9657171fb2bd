package tfcli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

func workspace(t *testing.T, config string, plugins ...tfcli.Plugin) *tfcli.Workspace {
	t.Helper()
	pgtest.SkipInUnitSuite(t)
	w, err := tfcli.New(plugins...)
	equal(t, err, nil)
	t.Cleanup(w.Close)
	equal(t, w.Write("main.tf", config), nil)
	return w
}

func TestMainPathChangesOutputsAndState(t *testing.T) {
	t.Parallel()
	const text = "a \"b\" \\ ${c} %{d} $${e}\n"
	w := workspace(t, `resource "terraform_data" "a" { input = `+tfcli.Quote(text)+` }
		output "n" { value = 7 }`)
	applied, err := tfcli.Succeeded(w.Apply())
	equal(t, err, nil)
	equal(t, applied.Changes, map[string]tfcli.Action{"terraform_data.a": tfcli.Create})
	equal(t, string(applied.Outputs["n"]), "7")
	state, err := w.State()
	equal(t, err, nil)
	equal(t, state["terraform_data.a"].AttributeValues["input"], text)

	planned, err := tfcli.Succeeded(w.Plan())
	equal(t, err, nil)
	equal(t, len(planned.Changes), 0)
	planned, err = tfcli.Succeeded(w.Plan("-replace=terraform_data.a"))
	equal(t, err, nil)
	equal(t, planned.Changes, map[string]tfcli.Action{"terraform_data.a": tfcli.Replace})
}

func TestMainPathDiagnosticsInEveryFormat(t *testing.T) {
	t.Parallel()
	w := workspace(t, `resource "terraform_data" "a" { colour = 1 }`)
	for _, args := range [][]string{{"validate", "-json"}, {"plan", "-json"}, {"plan", "-no-color"}} {
		result, err := w.Run(args...)
		equal(t, err, nil)
		equal(t, result.ExitCode, 1)
		equal(t, len(result.Diagnostics), 1)
		d := result.Diagnostics[0]
		equal(t, d.Severity, tfcli.Error)
		equal(t, d.Summary, "Unsupported argument")
		equal(t, strings.Contains(d.Detail, `"colour"`), true)
	}
}

// This is no main path, because OpenTofu does not show the panic of a provider that has not finished starting.
func TestCrashOfAProviderIsAnError(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "provider")
	// The pause lets Terraform read the provider's standard error before it finds the provider gone.
	equal(t, os.WriteFile(program, []byte("#!/bin/sh\necho 'panic: on purpose' >&2\nsleep 1\nexit 2\n"), 0o700), nil)
	w := workspace(t, `resource "postgresql_publication" "p" {}`, tfcli.Plugin{Source: tfcli.Source, Version: tfcli.Version, Program: program})
	result, err := w.Plan()
	if err == nil || !strings.Contains(err.Error(), "panic: on purpose") {
		t.Fatalf("want an error that shows the panic, got %v from %s", err, result)
	}
}
