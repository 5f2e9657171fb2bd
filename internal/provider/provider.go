// Package provider holds the provider block, and registers each type. The packages below it map Terraform's
// configuration and state to and from the IR, and hold no SQL.
package provider

import (
	"context"
	"sync"
	"sync/atomic"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/provider/comparison"
	"terraform-provider-postgresql/internal/provider/identitypolicy"
	"terraform-provider-postgresql/internal/provider/publication"
	"terraform-provider-postgresql/internal/provider/publicationtable"
	"terraform-provider-postgresql/internal/provider/replicaidentity"
	"terraform-provider-postgresql/internal/provider/retype"
	"terraform-provider-postgresql/internal/provider/slot"
	"terraform-provider-postgresql/internal/provider/subscription"
	"terraform-provider-postgresql/internal/provider/switchover"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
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
	// framework gives the one server of this provider, and each apply under way holds applies for reading.
	framework func() frameworkServer
	applies   sync.RWMutex
}

// New makes an unconfigured provider.
func New(version string) *Provider {
	p := &Provider{version: version}
	p.framework = sync.OnceValue(p.newFrameworkServer)
	return p
}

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

// ValidateConfig checks the provider block without reading files or the environment.
func (*Provider) ValidateConfig(ctx context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	var config providerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		config.parse(ctx, base.NewParser(&resp.Diagnostics))
	}
}

// Configure prepares the connection settings. Nothing connects until a resource needs the server.
func (p *Provider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config providerModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	session := config.open(ctx, &resp.Diagnostics)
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
		publicationtable.NewResource,
		replicaidentity.NewResource,
		identitypolicy.NewResource,
		subscription.NewResource,
		slot.NewResource,
		switchover.NewResource,
	)
}

// DataSources lists the data sources.
func (p *Provider) DataSources(context.Context) []func() datasource.DataSource {
	return register(p,
		publication.NewDataSource,
		publication.NewInventory,
		publication.NewPublishableTables,
		subscription.NewDataSource,
		subscription.NewInventory,
		comparison.NewDataSource,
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
