// Package replicaidentity holds postgresql_replica_identity and its list resource.
package replicaidentity

import (
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
)

var resourceType = &base.Type{
	Name:        "postgresql_replica_identity",
	Description: "The replica identity of a table and its partitions: how a published UPDATE or DELETE tells consumers which row it is about.",
	Key:         base.TableKey(),
	Subject:     replicaidentity.Subject,
	IsSetting:   true,
}

func (feature) Type() *base.Type { return resourceType }

func (feature) Attributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"table": schema.StringAttribute{Required: true, MarkdownDescription: "The table as `schema.table`, or `table` for one in `public`. Changing it replaces the resource."},
		"mode":  schema.StringAttribute{Required: true, MarkdownDescription: "`default` (the primary key), `full` (the whole row), `index` or `nothing`."},
		"index": schema.StringAttribute{Optional: true, MarkdownDescription: "The index for `mode = \"index\"`, without its schema. " +
			"It must be valid, unique, not deferrable, not partial, free of expressions and on NOT NULL columns."},
		"include_partitions": base.OptionalBool("Set the identity on every partition too, each with its own attached index. "+
			"The server judges writes by the partition's identity, not the parent's. Defaults to `true`.", true),
		"differing_partitions": schema.SetAttribute{Computed: true, CustomType: base.StringSetType, MarkdownDescription: "The partitions whose identity is not the table's, " +
			"such as ones created since the last apply. The next apply repairs them."},
	}
}
