package base

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/reconcile"
)

// Terraform plans each resource right after its refresh. These bound the wait for another resource's plan.
const (
	destroyPlanWait = 300 * time.Millisecond
	otherPlanWait   = 2 * time.Second
)

// planner is one plan of a resource that is in the configuration.
type planner[M Model, N Notes[N]] struct {
	*lifecycle[M, N]
	diags    *diag.Diagnostics
	handover *Handover[N]
	change   Change[M]
	object   ObjectRef
	waivers  check.Waivers

	// old is the state that the plan starts from, if hasOld. It is the change's Prior too, unless it is dropped first.
	old             M
	hasOld, dropsIt bool
	// secondCall marks Terraform's second plan of a replacement, whose warnings it does not show.
	secondCall bool
}

func (l *lifecycle[M, N]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	p := &planner[M, N]{lifecycle: l, diags: diags, handover: loadHandover[N](ctx, diags, req.Private), hasOld: !req.State.Raw.IsNull()}
	if p.hasOld {
		p.old = decodeModel[M](ctx, diags, req.State)
	}
	if req.Plan.Raw.IsNull() {
		if p.hasOld && !diags.HasError() {
			l.planDestroy(ctx, diags, p.old, p.handover)
			p.handover.saveInPlan(ctx, diags, resp.Private)
		}
		return
	}
	p.change.Config = decodeModel[M](ctx, diags, req.Config)
	p.change.Planned = decodeModel[M](ctx, diags, req.Plan)
	if diags.HasError() {
		return
	}
	ctx, cancel := withTimeout(ctx, diags, p.change.Planned.Shared().Timeouts.Read)
	defer cancel()

	p.planCommon()
	if p.hasOld {
		p.chooseUpdateOrReplace(ctx)
		for _, argument := range p.handover.Removal.Arguments {
			resp.RequiresReplace.Append(path.Root(argument))
		}
	} else {
		p.findPredecessor(ctx)
	}
	plan := p.plan(ctx)
	encodeModel(ctx, diags, &resp.Plan.Raw, p.change.Planned)
	p.handover.saveInPlan(ctx, diags, resp.Private)
	if l.session.ShowSQL && !resp.Plan.Raw.Equal(req.State.Raw) {
		l.session.AddSQL(diags, l.subject(p.object), plan)
	}
}

func (l *lifecycle[M, N]) planDestroy(ctx context.Context, diags *diag.Diagnostics, prior M, handover *Handover[N]) {
	ctx, cancel := withTimeout(ctx, diags, prior.Shared().Timeouts.Read)
	defer cancel()
	object := l.kind.Key.objectOf(prior)
	handover.Removal = &PlannedRemoval{Reason: Destroyed, Object: object, Waivers: StateParser().Waivers(prior.Shared().Waive), Announced: true}
	known := l.updateRecord(object, func(r *record[M, N]) { r.destroyed = true })
	plan := l.planRemoval(ctx, diags, prior, handover)
	l.updateRecord(object, (*record[M, N]).notePlanned)

	subject := l.subject(object)
	subject.WaivedOnProvider = true
	l.session.AddPlanned(diags, slices.Concat(l.session.Reports(subject, l.keptByAnother(known), handover.Removal.Waivers), plan.Reports), nil)
	l.session.AddSQL(diags, subject, plan)
}

func (l *lifecycle[M, N]) keptByAnother(known record[M, N]) []check.Finding {
	if l.kind.IsSetting || !known.isKept() {
		return nil
	}
	return []check.Finding{check.DroppedButKept()}
}

func (l *lifecycle[M, N]) planRemoval(ctx context.Context, diags *diag.Diagnostics, prior M, handover *Handover[N]) reconcile.Plan {
	call := l.newCall(diags, l.kind.Key.objectOf(prior), handover)
	plan, err := l.feature.PlanRemoval(ctx, call, Removal[M]{prior, *handover.Removal})
	l.operation("plan to drop", call).Report(diags, err)
	return plan
}

// planCommon fills in the provider's database, and the ID.
func (p *planner[M, N]) planCommon() {
	planned, configured := p.change.Planned.Shared(), p.change.Config.Shared().Database
	switch {
	case !configured.IsNull() && !configured.Equal(providersDatabase):
		planned.Database = configured
	case p.session.Database() != "":
		planned.Database = Text(p.session.Database())
	case p.hasOld:
		planned.Database = Text(p.old.Shared().database())
	default:
		planned.Database = types.StringUnknown()
	}
	p.object, p.waivers = p.kind.Key.objectOf(p.change.Planned), StateParser().Waivers(planned.Waive)
	planned.ID = types.StringUnknown()
	if p.object.known() {
		planned.ID = Text(p.kind.Key.id(p.object))
	}
	// Terraform takes only the configured value or the prior one.
	if configured.Equal(providersDatabase) {
		planned.Database = configured
		if p.hasOld && p.old.Shared().database() == p.object.Database {
			planned.Database = p.old.Shared().Database
		}
	}
}

