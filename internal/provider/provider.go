// Package provider holds the provider block, and registers each type. The packages below it map Terraform's
// configuration and state to and from the IR, and hold no SQL.
package provider

import (
	"context"
	"sync/atomic"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/provider/publication"
	"terraform-provider-postgresql/internal/provider/replicaidentity"
	"terraform-provider-postgresql/internal/provider/retype"
	"terraform-provider-postgresql/internal/provider/slot"
	"terraform-provider-postgresql/internal/provider/subscription"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

var (
	_ provider.ProviderWithValidateConfig = (*Provider)(nil)
	_ provider.ProviderWithListResources  = (*Provider)(nil)
	_ provider.ProviderWithActions        = (*Provider)(nil)
)

// Provider is one provider configuration.
type Provider struct {
	version string
	session atomic.Pointer[base.Session]
}

// New makes an unconfigured provider.
func New(version string) *Provider { return &Provider{version: version} }

// Close closes the provider's connections.
func (p *Provider) Close() { p.use(nil) }

func (p *Provider) use(next *base.Session) {
	previous := p.session.Swap(next)
	if previous != nil {
		previous.Close()
	}
}

// Metadata names the provider.
func (p *Provider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "postgresql", p.version
}

// Schema describes the provider block.
func (*Provider) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	text := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: description}
	}
	secret := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, Sensitive: true, MarkdownDescription: description}
	}
	number := func(description string) schema.Int64Attribute {
		return schema.Int64Attribute{Optional: true, MarkdownDescription: description}
	}
	set := func(description string) schema.SetAttribute {
		return schema.SetAttribute{Optional: true, CustomType: base.StringSetType, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Manages PostgreSQL logical replication: publications, replica identities, subscriptions and slots.",
		Attributes: map[string]schema.Attribute{
			"host":              text("Host name, address or socket directory. Defaults to `PGHOST`."),
			"port":              number("Defaults to `PGPORT`, then 5432."),
			"database":          text("The database of resources that name none. Defaults to `PGDATABASE`, then `postgres`."),
			"username":          text("Defaults to `PGUSER`, then `postgres`."),
			"password":          secret("Defaults to `PGPASSWORD`, then the password file."),
			"sslmode":           text("`disable`, `allow`, `prefer`, `require`, `verify-ca` or `verify-full`. Defaults to `PGSSLMODE`, then `require`. A socket uses no TLS."),
			"connect_timeout":   number("Seconds to wait for a connection; 0 waits without limit. Defaults to `PGCONNECT_TIMEOUT`, then 30."),
			"connection_string": secret("A libpq connection string, in URI or keyword form. The other arguments override it."),
			"sslrootcert":       text("The certificate authority: a path, the PEM text itself, or `system`."),
			"sslcert":           text("The client certificate: a path, or the PEM text itself."),
			"sslkey":            secret("The client certificate's key: a path, or the PEM text itself."),
			"role":              text("Act as this role after logging in, as `SET ROLE` does."),
			"max_connections":   number("The most connections open at once, over all databases together. Defaults to 10."),
			"lock_timeout":      text("How long one attempt waits for a lock, which is also the longest that the application's queries queue behind it. Defaults to `2s`. Keep it above the server's `deadlock_timeout`, or autovacuum never gives way."),
			"lock_retry_for":    text("How long to go on retrying after lock timeouts and deadlocks. Defaults to `2m`."),
			"min_pg_version":    number("The oldest major version that this configuration must run on, such as `14`. Features are gated on the lower of this and the live server."),
			"managed_schemas":   set("The schemas that this configuration is responsible for. Publishing from any other is a finding. Unset means all."),
			"waive":             set("Findings to silence for every resource, each as `code` or `code:object`."),
			"show_sql":          schema.BoolAttribute{Optional: true, MarkdownDescription: "Print each planned change's SQL as a plan warning."},
		},
	}
}

// ValidateConfig checks the provider block without reading files or the environment.
func (*Provider) ValidateConfig(ctx context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	var config providerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		config.parse(base.NewParser(&resp.Diagnostics))
	}
}

// Configure prepares the connection settings. Nothing connects until a resource needs the server.
func (p *Provider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config providerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	session := config.open(&resp.Diagnostics)
	if session != nil {
		p.use(session)
	}
}

// register gives each constructor the session as it is when the framework calls it.
func register[T any](p *Provider, constructors ...func(*base.Session) T) []func() T {
	bound := make([]func() T, len(constructors))
	for i, construct := range constructors {
		bound[i] = func() T { return construct(p.session.Load()) }
	}
	return bound
}

// Resources lists the resources.
func (p *Provider) Resources(context.Context) []func() resource.Resource {
	return register(p,
		publication.NewResource,
		replicaidentity.NewResource,
		subscription.NewResource,
		slot.NewResource,
	)
}

// DataSources lists the data sources.
func (p *Provider) DataSources(context.Context) []func() datasource.DataSource {
	return register(p,
		publication.NewDataSource,
		publication.NewInventory,
		subscription.NewInventory,
		slot.NewDataSource,
	)
}

// ListResources lists what terraform query can find.
func (p *Provider) ListResources(context.Context) []func() list.ListResource {
	return register(p,
		publication.NewListResource,
		replicaidentity.NewListResource,
	)
}

// Actions lists the actions.
func (p *Provider) Actions(context.Context) []func() action.Action {
	return register(p, retype.NewAction)
}
