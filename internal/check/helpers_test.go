package check

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"terraform-provider-postgresql/internal/ir"
)

// The tests of this package cannot use checktest, which imports it.

var (
	orders, items      = inPublic("orders"), inPublic("items")
	events, eventsLeaf = inPublic("events"), inPublic("events_leaf")
)

func inPublic(name ir.Name) ir.TableName { return ir.TableName{Schema: "public", Name: name} }

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got, cmpopts.EquateEmpty()); difference != "" {
		t.Errorf("-want +got:\n%s", difference)
	}
}

// wantFindings compares each finding as "attribute: problem".
func wantFindings(t *testing.T, findings []Finding, code Code, want ...string) {
	t.Helper()
	var got []string
	for _, finding := range findings {
		wantEqual(t, finding.Code, code)
		got = append(got, string(finding.Attribute)+": "+finding.Problem)
	}
	wantEqual(t, got, want)
}
