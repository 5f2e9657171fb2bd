package base

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/reconcile"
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
	// tainted marks a create that takes the last refresh of its object for its own.
	tainted bool

	// call is nil unless the feature has made the plan without an error.
	call *Call[N]
	plan reconcile.Plan
}

func (l *lifecycle[M, N]) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		l.planDestroy(ctx, req, resp)
		return
	}
	p := l.planChange(ctx, req)
	// If another resource has planned the object meanwhile, the refresh was that resource's, and this is a plain create.
	for p.tainted && !p.claimRefresh() {
		p = l.planChange(ctx, req)
	}
	p.reportFindings()
	l.completeRemedies(p.diags, p.change.Planned, p.old, &p.handover.Notes)

	diags := &resp.Diagnostics
	diags.Append(*p.diags...)
	if diags.HasError() {
		return
	}
	if !p.secondCall {
		for _, argument := range p.handover.Removal.Arguments {
			resp.RequiresReplace.Append(path.Root(argument))
		}
	}
	encodeModel(ctx, diags, &resp.Plan.Raw, p.change.Planned)
	p.handover.saveInPlan(ctx, diags, resp.Private)
	if l.session.ShowSQL && !resp.Plan.Raw.Equal(req.State.Raw) {
		l.session.AddSQL(diags, l.subject(p.object), p.plan)
	}
}

// planChange plans a create, an update or a replacement.
func (l *lifecycle[M, N]) planChange(ctx context.Context, req resource.ModifyPlanRequest) *planner[M, N] {
	diags := &diag.Diagnostics{}
	p := &planner[M, N]{lifecycle: l, diags: diags, handover: loadHandover[N](ctx, diags, req.Private), hasOld: !req.State.Raw.IsNull()}
	if p.hasOld {
		p.old = decodeModel[M](ctx, diags, req.State)
	}
	p.change.Config = decodeModel[M](ctx, diags, req.Config)
	p.change.Planned = decodeModel[M](ctx, diags, req.Plan)
	if diags.HasError() {
		return p
	}
	ctx, cancel := withTimeout(ctx, diags, p.change.Planned.Shared().Timeouts.Read)
	defer cancel()

	p.planCommon()
	if p.hasOld {
		p.chooseUpdateOrReplace(ctx)
	} else {
		p.findPredecessor()
	}
	p.planFeature(ctx)
	return p
}

