// Package switchover holds postgresql_switchover.
package switchover

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/switchover"
)

const defaultMaxPause = "10s"

var resourceType = &base.Type{
	Name:           "postgresql_switchover",
	Description:    "Which side of a subscription takes the application's writes. The other side is fenced, and can follow it.",
	Key:            base.SubscriptionKey(),
	Subject:        func(name string) check.Subject { return switchover.Subject(ir.Name(name)) },
	OutlivesServer: true,
}

func (feature) Type() *base.Type { return resourceType }

func (feature) Attributes() map[string]schema.Attribute {
	reverse := base.OptionalString("How the publisher's server reaches the subscriber's database: a libpq connection string, in keyword or URI form. "+
		"With it, the publisher follows the subscriber after a switch, so that going back loses nothing. Set it before the switch.", "")
	reverse.Sensitive = true
	return map[string]schema.Attribute{
		"subscription": schema.StringAttribute{Required: true, MarkdownDescription: "The exact name of a subscription in the provider's server. Changing it replaces the resource."},
		"publisher":    schema.StringAttribute{Required: true, MarkdownDescription: "A key of the provider's `publishers`: how Terraform reaches the subscription's publisher."},
		"primary": schema.StringAttribute{Optional: true, Computed: true,
			MarkdownDescription: "The side that takes writes: `publisher` or `subscriber`. Changing it switches. Unset, it is the side that the servers say, and `publisher` at first."},
		"max_pause": base.OptionalString("The longest that a switch may stop writes, from `100ms`. If it has not finished by then, "+
			"the former primary takes writes again, even if Terraform is gone, and the apply fails. Defaults to `10s`.", defaultMaxPause),
		"compare_rows": base.OptionalString("How a switch compares the two sides' rows before its pause. `quick` compares small tables whole and samples the large ones, "+
			"in about 30 seconds at most. `all` compares every row. A difference refuses the switch. Defaults to `quick`.", string(ir.CompareQuick)),
		"move_clients": base.OptionalBool("Whether the fenced database is read-only by default, and a switch ends its open sessions. A client that lists both hosts with "+
			"`target_session_attrs=read-write` then follows the primary by itself. Only for a database that switches whole. Defaults to `false`.", false),
		"reverse_conninfo": reverse,
		"reverse_password_wo": schema.StringAttribute{Optional: true, Sensitive: true, WriteOnly: true, MarkdownDescription: "The password for `reverse_conninfo`, " +
			"which stays out of the state and the plan. Needs Terraform or OpenTofu 1.11."},
		"reverse_password_wo_version": schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(0),
			MarkdownDescription: "Change this to have a new `reverse_password_wo` sent. Defaults to `0`."},
		"writable":   schema.StringAttribute{Computed: true, MarkdownDescription: "The side that takes writes now: the same as `primary`, or `none` after a switch that was killed between closing one side and opening the other."},
		"last_pause": schema.StringAttribute{Computed: true, MarkdownDescription: "How long the last switch stopped writes, such as `85ms`. It is null before the first switch, and after a failover."},
		"pending": schema.ListAttribute{Computed: true, ElementType: types.StringType,
			MarkdownDescription: "What the next apply puts right, such as a table without its fence or the rest of a switch. It is empty after an apply."},
	}
}
