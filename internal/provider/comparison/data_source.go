// Package comparison holds the data source postgresql_subscription_comparison.
package comparison

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/comparison"
	"terraform-provider-postgresql/internal/reconcile/subscription"
)

const defaultTimeout = 20 * time.Minute

var _ datasource.DataSourceWithValidateConfig = (*dataSource)(nil)

// NewDataSource makes the data source.
func NewDataSource(session *base.Session) datasource.DataSource { return &dataSource{session} }

type dataSource struct{ *base.Session }

func (*dataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_subscription_comparison"
}

func (*dataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config model
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		config.parse(base.NewParser(&resp.Diagnostics))
	}
}

func (d *dataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var state model
	diags := &resp.Diagnostics
	diags.Append(req.Config.Get(ctx, &state)...)
	request := state.parse(base.NewParser(diags))
	timeout, more := state.Timeouts.Read(ctx, defaultTimeout)
	diags.Append(more...)
	if diags.HasError() {
		return
	}
	request.Database = d.DatabaseOr(state.Database)

	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	results, err := comparison.Compare(limited, d.Client, request)
	if err != nil {
		base.Operation{Verb: "compare", Subject: subscription.Subject(request.Subscription)}.Report(diags, err)
		return
	}

	models, equal := []resultModel{}, true
	for _, result := range results {
		models = append(models, newResultModel(result))
		equal = equal && result.Status() == comparison.Equal
	}
	state.Database = base.Text(request.Database)
	state.Equal = types.BoolValue(equal)
	state.Summary = types.StringValue(comparison.Summary(results))
	diags.Append(resp.State.Set(ctx, state)...)
	diags.Append(resp.State.SetAttribute(ctx, path.Root("results"), models)...)
}
