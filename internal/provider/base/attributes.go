package base

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/setdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// An argument that may be left out has an empty default rather than null. Terraform lets a plan keep the prior
// spelling only of a value that is not null, and so [] and unset make no diff.

// OptionalSet is a set of strings with a default.
func OptionalSet(description string, fallback ...string) schema.SetAttribute {
	return schema.SetAttribute{
		Optional: true, Computed: true, CustomType: StringSetType, MarkdownDescription: description,
		Default: setdefault.StaticValue(NewStringSet(fallback...).SetValue),
	}
}

// OptionalBool is a boolean with a default.
func OptionalBool(description string, fallback bool) schema.BoolAttribute {
	return schema.BoolAttribute{Optional: true, Computed: true, MarkdownDescription: description, Default: booldefault.StaticBool(fallback)}
}

// OptionalString is a string with a default.
func OptionalString(description, fallback string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: description, Default: stringdefault.StaticString(fallback)}
}

// resourceSchema adds what every resource has.
func resourceSchema(ctx context.Context, description, id string, attributes map[string]schema.Attribute) schema.Schema {
	attributes["id"] = schema.StringAttribute{Computed: true, MarkdownDescription: id + ", as import takes it."}
	attributes["database"] = schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "Defaults to the provider's. Changing it replaces the resource."}
	attributes["waive"] = OptionalSet("Findings to silence, each as `code` or `code:object`.")
	const limit = "A duration such as `30s` or `1h`. Defaults to `20m`."
	return schema.Schema{
		Version: stateVersion, MarkdownDescription: description, Attributes: attributes,
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, Read: true, Update: true, Delete: true,
			CreateDescription: limit, UpdateDescription: limit, DeleteDescription: limit, ReadDescription: limit + " It also bounds the plan's checks.",
		})},
	}
}

// OptionalMap is a map that is empty by default.
func OptionalMap(description string, element attr.Type) schema.MapAttribute {
	return schema.MapAttribute{
		Optional: true, Computed: true, ElementType: element, MarkdownDescription: description,
		Default: mapdefault.StaticValue(types.MapValueMust(element, nil)),
	}
}

const leftAlone = " It is left alone when unset."

// BoolOption is a boolean option. If the configuration does not set it, the server's value is left as it is.
func BoolOption(description string) schema.BoolAttribute {
	return schema.BoolAttribute{Optional: true, Computed: true, MarkdownDescription: description + leftAlone}
}

// StringOption is BoolOption for a string.
func StringOption(description string) schema.StringAttribute {
	return schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: description + leftAlone}
}
