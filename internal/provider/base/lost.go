package base

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/reconcile"
)

// readUnlessLost keeps the state as it is where the run goes on without the server.
func (l *lifecycle[M, N]) readUnlessLost(ctx context.Context, call *Call[N], state M) (exists bool, err error) {
	database := call.Object.Database
	if !l.kind.OutlivesServer && l.session.LostServer(database) != nil {
		return true, nil
	}
	exists, err = l.mayExist(ctx, call.Object)
	if exists {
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
	if p.kind.OutlivesServer || !p.hasOld || p.dropsIt {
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
	if !p.declaration().unchanged {
		return reconcile.Plan{}, err
	}
	p.change.Planned = cloneModel(p.old)
	for _, name := range p.argumentsAddedOrRemoved() {
		configured := attributeOf(p.change.Config, name)
		if slices.Contains(p.kind.Triggers, name) && !configured.IsNull() {
			return reconcile.Plan{}, reconcile.WithAdvice(err, fmt.Sprintf("The new %s needs that server. Take it out until the server is back.", name))
		}
		setAttribute(p.change.Planned, name, configured)
	}
	p.change.Planned.Shared().Timeouts = p.change.Config.Shared().Timeouts
	p.handover.OnlyState = true
	return reconcile.Plan{Reports: p.session.Reports(p.subject(p.object), []check.Finding{check.ServerLost(err)}, p.waivers)}, nil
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
	slices.Sort(names)
	return names
}
