// Package identitypolicy holds postgresql_replica_identity_policy.
package identitypolicy

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/identitypolicy"
)

// TypeName is that of the resource.
const TypeName = "postgresql_replica_identity_policy"

var resourceType = &base.Type{
	Name:        TypeName,
	Description: "Gives the replica identity `full` to every table that matches and needs it and, with `on_ddl`, to each new one as it is made.",
	Key:         base.NameKey("The policy's name."),
	Subject:     identitypolicy.Subject,
}

func (feature) Type() *base.Type { return resourceType }

func (feature) Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name":    schema.StringAttribute{Required: true, MarkdownDescription: "Tells it from the database's other policies. Changing it replaces the resource."},
		"include": base.OptionalSet("Patterns of the tables that it covers, as `schema.table`. Defaults to `*.*`; an empty set covers none.", ir.EveryTable),
		"exclude": base.OptionalSet("Patterns of tables to leave alone, although `include` matches them."),
		"applies_to": base.OptionalString("`keyless`, the default, for the tables that have no usable identity, or `all`, "+
			"which takes in those that have a primary key too.", string(ir.ToKeyless)),
		"on_ddl": base.OptionalBool("Install an event trigger that applies the policy inside each DDL statement's own transaction. "+
			"It takes a superuser. Defaults to `false`.", false),
		// This is a list to the framework, and a set to Terraform.
		"differing_tables": schema.ListAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The tables that need the policy, " +
			"such as ones created since the last apply. The next apply repairs them."},
		"differing_objects": schema.SetAttribute{Computed: true, CustomType: base.StringSetType, MarkdownDescription: "The objects of the trigger " +
			"that someone has altered, disabled or dropped, and the trigger's version if that is an earlier one. The next apply installs them again."},
	}
}
