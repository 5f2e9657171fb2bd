package provider

import (
	"context"
	"reflect"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// get and put stand in for the framework's Get and Set on a resource's model, all of whose fields are attr.Values.
// Those compile a regular expression for each field on each call.

func get[Source tfsdk.Config | tfsdk.Plan | tfsdk.State, Model any](ctx context.Context, diags *diag.Diagnostics, from Source, into *Model) {
	source := tfsdk.State(from)
	var values map[string]tftypes.Value
	err := source.Raw.As(&values)
	model, attributeTypes := reflect.ValueOf(into).Elem(), source.Schema.Type().(attr.TypeWithAttributeTypes).AttributeTypes() //nolint:forcetypeassert // A schema is an object.
	for name, index := range fieldsOf[Model]() {
		var value attr.Value
		if err == nil {
			value, err = attributeTypes[name].ValueFromTerraform(ctx, values[name])
		}
		if err != nil {
			diags.AddError("Cannot read the resource's "+name, sentence(err))
			return
		}
		model.FieldByIndex(index).Set(reflect.ValueOf(value))
	}
}

func put[Target tfsdk.Plan | tfsdk.State, Model any](ctx context.Context, diags *diag.Diagnostics, into *Target, from *Model) {
	target, model := tfsdk.State(*into), reflect.ValueOf(from).Elem()
	values := map[string]tftypes.Value{}
	for name, index := range fieldsOf[Model]() {
		field, _ := reflect.TypeAssert[attr.Value](model.FieldByIndex(index))
		var err error
		if values[name], err = field.ToTerraformValue(ctx); err != nil {
			diags.AddError("Cannot write the resource's "+name, sentence(err))
			return
		}
	}
	target.Raw = tftypes.NewValue(target.Raw.Type(), values)
	*into = Target(target)
}

var modelFields sync.Map

// fieldsOf finds a model's fields by their tfsdk tags.
func fieldsOf[Model any]() map[string][]int {
	model := reflect.TypeFor[Model]()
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
