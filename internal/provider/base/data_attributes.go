package base

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// DataDatabase is a data source's database argument.
func DataDatabase() schema.StringAttribute {
	return schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "Defaults to the provider's."}
}

// DataString is a string that a data source gives.
func DataString(description string) schema.StringAttribute {
	return schema.StringAttribute{Computed: true, MarkdownDescription: description}
}

// DataBool is a boolean that a data source gives.
func DataBool(description string) schema.BoolAttribute {
	return schema.BoolAttribute{Computed: true, MarkdownDescription: description}
}

// DataNumber is a whole number that a data source gives.
func DataNumber(description string) schema.Int64Attribute {
	return schema.Int64Attribute{Computed: true, MarkdownDescription: description}
}

// DataSet is a set of strings that a data source gives.
func DataSet(description string) schema.SetAttribute {
	return schema.SetAttribute{Computed: true, CustomType: StringSetType, MarkdownDescription: description}
}

// DataList is a list of strings that a data source gives.
func DataList(description string) schema.ListAttribute {
	return schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: description}
}

// DataObjects is a list of objects that a data source gives.
func DataObjects(description string, attributes map[string]schema.Attribute) schema.ListNestedAttribute {
	return schema.ListNestedAttribute{Computed: true, MarkdownDescription: description, NestedObject: schema.NestedAttributeObject{Attributes: attributes}}
}

// DataSetArgument is a set of strings that a data source takes.
func DataSetArgument(description string) schema.SetAttribute {
	return schema.SetAttribute{Optional: true, CustomType: StringSetType, MarkdownDescription: description}
}

// DataWaive is a data source's waive argument.
func DataWaive() schema.SetAttribute {
	return DataSetArgument("Findings to silence, each as `code` or `code:object`.")
}
