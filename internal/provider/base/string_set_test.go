package base

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/types"
)

func TestStringSetEquality(t *testing.T) {
	empty := NewStringSet[string]()
	for _, test := range []struct {
		name       string
		one, other StringSet
		equal      bool
	}{
		{"order", NewStringSet("a", "b"), NewStringSet("b", "a"), true},
		{"subset", NewStringSet("a", "b"), NewStringSet("a"), false},
		{"letter case", NewStringSet("a"), NewStringSet("A"), false},
		{"both empty", empty, empty, true},
		{"both null", nullSet, nullSet, true},
		{"both unknown", unknownSet, unknownSet, true},
		{"null and empty", nullSet, empty, false},
		{"null made empty", nullSet.OrEmpty(), empty, true},
		{"unknown and empty", unknownSet, empty, false},
		{"unknown and null", unknownSet, nullSet, false},
		{"unknown element and empty text", setOf(types.StringUnknown()), NewStringSet(""), false},
		{"null element and empty text", setOf(types.StringNull()), NewStringSet(""), false},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantEqual(t, test.one.Equal(test.other), test.equal)
			wantEqual(t, test.other.Equal(test.one), test.equal)
			equal, diags := test.one.SetSemanticEquals(t.Context(), test.other)
			wantEqual(t, equal, test.equal)
			wantEqual(t, diags, nil)
		})
	}
}

func TestStringSetDiffersFromTheStockSet(t *testing.T) {
	set := NewStringSet("a")
	wantEqual(t, set.Equal(set.SetValue), false)
}
