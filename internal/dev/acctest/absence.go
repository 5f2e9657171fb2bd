package acctest

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

// Lacks requires that the finding is absent at either severity.
func (r Result) Lacks(code string) Result {
	r.t.Helper()
	return r.noUnexpectedError().Require(len(r.Findings(code)) == 0, "no (%s)", code)
}

// Omits requires that none of the texts is in the output, whatever the line breaks.
func (r Result) Omits(texts ...string) Result {
	r.t.Helper()
	r.noUnexpectedError()
	for _, text := range texts {
		r.Require(!Holds(r.Text(), text) && !strings.Contains(r.Stdout, text), "no %q in the output", text)
	}
	return r
}

// QuietAbout requires that the resources with this name have no diagnostic.
func (r Result) QuietAbout(name string) Result {
	r.t.Helper()
	return r.noUnexpectedError().Require(len(r.About(name)) == 0, "nothing said of %s", name)
}

// noUnexpectedError requires that the command succeeded, or that the test has already required each of its errors. A
// command that failed for another reason may have stopped before it came to what the test takes for absent.
func (r Result) noUnexpectedError() Result {
	r.t.Helper()
	for _, d := range r.Diagnostics {
		if d.Severity == tfcli.Error {
			r.Require(r.expected[d], "no error but those that Fails, Refuses or Judge has required, got %q", d.Summary)
		}
	}
	hasError := slices.ContainsFunc(r.Diagnostics, func(d tfcli.Diagnostic) bool { return d.Severity == tfcli.Error })
	return r.Require(r.ExitCode == 0 || r.ExitCode == 1 && hasError, "a command that ran to its end")
}
