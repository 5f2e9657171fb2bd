package publication

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/publication"
)

// PublishableTypeName is that of the data source that chooses tables by rule.
const PublishableTypeName = "postgresql_publishable_tables"

// NewPublishableTables makes that data source.
func NewPublishableTables(session *base.Session) datasource.DataSource { return &publishable{session} }

type publishable struct{ *base.Session }

type publishableModel struct {
	Database       types.String   `tfsdk:"database"`
	Include        base.StringSet `tfsdk:"include"`
	Exclude        base.StringSet `tfsdk:"exclude"`
	ExcludeColumns base.StringSet `tfsdk:"exclude_columns"`
	Waive          base.StringSet `tfsdk:"waive"`
	Names          types.List     `tfsdk:"names"`
	Keyless        types.List     `tfsdk:"keyless"`
	ColumnLists    types.Map      `tfsdk:"column_lists"`
}

func (m publishableModel) parse(p *base.Parser) (ir.Selection, check.Waivers) {
	p.Name("database", m.Database)
	if m.Include.IsNull() {
		m.Include = base.NewStringSet(ir.EveryTable)
	}
	return ir.Selection{
		Include: p.Patterns("include", m.Include, ir.ParseTablePattern), Exclude: p.Patterns("exclude", m.Exclude, ir.ParseTablePattern),
		ExcludeColumns: p.Patterns("exclude_columns", m.ExcludeColumns, ir.ParseColumnPattern),
	}, p.Waivers(m.Waive)
}

func (*publishable) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = PublishableTypeName
}

func (*publishable) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Chooses tables and columns by pattern, in the form that a publication's `tables` and `column_lists` take.",
		Attributes: map[string]schema.Attribute{
			"database":        base.DataDatabase(),
			"include":         base.DataSetArgument("Patterns of the tables to choose, as `schema.table`. Defaults to `*.*`; an empty set chooses none."),
			"exclude":         base.DataSetArgument("Patterns of tables to leave out, although `include` matches them."),
			"exclude_columns": base.DataSetArgument("Patterns of columns to hold back, as `schema.table.column`."),
			"waive":           base.DataWaive(),
			"names":           base.DataList("The chosen tables, as `schema.table`."),
			"keyless":         base.DataList("Those of `names` that need the identity `full` to take updates and deletes, whether or not they have it yet."),
			"column_lists":    schema.MapAttribute{Computed: true, ElementType: base.StringSetType, MarkdownDescription: "The columns to send, for just the tables that lose one."},
		},
	}
}

func (*publishable) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config publishableModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	config.parse(base.NewParser(&resp.Diagnostics))
}

func (d *publishable) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var state publishableModel
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &state)...)
	selection, waivers := state.parse(base.NewParser(diags))
	database := d.DatabaseOr(state.Database)

	var selected publication.Selected
	op := base.Operation{Verb: "read", Subject: check.Subject{Kind: "The choice of tables in database", Name: string(database)}}
	d.Query(ctx, diags, op, func(ctx context.Context) (err error) {
		selected, err = publication.Select(ctx, d.Client, database, selection)
		return err
	})
	if diags.HasError() {
		return
	}
	d.AddPlanned(diags, d.Reports(op.Subject, selected.Findings, waivers), nil)
	definition := newDefinition(selected.Publication, nil)
	state.Database, state.Names, state.ColumnLists = base.Text(database), definition.Tables, definition.ColumnLists
	state.Keyless = base.TableList(selected.Keyless)
	diags.Append(resp.State.Set(ctx, state)...)
}
