package acctest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

// Result is a command's outcome, with assertions that can be chained. Texts match whatever the line breaks.
type Result struct {
	*tfcli.Result
	t testing.TB
	// expected holds the errors that the test has required so far.
	expected map[tfcli.Diagnostic]bool
}

func newResult(t testing.TB, outcome *tfcli.Result) Result {
	return Result{Result: outcome, t: t, expected: map[tfcli.Diagnostic]bool{}}
}

// Changes maps the addresses of resources to their planned actions.
type Changes = map[string]tfcli.Action

// Require ends the test, and shows the command's output, unless the condition holds.
func (r Result) Require(condition bool, format string, args ...any) Result {
	r.t.Helper()
	if !condition {
		r.t.Fatalf("want %s\n%s", fmt.Sprintf(format, args...), r.Result)
	}
	return r
}

// OK requires success, and allows warnings.
func (r Result) OK() Result {
	r.t.Helper()
	return r.Require(r.ExitCode == 0, "success")
}

// Quiet requires success without a single warning.
func (r Result) Quiet() Result {
	r.t.Helper()
	return r.OK().Require(len(r.Diagnostics) == 0, "no diagnostics")
}

// Plans requires exactly these changes.
func (r Result) Plans(want Changes) Result {
	r.t.Helper()
	return r.OK().Require(maps.Equal(r.Changes, want), "the changes %v, got %v", want, r.Changes)
}

// Empty requires a plan that changes no resource.
func (r Result) Empty() Result {
	r.t.Helper()
	return r.Require(slices.Contains(r.Args, "-json"), "a run with -json").Plans(nil)
}

// Fails requires an error that holds all the texts.
func (r Result) Fails(texts ...string) Result {
	r.t.Helper()
	found := r.matching(tfcli.Error, "", texts)
	r.expect(found)
	return r.Require(r.ExitCode != 0 && len(found) > 0, "an error with %q", texts)
}

// Refuses requires the finding as an error that holds all the texts.
func (r Result) Refuses(code string, texts ...string) Result {
	r.t.Helper()
	r.expect(r.Findings(code))
	return r.Require(r.ExitCode != 0 && r.Has(tfcli.Error, "("+code+")", texts), "the error (%s) with %q", code, texts)
}

func (r Result) expect(diagnostics []tfcli.Diagnostic) {
	for _, d := range diagnostics {
		r.expected[d] = true
	}
}

// Warns requires the finding as a warning that holds all the texts. The command may have failed.
func (r Result) Warns(code string, texts ...string) Result {
	r.t.Helper()
	return r.Require(r.Has(tfcli.Warning, "("+code+")", texts), "the warning (%s) with %q", code, texts)
}

// PointsAt requires a diagnostic on a line of configuration that holds the text, such as an attribute's name.
func (r Result) PointsAt(text string) Result {
	r.t.Helper()
	found := slices.ContainsFunc(r.Diagnostics, func(d tfcli.Diagnostic) bool { return Holds(d.Snippet.Code, text) })
	return r.Require(found, "a diagnostic at %q", text)
}

// Says requires the texts anywhere in the output.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	return r.Require(Holds(r.Text(), texts...), "output with %q", texts)
}

// Findings gives the diagnostics that have the code.
func (r Result) Findings(code string) []tfcli.Diagnostic {
	return slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d tfcli.Diagnostic) bool {
		return !strings.HasSuffix(d.Summary, "("+code+")")
	})
}

// Output decodes an output of an apply.
func Output[T any](r Result, name string) T {
	r.t.Helper()
	r.Require(r.Outputs[name] != nil, "the output %s", name)
	var value T
	Must(r.t, json.Unmarshal(r.Outputs[name], &value))
	return value
}

// Has tells whether a diagnostic of this severity has a summary with the suffix, and holds all the texts.
func (r Result) Has(severity tfcli.Severity, suffix string, texts []string) bool {
	return len(r.matching(severity, suffix, texts)) > 0
}

func (r Result) matching(severity tfcli.Severity, suffix string, texts []string) []tfcli.Diagnostic {
	return slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d tfcli.Diagnostic) bool {
		return d.Severity != severity || !strings.HasSuffix(d.Summary, suffix) || !Holds(d.Summary+"\n"+d.Detail, texts...)
	})
}

// About gives the diagnostics of the resources with this name.
func (r Result) About(name string) []tfcli.Diagnostic {
	return slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d tfcli.Diagnostic) bool { return !strings.HasSuffix(d.Address, "."+name) })
}
