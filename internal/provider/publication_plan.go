package provider

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/boolplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// replaceOnSwap is needed because no ALTER turns a publication of all tables into a selection, or back.
func replaceOnSwap() planmodifier.Bool {
	const description = "A swap between all tables and a selection replaces the publication, unless swap_in_place is set."
	return boolplanmodifier.RequiresReplaceIf(func(ctx context.Context, req planmodifier.BoolRequest, resp *boolplanmodifier.RequiresReplaceIfFuncResponse) {
		var plan publicationModel
		get(ctx, &resp.Diagnostics, req.Plan, &plan)
		resp.RequiresReplace = plan.swapReplaces(req.StateValue)
	}, description, description)
}

func (m publicationModel) swapReplaces(prior types.Bool) bool {
	// Beside a selection, an unknown all_tables can only turn out false.
	if m.AllTables.IsUnknown() && !prior.ValueBool() && len(m.Tables.Elements())+len(m.Schemas.Elements()) > 0 {
		return false
	}
	return !m.SwapInPlace.ValueBool() && (m.AllTables.IsUnknown() || m.AllTables.ValueBool() != prior.ValueBool())
}

// hingesOn gives the option without whose value a finding is a guess. Terraform plans again at apply, once it is known.
var hingesOn = map[check.Code]string{
	check.GeneratedColumnInIdentity: "publish_generated_columns",
	check.RedundantFilter:           "publish_via_partition_root",
}

func (r *publicationResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var plan, prior publicationModel
	exists := !req.State.Raw.IsNull()
	if exists {
		get(ctx, diags, req.State, &prior)
	}
	successorKey.set(ctx, diags, resp.Private, nil)
	if req.Plan.Raw.IsNull() {
		if exists && !diags.HasError() {
			r.planDestroy(ctx, prior, resp)
		}
		return
	}
	get(ctx, diags, req.Plan, &plan)
	diags.Append(req.Config.GetAttribute(ctx, path.Root("database"), &plan.Database)...)
	diags.Append(req.Config.GetAttribute(ctx, path.Root("owner"), &plan.Owner)...)
	spec := plan.parse(newParser(diags))
	if diags.HasError() {
		return
	}
	ctx, cancel := limit(ctx, diags, plan.Timeouts.Read)
	defer cancel()

	var moves bool
	plan.Database, moves = r.planDatabase(plan.Database, prior.Database, resp)
	plan.ID = objectID(plan.Database, spec.Name)
	swaps := exists && plan.swapReplaces(prior.AllTables)
	was := prior.parse(quietParser())
	change := plan.change(spec)
	change.Desired = spec.named(cmp.Or(spec.Name, was.Name, unknownName))

	// Terraform plans a replacement twice, the second time as a create with the old object's private state. That second
	// call is all that the provider sees of -replace.
	old := objectKey.get(ctx, diags, req.Private)
	if exists {
		old = new(prior.object())
		objectKey.set(ctx, diags, resp.Private, old)
	}
	var removal reconcile.Plan
	if exists && !moves && !swaps {
		change.Current, change.Records = was.Name, was.records(ctx, diags, req.Private)
	} else if old != nil {
		var err error
		removal, err = r.PlanPublicationRemoval(ctx, reconcile.PublicationRemoval{
			Database: old.Database, Waivers: spec.waivers, Lifecycle: check.Lifecycle{Old: old.Name, Replaced: true, Swap: swaps && !moves, Moved: moves},
		})
		if old.operation("plan", publicationKind).failed(diags, err) {
			return
		}
		if old.Database == change.Database {
			change.Replaces = old.Name
		}
	}

	subject := reconcile.PublicationSubject(change.Desired.Name)
	result, err := r.PlanPublication(ctx, change)
	if (operation{verb: "plan", subject: subject}).failed(diags, err) {
		return
	}
	if plan.Owner.IsNull() {
		plan.Owner = types.StringUnknown()
	}
	if change.Current != "" {
		plan.keepSpelling(prior, spec, was, func(table ir.TableName) bool { return result.Recorded[table] })
		if plan.Owner.IsUnknown() && !spec.unknown["owner"] {
			plan.Owner = prior.Owner
		}
	} else if change.Database != "" && spec.Name != "" {
		// Delete sees no configuration. A tainted resource is planned as a plain create, so every create passes this on.
		change.Identities = result.Identities
		successorKey.set(ctx, diags, resp.Private, &change)
	}
	put(ctx, diags, &resp.Plan, &plan)

	result.Reports = slices.DeleteFunc(result.Reports, func(r check.Report) bool { return spec.unknown[hingesOn[r.Code]] })
	result.Reports = append(removal.Reports, result.Reports...)
	if removal.SQL != "" && result.SQL != "" {
		result.SQL = strings.Join([]string{removal.SQL, "-- and, in a later transaction:", result.SQL}, "\n")
	}
	r.show(diags, subject, result.Plan, r.showSQL && !resp.Plan.Raw.Equal(req.State.Raw), spec.keys)
}

func (r *publicationResource) planDestroy(ctx context.Context, prior publicationModel, resp *resource.ModifyPlanResponse) {
	ctx, cancel := limit(ctx, &resp.Diagnostics, prior.Timeouts.Read)
	defer cancel()
	op := prior.object().operation("plan to drop", publicationKind)
	if plan, err := r.PlanPublicationRemoval(ctx, prior.removal()); !op.failed(&resp.Diagnostics, err) {
		r.show(&resp.Diagnostics, op.subject, plan, true, nil)
	}
}

func (s publicationSpec) named(name ir.Name) *ir.Publication {
	p := *s.Publication
	p.Name = name
	return &p
}
