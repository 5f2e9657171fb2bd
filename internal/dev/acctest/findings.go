package acctest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

// FindingCase is one resource of a run that holds many, and all that must be said of it.
type FindingCase struct {
	// Body is a publication's arguments other than its name, or an identity's if it sets a mode.
	Body  string
	Since int
	// Warns and Refuses list codes. A case with neither must be quiet.
	Warns, Refuses string
	// At is the argument that the findings point at, and Says holds texts of theirs.
	At   string
	Says []string
}

// FindingCases holds cases by the name of their resource, which is also the publication's.
type FindingCases map[string]FindingCase

// On leaves out the cases that are too new for the fixture's server.
func (cases FindingCases) On(f *Fixture) FindingCases {
	maps.DeleteFunc(cases, func(_ string, c FindingCase) bool { return !f.DB.Server.AtLeast(c.Since) })
	return cases
}

// HCL writes the cases' resources.
func (cases FindingCases) HCL() string {
	var hcl strings.Builder
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		if body := cases[name].Body; strings.Contains(body, "mode =") {
			fmt.Fprintf(&hcl, "resource \"postgresql_replica_identity\" %q {\n%s\n}\n", name, strings.ReplaceAll(body, "; ", "\n"))
		} else {
			hcl.WriteString(FeedHCL(name, body))
		}
	}
	return hcl.String()
}

var findingCode = regexp.MustCompile(`\(([a-z-]+)\)$`)

// Judge requires of each case its findings and no others. The test must already have required any other error.
func (cases FindingCases) Judge(r Result) Result {
	r.t.Helper()
	for name, c := range cases {
		text := fmt.Sprint(r.About(name))
		r.expect(r.About(name))
		codes := map[tfcli.Severity][]string{}
		for _, d := range r.About(name) {
			code := d.Summary
			if match := findingCode.FindStringSubmatch(code); match != nil {
				code = match[1]
			}
			codes[d.Severity] = append(codes[d.Severity], code)
			if !Holds(d.Snippet.Code, c.At) {
				r.t.Errorf("%s: want it to point at %s\n%s", name, c.At, d)
			}
		}
		same := func(got []string, want string) bool {
			return slices.Equal(slices.Compact(slices.Sorted(slices.Values(got))), slices.Sorted(strings.FieldsSeq(want)))
		}
		if !same(codes[tfcli.Warning], c.Warns) || !same(codes[tfcli.Error], c.Refuses) || !Holds(text, c.Says...) {
			r.t.Errorf("%s: want the warnings [%s] and the errors [%s] with %q, got\n%s", name, c.Warns, c.Refuses, c.Says, text)
		}
	}
	if r.t.Failed() {
		r.t.Fatalf("%.3000s", r.Result)
	}
	return r.noUnexpectedError()
}

// OfferedCode gives the pieces of HCL and SQL in a message, in order.
func OfferedCode(d tfcli.Diagnostic) []string {
	var pieces []string
	for paragraph := range strings.SplitSeq(d.Detail, "\n\n") {
		if code, indented := strings.CutPrefix(paragraph, "    "); indented {
			pieces = append(pieces, strings.ReplaceAll(code, "\n    ", "\n"))
		}
	}
	return pieces
}

// OfferedWaiver gives the waive argument that ends a message.
func OfferedWaiver(d tfcli.Diagnostic) string {
	pieces := OfferedCode(d)
	return pieces[len(pieces)-1]
}
