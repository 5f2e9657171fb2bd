package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
)

type providerModel struct {
	connectionModel
	incumbentModel
	Publishers     types.Map      `tfsdk:"publishers"`
	FailOn         base.StringSet `tfsdk:"fail_on"`
	MinPGVersion   types.Int64    `tfsdk:"min_pg_version"`
	ManagedSchemas base.StringSet `tfsdk:"managed_schemas"`
	NeverPublish   base.StringSet `tfsdk:"never_publish"`
	Waive          base.StringSet `tfsdk:"waive"`
	ShowSQL        types.Bool     `tfsdk:"show_sql"`
}

type providerConfig struct {
	params     connect.Params
	access     connect.Access
	settings   pg.Settings
	policy     check.Policy
	waivers    check.Waivers
	failOn     check.FailOn
	publishers map[string]publisherConfig
}

func (m providerModel) parse(ctx context.Context, p *base.Parser) providerConfig {
	config := providerConfig{
		params: m.params(p), access: m.access(ctx, p), settings: m.settings(p, defaultSettings),
		policy:  check.Policy{MinMajor: ir.Major(parseNumber(p, "min_pg_version", m.MinPGVersion, int(ir.OldestMajor), 99, 0))},
		waivers: p.Waivers(m.Waive),
		failOn:  base.ParseSet(p, path.Root("fail_on"), m.FailOn, check.ParseFailOn),
	}
	config.policy.NeverPublish = p.Patterns("never_publish", m.NeverPublish, ir.ParseColumnPattern)
	m.addIncumbentParams(ctx, p, config.params)
	config.settings.OldestMajor = int(ir.OldestMajor)
	config.publishers = parsePublishers(ctx, p, m.Publishers, config.settings)
	if schemas := p.Names(path.Root("managed_schemas"), m.ManagedSchemas); !m.ManagedSchemas.IsNull() && !p.Unknown("managed_schemas") {
		config.policy.ManagedSchemas = append(ir.Names{}, schemas...)
	}
	return config
}

func (m providerModel) open(ctx context.Context, diags *diag.Diagnostics) *base.Session {
	p := base.NewParser(diags)
	config := m.parse(ctx, p)
	if diags.HasError() {
		return nil
	}
	p.Disregard(tuningArguments...)
	// These only add findings, so the plan can do without them.
	p.Disregard("min_pg_version", "managed_schemas", "never_publish", "fail_on", "publishers")

	var cluster *pg.Cluster
	server, err := connect.Own(config.params, config.access)
	if err == nil {
		config.settings.Server = server
		cluster = pg.New(config.settings)
	}
	if err != nil && !p.Partial() {
		diags.AddError("Invalid connection settings", base.Sentence(err)+"\n\nCorrect the provider block, or the environment variable that fills in for it.")
		return nil
	}
	if !p.Unknown("database") && (m.Database.ValueString() != "" || !p.Unknown("connection_string")) {
		config.policy.Database = ir.Name(m.Database.ValueString())
		if cluster != nil {
			config.policy.Database = ir.Name(cluster.Database())
		}
	}
	if p.Partial() {
		cluster = nil
	}
	client := reconcile.New(cluster, config.policy, config.waivers)
	client.Publishers = reconcile.Publishers{ByName: openPublishers(p, config.publishers), Unknown: m.Publishers.IsUnknown()}
	client.Publishers.Addresses = publisherAddresses(config.publishers)
	return &base.Session{Client: client, ShowSQL: m.ShowSQL.ValueBool(), FailOn: config.failOn}
}
