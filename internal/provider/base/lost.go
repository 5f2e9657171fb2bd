package base

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/reconcile"
)

// PlansWithoutServer is a Feature whose digest does not tell all that a plan without its server must know.
type PlansWithoutServer[M Model, N Notes[N]] interface {
	// PlanWithoutServer plans the prior value of what only the server could tell from it. It names the arguments that ask for
	// an action there.
	PlanWithoutServer(call *Call[N], change Change[M]) (actions []string)
}

// readUnlessLost keeps the state as it is where the run goes on without the server.
func (l *lifecycle[M, N]) readUnlessLost(ctx context.Context, call *Call[N], state M) (exists bool, err error) {
	database := call.Object.Database
	if !l.kind.OutlivesServer && l.session.LostServer(database) != nil {
		return true, nil
	}
	exists, err = l.mayExist(ctx, call.Object)
	if exists || l.kind.OutlivesServer && l.session.GoesOnWithout(ctx, database, err) {
		exists, err = l.feature.Read(ctx, call, state)
	}
	if !l.kind.OutlivesServer && l.session.GoesOnWithout(ctx, database, err) {
		return true, nil
	}
	return exists, err
}

// planUnlessLost plans no change to an object whose server the run goes on without, if its definition is unedited. Any other
// plan needs its server.
func (p *planner[M, N]) planUnlessLost(ctx context.Context, call *Call[N]) (reconcile.Plan, error) {
	if p.kind.OutlivesServer || !p.isUpdate() {
		return p.feature.Plan(ctx, call, p.change)
	}
	// The feature first settles the planned values, which takes no server. Its first query then fails without a wait.
	featureCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	lost := p.session.LostServer(p.object.Database)
	if lost != nil {
		cancel()
	}
	plan, err := p.feature.Plan(featureCtx, call, p.change)
	if err != nil && lost != nil {
		err = lost
	}
	if !p.session.GoesOnWithout(ctx, p.object.Database, err) {
		return plan, err
	}
	if needy := p.planWithoutServer(call); len(needy) > 0 {
		return reconcile.Plan{}, reconcile.WithAdvice(err, fmt.Sprintf("The change of %s needs that server. So that a switchover can fail over, take the change out, or leave "+
			"this resource out with -target. Make it only once the server is back, and any switchover has it as its primary or its follower again.", strings.Join(needy, " and ")))
	}
	return reconcile.Plan{Reports: p.session.Reports(p.subject(p.object), []check.Finding{check.ServerLost(err)}, p.waivers)}, nil
}

// planWithoutServer plans the prior state, as far as Terraform allows that. Or it names the arguments that keep it from doing so.
func (p *planner[M, N]) planWithoutServer(call *Call[N]) (needy []string) {
	unedited := p.declaration().unchanged
	if feature, ok := p.feature.(PlansWithoutServer[M, N]); ok {
		if actions := feature.PlanWithoutServer(call, p.change); len(actions) > 0 {
			return actions
		}
	}
	if !unedited && !p.declaration().unchanged {
		return p.argumentsThatRedefine()
	}
	p.change.Planned = cloneModel(p.old)
	for _, name := range p.argumentsAddedOrRemoved() {
		setAttribute(p.change.Planned, name, attributeOf(p.change.Config, name))
	}
	// The state must not say that drift has been mended.
	if digest(p.change.Planned) != digest(p.old) {
		return p.argumentsThatRedefine()
	}
	p.change.Planned.Shared().Timeouts = p.change.Config.Shared().Timeouts
	p.handover.OnlyState = true
	return nil
}

// argumentsThatRedefine names the arguments by which the planned definition differs from the prior one. It never gives none.
func (p *planner[M, N]) argumentsThatRedefine() []string {
	var names []string
	for _, name := range slices.Sorted(maps.Keys(p.feature.Attributes())) {
		undone := cloneModel(p.change.Planned)
		setAttribute(undone, name, attributeOf(p.old, name))
		if digest(undone) != digest(p.change.Planned) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return []string{"its definition"}
	}
	return names
}

// argumentsAddedOrRemoved names the arguments whose prior value Terraform does not take in a plan, as after an import.
func (p *planner[M, N]) argumentsAddedOrRemoved() []string {
	var names []string
	for name, attribute := range p.feature.Attributes() {
		isSet, wasSet := !attributeOf(p.change.Config, name).IsNull(), !attributeOf(p.old, name).IsNull()
		if isSet && !wasSet && !attribute.IsWriteOnly() || wasSet && !isSet && !attribute.IsComputed() {
			names = append(names, name)
		}
	}
	return names
}

func (p *planner[M, N]) isUpdate() bool { return p.hasOld && !p.dropsIt }
