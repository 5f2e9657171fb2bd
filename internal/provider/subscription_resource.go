package provider

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

type subscriptionResource struct {
	*session
	memory *memory
}

var (
	_ resource.ResourceWithConfigValidators = (*subscriptionResource)(nil)
	_ resource.ResourceWithModifyPlan       = (*subscriptionResource)(nil)
	_ resource.ResourceWithImportState      = (*subscriptionResource)(nil)
	_ resource.ResourceWithIdentity         = (*subscriptionResource)(nil)
	_ resource.ResourceWithUpgradeState     = (*subscriptionResource)(nil)
	_ resource.ResourceWithMoveState        = (*subscriptionResource)(nil)
)

var (
	subscriptionKind      = objectKind{subscriptionType, reconcile.SubscriptionSubject}
	subscriptionInventory = inventory{"subscriptions", check.UnmanagedSubscription, (*reconcile.Client).SubscriptionNames}
)

// progress is what the state owes a subscription that the catalog cannot show.
type progress struct {
	// Imported is set until the first apply.
	Imported bool `json:"imported,omitempty"`
	// RefreshOwed is a refresh that was asked for while the subscription was disabled, or that failed.
	RefreshOwed bool `json:"refresh_owed,omitempty"`
	// Unfinished is set by a create that failed part-way, and by a wait_for_sync that failed.
	Unfinished bool `json:"unfinished,omitempty"`
}

const progressKey privateKey[progress] = "progress"

func readProgress(ctx context.Context, diags *diag.Diagnostics, private privateState) progress {
	if found := progressKey.get(ctx, diags, private); found != nil {
		return *found
	}
	return progress{}
}

// continueFrom makes change a change to the prior subscription.
func continueFrom(change *reconcile.SubscriptionChange, plan, prior *subscriptionModel, so progress) {
	change.Current, change.Unfinished = prior.object().Name, so.Unfinished
	change.Reconnect = !plan.ConnInfo.Equal(prior.ConnInfo) || !plan.PasswordVersion.Equal(prior.PasswordVersion)
	change.Refresh = so.RefreshOwed || !plan.RefreshTriggers.Equal(prior.RefreshTriggers) || !plan.Publications.Equal(prior.Publications)
}

func (m *subscriptionModel) removal() reconcile.SubscriptionRemoval {
	removal := reconcile.SubscriptionRemoval{
		Database: m.object().Database, Name: m.object().Name, KeepSlot: m.KeepSlot.ValueBool(), Waivers: quietParser().waivers(m.Waive),
	}
	if m.CheckPublisher.ValueBool() {
		removal.Publisher = m.conninfo(quietParser())
	}
	return removal
}

func (m *subscriptionModel) save(ctx context.Context, diags *diag.Diagnostics, so progress, out stateOut) {
	progressKey.set(ctx, diags, out.private, &so)
	fateKey.set(ctx, diags, out.private, nil)
	m.object().save(ctx, diags, out)
	put(ctx, diags, out.state, m)
}

func (r *subscriptionResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var config, plan subscriptionModel
	diags := &resp.Diagnostics
	get(ctx, diags, req.Config, &config)
	get(ctx, diags, req.Plan, &plan)
	change := config.parse(newParser(diags))
	if self := plan.object(); r.memory.read(subscriptionType, self).spared {
		change.Current, change.Reconnect, change.Unfinished = self.Name, true, true
	}
	ctx, cancel := limit(ctx, diags, plan.Timeouts.Create)
	defer cancel()
	r.apply(ctx, diags, change, &plan, nil, stateOut{&resp.State, resp.Identity, resp.Private})
}

func (r *subscriptionResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var config, plan, prior subscriptionModel
	diags := &resp.Diagnostics
	get(ctx, diags, req.Config, &config)
	get(ctx, diags, req.Plan, &plan)
	get(ctx, diags, req.State, &prior)
	change := config.parse(newParser(diags))
	continueFrom(&change, &plan, &prior, readProgress(ctx, diags, req.Private))
	ctx, cancel := limit(ctx, diags, plan.Timeouts.Update)
	defer cancel()
	r.apply(ctx, diags, change, &plan, &prior, stateOut{&resp.State, resp.Identity, resp.Private})
}

