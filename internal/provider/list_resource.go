package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// lister finds the existing objects of one resource type.
type lister struct {
	resource, description string
	find                  func(context.Context, *reconcile.Client, ir.Name, list.ListRequest) ([]list.ListResult, error)
}

var publicationLister = lister{publicationType, "Finds every publication of a database.",
	func(ctx context.Context, client *reconcile.Client, database ir.Name, req list.ListRequest) ([]list.ListResult, error) {
		publications, err := client.ListPublications(ctx, database)
		results := make([]list.ListResult, len(publications))
		for i, p := range publications {
			results[i] = listResult(ctx, req, ir.Dotted(database, p.Name), object{database, p.Name}, newPublicationModel(database, p))
		}
		return results, err
	},
}

var identityLister = lister{identityType, "Finds every table of a database whose replica identity is not the default. " +
	"A partitioned table whose partitions all agree with it is found once.",
	func(ctx context.Context, client *reconcile.Client, database ir.Name, req list.ListRequest) ([]list.ListResult, error) {
		identities, err := client.ListIdentities(ctx, database)
		results := make([]list.ListResult, len(identities))
		for i, live := range identities {
			model := identityModel{Database: text(database), Table: text(live.Table.String()), Timeouts: noTimeouts()}.refresh(live)
			results[i] = listResult(ctx, req, model.ID.ValueString(), model.identity(), model)
		}
		return results, err
	},
}

func listResult[Identity, Model any](ctx context.Context, req list.ListRequest, name string, identity Identity, model Model) list.ListResult {
	result := req.NewListResult(ctx)
	result.DisplayName = name
	result.Diagnostics.Append(result.Identity.Set(ctx, identity)...)
	if req.IncludeResource {
		result.Diagnostics.Append(result.Resource.Set(ctx, model)...)
	}
	return result
}

type listResource struct {
	*session
	lister
}

func (l *listResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = l.resource
}

func (l *listResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: l.description, Attributes: map[string]schema.Attribute{
		"database": schema.StringAttribute{Optional: true, MarkdownDescription: "Defaults to the provider's."},
	}}
}

func (l *listResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var diags diag.Diagnostics
	var argument types.String
	diags.Append(req.Config.GetAttribute(ctx, path.Root("database"), &argument)...)
	newParser(&diags).name("database", argument)
	database := l.database(argument)

	var results []list.ListResult
	if !l.query(ctx, &diags, operation{verb: "search", subject: databaseSubject(database)}, func(ctx context.Context) (err error) {
		results, err = l.find(ctx, l.Client, database, req)
		return err
	}) {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	stream.Results = slices.Values(results)
}
