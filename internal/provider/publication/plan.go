package publication

import (
	"cmp"
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/publication"
)

// ReplacedBy names all_tables for a swap, since no ALTER turns a publication of all tables into a selection.
func (feature) ReplacedBy(_ context.Context, _ *base.Call[notes], change base.Change[*model]) []string {
	planned, wasAllTables := change.Planned, change.Prior.AllTables.ValueBool()
	swaps := planned.AllTables.ValueBool() != wasAllTables
	if planned.AllTables.IsUnknown() {
		// Beside a selection, an unknown all_tables can only turn out false, and beside exceptions only true.
		selects := len(planned.Tables.Elements())+len(planned.Schemas.Elements()) > 0
		excepts := len(planned.Except.Elements()) > 0
		swaps = wasAllTables && !excepts || !wasAllTables && !selects
	}
	if !swaps || planned.SwapInPlace.ValueBool() {
		return nil
	}
	return []string{"all_tables"}
}

// decidingOptions gives the option without whose value a finding is a guess. Terraform plans again at apply, once it is known.
var decidingOptions = map[check.Code]ir.Option{
	check.GeneratedColumnInIdentity: ir.PublishGenerated,
	check.RedundantFilter:           ir.PublishViaRoot,
}

// whileExceptionsUnknown are the findings about tables that may turn out to be excepted. The create itself judges them.
var whileExceptionsUnknown = check.Waivers{{Code: check.UnidentifiedTable}, {Code: check.GeneratedColumnInIdentity}, {Code: check.ForbiddenColumn}}

func (feature) Plan(ctx context.Context, call *base.Call[notes], change base.Change[*model]) (reconcile.Plan, error) {
	change = createIfVanished(call, change)
	change.Planned.planFormerNames(change.Config, change.Prior)
	request, wanted, was := parseChange(call, change)
	if call.Diagnostics.HasError() {
		return reconcile.Plan{}, nil
	}
	allowForUnknowns(&request, wanted)
	// Terraform plans again at apply and wants the same answer. So after a plan that could not ask the server, the second
	// must not learn from it that two filters are the same either.
	if change.Prior != nil && call.Unread {
		request.Records = notes{}.records(was)
	}
	if change.Replaces != nil && change.Replaces.Database == request.Database {
		request.Replaces = ir.Name(change.Replaces.Name)
	}
	request.History, request.Vanished = call.Notes.History, change.Vanished
	change.Planned.planOwner(change.Config, change.Prior)
	request.Unedited = change.IsUnedited()
	plan, err := publication.Plan(ctx, call.Client, request)
	if err != nil {
		return reconcile.Plan{}, err
	}

	planned := change.Planned
	// Only an update can record that the configuration agrees with the server by now.
	if call.Notes.History.Withholding.NeedsUpdate() || call.Notes.History.Adoption.Failed {
		planned.ID = types.StringUnknown()
	}
	planned.planOtherTables(request, wanted, change.Prior)
	call.Notes.Successor = nil
	if change.Prior != nil {
		planned.keepSpelling(change.Prior, wanted, was, func(table ir.TableName) bool { return plan.Recorded[table] })
	} else if call.Object.Database != "" && call.Object.Name != "" {
		request.Identities = plan.Identities
		call.Notes.Successor = &request
	}
	plan.Reports = slices.DeleteFunc(plan.Reports, func(r check.Report) bool { return wanted.parser.Unknown(string(decidingOptions[r.Code])) })
	change.Config.pointAtFormerNames(plan.Reports)
	return plan.Plan, nil
}

// PlanWithoutServer leaves the filters as they are if only the server could tell them from the state's.
func (feature) PlanWithoutServer(call *base.Call[notes], change base.Change[*model]) (actions []string) {
	request, wanted, was := parseChange(call, change)
	change.Planned.keepSpelling(change.Prior, wanted, was, func(table ir.TableName) bool { return request.Records[table].MayMean(wanted.Tables[table].Filter) })
	return nil
}

// allowForUnknowns lets a plan go on without the name or the exceptions.
func allowForUnknowns(request *publication.Change, wanted parsedModel) {
	if request.Prior != nil {
		request.Desired.Name = cmp.Or(request.Desired.Name, request.Prior.Name)
	}
	request.Desired.Name = cmp.Or(request.Desired.Name, base.UnknownName)
	if wanted.parser.Unknown("except_tables") {
		request.Waivers = slices.Concat(request.Waivers, whileExceptionsUnknown)
	}
}

// planOwner repeats the present owner where the configuration leaves it alone. prior is nil for a create.
func (m *model) planOwner(config, prior *model) {
	switch {
	case !config.Owner.IsNull():
		m.Owner = config.Owner
	case prior != nil:
		m.Owner = prior.Owner
	default:
		m.Owner = types.StringUnknown()
	}
}

func (feature) PlanRemoval(ctx context.Context, call *base.Call[notes], removal base.Removal[*model]) (reconcile.Plan, error) {
	return publication.PlanRemoval(ctx, call.Client, parseRemoval(call, removal))
}
