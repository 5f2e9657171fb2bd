package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

const identityType = "postgresql_replica_identity"

type identityModel struct {
	ID         types.String   `tfsdk:"id"`
	Table      types.String   `tfsdk:"table"`
	Database   types.String   `tfsdk:"database"`
	Mode       types.String   `tfsdk:"mode"`
	Index      types.String   `tfsdk:"index"`
	Partitions types.Bool     `tfsdk:"include_partitions"`
	Differing  stringSet      `tfsdk:"differing_partitions"`
	Waive      stringSet      `tfsdk:"waive"`
	Timeouts   timeouts.Value `tfsdk:"timeouts"`
}

// tableIdentity is the resource identity of a replica identity.
type tableIdentity struct {
	Database types.String `tfsdk:"database"`
	Table    types.String `tfsdk:"table"`
}

func (*identityResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = identityType
}

func (*identityResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identitySchema("table", "The table, as `schema.table`.")
}

func (*identityResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = resourceSchema(ctx, "The replica identity of a table and its partitions: how a published UPDATE or DELETE tells consumers which row it is about.",
		"`database.schema.table`", map[string]schema.Attribute{
			"table": schema.StringAttribute{Required: true, MarkdownDescription: "The table as `schema.table`, or `table` for one in `public`. Changing it replaces the resource."},
			"mode":  schema.StringAttribute{Required: true, MarkdownDescription: "`default` (the primary key), `full` (the whole row), `index` or `nothing`."},
			"index": schema.StringAttribute{Optional: true, MarkdownDescription: "The index for `mode = \"index\"`, without its schema. " +
				"It must be valid, unique, not deferrable, not partial, free of expressions and on NOT NULL columns."},
			"include_partitions": optionalBool("Set the identity on every partition too, each with its own attached index. "+
				"The server judges writes by the partition's identity, not the parent's. Defaults to `true`.", true),
			"differing_partitions": schema.SetAttribute{Computed: true, CustomType: stringsType, MarkdownDescription: "The partitions whose identity is not the table's, " +
				"such as ones created since the last apply. The next apply repairs them."},
		})
}

func (m identityModel) parse(p *parser) reconcile.IdentityChange {
	change := reconcile.IdentityChange{
		Database: p.name("database", m.Database),
		Desired: ir.ReplicaIdentity{
			Table: parseString(p, path.Root("table"), m.Table, ir.ParseTableName),
			Identity: ir.Identity{
				Mode:  parseString(p, path.Root("mode"), m.Mode, ir.ParseIdentityMode),
				Index: p.name("index", m.Index),
			},
			Partitions: p.flag("include_partitions", m.Partitions),
		},
		Waivers: p.waivers(m.Waive),
	}
	switch mode := change.Desired.Identity.Mode; {
	case mode == ir.IdentityIndex && m.Index.IsNull():
		p.fail(path.Root("mode"), errors.New(`this mode needs the index argument; name a unique index of the table there`))
	case mode != ir.IdentityIndex && mode != "" && change.Desired.Identity.Index != "":
		p.fail(path.Root("index"), errors.New(`an index is used only with mode = "index"; set that, or remove index`))
	}
	return change
}

// refresh brings the state up to the server's identity. An import starts with little but the table.
func (m identityModel) refresh(live *reconcile.LiveIdentity) identityModel {
	was, identity := m.parse(quietParser()).Desired.Identity, live.Identity
	// No configuration can ask for an index that is gone, and the server treats that as NOTHING.
	if identity.Dangling() && was.Mode != ir.IdentityIndex {
		identity.Mode = ir.IdentityNothing
	}
	if identity.Mode != was.Mode {
		m.Mode = text(identity.Mode)
	}
	if m.Partitions.IsNull() {
		m.Partitions = types.BoolValue(len(live.Differing) == 0)
	}
	var differing []string
	if m.Partitions.ValueBool() {
		for _, partition := range live.Differing {
			differing = append(differing, partition.String())
		}
	}
	m.ID = objectID(m.Database, live.Table.Schema, live.Table.Name)
	m.Index, m.Differing, m.Waive = textOrNull(identity.Index), newStringSet(differing...), m.Waive.orEmpty()
	return m
}

func (m identityModel) identity() tableIdentity {
	return tableIdentity{m.Database, text(m.parse(quietParser()).Desired.Table.String())}
}
