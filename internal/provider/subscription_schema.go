package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

const subscriptionType = "postgresql_subscription"

func (*subscriptionResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = subscriptionType
	resp.ResourceBehavior.MutableIdentity = true // A rename is in place.
}

func (*subscriptionResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identitySchema("name", "The subscription's name.")
}

func (*subscriptionResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = resourceSchema(ctx, "A subscription. Everything but its database changes in place, so no change copies the data a second time.",
		"`database.name`", map[string]schema.Attribute{
			"name":         schema.StringAttribute{Required: true, MarkdownDescription: "The exact name. Changing it renames the subscription in place; its slot keeps its name."},
			"publications": schema.SetAttribute{Required: true, CustomType: stringsType, MarkdownDescription: "The publications to read. Changing them refreshes the subscription."},
			"conninfo": schema.StringAttribute{Optional: true, Computed: true, Sensitive: true, MarkdownDescription: "How the subscriber's server reaches the publisher: " +
				"a libpq connection string, in keyword or URI form. It is required to create a subscription, and left alone when unset on an imported one."},
			"password_wo": schema.StringAttribute{Optional: true, Sensitive: true, WriteOnly: true, MarkdownDescription: "The password for `conninfo`, " +
				"which stays out of the state and the plan. Needs Terraform or OpenTofu 1.11."},
			"password_wo_version": schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(0),
				MarkdownDescription: "Change this to have a new `password_wo` sent. Defaults to `0`."},
			"enabled":   optionalBool("Whether it replicates. A disabled subscription's slot holds WAL on the publisher. Defaults to `true`.", true),
			"slot_name": stringOption("The slot on the publisher. A new subscription's defaults to its name."),
			"owner":     stringOption("The owning role."),
			"comment":   optionalString("The subscription's comment.", ""),

			"binary":             boolOption("Receive values in binary form."),
			"streaming":          stringOption("How transactions in progress arrive: `off`, `on` or, from PostgreSQL 16, `parallel`."),
			"synchronous_commit": stringOption("The apply worker's setting: `off`, `local`, `remote_write`, `on` or `remote_apply`."),
			"two_phase":          boolOption("Apply prepared transactions when they are prepared. Needs PostgreSQL 15, and 18 to be changed later."),
			"disable_on_error":   boolOption("Disable the subscription at the first error instead of retrying. Needs PostgreSQL 15."),
			"origin":             stringOption("`any`, or `none` to receive only changes made on the publisher itself. Needs PostgreSQL 16."),
			"password_required":  boolOption("Whether an owner who is no superuser must log in to the publisher with a password. Needs PostgreSQL 16."),
			"run_as_owner":       boolOption("Write as the subscription's owner instead of as each table's. Needs PostgreSQL 16."),
			"failover":           boolOption("Have the slot synchronised to the publisher's standbys. Needs PostgreSQL 17."),

			"create_slot":      optionalBool("Create the slot along with the subscription. It has no effect later, except on the default of `keep_slot`. Defaults to `true`.", true),
			"copy_data":        optionalBool("Copy the existing rows of each table when it is first subscribed, at creation or by a refresh. Defaults to `true`.", true),
			"refresh_triggers": optionalMap("Any change here runs `REFRESH PUBLICATION`, which picks up tables that the publications have gained.", types.StringType),
			"wait_for_sync": optionalBool("Return from an apply that creates, enables or refreshes the subscription only once every table is copied, "+
				"or fail with the cause within `timeouts`. Defaults to `false`.", false),
			"check_publisher": optionalBool("Also connect to the publisher by `conninfo`, from where Terraform runs: plan a refresh when one is due, and report "+
				"missing publications, a missing or lost slot, and tables or columns that the subscriber lacks. Defaults to `false`.", false),
			"keep_slot": schema.BoolAttribute{Optional: true, Computed: true, MarkdownDescription: "Destroy leaves the slot, and does not need the publisher. " +
				"It must be applied before the destroy. Defaults to `true` where `create_slot` is `false`, and otherwise to `false`."},
			"table_count": schema.Int64Attribute{Computed: true, MarkdownDescription: "How many tables are subscribed. It shows as known after apply when the apply may refresh the subscription."},
		})
}
