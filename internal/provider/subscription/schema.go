// Package subscription holds postgresql_subscription and its data source.
package subscription

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/subscription"
)

var resourceType = &base.Type{
	Name:        "postgresql_subscription",
	Description: "A subscription. Everything but its database changes in place, and no table is copied a second time unless `recopy` asks for it.",
	Key:         base.NameKey("The subscription's name."),
	Subject:     func(name string) check.Subject { return subscription.Subject(ir.Name(name)) },
	Renames:     true,
	VersionCode: check.SubscriptionNeedsVersion,
}

func (feature) Type() *base.Type { return resourceType }

func (feature) Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name":         schema.StringAttribute{Required: true, MarkdownDescription: "The exact name. Changing it renames the subscription in place; its slot keeps its name."},
		"publications": schema.SetAttribute{Required: true, CustomType: base.StringSetType, MarkdownDescription: "The publications to read. Changing them refreshes the subscription."},
		"conninfo": schema.StringAttribute{Optional: true, Computed: true, Sensitive: true, MarkdownDescription: "How the subscriber's server reaches the publisher: " +
			"a libpq connection string, in keyword or URI form. A new subscription needs it or `server`. An existing one's connection is left alone when both are unset."},
		"server": schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "In place of `conninfo`, a foreign server of `postgres_fdw` in the subscriber's database. " +
			"The login is that of the owner's user mapping. Needs PostgreSQL 19."},
		"password_wo": schema.StringAttribute{Optional: true, Sensitive: true, WriteOnly: true, MarkdownDescription: "The password for `conninfo`, " +
			"which stays out of the state and the plan. Needs Terraform or OpenTofu 1.11."},
		"password_wo_version": schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(0),
			MarkdownDescription: "Change this to have a new `password_wo` sent. Defaults to `0`."},
		"enabled":   base.OptionalBool("Whether it replicates. A disabled subscription's slot holds WAL on the publisher. Defaults to `true`.", true),
		"slot_name": base.StringOption("The slot on the publisher. A new subscription's defaults to its name. A change drops the slot that the subscription made, once that is proved to have been read."),
		"owner":     base.StringOption("The owning role."),
		"comment":   base.OptionalString("The subscription's comment.", ""),

		"binary":             base.BoolOption("Receive values in binary form."),
		"streaming":          base.StringOption("How transactions in progress arrive: `off`, `on` or, from PostgreSQL 16, `parallel`."),
		"synchronous_commit": base.StringOption("The apply worker's setting: `off`, `local`, `remote_write`, `on` or `remote_apply`."),
		"two_phase":          base.BoolOption("Apply prepared transactions when they are prepared. Needs PostgreSQL 15, and 18 to be changed later."),
		"disable_on_error":   base.BoolOption("Disable the subscription at the first error instead of retrying. Needs PostgreSQL 15."),
		"origin":             base.StringOption("`any`, or `none` to receive only changes made on the publisher itself. Needs PostgreSQL 16."),
		"password_required":  base.BoolOption("Whether an owner who is no superuser must log in to the publisher with a password. Needs PostgreSQL 16."),
		"run_as_owner":       base.BoolOption("Write as the subscription's owner instead of as each table's. Needs PostgreSQL 16."),
		"failover":           base.BoolOption("Have the slot synchronised to the publisher's standbys. Needs PostgreSQL 17."),
		"retain_dead_tuples": base.BoolOption("Keep deleted rows on the subscriber until an update of one can be reported as the conflict `update_deleted`. " +
			"Changing it pauses the subscription for a moment. Needs PostgreSQL 19 on both sides."),
		"max_retention_duration": base.StringOption("How long `retain_dead_tuples` may hold rows back, as `30min` or in milliseconds. `0` is without limit. Needs PostgreSQL 19."),
		"wal_receiver_timeout":   base.StringOption("How long a silent publisher is waited for, as `30s` or in milliseconds. `0` is for ever, and `-1` the server's setting. Needs PostgreSQL 19."),

		"create_slot": base.OptionalBool("Create the slot along with the subscription. It has no effect later, except on the default of `keep_slot`. Defaults to `true`.", true),
		"copy_data": base.OptionalBool("Copy the existing rows of each table when it is first subscribed, at creation or by a refresh. "+
			"A copy into a table that holds rows is refused, and so is, without a copy, an empty table that joins later. Defaults to `true`.", true),
		"refresh_triggers": base.OptionalMap("Any change here runs `REFRESH PUBLICATION`, which picks up tables that the publications have gained, and brings the values of sequences up to date.", types.StringType),
		"wait_for_sync": base.OptionalBool("Return from an apply that creates, enables or refreshes the subscription only once every table is copied, "+
			"or fail with the cause within `timeouts`. Defaults to `false`.", false),
		"sync_schema": schema.StringAttribute{Optional: true, MarkdownDescription: "Has each apply create the subscriber's tables and [follow the publisher's migrations](../guides/schema-changes.md). " +
			"`minimal` gives the subscriber what it needs to take the rows, and `tables` gives it each table whole, with its other indexes built after the copy. " +
			"It needs `publisher` or `check_publisher`. Unset, the subscriber's schema is left alone."},
		"publisher": schema.StringAttribute{Optional: true, MarkdownDescription: "A key of the provider's `publishers`. Terraform then also connects there, " +
			"to check the link from end to end, to plan a refresh when one is due, and to wait until a change of `publications` or `slot_name` is safe."},
		"check_publisher": base.OptionalBool("Do what `publisher` does, but connect by `conninfo`, from where Terraform runs. Defaults to `false`.", false),
		"drain": base.OptionalBool("A disable or a destroy first proves that every change committed before it has arrived, "+
			"or fails and changes nothing. It needs `publisher`, and must be applied before the destroy. "+
			"Defaults to `false`, with which only a destroy waits, and only while the subscription runs and its publisher is in reach.", false),
		"keep_slot": schema.BoolAttribute{Optional: true, Computed: true, MarkdownDescription: "Destroy leaves the slot, and does not need the publisher. " +
			"It must be applied before the destroy. Defaults to `true` where `create_slot` is `false`, and otherwise to `false`."},
		"recopy": schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Any text, by table. A new or changed entry **empties that table** " +
			"and copies it again, and the apply waits for the copy. Removing an entry does nothing, nor does one that is there at a create or an import."},
		"skip_lsn": schema.StringAttribute{Optional: true, MarkdownDescription: "When it is set or changed, skips the whole transaction on which the subscription is stuck, " +
			"which must be the one that commits at this position. It does nothing at a create. On PostgreSQL 14 it needs `publisher` or `check_publisher`."},
		"start_lsn": schema.StringAttribute{Optional: true, MarkdownDescription: "The publisher's position from which a new subscription starts, as for a clone or a restored snapshot. " +
			"It needs `create_slot = false`, `copy_data = false`, and `publisher` or `check_publisher`. It has no effect later."},
		"table_count": schema.Int64Attribute{Computed: true, MarkdownDescription: "How many tables are subscribed, without sequences. It shows as known after apply when the apply may refresh the subscription."},
		"pending": schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "What the next apply does because the publisher has changed, with an entry for each object, " +
			"as in `take on public.orders` or `add column public.orders.note`. It needs `publisher` or `check_publisher`. " +
			"After an apply it holds only what `sync_schema` has left for after a copy."},
	}
}
