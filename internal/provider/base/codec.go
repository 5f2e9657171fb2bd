package base

import (
	"context"
	"reflect"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// decodeModel and encodeModel stand in for the framework's Get and Set, which compile a regular expression for each field
// on each call. M is a pointer to a struct all of whose fields are attr.Values.

func decodeModel[M Model, Source tfsdk.Config | tfsdk.Plan | tfsdk.State](ctx context.Context, diags *diag.Diagnostics, from Source) M {
	source, pointer := tfsdk.State(from), reflect.New(reflect.TypeFor[M]().Elem())
	model, _ := reflect.TypeAssert[M](pointer)
	var values map[string]tftypes.Value
	if err := source.Raw.As(&values); err != nil {
		diags.AddError("Cannot read the resource", Sentence(err))
		return model
	}
	attributeTypes := source.Schema.Type().(attr.TypeWithAttributeTypes).AttributeTypes() //nolint:forcetypeassert // A schema is an object.
	for name, index := range fieldsOf[M]() {
		value, err := attributeTypes[name].ValueFromTerraform(ctx, values[name])
		if err != nil {
			diags.AddError("Cannot read the resource's "+name, Sentence(err))
			return model
		}
		pointer.Elem().FieldByIndex(index).Set(reflect.ValueOf(value))
	}
	return model
}

func encodeModel[M Model](ctx context.Context, diags *diag.Diagnostics, into *tftypes.Value, model M) {
	values := map[string]tftypes.Value{}
	for name, index := range fieldsOf[M]() {
		value, err := fieldAt(model, index).ToTerraformValue(ctx)
		if err != nil {
			diags.AddError("Cannot write the resource's "+name, Sentence(err))
			return
		}
		values[name] = value
	}
	*into = tftypes.NewValue(into.Type(), values)
}

// SameModel reports whether Terraform would see no difference between two models.
func SameModel[M Model](one, other M) bool {
	for _, index := range fieldsOf[M]() {
		if !fieldAt(one, index).Equal(fieldAt(other, index)) {
			return false
		}
	}
	return true
}

// cloneModel copies the fields, which are immutable values.
func cloneModel[M Model](model M) M {
	pointer := reflect.New(reflect.TypeFor[M]().Elem())
	pointer.Elem().Set(reflect.ValueOf(model).Elem())
	clone, _ := reflect.TypeAssert[M](pointer)
	return clone
}

func fieldAt[M Model](model M, index []int) attr.Value {
	field, _ := reflect.TypeAssert[attr.Value](reflect.ValueOf(model).Elem().FieldByIndex(index))
	return field
}

func attributeOf[M Model](model M, name string) attr.Value {
	return fieldAt(model, fieldsOf[M]()[name])
}

func setAttribute[M Model](model M, name string, value attr.Value) {
	reflect.ValueOf(model).Elem().FieldByIndex(fieldsOf[M]()[name]).Set(reflect.ValueOf(value))
}

var modelFields sync.Map

// fieldsOf finds a model's fields by their tfsdk tags.
func fieldsOf[M Model]() map[string][]int {
	model := reflect.TypeFor[M]().Elem()
	cached, _ := modelFields.Load(model)
	fields, known := cached.(map[string][]int)
	if !known {
		fields = map[string][]int{}
		for _, field := range reflect.VisibleFields(model) {
			if name := field.Tag.Get("tfsdk"); name != "" {
				fields[name] = field.Index
			}
		}
		modelFields.Store(model, fields)
	}
	return fields
}
