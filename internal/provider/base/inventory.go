package base

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Inventory is one kind of object that a database can be searched for.
type Inventory struct {
	Plural string
	// Unmanaged is the finding for an object that the configuration does not expect.
	Unmanaged check.Code
	Names     NameLister
}

// NewInventory makes a data source that names a database's objects of one kind, and warns of those that nothing manages.
func NewInventory(session *Session, inventory Inventory) datasource.DataSource {
	return &inventoryDataSource{session, inventory}
}

type inventoryDataSource struct {
	*Session
	Inventory
}

type inventoryModel struct {
	Database  types.String `tfsdk:"database"`
	Managed   StringSet    `tfsdk:"managed"`
	Waive     StringSet    `tfsdk:"waive"`
	Names     StringSet    `tfsdk:"names"`
	Unmanaged StringSet    `tfsdk:"unmanaged"`
}

func (m inventoryModel) parse(p *Parser) (ir.Names, check.Waivers) {
	p.Name("database", m.Database)
	return p.Names(path.Root("managed"), m.Managed), p.Waivers(m.Waive)
}

func (d *inventoryDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "postgresql_" + d.Plural
}

func (d *inventoryDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: fmt.Sprintf("The names of a database's %s, and which of them this configuration does not manage.", d.Plural),
		Attributes: map[string]schema.Attribute{
			"database":  DataDatabase(),
			"managed":   DataSetArgument(fmt.Sprintf("The names that are expected. When this is set, any other is reported as `%s`.", d.Unmanaged)),
			"waive":     DataWaive(),
			"names":     DataSet("Every name."),
			"unmanaged": DataSet("The names that are not in `managed`."),
		},
	}
}

func (*inventoryDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config inventoryModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	config.parse(NewParser(&resp.Diagnostics))
}

func (d *inventoryDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var state inventoryModel
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &state)...)
	p := NewParser(diags)
	managed, waivers := state.parse(p)
	database := d.DatabaseOr(state.Database)

	var names ir.Names
	op := Operation{Verb: "list the " + d.Plural + " of", Subject: DatabaseSubject(database)}
	d.Query(ctx, diags, op, func(ctx context.Context) (err error) {
		if err := d.CheckEncoding(ctx, p, database); err != nil {
			return err
		}
		names, err = d.Names(ctx, d.Client, database)
		return err
	})
	if diags.HasError() {
		return
	}
	if !state.Managed.IsNull() {
		d.AddPlanned(diags, d.Reports(op.Subject, check.Unmanaged(d.Unmanaged, names, managed), waivers), nil)
	}
	state.Database, state.Names, state.Unmanaged = Text(database), NewStringSet(names...), NewStringSet(names.Without(managed)...)
	diags.Append(resp.State.Set(ctx, state)...)
}
