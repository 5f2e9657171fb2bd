package subscription

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/subscription"
)

// NewDataSource makes the data source for one subscription.
func NewDataSource(session *base.Session) datasource.DataSource { return &dataSource{session} }

type dataSource struct{ *base.Session }

type dataModel struct {
	Name      types.String   `tfsdk:"name"`
	Database  types.String   `tfsdk:"database"`
	Publisher types.String   `tfsdk:"publisher"`
	Waive     base.StringSet `tfsdk:"waive"`

	Enabled        types.Bool            `tfsdk:"enabled"`
	Running        types.Bool            `tfsdk:"running"`
	Synced         types.Bool            `tfsdk:"synced"`
	Publications   base.StringSet        `tfsdk:"publications"`
	Slot           types.String          `tfsdk:"slot_name"`
	Tables         []tableModel          `tfsdk:"tables"`
	Sequences      []tableModel          `tfsdk:"sequences"`
	SequenceErrors types.Int64           `tfsdk:"sequence_errors"`
	ApplyErrors    types.Int64           `tfsdk:"apply_errors"`
	SyncErrors     types.Int64           `tfsdk:"sync_errors"`
	Conflicts      map[ir.Conflict]int64 `tfsdk:"conflicts"`
	Position       types.String          `tfsdk:"received_lsn"`
	Silence        types.Int64           `tfsdk:"seconds_since_last_message"`
	Lag            types.Int64           `tfsdk:"lag_bytes"`
	Progress       []progressModel       `tfsdk:"progress"`
	Findings       []findingModel        `tfsdk:"findings"`
}

type tableModel struct {
	Name  string        `tfsdk:"name"`
	State ir.TableState `tfsdk:"state"`
}

type progressModel struct {
	Kind       ir.WorkKind  `tfsdk:"kind"`
	Table      string       `tfsdk:"table"`
	Index      types.String `tfsdk:"index"`
	Phase      types.String `tfsdk:"phase"`
	BytesDone  *int64       `tfsdk:"bytes_done"`
	BytesTotal *int64       `tfsdk:"bytes_total"`
	RowsDone   *int64       `tfsdk:"rows_done"`
	RowsTotal  *int64       `tfsdk:"rows_total"`
	ShareDone  *float64     `tfsdk:"share_done"`
}

type findingModel struct {
	Code    string `tfsdk:"code"`
	Summary string `tfsdk:"summary"`
	Detail  string `tfsdk:"detail"`
}

func (*dataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = resourceType.Name
}

func (*dataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "How a subscription is getting on, for `check` blocks. It gives its findings as data, and warns of none.",
		Attributes: map[string]schema.Attribute{
			"name":      schema.StringAttribute{Required: true, MarkdownDescription: "The exact name."},
			"database":  base.DataDatabase(),
			"publisher": schema.StringAttribute{Optional: true, MarkdownDescription: "A key of the provider's `publishers`, for `lag_bytes`, the totals of copies and the checks of the link."},
			"waive":     base.DataWaive(),

			"enabled":      base.DataBool("Whether it is enabled."),
			"running":      base.DataBool("Whether changes stream and no first copy is stuck. One that looks broken is watched for a few seconds first."),
			"synced":       base.DataBool("Whether every table's first copy is done. With `publisher`, a published table that is not subscribed counts too."),
			"publications": base.DataSet("The publications that it reads."),
			"slot_name":    base.DataString("Its slot on the publisher, or null."),
			"tables": base.DataObjects("The subscribed tables, in order of name.", map[string]schema.Attribute{
				"name":  base.DataString("`schema.table`."),
				"state": base.DataString("`waiting`, `copying`, `catching_up`, `synchronized` or `ready`. In the last two its first copy is done."),
			}),
			"sequences": base.DataObjects("The subscribed sequences, in order of name. They bear on neither `running` nor `synced`.", map[string]schema.Attribute{
				"name":  base.DataString("`schema.sequence`."),
				"state": base.DataString("`waiting`, or `ready` once the value of the last refresh has arrived."),
			}),
			"sequence_errors": base.DataNumber("How often copying sequences has failed, since the statistics were reset."),
			"apply_errors":    base.DataNumber("How often applying a change has failed, since the statistics were reset. Null on PostgreSQL 14."),
			"sync_errors":     base.DataNumber("The same for first copies."),
			"conflicts": schema.MapAttribute{Computed: true, ElementType: types.Int64Type, MarkdownDescription: "The count of each kind of conflict, " +
				"such as `insert_exists` or `update_missing`. It is empty before PostgreSQL 18."},
			"received_lsn":               base.DataString("The publisher's position that it has reached, or null without a worker."),
			"seconds_since_last_message": base.DataNumber("How long ago its worker last heard from the publisher, or null without one."),
			"lag_bytes":                  base.DataNumber("The publisher's WAL that it has not confirmed. Null unless `publisher` is set, has the slot and gives the end of its WAL."),
			"progress": base.DataObjects("The first copies, and then the index builds, that are running on its tables. See [Progress](#progress).", map[string]schema.Attribute{
				"kind":        base.DataString("`copy` or `index`."),
				"table":       base.DataString("`schema.table`. For an index it may be a partition of a subscribed table."),
				"index":       base.DataString("The index's name, or null."),
				"phase":       base.DataString("A build's phase in the server's words, such as `building index: scanning table`. Null for a copy."),
				"bytes_done":  base.DataNumber("What a copy has received, or what a build has scanned in this phase."),
				"bytes_total": base.DataNumber("What a build has to scan in this phase. Null for a copy."),
				"rows_done":   base.DataNumber("The rows that a copy has written, or that a build has put in the index."),
				"rows_total":  base.DataNumber("The publisher's estimate for a copy, or the rows that a build has to put in the index."),
				"share_done":  schema.Float64Attribute{Computed: true, MarkdownDescription: "The part of the copy, or of the build's phase, that is done, from 0 to 1. Null where it is not known."},
			}),
			"findings": base.DataObjects("What a plan of the subscription would report.", map[string]schema.Attribute{
				"code":    base.DataString("The finding's code."),
				"summary": base.DataString("One line."),
				"detail":  base.DataString("The objects, the consequence and the remedy."),
			}),
		},
	}
}

