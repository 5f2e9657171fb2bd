package link

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// UnfitPublication is for a publication's name that the publisher's database cannot hold.
func UnfitPublication(cause error) check.Finding {
	return check.Finding{
		Code: check.UndeclaredPublication, Attribute: check.AtPublications, Problem: "on the publisher, " + cause.Error(), Verdict: check.RefusesApplyUnwaivable,
		Consequence: "The publisher would refuse the name, or cut it short and send what another publication holds:",
		Remedy:      check.Advise("Name the publication as the publisher has it."),
	}
}

// CutPublications picks, of the publications that a publisher of unknown encoding says are missing, those that only the
// subscriber's encoding is sure to hold. The publisher would not wait for one of those, but read another.
func CutPublications(names ir.Names, missing []check.Finding) []check.Finding {
	var findings []check.Finding
	for _, name := range names {
		isMissing := slices.ContainsFunc(missing, func(f check.Finding) bool { return strings.Contains(f.Problem, string(name)) })
		if isMissing && len(name) > ir.MaxNameBytes {
			findings = append(findings, UnfitPublication(
				fmt.Errorf("%q does not exist, and cannot in UTF8, where it is %d bytes long and PostgreSQL keeps only %d", name, len(name), ir.MaxNameBytes)))
		}
	}
	return findings
}