// apply saves what the server holds even after a failure, so that the next plan shows what is left to do.
func (r *subscriptionResource) apply(ctx context.Context, diags *diag.Diagnostics, change reconcile.SubscriptionChange, plan, prior *subscriptionModel, out stateOut) {
	if diags.HasError() {
		return
	}
	self := plan.object()
	change.Database = self.Database
	op := self.operation("change", subscriptionKind)
	if prior == nil || !plan.Slot.Equal(prior.Slot) {
		change.Desired.Slot = ir.Name(plan.Slot.ValueString())
	}
	if prior == nil {
		op.verb = "create"
	}
	result, err := r.ApplySubscription(ctx, change)
	addReports(diags, result.Warnings, nil)
	if op.failed(diags, err); !result.Exists {
		return
	}

	// The operation's own time may have run out. What cannot be read now, the next refresh reads.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second)
	defer cancel()
	state := plan
	if !result.Applied && prior != nil {
		// keep_slot is the way out when the publisher is gone, which is also when other changes fail.
		state, prior.KeepSlot = prior, plan.KeepSlot
	}
	live, _ := r.ReadSubscription(ctx, self.Database, state.object().Name)
	if live == nil && state == prior && !errors.Is(err, reconcile.ErrExists) {
		live, _ = r.ReadSubscription(ctx, self.Database, self.Name)
	}
	if state.resolve(live); !result.Applied && live != nil {
		state.refresh(live)
	}
	state.save(ctx, diags, progress{
		RefreshOwed: change.Refresh && (!result.Applied || !change.Desired.Enabled),
		Unfinished:  err != nil && (prior == nil || result.Applied || change.Unfinished),
	}, out)
}

func (r *subscriptionResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state subscriptionModel
	diags, out := &resp.Diagnostics, stateOut{&resp.State, resp.Identity, resp.Private}
	if get(ctx, diags, req.State, &state); diags.HasError() {
		return
	}
	self := state.object()
	if self.save(ctx, diags, out); r.Offline() {
		return
	}
	ctx, cancel := limit(ctx, diags, state.Timeouts.Read)
	defer cancel()

	switch live, err := r.ReadSubscription(ctx, self.Database, self.Name); {
	case self.operation("read", subscriptionKind).failed(diags, err):
	case live == nil:
		resp.State.RemoveResource(ctx)
	default:
		so := readProgress(ctx, diags, req.Private)
		state.refresh(live)
		state.save(ctx, diags, so, out)
		r.memory.write(subscriptionType, self, note{inState: true, keepsSlot: state.KeepSlot.ValueBool(), unfinished: so.Unfinished})
	}
}

func (r *subscriptionResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state subscriptionModel
	diags := &resp.Diagnostics
	if get(ctx, diags, req.State, &state); diags.HasError() {
		return
	}
	ctx, cancel := limit(ctx, diags, state.Timeouts.Delete)
	defer cancel()

	removal, op := state.removal(), state.object().operation("drop", subscriptionKind)
	switch takeFate(ctx, diags, req.Private, resp.Private) {
	case fateSpared:
		r.memory.write(subscriptionType, state.object(), note{spared: true})
		return
	case fateDestroyed:
	default:
		removal.Replaced = true
		r.planRemoval(ctx, diags, removal)
	}
	if diags.HasError() {
		return
	}
	// A slot that the subscription did not make is someone else's to look after.
	if left, err := r.DropSubscription(ctx, removal); !op.failed(diags, err) && left != "" && state.CreateSlot.ValueBool() {
		op.subject.Gone = true
		addReports(diags, r.Reports(op.subject, []check.Finding{check.SlotLeft(left, "", "")}, removal.Waivers), nil)
	}
}

func (r *subscriptionResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if r.importObject(ctx, req, resp, subscriptionKind, r.SubscriptionNames); !resp.Diagnostics.HasError() {
		progressKey.set(ctx, &resp.Diagnostics, resp.Private, &progress{Imported: true})
	}
}

// formerSubscription is a subscription in cyrilgdn/postgresql's state.
type formerSubscription struct {
	object
	ConnInfo     string   `json:"conninfo"`
	Publications []string `json:"publications"`
	Slot         ir.Name  `json:"slot_name"`
	CreateSlot   *bool    `json:"create_slot"`
}

var subscriptionAdopter = adopter[formerSubscription, subscriptionModel]{subscriptionType, func(old formerSubscription) (subscriptionModel, object) {
	m := subscriptionModel{
		ID: objectID(text(old.Database), old.Name), Name: text(old.Name), Database: text(old.Database), Slot: textOrNull(old.Slot),
		ConnInfo: textOrNull(old.ConnInfo), Publications: newStringSet(old.Publications...), Timeouts: noTimeouts(),
		CreateSlot: types.BoolValue(old.CreateSlot == nil || *old.CreateSlot),
	}
	m.fillDefaults()
	return m, old.object
}}

func (*subscriptionResource) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return subscriptionAdopter.upgraders()
}

func (*subscriptionResource) MoveState(context.Context) []resource.StateMover {
	return subscriptionAdopter.movers()
}
