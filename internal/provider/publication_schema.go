package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
)

const publicationType = "postgresql_publication"

func (*publicationResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = publicationType
	resp.ResourceBehavior.MutableIdentity = true // A rename is in place.
}

func (*publicationResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identitySchema("name", "The publication's name.")
}

func (*publicationResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	allTables := optionalBool("Publish every table, present and future. Excludes `tables`, `schemas`, `row_filters` and `column_lists`. "+
		"Changing it replaces the publication, unless `swap_in_place` is set. Defaults to `false`.", false)
	allTables.PlanModifiers = []planmodifier.Bool{replaceOnSwap()}

	resp.Schema = resourceSchema(ctx, "A publication, managed whole: an argument that is left out means its default, and anything else on the server is drift.",
		"`database.name`", map[string]schema.Attribute{
			"name":       schema.StringAttribute{Required: true, MarkdownDescription: "The exact name. Changing it renames the publication in place."},
			"all_tables": allTables,
			"tables": schema.ListAttribute{
				Optional: true, Computed: true, ElementType: types.StringType, Default: listdefault.StaticValue(types.ListValueMust(types.StringType, nil)),
				MarkdownDescription: "Tables as `schema.table`, or `table` for one in `public`. " +
					"A partitioned table brings its partitions; an inheritance parent does not bring its children.",
			},
			"schemas":                    optionalSet("Schemas whose tables, present and future, are published. Needs PostgreSQL 15."),
			"row_filters":                optionalMap("For tables in `tables`, the SQL condition that a row must meet to be sent. Needs PostgreSQL 15.", types.StringType),
			"column_lists":               optionalMap("For tables in `tables`, the columns to send. Needs PostgreSQL 15, and excludes `schemas`.", stringsType),
			"publish":                    optionalSet("The operations to send: one or more of `insert`, `update`, `delete` and `truncate`. Defaults to all four.", ir.AllActions.Strings()...),
			"publish_via_partition_root": optionalBool("Send a partition's changes under the name of its topmost published ancestor. Defaults to `false`.", false),
			"publish_generated_columns":  optionalString("`none`, the default, or `stored`, which needs PostgreSQL 18.", string(ir.GeneratedNone)),
			"owner":                      schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "The owning role. It is left alone when unset."},
			"comment":                    optionalString("The publication's comment.", ""),
			"swap_in_place": optionalBool("Change `all_tables` by an update that drops and creates the publication in one transaction, "+
				"keeping its owner and comment. Consumers lose no row. Defaults to `false`.", false),
		})
}
