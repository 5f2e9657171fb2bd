package check

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// TooNewFeatures finds the features that are too new for min_pg_version or for the live server. Either major may be 0.
func TooNewFeatures(code Code, features []ir.Feature, minimum, live ir.Major) []Finding {
	var findings []Finding
	for _, feature := range features {
		finding := Finding{Code: code, Attribute: Attribute(feature.Argument)}
		needs := fmt.Sprintf("%s needs PostgreSQL %d or later", feature, feature.Since)
		switch {
		case live != 0 && !live.Has(feature):
			finding.Problem = fmt.Sprintf("%s, and the server is %d", needs, live)
			finding.Remedy = Advise("Remove it, or upgrade the server.")
		case minimum != 0 && !minimum.Has(feature):
			finding.Problem = fmt.Sprintf("%s, and the provider's min_pg_version is %d", needs, minimum)
			finding.Remedy = Advise("Remove it, or raise min_pg_version once every server is that new.")
		default:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}
