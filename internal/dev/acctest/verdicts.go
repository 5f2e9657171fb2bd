package acctest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

var (
	findingsRow = regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| ([a-z,; ]+) \\| [^|]+ \\| [^|]+ \\|$")
	summaryCode = regexp.MustCompile(`\(([a-z-]+)\)$`)
)

// DocumentedVerdicts gives the verdicts that the findings guide lists for each code, the usual one first.
var DocumentedVerdicts = sync.OnceValues(func() (map[string][]string, error) {
	root, err := tfcli.ModuleRoot()
	if err != nil {
		return nil, err
	}
	page, err := os.ReadFile(filepath.Join(root, "templates", "guides", "findings.md.tmpl"))
	verdicts := map[string][]string{}
	for _, cells := range findingsRow.FindAllStringSubmatch(string(page), -1) {
		verdicts[cells[1]] = strings.Split(cells[2], "; or ")
	}
	return verdicts, err
})

// requireDocumentedVerdicts holds the findings guide to every finding that any test provokes.
func (r Result) requireDocumentedVerdicts() {
	r.t.Helper()
	documented, err := DocumentedVerdicts()
	Must(r.t, err)
	for _, diagnostic := range r.Diagnostics {
		code, possible := summaryCode.FindStringSubmatch(diagnostic.Summary), verdictsShownBy(diagnostic)
		if code == nil || len(possible) == 0 {
			continue
		}
		isListed := slices.ContainsFunc(documented[code[1]], func(verdict string) bool { return slices.Contains(possible, verdict) })
		r.Require(isListed, "the findings guide to give %s one of the verdicts %q", code[1], possible)
	}
}

// verdictsShownBy gives the verdicts that fit what a message says of the run. It gives none if the message does not tell.
func verdictsShownBy(diagnostic tfcli.Diagnostic) []string {
	var effects []string
	says := func(outcome string) bool { return strings.HasPrefix(diagnostic.Detail, outcome) }
	switch {
	case says("The provider only warns"):
		effects = []string{"warns"}
	case says("The apply will be refused"):
		effects = []string{"refuses"}
	case says("This fails the plan") && !strings.HasPrefix(diagnostic.Summary, "Subscription"):
		effects = []string{"fails"}
	// The guide says once, for all codes, that the replacement of a subscription fails on what would refuse its create.
	case says("This fails the plan"), says("The apply was refused"):
		effects = []string{"refuses", "fails"}
	}
	waivers := []string{"", ", plan waiver only"}
	if Holds(diagnostic.Detail, "This finding cannot be waived.") {
		waivers = []string{", no waiver", ", plan waiver only"}
	} else if !Holds(diagnostic.Detail, "waive = ") {
		waivers = append(waivers, ", no waiver")
	}
	var verdicts []string
	for _, effect := range effects {
		for _, waiver := range waivers {
			verdicts = append(verdicts, effect+waiver)
		}
	}
	return verdicts
}
