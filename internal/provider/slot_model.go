package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

const slotType = "postgresql_replication_slot"

type slotModel struct {
	ID           types.String   `tfsdk:"id"`
	Name         types.String   `tfsdk:"name"`
	Database     types.String   `tfsdk:"database"`
	Plugin       types.String   `tfsdk:"plugin"`
	Publications stringSet      `tfsdk:"publications"`
	TwoPhase     types.Bool     `tfsdk:"two_phase"`
	Failover     types.Bool     `tfsdk:"failover"`
	Waive        stringSet      `tfsdk:"waive"`
	Timeouts     timeouts.Value `tfsdk:"timeouts"`
}

func (*slotResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = slotType
}

func (*slotResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identitySchema("name", "The slot's name.")
}

func (*slotResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = resourceSchema(ctx, "A logical replication slot: a consumer's place in the WAL. The server keeps all WAL from that place on until the consumer reads it.",
		"`database.name`", map[string]schema.Attribute{
			"name":   schema.StringAttribute{Required: true, MarkdownDescription: "Lower-case letters, digits and underscores, unique over the whole server. Changing it replaces the slot."},
			"plugin": optionalString("The output plugin. Changing it replaces the slot. Defaults to `pgoutput`.", string(ir.OutputPlugin)),
			"publications": optionalSet("The publications that its consumer will read. The slot is not created until they exist, " +
				"since it cannot read past a write that was made without them. The server does not store this."),
			"two_phase": boolOption("Send prepared transactions when they are prepared. Before PostgreSQL 18, changing it replaces the slot."),
			"failover":  boolOption("Have the slot synchronised to standbys. Needs PostgreSQL 17."),
		})
}

func (m *slotModel) options() optionFields {
	return optionFields{ir.TwoPhase: {flag: &m.TwoPhase}, ir.Failover: {flag: &m.Failover}}
}

func (m *slotModel) object() object { return newObject(m.Database, m.Name) }

func (m *slotModel) parse(p *parser) reconcile.SlotChange {
	change := reconcile.SlotChange{
		Database: p.name("database", m.Database),
		Desired: &ir.Slot{
			Name: parseString(p, path.Root("name"), m.Name, ir.ParseSlotName), Plugin: p.name("plugin", m.Plugin), Options: m.options().parse(p),
		},
		Publications: p.names(path.Root("publications"), m.Publications),
		Waivers:      p.waivers(m.Waive),
	}
	if m.Plugin.IsNull() {
		change.Desired.Plugin = ir.OutputPlugin
	}
	return change
}

// refresh brings the state up to the server's slot, and fills in what an import leaves null.
func (m *slotModel) refresh(live *ir.Slot) {
	m.ID, m.Plugin = objectID(m.Database, live.Name), text(live.Plugin)
	m.Publications, m.Waive = m.Publications.orEmpty(), m.Waive.orEmpty()
	m.options().refresh(live.Options, false)
}

// formerSlot is a slot in cyrilgdn/postgresql's state.
type formerSlot struct {
	object
	Plugin ir.Name `json:"plugin"`
}

var slotAdopter = adopter[formerSlot, slotModel]{slotType, func(old formerSlot) (slotModel, object) {
	m := slotModel{Name: text(old.Name), Database: text(old.Database), Timeouts: noTimeouts()}
	m.refresh(&ir.Slot{Name: old.Name, Plugin: old.Plugin})
	return m, old.object
}}

func (*slotResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return slotAdopter.upgraders()
}

func (*slotResource) MoveState(context.Context) []resource.StateMover { return slotAdopter.movers() }
