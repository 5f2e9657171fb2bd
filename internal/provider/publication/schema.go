// Package publication holds postgresql_publication, its data sources and its list resource.
package publication

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listdefault"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/publication"
)

// TypeName is that of the resource and of its data source.
const TypeName = "postgresql_publication"

var resourceType = &base.Type{
	Name:        TypeName,
	Description: "A publication, managed whole: an argument that is left out means its default, and anything else on the server is drift.",
	Key:         base.NameKey("The publication's name."),
	Subject:     func(name string) check.Subject { return publication.Subject(ir.Name(name)) },
	Renames:     true,
	VersionCode: check.PublicationNeedsVersion,
}

func (feature) Type() *base.Type { return resourceType }

// optionalTables is a list to the framework, and a set to Terraform.
func optionalTables(description string) schema.ListAttribute {
	return schema.ListAttribute{
		Optional: true, Computed: true, ElementType: types.StringType, Default: listdefault.StaticValue(base.TableList(nil)), MarkdownDescription: description,
	}
}

func (feature) Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name": schema.StringAttribute{Required: true, MarkdownDescription: "The exact name. Changing it renames the publication in place."},
		"all_tables": base.OptionalBool("Publish every table, present and future. Excludes `tables`, `schemas`, `row_filters` and `column_lists`. "+
			"Changing it replaces the publication, unless `swap_in_place` is set. Defaults to `false`.", false),
		"except_tables": optionalTables("Tables that `all_tables` leaves out, spelled as in `tables`. A partitioned table takes its partitions with it; " +
			"an inheritance parent does not take its children. Needs PostgreSQL 19."),
		"all_sequences": base.OptionalBool("Publish every sequence, whose value a subscriber copies when it is created or refreshed. "+
			"It stands alone or with `all_tables`. Needs PostgreSQL 19. Defaults to `false`.", false),
		"tables": optionalTables("Tables as `schema.table`, or `table` for one in `public`. " +
			"A partitioned table brings its partitions; an inheritance parent does not bring its children."),
		"schemas":                    base.OptionalSet("Schemas whose tables, present and future, are published. Needs PostgreSQL 15."),
		"row_filters":                base.OptionalMap("For tables in `tables`, the SQL condition that a row must meet to be sent. Needs PostgreSQL 15.", types.StringType),
		"column_lists":               base.OptionalMap("For tables in `tables`, the columns to send. Needs PostgreSQL 15, and excludes `schemas`.", base.StringSetType),
		"publish":                    base.OptionalSet("The operations to send: one or more of `insert`, `update`, `delete` and `truncate`. Defaults to all four.", ir.AllActions.Strings()...),
		"publish_via_partition_root": base.OptionalBool("Send a partition's changes under the name of its topmost published ancestor. Defaults to `false`.", false),
		"publish_generated_columns":  base.OptionalString("`none`, the default, or `stored`, which needs PostgreSQL 18.", string(ir.GeneratedNone)),
		"owner":                      schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "The owning role. It is left alone when unset."},
		"comment":                    base.OptionalString("The publication's comment.", ""),
		"keep_other_tables": base.OptionalBool("Leave alone the tables that others list, as [postgresql_publication_table](publication_table.md) does. "+
			"Otherwise they are drift. Defaults to `false`.", false),
		"other_tables": schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The tables that `keep_other_tables` leaves alone."},
		"swap_in_place": base.OptionalBool("Change `all_tables` by an update that drops and creates the publication in one transaction, "+
			"keeping its owner and comment. Consumers lose no row. Defaults to `false`.", false),

		formerPublish: schema.ListAttribute{
			Optional: true, Computed: true, ElementType: types.StringType,
			MarkdownDescription: "cyrilgdn/postgresql's name for `publish`.",
			DeprecationMessage:  "publish_param is a deprecated name for publish. Renaming it plans no change.",
		},
		formerViaRoot: schema.BoolAttribute{
			Optional: true, Computed: true,
			MarkdownDescription: "cyrilgdn/postgresql's name for `publish_via_partition_root`.",
			DeprecationMessage:  "publish_via_partition_root_param is a deprecated name for publish_via_partition_root. Renaming it plans no change.",
		},
		dropCascade: schema.BoolAttribute{
			Optional: true, Computed: true,
			MarkdownDescription: "Accepted from configurations for cyrilgdn/postgresql. It has no effect, since nothing can depend on a publication.",
			DeprecationMessage:  "drop_cascade has no effect, since nothing can depend on a publication. Removing it plans no change.",
		},
	}
}
