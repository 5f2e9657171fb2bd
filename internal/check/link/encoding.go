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

// CutPublications finds the missing publications whose names are too long for UTF8. A publisher of unknown encoding may cut
// such a name short and read another publication, so the subscription must not wait for it to be created.
func CutPublications(names ir.Names, serverWarnings []string) []check.Finding {
	var findings []check.Finding
	for _, name := range names {
		isMissing := slices.ContainsFunc(serverWarnings, func(warning string) bool { return strings.Contains(warning, string(name)) })
		if isMissing && len(name) > ir.MaxNameBytes {
			findings = append(findings, UnfitPublication(
				fmt.Errorf("%q does not exist, and cannot in UTF8, where it is %d bytes long and PostgreSQL keeps only %d", name, len(name), ir.MaxNameBytes)))
		}
	}
	return findings
}
