package replicaidentity

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
)

func (feature) ReplacedBy(context.Context, *base.Call[notes], base.Change[*model]) []string {
	return nil
}

func (feature) Plan(ctx context.Context, call *base.Call[notes], change base.Change[*model]) (reconcile.Plan, error) {
	p := base.NewParser(call.Diagnostics)
	request := parseChange(p, call, change)
	if call.Diagnostics.HasError() {
		return reconcile.Plan{}, nil
	}
	plan := replicaidentity.Planned{Plan: reconcile.Plan{Incomplete: true}}
	if !p.Partial() {
		var err error
		plan, err = replicaidentity.Plan(ctx, call.Client, request)
		if err != nil {
			return reconcile.Plan{}, err
		}
	}

	planned, prior := change.Planned, change.Prior
	planned.Differing = base.NewStringSet[string]()
	if prior == nil {
		return plan.Plan, nil
	}
	planned.Table = prior.Table
	if request.Desired.Identity.Mode == prior.identity().Identity.Mode {
		planned.Mode = prior.Mode
	}
	// An unknown value has Terraform plan the resource again at apply, and apply it if another has reset its tables by then.
	unchanged := base.SameModel(planned, prior)
	if plan.Restores && unchanged || plan.Incomplete && !unchanged {
		planned.Differing = base.StringSet{SetValue: types.SetUnknown(types.StringType)}
	}
	return plan.Plan, nil
}

func (feature) PlanRemoval(ctx context.Context, call *base.Call[notes], removal base.Removal[*model]) (reconcile.Plan, error) {
	plan, others, err := replicaidentity.PlanRemoval(ctx, call.Client, parseRemoval(call, removal))
	if err == nil {
		call.Notes.LeftToOthers = others
	}
	return plan, err
}
