// Package retype holds the action postgresql_retype_column.
package retype

import (
	"context"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/retype"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// NewAction makes the action.
func NewAction(session *base.Session) action.Action { return &retypeAction{session} }

type retypeAction struct{ *base.Session }

var (
	_ action.ActionWithValidateConfig = (*retypeAction)(nil)
	_ action.ActionWithModifyPlan     = (*retypeAction)(nil)
)

type model struct {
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

// parse reads the action's arguments, and reports whether all of them are known.
func (a *retypeAction) parse(ctx context.Context, diags *diag.Diagnostics, config tfsdk.Config) (retype.Change, bool) {
	var m model
	diags.Append(config.Get(ctx, &m)...)
	p := base.NewParser(diags)
	change := retype.Change{
		Database: p.Name("database", m.Database),
		Table:    base.ParseString(p, path.Root("table"), m.Table, ir.ParseTableName),
		Column:   p.Name("column", m.Column),
		Type:     base.ParseString(p, path.Root("type"), m.Type, sqlscan.ParseTypeName),
		Using:    base.ParseString(p, path.Root("using"), m.Using, sqlscan.ParseExpression),
	}
	if a.Session != nil {
		change.Database = a.DatabaseOr(m.Database)
	}
	return change, !p.Partial()
}

func (a *retypeAction) ValidateConfig(ctx context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	a.parse(ctx, &resp.Diagnostics, req.Config)
}

func (a *retypeAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	change, known := a.parse(ctx, diags, req.Config)
	if !known || a.Offline() {
		return
	}
	a.Query(ctx, diags, base.Operation{Verb: "plan the", Subject: change.Subject()}, func(ctx context.Context) error {
		plan, err := retype.Plan(ctx, a.Client, change)
		a.AddPlanned(diags, plan.Reports, nil)
		a.AddSQL(diags, change.Subject(), plan)
		return err
	})
}

// Invoke has no time limit, since a retype may rewrite a large table.
func (a *retypeAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	change, _ := a.parse(ctx, &resp.Diagnostics, req.Config)
	if resp.Diagnostics.HasError() {
		return
	}
	sql, err := retype.Apply(ctx, a.Client, change)
	base.Operation{Verb: "run the", Subject: change.Subject()}.Report(&resp.Diagnostics, err)
	if err == nil {
		resp.SendProgress(action.InvokeProgressEvent{Message: "Committed:\n" + sql})
	}
}
