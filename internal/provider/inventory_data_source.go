package provider

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// inventory is one kind of object that a database can be searched for.
type inventory struct {
	plural string
	code   check.Code
	names  func(*reconcile.Client, context.Context, ir.Name) (ir.Names, error)
}

var publicationInventory = inventory{"publications", check.UnmanagedPublication, (*reconcile.Client).PublicationNames}

// inventoryDataSource names a database's objects of one kind, and warns of those that nothing manages.
type inventoryDataSource struct {
	*session
	inventory
}

type inventoryModel struct {
	Database  types.String `tfsdk:"database"`
	Managed   stringSet    `tfsdk:"managed"`
	Waive     stringSet    `tfsdk:"waive"`
	Names     stringSet    `tfsdk:"names"`
	Unmanaged stringSet    `tfsdk:"unmanaged"`
}

func (m inventoryModel) parse(p *parser) (ir.Names, check.Waivers) {
	p.name("database", m.Database)
	return p.names(path.Root("managed"), m.Managed), p.waivers(m.Waive)
}

func databaseSubject(database ir.Name) check.Subject {
	return check.Subject{Kind: "Database", Name: string(database)}
}

func (d *inventoryDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "postgresql_" + d.plural
}

func (d *inventoryDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: fmt.Sprintf("The names of a database's %s, and which of them this configuration does not manage.", d.plural),
		Attributes: map[string]schema.Attribute{
			"database": dataDatabase(),
			"managed": schema.SetAttribute{Optional: true, CustomType: stringsType, MarkdownDescription: fmt.Sprintf(
				"The names that are expected. When this is set, any other is reported as `%s`.", d.code)},
			"waive":     dataWaive(),
			"names":     dataSet("Every name."),
			"unmanaged": dataSet("The names that are not in `managed`."),
		},
	}
}

func (*inventoryDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config inventoryModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	config.parse(newParser(&resp.Diagnostics))
}

func (d *inventoryDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var state inventoryModel
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &state)...)
	managed, waivers := state.parse(newParser(diags))
	database := d.database(state.Database)

	var names ir.Names
	op := operation{verb: "list the " + d.plural + " of", subject: databaseSubject(database)}
	if !d.query(ctx, diags, op, func(ctx context.Context) (err error) {
		names, err = d.names(d.Client, ctx, database)
		return err
	}) {
		return
	}
	if !state.Managed.IsNull() {
		addReports(diags, d.Reports(op.subject, check.Unmanaged(d.code, names, managed), waivers), nil)
	}
	state.Database, state.Names, state.Unmanaged = text(database), newStringSet(names...), newStringSet(names.Without(managed)...)
	diags.Append(resp.State.Set(ctx, state)...)
}
