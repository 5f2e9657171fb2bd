package subscription

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// This file confirms that steps which the server has accepted have their effect.

// confirmStreaming follows a change to where the subscription reads, which the server accepts untried. If a subscription
// that was streaming has stopped on a new connection, it gets the former connection back.
func (r *runner) confirmStreaming(ctx context.Context) error {
	if !needsStreamConfirmed(r.req, r.seen, r.action) {
		return nil
	}
	name, live := r.target.Name, r.seen.live
	first, err := r.subscriber.ReadStatus(ctx, name)
	if err != nil {
		return err
	}
	newWorkerStreams := func(h linkcheck.Health) bool { return h.Now.Worker != r.seen.status.Worker && h.Now.Position != "" }
	health, err := r.subscriber.WatchWorkerStart(ctx, name, first, newWorkerStreams)
	// The former worker goes only once it has finished its transaction.
	if err != nil || newWorkerStreams(health) || health.Running() {
		return err
	}
	findings := explainFailedWait(ctx, r.servers, name, r.link.Subscription.Connection, first)
	if !canRestoreConnection(r.req, r.seen, r.action) {
		r.warn(findings)
		return nil
	}
	if err := r.subscriber.Execute(ctx, diff.SetConnection{Subscription: name, Connection: live.Connection.WithStrictCopy(live.StrictCopy), Server: live.Server}); err != nil {
		r.warn(findings)
		return err
	}
	cause := linkcheck.SlotNotBehindConnInfo(live.Slot)
	if server := r.link.Subscription.Server; server != "" {
		cause = linkcheck.SlotNotBehindServer(live.Slot, server)
	}
	outcome := fmt.Sprintf("The subscription stopped on the new connection, so it has the former one again, and goes on from slot %s.", live.Slot)
	return &reconcile.RefusedError{Reports: check.WaitFailed(Subject(name), []check.Finding{cause}, outcome)}
}

// awaitEffects makes the waits that follow the steps, for an enabled subscription. It returns the warnings that came up.
func (r *runner) awaitEffects(ctx context.Context) ([]check.Finding, error) {
	switch {
	case awaitsSync(r.req, r.seen, r.action):
	case r.done.skipped:
		return r.checkAfterSkip(ctx)
	case watchesStart(r.seen, r.action):
		return r.watchStart(ctx)
	default:
		return nil, nil
	}
	if err := r.awaitSync(ctx); err != nil || !r.seen.server.Major.Has(ir.SequenceCopies) {
		return nil, err
	}
	last, err := r.subscriber.AwaitSequenceCopies(ctx, r.target.Name)
	return subscribing.StuckSequences(last, r.findings), err
}

// checkAfterSkip reports a subscription that has gone on from a skipped transaction to the next one that fails.
func (r *runner) checkAfterSkip(ctx context.Context) ([]check.Finding, error) {
	e, err := examine(ctx, r.servers, r.target.Name, r.link.Subscription.Connection)
	if err != nil || e.seen.live == nil {
		return nil, err
	}
	_, failure, err := e.watchWorkers(ctx, e.seen, action{link: e.link})
	return e.diagnose(failure), err
}

// awaitSync returns once every table is copied and changes stream. With an entry for the publisher, all that was committed
// by then has arrived too.
func (r *runner) awaitSync(ctx context.Context) error {
	name := r.target.Name
	first, err := r.subscriber.ReadStatus(ctx, name)
	if err != nil {
		return err
	}
	hasEntry := r.req.Access.Entry != "" && r.link.Publisher != nil
	err = r.subscriber.AwaitCopies(ctx, name, first, stream.CopyWait{
		Totals: r.publisher().CopyTotals(r.link.Publisher), LacksWorkers: len(checkCapacity(r.req, r.seen, r.link)) > 0, Hurry: hasEntry && r.schema.follower != nil,
	})
	if err == nil {
		// A sync worker commits asynchronously that it is done, and then drops its slot. If a crash undid that commit, the table
		// would be stuck for good. A role that may not flush the WAL leaves that to the WAL writer, a moment later.
		_, _ = r.subscriber.EmitMark(ctx)
	}
	if err == nil && hasEntry {
		err = r.publisher().CatchUp(ctx, r.subscriber, r.link.Subscription, stream.CatchUp{Proof: stream.SlotConfirmed, EveryTable: true, Hurry: r.schema.follower != nil})
		r.done.caughtUp = err == nil
	}
	behind, isBehind := errors.AsType[*stream.BehindError](err)
	if !isBehind {
		return err
	}
	findings := explainFailedWait(ctx, r.servers, name, r.link.Subscription.Connection, first)
	if !hasCode(findings, check.SubscriptionNotRunning) {
		findings = append(findings, check.Finding{Code: check.SubscriptionNotRunning, Title: "has not caught up", Problem: "changes are still on their way"})
	}
	wait := "wait_for_sync"
	if awaitsRecopy(r.req, r.action) {
		wait = "The wait for the new copy"
	}
	outcome := wait + " failed: " + behind.Reason + ". " + r.describeWhatIsLeft(ctx) + " The next apply waits for it again."
	return &reconcile.RefusedError{Reports: check.WaitFailed(Subject(name), findings, outcome)}
}

func (r *runner) describeWhatIsLeft(ctx context.Context) string {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	state := "The subscription is in place and keeps trying."
	if status, err := r.subscriber.ReadStatus(ctx, r.target.Name); err == nil && status.Disabled {
		state = "The subscription is in place, but is disabled until an apply enables it again."
	}
	if r.req.Prior == nil {
		state += " Terraform marks it as tainted: to keep it and the rows copied so far, run terraform untaint with the resource's address."
	}
	return state
}
