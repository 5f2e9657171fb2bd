package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

type identityResource struct{ *session }

var (
	_ resource.ResourceWithValidateConfig = (*identityResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*identityResource)(nil)
	_ resource.ResourceWithImportState    = (*identityResource)(nil)
	_ resource.ResourceWithIdentity       = (*identityResource)(nil)
	_ resource.ResourceWithMoveState      = (*identityResource)(nil)
)

func identityOperation(verb string, change reconcile.IdentityChange) operation {
	return operation{verb: verb, subject: reconcile.IdentitySubject(change.Desired.Table)}
}

func (*identityResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config identityModel
	if get(ctx, &resp.Diagnostics, req.Config, &config); !resp.Diagnostics.HasError() {
		config.parse(newParser(&resp.Diagnostics))
	}
}

func (r *identityResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var plan, prior identityModel
	exists := !req.State.Raw.IsNull()
	if exists {
		get(ctx, diags, req.State, &prior)
	}
	was := prior.parse(quietParser())
	if req.Plan.Raw.IsNull() {
		if exists && !diags.HasError() {
			r.planReset(ctx, diags, prior)
		}
		return
	}
	get(ctx, diags, req.Plan, &plan)
	diags.Append(req.Config.GetAttribute(ctx, path.Root("database"), &plan.Database)...)
	var replaced bool
	plan.Database, replaced = r.planDatabase(plan.Database, prior.Database, resp)
	p := newParser(diags)
	change := plan.parse(p)
	if diags.HasError() {
		return
	}

	table := change.Desired.Table
	if exists && table == was.Desired.Table {
		plan.Table = prior.Table
	} else if exists {
		replaced = true
		resp.RequiresReplace.Append(path.Root("table"))
	}
	if exists && change.Desired.Identity.Mode == was.Desired.Identity.Mode {
		plan.Mode = prior.Mode
	}
	plan.ID, plan.Differing = objectID(plan.Database, table.Schema, table.Name), newStringSet[string]()
	put(ctx, diags, &resp.Plan, &plan)

	if replaced {
		r.planReset(ctx, diags, prior)
	}
	op, result := identityOperation("plan", change), reconcile.Plan{Incomplete: true}
	if !p.partial() {
		ctx, cancel := limit(ctx, diags, plan.Timeouts.Read)
		defer cancel()
		var err error
		if result, err = r.PlanIdentity(ctx, change); op.failed(diags, err) {
			return
		}
	}
	r.show(diags, op.subject, result, !resp.Plan.Raw.Equal(req.State.Raw), nil)
}

func (r *identityResource) planReset(ctx context.Context, diags *diag.Diagnostics, prior identityModel) {
	ctx, cancel := limit(ctx, diags, prior.Timeouts.Read)
	defer cancel()
	change := prior.parse(quietParser())
	op := identityOperation("plan to reset", change)
	if plan, err := r.PlanIdentityReset(ctx, change); !op.failed(diags, err) {
		r.show(diags, op.subject, plan, true, nil)
	}
}

func (r *identityResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var plan identityModel
	get(ctx, &resp.Diagnostics, req.Plan, &plan)
	ctx, cancel := limit(ctx, &resp.Diagnostics, plan.Timeouts.Create)
	defer cancel()
	r.apply(ctx, &resp.Diagnostics, plan, stateOut{state: &resp.State, identity: resp.Identity})
}

func (r *identityResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var plan identityModel
	get(ctx, &resp.Diagnostics, req.Plan, &plan)
	ctx, cancel := limit(ctx, &resp.Diagnostics, plan.Timeouts.Update)
	defer cancel()
	r.apply(ctx, &resp.Diagnostics, plan, stateOut{state: &resp.State, identity: resp.Identity})
}

func (r *identityResource) apply(ctx context.Context, diags *diag.Diagnostics, plan identityModel, out stateOut) {
	change := plan.parse(newParser(diags))
	if diags.HasError() || identityOperation("set", change).failed(diags, r.ApplyIdentity(ctx, change)) {
		return
	}
	diags.Append(out.identity.Set(ctx, plan.identity())...)
	put(ctx, diags, out.state, &plan)
}

func (r *identityResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var state identityModel
	diags := &resp.Diagnostics
	get(ctx, diags, req.State, &state)
	if diags.Append(resp.Identity.Set(ctx, state.identity())...); diags.HasError() || r.Offline() {
		return
	}
	ctx, cancel := limit(ctx, diags, state.Timeouts.Read)
	defer cancel()

	was := state.parse(quietParser())
	switch live, err := r.ReadIdentity(ctx, was.Database, was.Desired.Table); {
	case identityOperation("read", was).failed(diags, err):
	case live == nil:
		resp.State.RemoveResource(ctx)
	default:
		put(ctx, diags, &resp.State, new(state.refresh(live)))
	}
}

func (r *identityResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var state identityModel
	diags := &resp.Diagnostics
	if get(ctx, diags, req.State, &state); diags.HasError() {
		return
	}
	ctx, cancel := limit(ctx, diags, state.Timeouts.Delete)
	defer cancel()
	change := state.parse(quietParser())
	if kept, err := r.ResetIdentity(ctx, change); !identityOperation("reset", change).failed(diags, err) {
		addReports(diags, kept, nil)
	}
}

func (r *identityResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	var change reconcile.IdentityChange
	if req.ID == "" && req.Identity != nil {
		var given tableIdentity
		diags.Append(req.Identity.Get(ctx, &given)...)
		change = identityModel{Database: given.Database, Table: given.Table}.parse(newParser(diags))
	} else if parts := importID(diags, req.ID, 3, "schema.table or database.schema.table"); parts != nil {
		change.Database, change.Desired.Table = parts[0], ir.TableName{Schema: cmp.Or(parts[1], ir.DefaultSchema), Name: parts[2]}
	}
	database, table := cmp.Or(change.Database, r.Database()), change.Desired.Table
	if !r.query(ctx, diags, identityOperation("import", change), func(ctx context.Context) error { return r.FindTable(ctx, database, table) }) {
		return
	}
	diags.Append(resp.State.SetAttribute(ctx, path.Root("database"), database)...)
	diags.Append(resp.State.SetAttribute(ctx, path.Root("table"), table.String())...)
	diags.Append(resp.Identity.Set(ctx, tableIdentity{text(database), text(table.String())})...)
}

func (*identityResource) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{moveOwnState(identityType)}
}
