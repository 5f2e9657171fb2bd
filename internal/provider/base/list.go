package base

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

// Lister finds the existing objects of one resource type, each as the state that an import would give.
type Lister[M Model] struct {
	Type        *Type
	Description string
	Find        func(ctx context.Context, client *reconcile.Client, database ir.Name) ([]M, error)
}

// NewListResource serves a lister to terraform query.
func NewListResource[M Model](session *Session, lister Lister[M]) list.ListResource {
	return &listResource[M]{session, lister}
}

type listResource[M Model] struct {
	session *Session
	Lister[M]
}

func (l *listResource[M]) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = l.Type.Name
}

func (l *listResource[M]) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: l.Description, Attributes: map[string]schema.Attribute{
		"database": schema.StringAttribute{Optional: true, MarkdownDescription: "Defaults to the provider's."},
	}}
}

func (l *listResource[M]) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var diags diag.Diagnostics
	var argument types.String
	diags.Append(req.Config.GetAttribute(ctx, path.Root("database"), &argument)...)
	NewParser(&diags).Name("database", argument)
	database := l.session.DatabaseOr(argument)

	var models []M
	l.session.Query(ctx, &diags, Operation{Verb: "search", Subject: DatabaseSubject(database)}, func(ctx context.Context) (err error) {
		models, err = l.Find(ctx, l.session.Client, database)
		return err
	})
	if diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	results := make([]list.ListResult, len(models))
	for i, model := range models {
		result := req.NewListResult(ctx)
		result.DisplayName = model.Shared().ID.ValueString()
		l.Type.Key.setIdentity(result.Identity, l.Type.Key.objectOf(model))
		if req.IncludeResource {
			result.Diagnostics.Append(result.Resource.Set(ctx, model)...)
		}
		results[i] = result
	}
	stream.Results = slices.Values(results)
}
