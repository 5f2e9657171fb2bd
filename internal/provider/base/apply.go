package base

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/reconcile"
)

// nameWait is how long a create or a rename waits for another resource of the run to begin dropping what has the name.
const nameWait = 2 * time.Second

// applyResponse is the parts of a response that hold a resource's state.
type applyResponse struct {
	diags    *diag.Diagnostics
	state    *tfsdk.State
	identity *tfsdk.ResourceIdentity
	private  privateState
}

func (l *lifecycle[M, N]) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	change := Change[M]{Config: decodeModel[M](ctx, diags, req.Config), Planned: decodeModel[M](ctx, diags, req.Plan)}
	ctx, cancel := withTimeout(ctx, diags, change.Planned.Shared().Timeouts.Create)
	defer cancel()
	l.apply(ctx, "create", change, &Handover[N]{}, applyResponse{diags, &resp.State, resp.Identity, resp.Private})
}

func (l *lifecycle[M, N]) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	change := Change[M]{Config: decodeModel[M](ctx, diags, req.Config), Planned: decodeModel[M](ctx, diags, req.Plan), Prior: decodeModel[M](ctx, diags, req.State)}
	handover := loadHandover[N](ctx, diags, req.Private)
	if handover.OnlyState {
		resp.State.Raw = req.Plan.Raw
		handover.saveInState(ctx, diags, resp.Private)
		return
	}
	ctx, cancel := withTimeout(ctx, diags, change.Planned.Shared().Timeouts.Update)
	defer cancel()
	change.unedited = func() bool {
		planned := digest(change.Planned)
		return planned == digest(change.Prior) || slices.Contains(handover.BeforeDrift, planned)
	}
	l.apply(ctx, "change", change, handover, applyResponse{diags, &resp.State, resp.Identity, resp.Private})
}

func (l *lifecycle[M, N]) apply(ctx context.Context, verb string, change Change[M], handover *Handover[N], resp applyResponse) {
	if resp.diags.HasError() {
		return
	}
	defer l.completeRemedies(resp.diags, change.Planned, change.Prior, &handover.Notes)
	if l.kind.IsSetting {
		verb = "set"
	}
	call := l.newCall(resp.diags, l.kind.Key.objectOf(change.Planned), handover)
	unfit, err := l.findUnfit(ctx, call.Object.Database, change.Config)
	resp.diags.Append(unfit...)
	if !l.kind.OutlivesServer || !l.session.GoesOnWithout(ctx, call.Object.Database, err) {
		l.operation(verb, call).Report(resp.diags, err)
	}
	if resp.diags.HasError() {
		return
	}
	object := l.applyState(call.Object)
	var state M
	var exists bool
	err = reconcile.RetryWhile(ctx, nameWait, isNameTaken, func() (err error) {
		object.Lock()
		defer object.Unlock()
		state, exists, err = l.feature.Apply(ctx, call, change)
		object.applied = object.applied || exists && l.kind.Key.objectOf(state) == call.Object
		return err
	})
	if isNameTaken(err) {
		object.Lock()
		object.wanted = true
		object.Unlock()
	}
	op := l.operation(verb, call)
	op.renames = verb == "change"
	op.Report(resp.diags, err)

	if !resp.diags.HasError() {
		handover.Unread, handover.BeforeDrift = false, nil
	}
	handover.saveInState(ctx, resp.diags, resp.private)
	if exists {
		saved := l.kind.Key.objectOf(state)
		state.Shared().ID = Text(l.kind.Key.id(saved))
		l.kind.Key.setIdentity(resp.identity, saved)
		encodeModel(ctx, resp.diags, &resp.state.Raw, state)
	}
}

func isNameTaken(err error) bool {
	_, taken := errors.AsType[*reconcile.NameTakenError](err)
	return taken
}

var errWanted = errors.New("another resource of this run wants its name, and has failed to be created; " +
	"the drop would leave neither. If the resource's address has changed, add a moved block")

func (l *lifecycle[M, N]) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	prior := decodeModel[M](ctx, diags, req.State)
	handover := loadHandover[N](ctx, diags, req.Private)
	if diags.HasError() {
		return
	}
	ctx, cancel := withTimeout(ctx, diags, prior.Shared().Timeouts.Delete)
	defer cancel()
	defer l.completeRemovalRemedies(diags, prior)
	// After a failure, Terraform keeps this call's private state in place of the state's own.
	defer handover.saveInState(ctx, diags, resp.Private)
	handover.Removal = cmp.Or(handover.Removal, &PlannedRemoval{Reason: Destroyed, Waivers: StateParser().Waivers(prior.Shared().Waive)})
	call, removal := l.newCall(diags, l.kind.Key.objectOf(prior), handover), Removal[M]{prior, *handover.Removal}
	verb := "drop"
	if l.kind.IsSetting {
		verb = "reset"
	} else if removal.Replaced() {
		verb = "replace"
	}

	if mayExist, err := l.mayExist(ctx, call.Object); !mayExist {
		l.operation(verb, call).Report(diags, err)
		return
	}
	object := l.applyState(call.Object)
	object.Lock()
	defer object.Unlock()
	switch {
	case object.applied && !l.kind.IsSetting:
		// What has the name now is another resource's.
		return
	case object.wanted:
		l.operation(verb, call).Report(diags, errWanted)
		return
	case !removal.Announced:
		l.announce(ctx, diags, prior, handover)
	}
	if !diags.HasError() {
		l.operation(verb, call).Report(diags, l.feature.Remove(ctx, call, removal))
	}
}

// announce says what a drop loses, where its plan could not. The drop itself judges the errors.
func (l *lifecycle[M, N]) announce(ctx context.Context, diags *diag.Diagnostics, prior M, handover *Handover[N]) {
	plan := l.planRemoval(ctx, diags, prior, handover)
	AddReports(diags, slices.DeleteFunc(plan.Reports, func(r check.Report) bool { return r.IsError }), nil)
	l.session.AddSQL(diags, l.subject(l.kind.Key.objectOf(prior)), plan)
}
