package base

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	difference := cmp.Diff(want, got, cmpopts.EquateEmpty())
	if difference != "" {
		t.Errorf("-want +got:\n%s", difference)
	}
}

var (
	nullSet    = StringSet{types.SetNull(types.StringType)}
	unknownSet = StringSet{types.SetUnknown(types.StringType)}
)

func setOf(elements ...attr.Value) StringSet {
	return StringSet{types.SetValueMust(types.StringType, elements)}
}
