package base

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// stringSetType is set(string) without the stock type's pairwise comparisons, which take seconds at 1,000 elements.
type stringSetType struct{ basetypes.SetType }

// StringSetType is the type of a StringSet.
var StringSetType = stringSetType{basetypes.SetType{ElemType: types.StringType}}

func (stringSetType) Equal(other attr.Type) bool {
	_, same := other.(stringSetType)
	return same
}

// Validate skips the search for duplicates, which Terraform has already removed.
func (stringSetType) Validate(context.Context, tftypes.Value, path.Path) diag.Diagnostics { return nil }

func (stringSetType) ValueType(context.Context) attr.Value {
	return StringSet{types.SetNull(types.StringType)}
}

func (stringSetType) ValueFromSet(_ context.Context, set basetypes.SetValue) (basetypes.SetValuable, diag.Diagnostics) {
	return StringSet{set}, nil
}

func (t stringSetType) ValueFromTerraform(ctx context.Context, in tftypes.Value) (attr.Value, error) {
	value, err := t.SetType.ValueFromTerraform(ctx, in)
	set, _ := value.(basetypes.SetValue)
	return StringSet{set}, err
}

// StringSet is a set of strings.
type StringSet struct{ basetypes.SetValue }

var _ basetypes.SetValuableWithSemanticEquals = StringSet{}

// NewStringSet makes a known set.
func NewStringSet[S ~string](items ...S) StringSet {
	elements := make([]attr.Value, len(items))
	for i, item := range items {
		elements[i] = types.StringValue(string(item))
	}
	return StringSet{types.SetValueMust(types.StringType, elements)}
}

// Type is StringSetType.
func (StringSet) Type(context.Context) attr.Type { return StringSetType }

// Equal takes linear time.
func (s StringSet) Equal(other attr.Value) bool {
	o, ok := other.(StringSet)
	if !ok || s.IsNull() != o.IsNull() || s.IsUnknown() != o.IsUnknown() {
		return false
	}
	ours, theirs := stringsOf(s), stringsOf(o)
	held := make(map[types.String]bool, len(ours))
	for _, element := range ours {
		held[element] = true
	}
	return len(ours) == len(theirs) && !slices.ContainsFunc(theirs, func(element types.String) bool { return !held[element] })
}

// SetSemanticEquals is plain equality. Implementing it saves the framework's element-by-element comparison of equal sets.
func (s StringSet) SetSemanticEquals(_ context.Context, other basetypes.SetValuable) (bool, diag.Diagnostics) {
	return s.Equal(other), nil
}

// Collection is a set or a list.
type Collection interface {
	attr.Value
	Elements() []attr.Value
}

func stringsOf(c Collection) []types.String {
	elements := c.Elements()
	texts := make([]types.String, len(elements))
	for i, element := range elements {
		texts[i], _ = element.(types.String)
	}
	return texts
}

// OrEmpty fills in a set that an import or an upgrade left null.
func (s StringSet) OrEmpty() StringSet {
	if s.IsNull() {
		return NewStringSet[string]()
	}
	return s
}
