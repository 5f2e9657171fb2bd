package sqlscan

import (
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestSplitNameList(t *testing.T) {
	for text, want := range map[string]ir.Names{
		`Orders, "My, ""p"""`:   {`My, "p"`, "orders"},
		strings.Repeat("x", 70): {ir.Name(strings.Repeat("x", ir.MaxNameBytes))},
		"":                      nil,
		"a,":                    nil,
		"a b":                   nil,
		`"open`:                 nil,
	} {
		if got := SplitNameList(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
