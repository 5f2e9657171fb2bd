package switchover

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/types"

	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/switchover"
)

func (feature) ReplacedBy(context.Context, *base.Call[notes], base.Change[*model]) []string {
	return nil
}

func (feature) Plan(ctx context.Context, call *base.Call[notes], change base.Change[*model]) (reconcile.Plan, error) {
	request := parseChange(call, change)
	if call.Diagnostics.HasError() {
		return reconcile.Plan{}, nil
	}
	plan, err := switchover.Plan(ctx, call.Client, request)
	if err != nil {
		return reconcile.Plan{}, err
	}
	password := switchovercheck.ReversePassword(change.Config.reverse(base.StateParser()))
	plan.Reports = append(plan.Reports, call.Reports(switchover.Subject(request.Desired.Subscription), password, request.Waivers)...)

	planned := change.Planned
	planOutcome(change, plan.Primary)
	if request.Partial {
		planned.Pending = types.ListUnknown(types.StringType)
	}
	if change.Prior == nil || request.Partial {
		return plan.Plan, nil
	}
	keepSpelling(change, request)
	// Every apply reads these arguments from the configuration, so an imported state that lacks them needs no update.
	asImported := *planned
	asImported.MaxPause, asImported.ReverseConnInfo, asImported.PasswordVersion = change.Prior.MaxPause, change.Prior.ReverseConnInfo, change.Prior.PasswordVersion
	asImported.CompareRows = change.Prior.CompareRows
	switch {
	case plan.Changes && base.SameModel(planned, change.Prior):
		planned.Pending = types.ListUnknown(types.StringType)
	case !plan.Changes && call.Notes.ImportedWith != "" && base.SameModel(&asImported, change.Prior):
		*planned = asImported
	}
	return plan.Plan, nil
}

// planOutcome plans the attributes that follow from the primary, which is empty if it is not known yet.
func planOutcome(change base.Change[*model], primary ir.Side) {
	planned := change.Planned
	planned.Writable, planned.Pending, planned.LastPause = base.Text(primary), textList(nil), types.StringUnknown()
	if primary == "" {
		planned.Writable = types.StringUnknown()
	}
	if change.Config.Primary.IsNull() {
		planned.Primary = planned.Writable
	}
	if prior := change.Prior; prior != nil && prior.primary(base.StateParser()) == primary {
		planned.LastPause = prior.LastPause
		if change.Config.Primary.IsNull() {
			planned.Primary = prior.Primary
		}
	}
}

// keepSpelling plans the prior value of each argument that the configuration only spells otherwise.
func keepSpelling(change base.Change[*model], request switchover.Change) {
	planned, prior, p := change.Planned, change.Prior, base.StateParser()
	was := prior.switchover("")
	if was.Primary == request.Desired.Primary {
		planned.Primary = prior.Primary
	}
	if was.MaxPause == request.Desired.MaxPause {
		planned.MaxPause = prior.MaxPause
	}
	if was.CompareRows == request.Desired.CompareRows {
		planned.CompareRows = prior.CompareRows
	}
	if maps.Equal(change.Config.reverse(p), prior.reverse(p)) {
		planned.ReverseConnInfo = prior.ReverseConnInfo
	}
}

func (feature) PlanRemoval(ctx context.Context, call *base.Call[notes], removal base.Removal[*model]) (reconcile.Plan, error) {
	return switchover.PlanRemoval(ctx, call.Client, parseRemoval(call, removal))
}
