package acctest

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

// failureRecorder takes the failures that would end a test.
type failureRecorder struct {
	testing.TB
	failed bool
}

func (f *failureRecorder) Errorf(string, ...any) { f.failed = true }
func (f *failureRecorder) Fatalf(string, ...any) { f.failed = true }
func (f *failureRecorder) Failed() bool          { return f.failed }

func TestAbsenceIsProvedOnlyByACommandThatEndedAsExpected(t *testing.T) {
	t.Parallel()
	type diagnostics = []tfcli.Diagnostic
	var (
		warning  = tfcli.Diagnostic{Severity: tfcli.Warning, Summary: "Slow (slow)", Address: "type.other"}
		refusal  = tfcli.Diagnostic{Severity: tfcli.Error, Summary: "Taken (taken)", Address: "type.other"}
		noAnswer = tfcli.Diagnostic{Severity: tfcli.Error, Summary: "Plugin did not respond"}
		present  = tfcli.Diagnostic{Severity: tfcli.Warning, Summary: "Sought (sought)", Address: "type.p"}
	)
	refuses := func(r Result) { r.Refuses("taken") }
	fails := func(r Result) { r.Fails("Taken") }
	judge := func(r Result) { FindingCases{"other": {Refuses: "taken"}}.Judge(r) }
	cases := map[string]struct {
		exitCode    int
		diagnostics diagnostics
		expect      func(Result)
		passes      bool
	}{
		"success":                    {passes: true},
		"another warning":            {diagnostics: diagnostics{warning}, passes: true},
		"what must be absent":        {diagnostics: diagnostics{present}},
		"an error after Refuses":     {exitCode: 1, diagnostics: diagnostics{refusal}, expect: refuses, passes: true},
		"an error after Fails":       {exitCode: 1, diagnostics: diagnostics{refusal}, expect: fails, passes: true},
		"an error after Judge":       {exitCode: 1, diagnostics: diagnostics{refusal}, expect: judge, passes: true},
		"an unexpected refusal":      {exitCode: 1, diagnostics: diagnostics{refusal}},
		"a lost provider":            {exitCode: 1, diagnostics: diagnostics{noAnswer}},
		"a refusal, then a loss":     {exitCode: 1, diagnostics: diagnostics{refusal, noAnswer}, expect: refuses},
		"a refusal, then a kill":     {exitCode: -1, diagnostics: diagnostics{refusal}, expect: refuses},
		"a failure without an error": {exitCode: 1},
	}
	assertions := map[string]func(Result){
		"Lacks":      func(r Result) { r.Lacks("sought") },
		"Omits":      func(r Result) { r.Omits("Sought") },
		"QuietAbout": func(r Result) { r.QuietAbout("p") },
		"Judge":      func(r Result) { FindingCases{"p": {}}.Judge(r) },
	}
	for name, c := range cases {
		for assertion, assert := range assertions {
			outcome := &tfcli.Result{ExitCode: c.exitCode, Diagnostics: c.diagnostics}
			for _, d := range c.diagnostics {
				outcome.Stdout += d.String()
			}
			recorder := &failureRecorder{TB: t}
			r := newResult(recorder, outcome)
			if c.expect != nil {
				c.expect(r)
			}
			assert(r)
			if recorder.failed == c.passes {
				t.Errorf("%s on %s: want passing to be %t", assertion, name, c.passes)
			}
		}
	}
}
