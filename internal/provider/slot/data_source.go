package slot

import (
	"cmp"
	"context"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/slot"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
)

// NewDataSource makes the data source.
func NewDataSource(session *base.Session) datasource.DataSource { return &dataSource{session} }

type dataSource struct{ *base.Session }

type dataModel struct {
	Database types.String   `tfsdk:"database"`
	Waive    base.StringSet `tfsdk:"waive"`
	Slots    []statusModel  `tfsdk:"slots"`
}

type statusModel struct {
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
	Retained  *int64       `tfsdk:"retained_bytes"`
	Unread    *int64       `tfsdk:"unread_bytes"`
}

func (*dataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "postgresql_replication_slots"
}

func (*dataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The server's replication slots and the WAL that each holds. It warns of one that is lost, or that is idle and holds WAL without limit.",
		Attributes: map[string]schema.Attribute{
			"database": schema.StringAttribute{Optional: true, MarkdownDescription: "Only this database's slots. Unset means every slot of the server, physical ones too."},
			"waive":    base.DataWaive(),
			"slots": base.DataObjects("The slots, in order of name.", map[string]schema.Attribute{
				"name":                base.DataString("The slot's name."),
				"database":            base.DataString("Its database, or null for a physical slot."),
				"plugin":              base.DataString("Its output plugin, or null for a physical slot."),
				"temporary":           base.DataBool("Whether it goes when its session ends."),
				"two_phase":           base.DataBool("Whether it sends prepared transactions when they are prepared."),
				"failover":            base.DataBool("Whether it is synchronised to standbys."),
				"active":              base.DataBool("Whether a consumer is connected."),
				"active_pid":          base.DataNumber("The process that is using it, or null."),
				"wal_status":          base.DataString("`reserved`, `extended`, `unreserved` or `lost`; null for a slot that has never reserved WAL."),
				"confirmed_flush_lsn": base.DataString("The position that its consumer has confirmed, or null for a physical slot."),
				"retained_bytes":      base.DataNumber("The WAL that the server keeps for it, or null if the server does not give the end of its WAL."),
				"unread_bytes":        base.DataNumber("The WAL past the confirmed position, or null likewise."),
			}),
		},
	}
}

func (d *dataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var state dataModel
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &state)...)
	p := base.NewParser(diags)
	database, waivers := p.Name("database", state.Database), p.Waivers(state.Waive)

	var slots []*ir.SlotStatus
	var service ir.Service
	d.Query(ctx, diags, base.Operation{Verb: "list the slots of", Subject: base.DatabaseSubject(cmp.Or(database, d.Database()))}, func(ctx context.Context) (err error) {
		slots, service, err = slot.List(ctx, d.Client, database)
		return err
	})
	if diags.HasError() {
		return
	}
	state.Slots = []statusModel{}
	for _, live := range slots {
		findings := check.OnService(service, linkcheck.SlotHealth(live))
		d.AddPlanned(diags, d.Reports(slot.Subject(live.Name), findings, waivers), nil)
		status := statusModel{
			Name: live.Name, Database: base.TextOrNull(live.Database), Plugin: base.TextOrNull(live.Plugin), Temporary: live.Temporary,
			TwoPhase: live.Options[ir.TwoPhase] == ir.On, Failover: live.Options[ir.Failover] == ir.On, Active: live.PID != 0,
			WALStatus: base.TextOrNull(live.WALStatus), Position: base.TextOrNull(live.Position),
			Retained: measured(live, live.Retained), Unread: measured(live, live.Unread),
		}
		if status.Active {
			status.PID = types.Int64Value(int64(live.PID))
		}
		state.Slots = append(state.Slots, status)
	}
	diags.Append(resp.State.Set(ctx, state)...)
}

func measured(live *ir.SlotStatus, bytes int64) *int64 {
	if live.Unmeasured {
		return nil
	}
	return &bytes
}
