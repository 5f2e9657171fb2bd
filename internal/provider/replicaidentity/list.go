package replicaidentity

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/list"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
)

// NewListResource makes the list resource.
func NewListResource(session *base.Session) list.ListResource {
	return base.NewListResource(session, base.Lister[*model]{
		Type: resourceType, Find: findAll,
		Description: "Finds every table of a database whose replica identity is not the default. " +
			"A partitioned table whose partitions all agree with it is found once.",
	})
}

func findAll(ctx context.Context, client *reconcile.Client, database ir.Name) ([]*model, error) {
	found, err := replicaidentity.List(ctx, client, database)
	models := make([]*model, len(found))
	for i, live := range found {
		models[i] = &model{Common: base.NewCommon(database, live.Table.Schema, live.Table.Name), Table: base.Text(live.Table.String())}
		models[i].refresh(live)
	}
	return models, err
}
