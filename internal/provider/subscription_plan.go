package provider

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

func (r *subscriptionResource) ConfigValidators(context.Context) []resource.ConfigValidator {
	return []resource.ConfigValidator{configValidator{"The arguments are well formed and use no option that is too new.", r.validate}}
}

func (r *subscriptionResource) validate(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config subscriptionModel
	if get(ctx, &resp.Diagnostics, req.Config, &config); resp.Diagnostics.HasError() {
		return
	}
	desired := config.parse(newParser(&resp.Diagnostics)).Desired
	subject := reconcile.SubscriptionSubject(cmp.Or(desired.Name, unknownName))
	r.gate(ctx, &resp.Diagnostics, config.Database, config.Timeouts, subject, check.SubscriptionNeedsVersion, desired.Features())
}

// subscriptionPlanner plans one create, change or replacement.
type subscriptionPlanner struct {
	*subscriptionResource
	req   resource.ModifyPlanRequest
	resp  *resource.ModifyPlanResponse
	diags *diag.Diagnostics

	config, plan, prior subscriptionModel
	change              reconcile.SubscriptionChange
}

func (r *subscriptionResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	p := subscriptionPlanner{subscriptionResource: r, req: req, resp: resp, diags: &resp.Diagnostics}
	exists := !req.State.Raw.IsNull()
	if exists {
		get(ctx, p.diags, req.State, &p.prior)
		objectKey.set(ctx, p.diags, resp.Private, new(p.prior.object()))
	}
	fateKey.set(ctx, p.diags, resp.Private, nil)
	if req.Plan.Raw.IsNull() {
		if exists && !p.diags.HasError() {
			ctx, cancel := limit(ctx, p.diags, p.prior.Timeouts.Read)
			defer cancel()
			r.planRemoval(ctx, p.diags, p.prior.removal())
			fateKey.set(ctx, p.diags, resp.Private, new(fateDestroyed))
		}
		return
	}
	get(ctx, p.diags, req.Config, &p.config)
	get(ctx, p.diags, req.Plan, &p.plan)
	if p.change = p.config.parse(newParser(p.diags)); p.diags.HasError() {
		return
	}
	ctx, cancel := limit(ctx, p.diags, p.plan.Timeouts.Read)
	defer cancel()

	var moves bool
	p.plan.Database, moves = r.planDatabase(p.config.Database, p.prior.Database, resp)
	p.plan.ID, p.change.Database = objectID(p.plan.Database, p.change.Desired.Name), p.plan.object().Database
	if p.plan.KeepSlot = p.config.KeepSlot; p.config.KeepSlot.IsNull() {
		p.plan.KeepSlot = types.BoolValue(!p.change.CreateSlot)
		if p.config.CreateSlot.IsUnknown() {
			p.plan.KeepSlot = types.BoolUnknown()
		}
	}
	if exists && !moves {
		p.planChange(ctx)
	} else {
		p.planCreate(ctx, exists)
	}
}

func (p *subscriptionPlanner) planCreate(ctx context.Context, exists bool) {
	parser := newParser(p.diags)
	if p.config.ConnInfo.IsNull() {
		parser.fail(path.Root("conninfo"), errors.New("a new subscription needs conninfo; say where the publisher is"))
	}
	if p.config.Slot.IsNull() && !p.config.Name.IsUnknown() {
		p.change.Desired.Slot = defaultSlot(parser, p.change.Desired.Name)
		p.plan.Slot = text(p.change.Desired.Slot)
	}
	if p.diags.HasError() {
		return
	}

	self := p.plan.object()
	old := p.memory.predecessor(ctx, p.diags, p.req.Private, subscriptionType, self)
	switch known := p.memory.read(subscriptionType, self); {
	case exists:
		removal := p.prior.removal()
		removal.Replaced, removal.Waivers = true, p.change.Waivers
		p.planRemoval(ctx, p.diags, removal)
	case known.spared:
		p.change.Current, p.change.Reconnect = self.Name, true
	case known.unfinished && objectKey.get(ctx, p.diags, p.req.Private) == nil:
		p.change.Current, p.change.Reconnect = self.Name, true
		fateKey.set(ctx, p.diags, p.resp.Private, new(fateSpared))
		p.diags.AddWarning(reconcile.SubscriptionSubject(self.Name).String()+" will be finished, not replaced",
			"Terraform shows a replacement because the apply that created it failed. The subscription, its slot and the rows copied so far are kept. "+
				"To start over instead, destroy it first.")
	case old != nil:
		p.planRemoval(ctx, p.diags, reconcile.SubscriptionRemoval{
			Database: old.Database, Name: old.Name, KeepSlot: p.memory.read(subscriptionType, *old).keepsSlot, Waivers: p.change.Waivers, Replaced: true,
		})
	}
	if result, ok := p.check(ctx); ok {
		put(ctx, p.diags, &p.resp.Plan, &p.plan)
		p.show(p.diags, p.subject(), result.Plan, true, nil)
	}
}

