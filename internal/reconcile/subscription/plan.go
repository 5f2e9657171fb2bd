package subscription

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// Planned is what a create or a change would do.
type Planned struct {
	reconcile.Plan
	// Refreshes is set when the configuration or the publisher calls for a refresh, and the change makes one.
	Refreshes bool
	// Recopies is set when the apply has tables to rename back or copy again, or such a copy to wait for.
	Recopies bool
	// ChangesSchema is set when sync_schema has something to do now.
	ChangesSchema bool
	// Connected is set when the server is seen to hold the desired connection already, password included.
	Connected bool
	// Added holds the tables that the change subscribes, if the publisher has shown them all.
	Added []ir.TableName
}

// Plan runs every check on a create or a change. It only reads. An empty Database is one not known yet.
func Plan(ctx context.Context, c *reconcile.Client, change Change) (Planned, error) {
	unknown := Planned{Plan: reconcile.Plan{Incomplete: true}}
	if c.Offline() || change.Database == "" {
		return unknown, nil
	}
	s, err := snapshotForPlan(ctx, c, change)
	if err != nil {
		return unknown, reconcile.UnlessNoDatabase(err)
	}
	req, err := newRequest(c, change, forPlan)
	if err != nil {
		return unknown, err
	}
	req = underTwoPhase(req, s)
	r := newReader(c, req)
	seen, err := r.observe(ctx, s)
	if err != nil {
		return unknown, err
	}
	d := decide(req, seen)
	subject := Subject(change.Desired.Name)
	if situationOf(req, seen) == heldBySwitchover {
		return Planned{Plan: c.Plan(subject, d.findings, change.Waivers, d.steps.all())}, nil
	}
	forecast, err := r.readForecast(ctx, seen, d)
	if err != nil {
		return unknown, err
	}

	changesTables := len(askedRecopies(req))+len(d.steps.restoreNames)+len(d.steps.recopy) > 0
	// What an earlier apply has left in the way of the stream shows in no argument.
	changesTables = changesTables || s.live != nil && s.live.SlotSetAside || changesStrictCopy(req, seen)
	plan := Planned{
		Plan:      c.Plan(subject, planFindings(req, seen, d, forecast), change.Waivers, append(d.steps.all(), formerSlotSteps(req, seen, d.action)...)),
		Refreshes: d.link.refresh && diff.Refreshes(d.steps.definition),
		Recopies:  changesTables || change.Repair.Recopying && change.Desired.Enabled,
		Connected: s.live != nil && s.live.Server == "" && s.live.Connection != nil && maps.Equal(s.live.Connection, change.Desired.Connection),
	}
	plan.Reports = slices.Concat(plan.Reports, noteCopies(c, req, seen, d.action), announceToSiblings(c, req, seen, d.link))
	if d.link.Publisher != nil && len(req.Desired.Publications.Without(d.link.Publisher.Publications)) == 0 {
		plan.Added = d.link.Added
	}
	unwaived := slices.DeleteFunc(restoreGaps(req, seen, d.action), r.isWaived)
	stream.PlannedRestoreGaps(c).Put(change.Database, change.Desired.Name, unwaived)
	stream.PlannedRefreshes(c).Put(change.Database, change.Desired.Name, stream.PlannedRefresh{Refreshes: plan.Refreshes && s.live != nil, Added: plan.Added})
	plan.SQL = withSchemaScripts(req, seen, d.action, plan.SQL+tableChangesComment(seen, d.action))
	plan.ChangesSchema = changesSchema(req, seen, d.action, r.isWaived)
	plan.Incomplete = change.Partial
	if nameTaken(req, seen) {
		plan.Taken = &reconcile.NameTakenError{}
	}
	return plan, nil
}

// snapshotForPlan uses what the resource's refresh has just read, if there was a refresh.
func snapshotForPlan(ctx context.Context, c *reconcile.Client, change Change) (snapshot, error) {
	if s := reconcile.TakeReading[snapshot](c, change.Database, change.currentName()); s != nil {
		return *s, nil
	}
	return readSnapshot(ctx, stream.OwnDatabase(c, change.Database), change.currentName())
}
