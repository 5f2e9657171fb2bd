package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/reconcile"
)

type slotResource struct {
	*session
	memory *memory
}

var (
	_ resource.ResourceWithConfigValidators = (*slotResource)(nil)
	_ resource.ResourceWithModifyPlan       = (*slotResource)(nil)
	_ resource.ResourceWithImportState      = (*slotResource)(nil)
	_ resource.ResourceWithIdentity         = (*slotResource)(nil)
	_ resource.ResourceWithUpgradeState     = (*slotResource)(nil)
	_ resource.ResourceWithMoveState        = (*slotResource)(nil)
)

var slotKind = objectKind{slotType, reconcile.SlotSubject}

func (r *slotResource) ConfigValidators(context.Context) []resource.ConfigValidator {
	return []resource.ConfigValidator{configValidator{"The arguments are well formed and use no option that is too new.", r.validate}}
}

func (r *slotResource) validate(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config slotModel
	if get(ctx, &resp.Diagnostics, req.Config, &config); resp.Diagnostics.HasError() {
		return
	}
	desired := config.parse(newParser(&resp.Diagnostics)).Desired
	r.gate(ctx, &resp.Diagnostics, config.Database, config.Timeouts, reconcile.SlotSubject(cmp.Or(desired.Name, unknownName)), check.SubscriptionNeedsVersion, desired.Features())
}

func (r *slotResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var config, plan, prior slotModel
	exists := !req.State.Raw.IsNull()
	if exists {
		get(ctx, diags, req.State, &prior)
		objectKey.set(ctx, diags, resp.Private, new(prior.object()))
	}
	fateKey.set(ctx, diags, resp.Private, nil)
	if req.Plan.Raw.IsNull() {
		if exists && !diags.HasError() {
			ctx, cancel := limit(ctx, diags, prior.Timeouts.Read)
			defer cancel()
			r.planRemoval(ctx, diags, prior.object(), quietParser().waivers(prior.Waive), false)
			fateKey.set(ctx, diags, resp.Private, new(fateDestroyed))
		}
		return
	}
	get(ctx, diags, req.Config, &config)
	get(ctx, diags, req.Plan, &plan)
	p := newParser(diags)
	change := config.parse(p)
	if diags.HasError() {
		return
	}
	ctx, cancel := limit(ctx, diags, plan.Timeouts.Read)
	defer cancel()

	plan.Database, _ = r.planDatabase(config.Database, prior.Database, resp)
	plan.ID, change.Database = objectID(plan.Database, change.Desired.Name), plan.object().Database
	if exists {
		r.keepOrReplace(ctx, &plan, &config, &prior, resp)
	}
	put(ctx, diags, &resp.Plan, &plan)

	change.Create = !exists || len(resp.RequiresReplace) > 0
	if exists && change.Create {
		r.planRemoval(ctx, diags, prior.object(), change.Waivers, true)
	} else if old := r.memory.predecessor(ctx, diags, req.Private, slotType, plan.object()); !exists && old != nil {
		r.planRemoval(ctx, diags, *old, change.Waivers, true)
	}
	subject, result := reconcile.SlotSubject(cmp.Or(change.Desired.Name, unknownName)), reconcile.Plan{Incomplete: true}
	if delete(p.unknown, "publications"); !p.partial() {
		var err error
		if result, err = r.PlanSlot(ctx, change); (operation{verb: "plan", subject: subject}).failed(diags, err) {
			return
		}
	}
	r.show(diags, subject, result, !resp.Plan.Raw.Equal(req.State.Raw), nil)
}

