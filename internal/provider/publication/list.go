package publication

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/list"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/publication"
)

// NewListResource makes the list resource.
func NewListResource(session *base.Session) list.ListResource {
	return base.NewListResource(session, base.Lister[*model]{Type: resourceType, Description: "Finds every publication of a database.", Find: findAll})
}

func findAll(ctx context.Context, client *reconcile.Client, database ir.Name) ([]*model, error) {
	found, err := publication.List(ctx, client, database)
	models := make([]*model, len(found))
	for i, p := range found {
		models[i] = newModel(database, p)
	}
	return models, err
}