func (l *lifecycle[M, N]) planDestroy(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.State.Raw.IsNull() {
		return
	}
	diags := &resp.Diagnostics
	handover := loadHandover[N](ctx, diags, req.Private)
	prior := decodeModel[M](ctx, diags, req.State)
	if diags.HasError() {
		return
	}
	ctx, cancel := withTimeout(ctx, diags, prior.Shared().Timeouts.Read)
	defer cancel()

	object, waivers := l.kind.Key.objectOf(prior), StateParser().Waivers(prior.Shared().Waive)
	handover.Removal = &PlannedRemoval{Reason: Destroyed, Object: object, Waivers: waivers, Announced: true}
	l.notePlanOfDestroy(diags, object, prior)
	subject := l.subject(object)
	subject.WaivedOnProvider = true
	conflicts := l.reportConflicts(subject, l.noteDeparture(object, waivers))
	plan := l.planRemoval(ctx, diags, prior, handover)
	l.session.AddPlanned(diags, slices.Concat(conflicts, plan.Reports), nil)
	l.completeRemovalRemedies(diags, prior)
	l.session.AddSQL(diags, subject, plan)
	handover.saveInPlan(ctx, diags, resp.Private)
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
	p.notePlanOfState(p.diags, oldObject, p.old)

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
func (p *planner[M, N]) findPredecessor() {
	if p.handover.Removal != nil {
		p.old = p.record(p.handover.Removal.Object).state
		p.hasOld, p.dropsIt, p.secondCall = true, true, true
		return
	}
	p.handover.Removal = &PlannedRemoval{Reason: Tainted, Waivers: p.waivers}
	// Terraform refreshes a tainted resource, validates it, and plans it as a plain create. Nothing else shows the taint.
	var known record[M, N]
	p.updateRecord(p.object, func(r *record[M, N]) {
		known, p.tainted = *r, r.unplanned > 0 && r.validatedWithoutRefresh == 0
		r.validatedWithoutRefresh = max(r.validatedWithoutRefresh-1, 0)
	})
	if !p.tainted {
		return
	}
	p.old, p.hasOld, p.dropsIt = known.state, true, true
	p.handover.Notes, p.handover.BeforeDrift = known.handover.Notes, known.handover.BeforeDrift
	p.handover.Removal.Object, p.handover.Removal.Announced = p.object, true
}

// claimRefresh reports whether the refresh that a tainted plan started from has still had no other plan.
func (p *planner[M, N]) claimRefresh() (claimed bool) {
	var nameTaken []check.Report
	if p.call != nil && p.plan.Taken != nil {
		nameTaken = p.reportNameTaken()
	}
	p.updateRecord(p.object, func(r *record[M, N]) {
		claimed = r.unplanned > 0
		if claimed {
			r.unplanned--
			r.unlessTainted = nameTaken
		}
	})
	return claimed
}

// planFeature has the feature plan the change and any drop before it.
func (p *planner[M, N]) planFeature(ctx context.Context) {
	if p.dropsIt {
		p.change.Replaces = &p.handover.Removal.Object
	}
	p.change.Vanished = !p.hasOld && len(p.record(p.object).vanished) > 0
	p.change.unedited = func() bool { return p.declaration().unchanged }
	call := p.newCall(p.diags, p.object, p.handover)
	if !p.fitsDatabase(ctx, call) {
		p.plan.Incomplete = true
		return
	}
	var err error
	p.plan, err = p.planUnlessLost(ctx, call)
	p.operation("plan", call).Report(p.diags, err)
	if p.dropsIt && !p.diags.HasError() {
		p.plan = afterRemoval(p.planRemoval(ctx, p.diags, p.old, p.handover), p.plan)
	}
	if !p.diags.HasError() {
		p.call = call
	}
}

// reportFindings reports the feature's findings, a name that is taken, and conflicts with the run's other resources.
func (p *planner[M, N]) reportFindings() {
	if p.call == nil {
		return
	}
	own, ofFeature := p.declaration(), p.plan.Reports
	// Errors are postponed for the sake of a destroy. A run with -replace cannot be one.
	forcedByFlag := p.secondCall && len(p.handover.Removal.Arguments) == 0
	if own.unchanged && !forcedByFlag {
		ofFeature = check.ErrorsAsWarnings(ofFeature)
	}
	reports := p.declare(own)
	if p.plan.Taken != nil && !p.dropsHolderOfName() {
		reports = append(reports, p.reportNameTaken()...)
	}
	p.session.AddPlanned(p.diags, append(reports, ofFeature...), p.call.Keys)
}

func afterRemoval(removal, create reconcile.Plan) reconcile.Plan {
	create.Reports = slices.Concat(removal.Reports, create.Reports)
	if removal.SQL != "" && create.SQL != "" {
		create.SQL = strings.Join([]string{removal.SQL, "-- and, in a later transaction:", create.SQL}, "\n")
	}
	return create
}

func (p *planner[M, N]) declaration() declaration {
	own := declaration{digest: digest(p.change.Planned), keeps: p.hasOld && p.handover.Removal.Object == p.object, mayBeCreate: p.tainted, waivers: p.waivers}
	own.unchanged = slices.Contains(p.handover.BeforeDrift, own.digest) || slices.Contains(p.record(p.object).vanished, own.digest) ||
		p.hasOld && (SameModel(p.old, p.change.Planned) || digest(p.old) == own.digest)
	return own
}

// declare makes the plan known to the other resources of the run, and reports its conflicts with their plans.
func (p *planner[M, N]) declare(own declaration) []check.Report {
	if p.secondCall || !p.object.known() {
		return nil
	}
	var reports []check.Report
	if oldObject := p.handover.Removal.Object; p.hasOld && !own.keeps {
		reports = p.reportConflicts(p.subject(oldObject), p.noteDeparture(oldObject, p.waivers))
	}
	return append(reports, p.reportConflicts(p.subject(p.object), p.noteDeclaration(p.object, own))...)
}

// dropsHolderOfName reports whether this resource's own drop frees the name that it wants. Another resource's drop or
// rename does not count, since Terraform may plan that resource before this one or after it.
func (p *planner[M, N]) dropsHolderOfName() bool {
	holder := p.object
	holder.Database = cmp.Or(p.plan.Taken.Database, holder.Database)
	return p.dropsIt && p.handover.Removal.Object == holder
}

func (p *planner[M, N]) reportNameTaken() []check.Report {
	op := p.operation("plan", p.call)
	op.renames = p.hasOld && !p.dropsIt
	return p.session.Reports(p.subject(p.object), []check.Finding{op.nameInUse(p.plan.Taken).InPlan()}, p.waivers)
}
