package acceptance

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

// findingCase is one resource of a run that holds many, and all that must be said of it.
type findingCase struct {
	// body is a publication's arguments other than its name, or an identity's if it sets a mode.
	body  string
	since int
	// warns and refuses list codes. A case with neither must be quiet.
	warns, refuses string
	// at is the argument that the findings point at, and says holds texts of theirs.
	at   string
	says []string
}

// findingCases holds cases by the name of their resource, which is also the publication's.
type findingCases map[string]findingCase

// on leaves out the cases that are too new for the fixture's server.
func (cases findingCases) on(f *fixture) findingCases {
	maps.DeleteFunc(cases, func(_ string, c findingCase) bool { return c.since > f.db.Server.Major() })
	return cases
}

func (cases findingCases) hcl() string {
	var hcl strings.Builder
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		if body := cases[name].body; strings.Contains(body, "mode =") {
			fmt.Fprintf(&hcl, "resource \"postgresql_replica_identity\" %q {\n%s\n}\n", name, strings.ReplaceAll(body, "; ", "\n"))
		} else {
			hcl.WriteString(feedHCL(name, body))
		}
	}
	return hcl.String()
}

// feedHCL writes a publication that is named as its resource, unless the arguments, which "; " separates, start with a name.
func feedHCL(name, arguments string) string {
	if !strings.HasPrefix(arguments, "name =") {
		arguments = fmt.Sprintf("name = %q; %s", name, arguments)
	}
	return fmt.Sprintf("resource \"postgresql_publication\" %q {\n%s\n}\n", name, strings.ReplaceAll(arguments, "; ", "\n"))
}

var findingCode = regexp.MustCompile(`\(([a-z-]+)\)$`)

// judge requires of each case its findings and no others.
func (cases findingCases) judge(r result) result {
	r.t.Helper()
	for name, c := range cases {
		text := fmt.Sprint(r.about(name))
		codes := map[tfcli.Severity][]string{}
		for _, d := range r.about(name) {
			code := d.Summary
			if match := findingCode.FindStringSubmatch(code); match != nil {
				code = match[1]
			}
			codes[d.Severity] = append(codes[d.Severity], code)
			if !holds(d.Snippet.Code, c.at) {
				r.t.Errorf("%s: want it to point at %s\n%s", name, c.at, d)
			}
		}
		same := func(got []string, want string) bool {
			return slices.Equal(slices.Compact(slices.Sorted(slices.Values(got))), slices.Sorted(strings.FieldsSeq(want)))
		}
		if !same(codes[tfcli.Warning], c.warns) || !same(codes[tfcli.Error], c.refuses) || !holds(text, c.says...) {
			r.t.Errorf("%s: want the warnings [%s] and the errors [%s] with %q, got\n%s", name, c.warns, c.refuses, c.says, text)
		}
	}
	if r.t.Failed() {
		r.t.Fatalf("%.3000s", r.Result)
	}
	return r
}

// about gives the diagnostics of the resources with this name.
func (r result) about(name string) []tfcli.Diagnostic {
	return slices.DeleteFunc(slices.Clone(r.Diagnostics), func(d tfcli.Diagnostic) bool { return !strings.HasSuffix(d.Address, "."+name) })
}

// offeredCode gives the pieces of HCL and SQL in a message, in order.
func offeredCode(d tfcli.Diagnostic) []string {
	var pieces []string
	for paragraph := range strings.SplitSeq(d.Detail, "\n\n") {
		if code, indented := strings.CutPrefix(paragraph, "    "); indented {
			pieces = append(pieces, strings.ReplaceAll(code, "\n    ", "\n"))
		}
	}
	return pieces
}

// offeredWaiver gives the waive argument that ends a message.
func offeredWaiver(d tfcli.Diagnostic) string {
	pieces := offeredCode(d)
	return pieces[len(pieces)-1]
}
