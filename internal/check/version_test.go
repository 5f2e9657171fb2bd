package check

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestGate(t *testing.T) {
	const needs = "row_filters: row_filters needs PostgreSQL 15 or later, and "
	for _, test := range []struct {
		name          string
		minimum, live ir.Major
		want          []string
	}{
		{"neither is known", 0, 0, nil},
		{"both are new enough", 15, 15, nil},
		{"old server", 18, 14, []string{needs + "the server is 14"}},
		{"old minimum", 14, 18, []string{needs + "the provider's min_pg_version is 14"}},
		{"old minimum and no server", 14, 0, []string{needs + "the provider's min_pg_version is 14"}},
		{"both are old", 14, 14, []string{needs + "the server is 14"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantFindings(t, TooNewFeatures(PublicationNeedsVersion, []ir.Feature{ir.RowFilters}, test.minimum, test.live), PublicationNeedsVersion, test.want...)
		})
	}
}

func TestGateNamesOnlyTheValueThatIsTooNew(t *testing.T) {
	findings := TooNewFeatures(SubscriptionNeedsVersion, []ir.Feature{ir.TwoPhase.Feature(), ir.ParallelStreaming}, 0, 15)
	wantFindings(t, findings, SubscriptionNeedsVersion, `streaming: streaming = "parallel" needs PostgreSQL 16 or later, and the server is 15`)
}