func (d *dataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var state dataModel
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &state)...)
	p := base.NewParser(diags)
	p.Name("database", state.Database)
	name, waivers := p.Name("name", state.Name), p.Waivers(state.Waive)
	publisher := base.ParseString(p, path.Root("publisher"), state.Publisher, parsePublisher)
	database := d.DatabaseOr(state.Database)

	var description subscription.Description
	d.Query(ctx, diags, base.Operation{Verb: "read", Subject: subscription.Subject(name)}, func(ctx context.Context) (err error) {
		description, err = subscription.Describe(ctx, d.Client, database, name, publisher, waivers)
		return err
	})
	if diags.HasError() {
		return
	}
	state.Database = base.Text(database)
	state.fill(description)
	diags.Append(resp.State.Set(ctx, state)...)
}

func (m *dataModel) fill(d subscription.Description) {
	status := d.Status
	m.Enabled, m.Running, m.Synced = types.BoolValue(!status.Disabled), types.BoolValue(d.Running), types.BoolValue(d.Synced)
	m.Publications, m.Slot = base.NewStringSet(d.Publications...), base.TextOrNull(d.Subscription.Slot)
	m.Conflicts, m.Position = status.Conflicts, base.TextOrNull(status.Position)
	if status.ApplyErrors >= 0 {
		m.ApplyErrors, m.SyncErrors = types.Int64Value(status.ApplyErrors), types.Int64Value(status.SyncErrors)
	}
	if status.Position != "" {
		m.Silence = types.Int64Value(int64(status.SinceLastMessage.Seconds()))
	}
	if d.Slot != nil && !d.Slot.Unmeasured {
		m.Lag = types.Int64Value(d.Slot.Unread)
	}
	m.Tables, m.Findings = []tableModel{}, []findingModel{}
	for _, table := range ir.SortedTables(status.States) {
		m.Tables = append(m.Tables, tableModel{table.String(), status.States[table]})
	}
	m.Sequences, m.SequenceErrors = []tableModel{}, types.Int64Value(status.SequenceErrors)
	for _, sequence := range ir.SortedTables(status.Sequences) {
		state := ir.TableWaiting
		if status.Sequences[sequence] {
			state = ir.TableReady
		}
		m.Sequences = append(m.Sequences, tableModel{sequence.String(), state})
	}
	m.Progress = []progressModel{}
	for _, work := range d.Work {
		m.Progress = append(m.Progress, progressModel{
			Kind: work.Kind, Table: work.Table.String(), Index: base.TextOrNull(work.Index), Phase: base.TextOrNull(work.Phase),
			BytesDone: work.BytesDone, BytesTotal: work.BytesTotal, RowsDone: work.RowsDone, RowsTotal: work.RowsTotal, ShareDone: work.ShareDone(),
		})
	}
	for _, report := range d.Reports {
		m.Findings = append(m.Findings, findingModel{string(report.Code), report.Summary, report.Detail()})
	}
}
