package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

type publicationResource struct{ *session }

var (
	_ resource.ResourceWithConfigValidators = (*publicationResource)(nil)
	_ resource.ResourceWithModifyPlan       = (*publicationResource)(nil)
	_ resource.ResourceWithImportState      = (*publicationResource)(nil)
	_ resource.ResourceWithIdentity         = (*publicationResource)(nil)
	_ resource.ResourceWithUpgradeState     = (*publicationResource)(nil)
	_ resource.ResourceWithMoveState        = (*publicationResource)(nil)
)

var publicationKind = objectKind{publicationType, reconcile.PublicationSubject}

const (
	// filtersKey holds the server's text for each filter in the state.
	filtersKey privateKey[map[ir.TableName]ir.Expression] = "filters"
	// successorKey carries a replacement's create from the plan to Delete. It does not stay in the state.
	successorKey privateKey[reconcile.PublicationChange] = "successor"
	// unreadKey marks a state whose last refresh was made while the connection settings were unknown.
	unreadKey privateKey[bool] = "unread"
)

func (m publicationModel) object() object { return newObject(m.Database, m.Name) }

func (m publicationModel) change(spec publicationSpec) reconcile.PublicationChange {
	return reconcile.PublicationChange{
		Database: m.object().Database, Desired: spec.Publication, Waivers: spec.waivers,
		Partial: spec.partial(), SwapInPlace: m.SwapInPlace.ValueBool(),
	}
}

func (m publicationModel) removal() reconcile.PublicationRemoval {
	return reconcile.PublicationRemoval{
		Database: m.object().Database, Lifecycle: check.Lifecycle{Old: m.object().Name}, Waivers: quietParser().waivers(m.Waive),
	}
}

// records is storedRecords for a plan. Terraform plans again at apply and wants the same answer, so after a plan that
// could not ask the server, the second must not learn from it that two filters are the same either.
func (s publicationSpec) records(ctx context.Context, diags *diag.Diagnostics, private privateState) reconcile.FilterRecords {
	if unreadKey.get(ctx, diags, private) != nil {
		return s.pair(nil)
	}
	return s.storedRecords(ctx, diags, private)
}

// storedRecords pairs the state's filters with the server's text for them.
func (s publicationSpec) storedRecords(ctx context.Context, diags *diag.Diagnostics, private privateState) reconcile.FilterRecords {
	if stored := filtersKey.get(ctx, diags, private); stored != nil {
		return s.pair(*stored)
	}
	return s.pair(nil)
}

func (s publicationSpec) pair(stored map[ir.TableName]ir.Expression) reconcile.FilterRecords {
	records := reconcile.FilterRecords{}
	for table, member := range s.Tables {
		if member.Filter != "" {
			records[table] = reconcile.FilterRecord{Written: member.Filter, Stored: stored[table]}
		}
	}
	return records
}

// save writes the state of a publication that the server holds as live.
func (m publicationModel) save(ctx context.Context, diags *diag.Diagnostics, live *ir.Publication, out stateOut) {
	stored := map[ir.TableName]ir.Expression{}
	for table, member := range live.Tables {
		if member.Filter != "" {
			stored[table] = member.Filter
		}
	}
	if len(stored) > 0 {
		filtersKey.set(ctx, diags, out.private, &stored)
	} else {
		filtersKey.set(ctx, diags, out.private, nil)
	}
	successorKey.set(ctx, diags, out.private, nil)
	unreadKey.set(ctx, diags, out.private, nil)
	m.object().save(ctx, diags, out)
	put(ctx, diags, out.state, &m)
}

func (r *publicationResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan publicationModel
	get(ctx, &resp.Diagnostics, req.Plan, &plan)
	ctx, cancel := limit(ctx, &resp.Diagnostics, plan.Timeouts.Create)
	defer cancel()
	r.apply(ctx, &resp.Diagnostics, req.Config, plan, nil, stateOut{&resp.State, resp.Identity, resp.Private})
}

func (r *publicationResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan, prior publicationModel
	get(ctx, &resp.Diagnostics, req.Plan, &plan)
	get(ctx, &resp.Diagnostics, req.State, &prior)
	ctx, cancel := limit(ctx, &resp.Diagnostics, plan.Timeouts.Update)
	defer cancel()
	r.apply(ctx, &resp.Diagnostics, req.Config, plan, new(prior.parse(quietParser())), stateOut{&resp.State, resp.Identity, resp.Private})
}

func (r *publicationResource) apply(ctx context.Context, diags *diag.Diagnostics, config tfsdk.Config, plan publicationModel, was *publicationSpec, out stateOut) {
	// The plan repeats the present owner where the configuration leaves it alone.
	wanted := plan
	diags.Append(config.GetAttribute(ctx, path.Root("owner"), &wanted.Owner)...)
	spec := wanted.parse(newParser(diags))
	if diags.HasError() {
		return
	}
	change, op := plan.change(spec), plan.object().operation("create", publicationKind)
	if op.keys = spec.keys; was != nil {
		op.verb, change.Current, change.Records = "change", was.Name, was.storedRecords(ctx, diags, out.private)
	}
	live, err := r.ApplyPublication(ctx, change)
	if op.failed(diags, err) {
		return
	}
	if plan.Owner.IsUnknown() {
		plan.Owner = text(live.Owner)
	}
	plan.save(ctx, diags, live, out)
}

func (r *publicationResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state publicationModel
	diags, out := &resp.Diagnostics, stateOut{&resp.State, resp.Identity, resp.Private}
	if get(ctx, diags, req.State, &state); diags.HasError() {
		return
	}
	// The framework wants an identity even from a read that finds nothing.
	self := state.object()
	if self.save(ctx, diags, out); r.Offline() {
		unreadKey.set(ctx, diags, out.private, new(true))
		return
	}
	ctx, cancel := limit(ctx, diags, state.Timeouts.Read)
	defer cancel()

	was := state.parse(quietParser())
	live, records, err := r.ReadPublication(ctx, self.Database, self.Name, was.storedRecords(ctx, diags, req.Private))
	switch {
	case self.operation("read", publicationKind).failed(diags, err):
	case live == nil:
		resp.State.RemoveResource(ctx)
	default:
		state.SwapInPlace, state.Waive = types.BoolValue(state.SwapInPlace.ValueBool()), state.Waive.orEmpty()
		state.refresh(was, live, records).save(ctx, diags, live, out)
	}
}

func (r *publicationResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state publicationModel
	diags := &resp.Diagnostics
	if get(ctx, diags, req.State, &state); diags.HasError() {
		return
	}
	ctx, cancel := limit(ctx, diags, state.Timeouts.Delete)
	defer cancel()

	removal, verb := state.removal(), "drop"
	if removal.Successor = successorKey.get(ctx, diags, req.Private); removal.Successor != nil {
		removal.Lifecycle.Replaced, removal.Waivers, verb = true, removal.Successor.Waivers, "replace"
		successorKey.set(ctx, diags, resp.Private, nil)
	}
	if !diags.HasError() {
		state.object().operation(verb, publicationKind).failed(diags, r.DropPublication(ctx, removal))
	}
}

func (r *publicationResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	r.importObject(ctx, req, resp, publicationKind, r.PublicationNames)
}
