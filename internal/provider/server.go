package provider

import (
	"context"
	"slices"
	"sync"

	"terraform-provider-postgresql/internal/provider/identitypolicy"
	"terraform-provider-postgresql/internal/provider/publication"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// frameworkServer is all that the framework serves.
type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	tfprotov6.ActionServer
}

// server declares each attribute that may hold thousands of tables to Terraform as a set, while the framework has it as a
// list. The framework compares whole states several times in a plan, and its comparison of sets takes quadratic time. The
// protocol encodes lists and sets alike, so users see no difference but the time.
type server struct {
	frameworkServer
	applies *sync.RWMutex
}

// Server serves the provider over protocol 6.
func (p *Provider) Server() tfprotov6.ProviderServer {
	return server{p.framework(), &p.applies}
}

func (p *Provider) newFrameworkServer() frameworkServer {
	return providerserver.NewProtocol6(p)().(frameworkServer) //nolint:forcetypeassert // It has list resources and actions.
}

// Interrupt cancels every call, as Terraform does after SIGINT. It returns once each apply has put right what it can, and
// lets no further one begin.
func (p *Provider) Interrupt() {
	_, _ = p.framework().StopProvider(context.Background(), &tfprotov6.StopProviderRequest{}) // It only cancels contexts.
	p.applies.Lock()
}

func (s server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	s.applies.RLock()
	defer s.applies.RUnlock()
	return s.frameworkServer.ApplyResourceChange(ctx, req)
}

func (s server) GetProviderSchema(ctx context.Context, req *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	resp, err := s.frameworkServer.GetProviderSchema(ctx, req)
	if err != nil {
		return resp, err
	}
	showAsSets(resp.ResourceSchemas[publication.TypeName], "tables", "except_tables", "other_tables")
	showAsSets(resp.ResourceSchemas[identitypolicy.TypeName], "differing_tables")
	showAsSets(resp.DataSourceSchemas[publication.TypeName], "tables", "except_tables")
	showAsSets(resp.DataSourceSchemas[publication.PublishableTypeName], "names", "keyless")
	return resp, nil
}

func showAsSets(schema *tfprotov6.Schema, names ...string) {
	if schema == nil {
		return
	}
	for _, attribute := range schema.Block.Attributes {
		if slices.Contains(names, attribute.Name) {
			attribute.Type = tftypes.Set{ElementType: tftypes.String}
		}
	}
}