func (r *slotResource) keepOrReplace(ctx context.Context, plan, config, prior *slotModel, resp *resource.ModifyPlanResponse) {
	plan.options().keep(config.options(), prior.options())
	// The server does not store them, so an import cannot know them, and for a slot that exists they change nothing.
	if len(prior.Publications.Elements()) == 0 && !prior.Publications.IsNull() {
		plan.Publications = prior.Publications
	}
	if !plan.Name.Equal(prior.Name) {
		resp.RequiresReplace.Append(path.Root("name"))
	}
	if !plan.Plugin.Equal(prior.Plugin) {
		resp.RequiresReplace.Append(path.Root("plugin"))
	}
	if !plan.TwoPhase.Equal(prior.TwoPhase) && !r.CanAlterTwoPhase(ctx, prior.object().Database) {
		resp.RequiresReplace.Append(path.Root("two_phase"))
	}
}

func (r *slotResource) planRemoval(ctx context.Context, diags *diag.Diagnostics, old object, waivers check.Waivers, replacement bool) {
	op := old.operation("plan to drop", slotKind)
	if plan, err := r.PlanSlotRemoval(ctx, old.Database, old.Name, waivers, replacement); !op.failed(diags, err) {
		r.show(diags, op.subject, plan, true, nil)
	}
}

func (r *slotResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan slotModel
	get(ctx, &resp.Diagnostics, req.Plan, &plan)
	ctx, cancel := limit(ctx, &resp.Diagnostics, plan.Timeouts.Create)
	defer cancel()
	r.apply(ctx, &resp.Diagnostics, req.Config, &plan, true, stateOut{&resp.State, resp.Identity, resp.Private})
}

func (r *slotResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan slotModel
	get(ctx, &resp.Diagnostics, req.Plan, &plan)
	ctx, cancel := limit(ctx, &resp.Diagnostics, plan.Timeouts.Update)
	defer cancel()
	r.apply(ctx, &resp.Diagnostics, req.Config, &plan, false, stateOut{&resp.State, resp.Identity, resp.Private})
}

func (r *slotResource) apply(ctx context.Context, diags *diag.Diagnostics, from tfsdk.Config, plan *slotModel, create bool, out stateOut) {
	var config slotModel
	get(ctx, diags, from, &config)
	change, self := config.parse(newParser(diags)), plan.object()
	if diags.HasError() {
		return
	}
	op := self.operation("change", slotKind)
	if change.Database, change.Create = self.Database, create; create {
		op.verb = "create"
	}
	live, err := r.ApplySlot(ctx, change)
	if op.failed(diags, err) {
		return
	}
	plan.options().refresh(live.Options, true)
	fateKey.set(ctx, diags, out.private, nil)
	self.save(ctx, diags, out)
	put(ctx, diags, out.state, plan)
}

func (r *slotResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state slotModel
	diags := &resp.Diagnostics
	if get(ctx, diags, req.State, &state); diags.HasError() {
		return
	}
	self := state.object()
	if self.save(ctx, diags, stateOut{&resp.State, resp.Identity, resp.Private}); r.Offline() {
		return
	}
	ctx, cancel := limit(ctx, diags, state.Timeouts.Read)
	defer cancel()

	switch live, err := r.ReadSlot(ctx, self.Database, self.Name); {
	case self.operation("read", slotKind).failed(diags, err):
	case live == nil:
		resp.State.RemoveResource(ctx)
	default:
		state.refresh(&live.Slot)
		put(ctx, diags, &resp.State, &state)
		r.memory.write(slotType, self, note{inState: true})
	}
}

func (r *slotResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state slotModel
	diags := &resp.Diagnostics
	if get(ctx, diags, req.State, &state); diags.HasError() {
		return
	}
	ctx, cancel := limit(ctx, diags, state.Timeouts.Delete)
	defer cancel()
	self := state.object()
	if takeFate(ctx, diags, req.Private, resp.Private) != fateDestroyed {
		r.planRemoval(ctx, diags, self, quietParser().waivers(state.Waive), true)
	}
	if !diags.HasError() {
		self.operation("drop", slotKind).failed(diags, r.DropSlot(ctx, self.Database, self.Name))
	}
}

func (r *slotResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	r.importObject(ctx, req, resp, slotKind, r.SlotNames)
}
