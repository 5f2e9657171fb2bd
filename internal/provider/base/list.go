package base

import (
	"context"
	"fmt"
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
	var results []list.ListResult
	// Terraform stops reading at the limit, so the warning goes first.
	if found := int64(len(models)); found > req.Limit {
		results = append(results, list.ListResult{Diagnostics: diag.Diagnostics{l.cutShort(database, found, req.Limit)}})
		models = models[:max(req.Limit, 0)]
	}
	for _, model := range models {
		result := req.NewListResult(ctx)
		result.DisplayName = model.Shared().ID.ValueString()
		l.Type.Key.setIdentity(result.Identity, l.Type.Key.objectOf(model))
		if req.IncludeResource {
			result.Diagnostics.Append(result.Resource.Set(ctx, model)...)
		}
		results = append(results, result)
	}
	stream.Results = slices.Values(results)
}

// cutShort warns that the limit left objects out. Its summary names the type and the database, since Terraform shows only
// one of several warnings with the same summary.
func (l *listResource[M]) cutShort(database ir.Name, found, limit int64) diag.Diagnostic {
	return diag.NewWarningDiagnostic(
		fmt.Sprintf("The list of %s in database %s is cut short by limit", l.Type.Name, database),
		fmt.Sprintf("The search found %d, and the list block's limit is %d. The rest are left out of the results and of any generated configuration. "+
			"Set limit = %[1]d or more in the list block.", found, limit))
}
