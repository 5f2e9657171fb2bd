package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlscan"
)

type retypeAction struct{ *session }

var (
	_ action.ActionWithValidateConfig = (*retypeAction)(nil)
	_ action.ActionWithModifyPlan     = (*retypeAction)(nil)
)

type retypeModel struct {
	Database types.String `tfsdk:"database"`
	Table    types.String `tfsdk:"table"`
	Column   types.String `tfsdk:"column"`
	Type     types.String `tfsdk:"type"`
	Using    types.String `tfsdk:"using"`
}

func (*retypeAction) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = "postgresql_retype_column"
}

func (*retypeAction) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Changes the type of a column that a row filter or column list uses, which PostgreSQL otherwise refuses. " +
			"In one transaction it takes the table out of each such publication, retypes the column and puts the table back as it was.",
		Attributes: map[string]schema.Attribute{
			"database": schema.StringAttribute{Optional: true, MarkdownDescription: "Defaults to the provider's."},
			"table":    schema.StringAttribute{Required: true, MarkdownDescription: "The table as `schema.table`, or `table` for one in `public`."},
			"column":   schema.StringAttribute{Required: true, MarkdownDescription: "The column's exact name."},
			"type":     schema.StringAttribute{Required: true, MarkdownDescription: "The new type in SQL, such as `bigint` or `numeric(12,2)`."},
			"using":    schema.StringAttribute{Optional: true, MarkdownDescription: "An SQL expression for the new value, where the server has no cast of its own. The time zone is UTC."},
		},
	}
}

// parse also reports whether every argument is known.
func (a *retypeAction) parse(ctx context.Context, diags *diag.Diagnostics, config tfsdk.Config) (reconcile.Retype, bool) {
	var m retypeModel
	diags.Append(config.Get(ctx, &m)...)
	p := newParser(diags)
	retype := reconcile.Retype{
		Database: p.name("database", m.Database),
		Table:    parseString(p, path.Root("table"), m.Table, ir.ParseTableName),
		Column:   p.name("column", m.Column),
		Type:     parseString(p, path.Root("type"), m.Type, sqlscan.ParseTypeName),
		Using:    parseString(p, path.Root("using"), m.Using, sqlscan.ParseExpression),
	}
	if a.session != nil {
		retype.Database = a.database(m.Database)
	}
	return retype, !p.partial()
}

func (a *retypeAction) ValidateConfig(ctx context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	a.parse(ctx, &resp.Diagnostics, req.Config)
}

func (a *retypeAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	retype, known := a.parse(ctx, &resp.Diagnostics, req.Config)
	if !known || a.Offline() {
		return
	}
	a.query(ctx, &resp.Diagnostics, operation{verb: "plan the", subject: retype.Subject()}, func(ctx context.Context) error {
		plan, err := a.PlanRetype(ctx, retype)
		a.show(&resp.Diagnostics, retype.Subject(), plan, true, nil)
		return err
	})
}

// Invoke has no time limit, since a retype may rewrite a large table.
func (a *retypeAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	retype, _ := a.parse(ctx, &resp.Diagnostics, req.Config)
	op := operation{verb: "run the", subject: retype.Subject()}
	if resp.Diagnostics.HasError() {
		return
	}
	if sql, err := a.ApplyRetype(ctx, retype); !op.failed(&resp.Diagnostics, err) {
		resp.SendProgress(action.InvokeProgressEvent{Message: "Committed:\n" + sql})
	}
}