func (p *subscriptionPlanner) planChange(ctx context.Context) {
	plan, prior, config := &p.plan, &p.prior, &p.config
	progress := readProgress(ctx, p.diags, p.req.Private)
	plan.options().keep(config.options(), prior.options())
	if config.Owner.IsNull() {
		plan.Owner = prior.Owner
	}
	if config.Slot.IsNull() {
		// A subscription that has lost its slot_name cannot be enabled without one.
		if plan.Slot = prior.Slot; prior.Slot.IsNull() && p.change.Desired.Enabled {
			p.change.Desired.Slot = defaultSlot(newParser(p.diags), prior.object().Name)
			plan.Slot = text(p.change.Desired.Slot)
		}
	}
	wanted, had := config.conninfo(quietParser()), prior.conninfo(quietParser())
	if config.ConnInfo.IsNull() || wanted != nil && maps.Equal(wanted, had) {
		plan.ConnInfo = prior.ConnInfo
	}
	continueFrom(&p.change, plan, prior, progress)

	result, ok := p.check(ctx)
	if !ok {
		return
	}
	// An import leaves the password out of the state, where it can stay out while the server has the same.
	if result.Connected && len(had.Secrets()) == 0 && maps.Equal(wanted.Public(), had) {
		plan.ConnInfo = prior.ConnInfo
	}
	plan.TableCount = prior.TableCount
	if progress.Imported && p.onlyHabitsDiffer(ctx, result.Connected) {
		plan = prior
	}
	put(ctx, p.diags, &p.resp.Plan, plan)

	changes := !p.resp.Plan.Raw.Equal(p.req.State.Raw)
	waits := progress.Unfinished && p.change.WaitForSync && p.change.Desired.Enabled
	// The publisher may gain a table between the plan and the apply, which then refreshes too.
	if result.Refreshes || waits || changes && (result.Incomplete || p.change.CheckPublisher || !plan.RefreshTriggers.Equal(prior.RefreshTriggers)) {
		p.plan.TableCount, changes = types.Int64Unknown(), true
		put(ctx, p.diags, &p.resp.Plan, &p.plan)
	}
	p.show(p.diags, p.subject(), result.Plan, changes, nil)
}

// onlyHabitsDiffer reports whether the plan differs from the state in nothing but arguments that no import can know and
// that every later apply reads from the configuration. Only keep_slot is read from the state, so it must not stay false.
func (p *subscriptionPlanner) onlyHabitsDiffer(ctx context.Context, connected bool) bool {
	plan, scratch := p.plan, p.resp.Plan
	if connected {
		plan.PasswordVersion = p.prior.PasswordVersion
	}
	plan.CreateSlot, plan.CopyData, plan.WaitForSync, plan.CheckPublisher = p.prior.CreateSlot, p.prior.CopyData, p.prior.WaitForSync, p.prior.CheckPublisher
	if p.config.KeepSlot.IsNull() && p.prior.KeepSlot.ValueBool() {
		plan.KeepSlot = p.prior.KeepSlot
	}
	put(ctx, p.diags, &scratch, &plan)
	return !p.change.Partial && scratch.Raw.Equal(p.req.State.Raw)
}

func (p *subscriptionPlanner) subject() check.Subject {
	return reconcile.SubscriptionSubject(cmp.Or(p.change.Desired.Name, unknownName))
}

func (p *subscriptionPlanner) check(ctx context.Context) (reconcile.SubscriptionPlan, bool) {
	if p.diags.HasError() {
		return reconcile.SubscriptionPlan{}, false
	}
	p.change.Desired.Name = ir.Name(p.subject().Name)
	result, err := p.PlanSubscription(ctx, p.change)
	result.Reports = append(result.Reports, p.Reports(p.subject(), check.Password(p.config.conninfo(quietParser())), p.change.Waivers)...)
	return result, !operation{verb: "plan", subject: p.subject()}.failed(p.diags, err)
}

func (r *subscriptionResource) planRemoval(ctx context.Context, diags *diag.Diagnostics, removal reconcile.SubscriptionRemoval) {
	op := object{removal.Database, removal.Name}.operation("plan to drop", subscriptionKind)
	if plan, err := r.PlanSubscriptionRemoval(ctx, removal); !op.failed(diags, err) {
		r.show(diags, op.subject, plan, true, nil)
	}
}
