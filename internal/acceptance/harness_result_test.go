package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

// result is a command's outcome, with assertions that can be chained. Texts match whatever the line breaks.
type result struct {
	*tfcli.Result
	t *testing.T
}

// changes maps the addresses of resources to their planned actions.
type changes = map[string]tfcli.Action

func (r result) require(condition bool, format string, args ...any) result {
	r.t.Helper()
	if !condition {
		r.t.Fatalf("want %s\n%s", fmt.Sprintf(format, args...), r.Result)
	}
	return r
}

// ok requires success, and allows warnings.
func (r result) ok() result {
	r.t.Helper()
	return r.require(r.ExitCode == 0, "success")
}

// quiet requires success without a single warning.
func (r result) quiet() result {
	r.t.Helper()
	return r.ok().require(len(r.Diagnostics) == 0, "no diagnostics")
}

// plans requires exactly these changes.
func (r result) plans(want changes) result {
	r.t.Helper()
	return r.ok().require(maps.Equal(r.Changes, want), "the changes %v, got %v", want, r.Changes)
}

// empty requires a plan that changes no resource.
func (r result) empty() result {
	r.t.Helper()
	return r.require(slices.Contains(r.Args, "-json"), "a run with -json").plans(nil)
}

// fails requires an error that holds all the texts.
func (r result) fails(texts ...string) result {
	r.t.Helper()
	return r.require(r.ExitCode != 0 && r.has(tfcli.Error, "", texts), "an error with %q", texts)
}

// refuses requires the finding as an error that holds all the texts.
func (r result) refuses(code string, texts ...string) result {
	r.t.Helper()
	return r.require(r.ExitCode != 0 && r.has(tfcli.Error, "("+code+")", texts), "the error (%s) with %q", code, texts)
}

// warns requires the finding as a warning that holds all the texts. The command may have failed.
func (r result) warns(code string, texts ...string) result {
	r.t.Helper()
	return r.require(r.has(tfcli.Warning, "("+code+")", texts), "the warning (%s) with %q", code, texts)
}

// lacks requires that the finding is absent at either severity.
func (r result) lacks(code string) result {
	r.t.Helper()
	return r.require(len(r.findings(code)) == 0, "no (%s)", code)
}

// pointsAt requires a diagnostic on a line of configuration that holds the text, such as an attribute's name.
func (r result) pointsAt(text string) result {
	r.t.Helper()
	found := slices.ContainsFunc(r.Diagnostics, func(d tfcli.Diagnostic) bool { return holds(d.Snippet.Code, text) })
	return r.require(found, "a diagnostic at %q", text)
}

// says requires the texts anywhere in the output.
func (r result) says(texts ...string) result {
	r.t.Helper()
	return r.require(holds(r.Text(), texts...), "output with %q", texts)
}

// findings gives the diagnostics that have the code.
func (r result) findings(code string) []tfcli.Diagnostic {
	return slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d tfcli.Diagnostic) bool {
		return !strings.HasSuffix(d.Summary, "("+code+")")
	})
}

// output decodes an output of an apply.
func output[T any](r result, name string) T {
	r.t.Helper()
	r.require(r.Outputs[name] != nil, "the output %s", name)
	var value T
	must(r.t, json.Unmarshal(r.Outputs[name], &value))
	return value
}

func (r result) has(severity tfcli.Severity, suffix string, texts []string) bool {
	return slices.ContainsFunc(r.Diagnostics, func(d tfcli.Diagnostic) bool {
		return d.Severity == severity && strings.HasSuffix(d.Summary, suffix) && holds(d.Summary+"\n"+d.Detail, texts...)
	})
}

func holds(whole string, texts ...string) bool {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	whole = oneLine(whole)
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(whole, oneLine(text)) })
}