// chooseUpdateOrReplace is for a resource that is in the state.
func (p *planner[M, N]) chooseUpdateOrReplace(ctx context.Context) {
	oldObject := p.kind.Key.objectOf(p.old)
	p.updateRecord(oldObject, func(r *record[M, N]) {
		r.state = p.old
		r.notePlanned()
	})
	// Another resource has the same object in its state, and this plan must know if that one is destroyed.
	p.awaitRecord(ctx, oldObject, otherPlanWait, func(r record[M, N]) bool { return r.unplanned == 0 })

	update := p.change
	update.Prior = p.old
	arguments := p.feature.ReplacedBy(ctx, p.newCall(p.diags, oldObject, p.handover), update)
	if p.object.Database != oldObject.Database {
		arguments = append(arguments, "database")
	}
	if p.object.Name != oldObject.Name && !p.kind.Renames {
		arguments = append(arguments, p.kind.Key.attribute)
	}
	p.dropsIt = len(arguments) > 0
	p.handover.Removal = &PlannedRemoval{Reason: Replaced, Object: oldObject, Arguments: arguments, Waivers: p.waivers, Announced: p.dropsIt}
	if !p.dropsIt {
		p.change = update
	}
}

// findPredecessor is for a plan without prior state, which may be the create of a replacement all the same.
func (p *planner[M, N]) findPredecessor(ctx context.Context) {
	if p.handover.Removal != nil {
		p.old = p.record(p.handover.Removal.Object).state
		p.hasOld, p.dropsIt, p.secondCall = true, true, true
		return
	}
	p.handover.Removal = &PlannedRemoval{Reason: Tainted, Waivers: p.waivers}
	// If the object was refreshed and no other resource plans it, that refresh was of this resource, which is tainted.
	isAccountedFor := func(r record[M, N]) bool { return r.unplanned == 0 || r.destroyed }
	known := p.awaitRecord(ctx, p.object, destroyPlanWait, isAccountedFor)
	if isAccountedFor(known) {
		return
	}
	p.updateRecord(p.object, (*record[M, N]).notePlanned)
	p.old, p.hasOld, p.dropsIt = known.state, true, true
	p.handover.Notes, p.handover.BeforeDrift = known.handover.Notes, known.handover.BeforeDrift
	p.handover.Removal.Object, p.handover.Removal.Announced = p.object, true
}

// plan has the feature plan the change and any drop before it, and reports the findings.
func (p *planner[M, N]) plan(ctx context.Context) reconcile.Plan {
	if p.dropsIt {
		p.change.Replaces = &p.handover.Removal.Object
	}
	p.change.Vanished = !p.hasOld && len(p.record(p.object).vanished) > 0
	call := p.newCall(p.diags, p.object, p.handover)
	if !p.fitsDatabase(ctx, call) {
		return reconcile.Plan{Incomplete: true}
	}
	plan, err := p.feature.Plan(ctx, call, p.change)
	p.operation("plan", call).Report(p.diags, err)
	if p.dropsIt && !p.diags.HasError() {
		plan = afterRemoval(p.planRemoval(ctx, p.diags, p.old, p.handover), plan)
	}
	if p.diags.HasError() {
		return plan
	}

	own := p.declaration()
	// Errors are postponed for the sake of a destroy. A run with -replace cannot be one.
	forcedByFlag := p.secondCall && len(p.handover.Removal.Arguments) == 0
	if own.unchanged && !forcedByFlag {
		plan.Reports = check.Postponed(plan.Reports)
	}
	findings := slices.Concat(p.declare(own), p.takenName(plan.Taken, call))
	p.session.AddPlanned(p.diags, slices.Concat(p.session.Reports(p.subject(p.object), findings, p.waivers), plan.Reports), call.Keys)
	return plan
}

func afterRemoval(removal, create reconcile.Plan) reconcile.Plan {
	create.Reports = slices.Concat(removal.Reports, create.Reports)
	if removal.SQL != "" && create.SQL != "" {
		create.SQL = strings.Join([]string{removal.SQL, "-- and, in a later transaction:", create.SQL}, "\n")
	}
	return create
}

func (p *planner[M, N]) declaration() declaration {
	own := declaration{digest: digest(p.change.Planned), keeps: p.hasOld && p.handover.Removal.Object == p.object}
	own.unchanged = slices.Contains(p.handover.BeforeDrift, own.digest) || slices.Contains(p.record(p.object).vanished, own.digest) ||
		p.hasOld && (SameModel(p.old, p.change.Planned) || digest(p.old) == own.digest)
	return own
}

// declare makes the plan known to the other resources of the run, and judges it against theirs.
func (p *planner[M, N]) declare(own declaration) []check.Finding {
	if p.secondCall || !p.object.known() {
		return nil
	}
	var findings []check.Finding
	if p.hasOld && !own.keeps {
		findings = p.keptByAnother(p.updateRecord(p.handover.Removal.Object, func(r *record[M, N]) { r.vacated = true }))
	}
	p.updateRecord(p.object, func(r *record[M, N]) {
		findings = append(findings, r.duplicates(p.kind, own)...)
		r.declarations = append(r.declarations, own)
	})
	return findings
}

// takenName is quiet where the name is freed first: by this resource's own drop, or by one that was planned before it.
func (p *planner[M, N]) takenName(taken *reconcile.NameTakenError, call *Call[N]) []check.Finding {
	if taken == nil {
		return nil
	}
	holder := p.object
	holder.Database = cmp.Or(taken.Database, holder.Database)
	if p.dropsIt && p.handover.Removal.Object == holder || p.record(holder).vacated {
		return nil
	}
	op := p.operation("plan", call)
	op.renames = p.hasOld && !p.dropsIt
	return []check.Finding{op.nameInUse(taken).InPlan()}
}
