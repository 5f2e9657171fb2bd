package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

type slotsDataSource struct{ *session }

type slotsModel struct {
	Database types.String      `tfsdk:"database"`
	Waive    stringSet         `tfsdk:"waive"`
	Slots    []slotStatusModel `tfsdk:"slots"`
}

type slotStatusModel struct {
	Name      ir.Name      `tfsdk:"name"`
	Database  types.String `tfsdk:"database"`
	Plugin    types.String `tfsdk:"plugin"`
	Temporary bool         `tfsdk:"temporary"`
	TwoPhase  bool         `tfsdk:"two_phase"`
	Failover  bool         `tfsdk:"failover"`
	Active    bool         `tfsdk:"active"`
	PID       types.Int64  `tfsdk:"active_pid"`
	WALStatus types.String `tfsdk:"wal_status"`
	Position  types.String `tfsdk:"confirmed_flush_lsn"`
	Retained  int64        `tfsdk:"retained_bytes"`
	Unread    int64        `tfsdk:"unread_bytes"`
}

func (*slotsDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "postgresql_replication_slots"
}

func (*slotsDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	number := func(description string) schema.Int64Attribute {
		return schema.Int64Attribute{Computed: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "The server's replication slots and the WAL that each holds. It warns of one that is lost, or that is idle and holds WAL without limit.",
		Attributes: map[string]schema.Attribute{
			"database": schema.StringAttribute{Optional: true, MarkdownDescription: "Only this database's slots. Unset means every slot of the server, physical ones too."},
			"waive":    dataWaive(),
			"slots": dataObjects("The slots, in order of name.", map[string]schema.Attribute{
				"name":                dataString("The slot's name."),
				"database":            dataString("Its database, or null for a physical slot."),
				"plugin":              dataString("Its output plugin, or null for a physical slot."),
				"temporary":           dataBool("Whether it goes when its session ends."),
				"two_phase":           dataBool("Whether it sends prepared transactions when they are prepared."),
				"failover":            dataBool("Whether it is synchronised to standbys."),
				"active":              dataBool("Whether a consumer is connected."),
				"active_pid":          number("The process that is using it, or null."),
				"wal_status":          dataString("`reserved`, `extended`, `unreserved` or `lost`; null for a slot that has never reserved WAL."),
				"confirmed_flush_lsn": dataString("The position that its consumer has confirmed, or null for a physical slot."),
				"retained_bytes":      number("The WAL that the server keeps for it."),
				"unread_bytes":        number("The WAL past the confirmed position."),
			}),
		},
	}
}

func (d *slotsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var state slotsModel
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &state)...)
	p := newParser(diags)
	database, waivers := p.name("database", state.Database), p.waivers(state.Waive)

	var slots []*ir.SlotStatus
	if !d.query(ctx, diags, operation{verb: "list the slots of", subject: databaseSubject(cmp.Or(database, d.Database()))}, func(ctx context.Context) (err error) {
		slots, err = d.ListSlots(ctx, database)
		return err
	}) {
		return
	}
	state.Slots = []slotStatusModel{}
	for _, slot := range slots {
		addReports(diags, d.Reports(reconcile.SlotSubject(slot.Name), check.SlotHealth(slot), waivers), nil)
		model := slotStatusModel{
			Name: slot.Name, Database: textOrNull(slot.Database), Plugin: textOrNull(slot.Plugin), Temporary: slot.Temporary,
			TwoPhase: slot.Options[ir.TwoPhase] == ir.On, Failover: slot.Options[ir.Failover] == ir.On, Active: slot.PID != 0,
			WALStatus: textOrNull(slot.WALStatus), Position: textOrNull(slot.Position), Retained: slot.Retained, Unread: slot.Unread,
		}
		if model.Active {
			model.PID = types.Int64Value(int64(slot.PID))
		}
		state.Slots = append(state.Slots, model)
	}
	diags.Append(resp.State.Set(ctx, state)...)
}
