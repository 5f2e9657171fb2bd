package subscription

import (
	"context"
	"errors"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/follow"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// prepareSchema runs the steps of sync_schema that come first. It gives the runner of the rest, which has judged the tables as
// they are now.
func (r *runner) prepareSchema(ctx context.Context) (*runner, error) {
	follower := r.schema.follower
	if follower == nil {
		return r, nil
	}
	// After any step, another runner takes over.
	if follower.Plan().HasDueSteps() {
		r.dropReadings()
	}
	if err := follower.Prepare(ctx, r.refuse); err != nil {
		return r, r.explainSchemaFailure(ctx, err)
	}
	if !follower.HasChanged {
		return r, nil
	}
	r.dropReadings()
	next, err := prepare(ctx, r.reader)
	if err != nil {
		return r, reconcile.RefusedAfter(err, "sync_schema has changed the subscriber's tables, and the rest of the change was refused.")
	}
	next.mendsStream = r.mendsStream
	return next, nil
}

// dropReadings frees what grows with the tables, before more of that is read. The runner can then only explain a failure.
func (r *runner) dropReadings() {
	r.seen = observation{snapshot: r.seen.snapshot}
	r.decision = decision{action: action{target: r.target, link: link{Link: ir.Link{Subscription: r.link.Subscription}}}}
}

// awaitWithSchema is awaitEffects with the remaining steps of sync_schema around it.
func (r *runner) awaitWithSchema(ctx context.Context) ([]check.Finding, error) {
	follower := r.schema.follower
	if follower == nil {
		return r.awaitEffects(ctx)
	}
	finishes := finishesSchema(r.req, r.seen, r.action) && follower.Plan().HasLaterSteps()
	if finishes || r.mendsStream || awaitsSync(r.req, r.seen, r.action) {
		if err := follower.Advance(ctx, r.refuse); err != nil {
			return nil, r.explainSchemaFailure(ctx, err)
		}
	}
	warnings, err := r.awaitEffects(ctx)
	if err != nil || !r.done.exists || !finishesSchema(r.req, r.seen, r.action) || !follower.Plan().HasLaterSteps() {
		return warnings, err
	}
	if !r.done.caughtUp {
		err = r.publisher().CatchUp(ctx, r.subscriber, r.link.Subscription, stream.CatchUp{Proof: stream.SlotConfirmed, EveryTable: true, Hurry: true})
	}
	if err == nil {
		r.dropReadings()
		err = follower.Finish(ctx, r.refuse)
	}
	return warnings, r.explainSchemaFailure(ctx, err)
}

func (r *runner) explainSchemaFailure(ctx context.Context, err error) error {
	if failed, hasFinding := errors.AsType[*follow.StepError](err); hasFinding {
		refusal := &reconcile.RefusedError{Reports: check.Refusals(Subject(r.req.Desired.Name), []check.Finding{failed.Finding}, nil)}
		if !r.schema.follower.HasChanged {
			return refusal
		}
		return reconcile.RefusedAfter(refusal, "The steps of sync_schema before it have been made, and no row is lost.")
	}
	_, isBehind := errors.AsType[*stream.BehindError](err)
	if !isBehind && !errors.Is(err, follow.ErrStalled) {
		return err
	}
	name := r.target.Name
	findings := explainFailedWait(ctx, r.servers, name, r.link.Subscription.Connection, r.seen.status)
	if !hasCode(findings, check.SubscriptionNotRunning) {
		findings = append(findings, check.Finding{Code: check.SubscriptionNotRunning, Title: "has not caught up", Problem: "changes are still on their way"})
	}
	outcome := "sync_schema could not finish: " + err.Error() + ". " + r.describeWhatIsLeft(ctx) + " The next apply goes on from here."
	return &reconcile.RefusedError{Reports: check.WaitFailed(Subject(name), findings, outcome)}
}

// schemaResult gives the notes for the next change, and what is left for it.
func (r *runner) schemaResult() (follow.Notes, []string) {
	if follower := r.schema.follower; follower != nil {
		return follower.Notes(), follower.Plan().Left()
	}
	if r.req.SyncSchema == "" {
		return follow.Notes{}, nil
	}
	return r.req.SchemaNotes, nil
}
