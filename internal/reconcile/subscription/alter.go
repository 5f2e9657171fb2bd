package subscription

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/reconcile"
)

// alter runs the steps on a subscription that exists, and returns the warnings that came up.
func (p *proposal) alter(ctx context.Context) ([]check.Finding, error) {
	if (has[diff.SetConnection](p.steps) || p.changesMapping()) && p.target.Enabled {
		if err := p.tryConnection(ctx); err != nil {
			return nil, err
		}
	}
	if err := p.runRepair(ctx, p.repairs.putBack); err != nil {
		return nil, reconcile.WithAdvice(err, "The subscription may have been left disabled. The next apply goes on from here.")
	}
	if err := p.runSkip(ctx); err != nil {
		return nil, err
	}
	steps := p.steps
	var warnings []check.Finding
	if at := slices.IndexFunc(steps, is[diff.CatchUp]); at >= 0 {
		var err error
		steps, warnings, err = p.await(ctx, at)
		if err != nil {
			return nil, p.restoreEnabled(ctx, err)
		}
	}
	if err := execute(ctx, p.client, p.Database, steps...); err != nil {
		return warnings, p.restoreEnabled(ctx, err)
	}
	return warnings, nil
}

// restoreEnabled follows a failure. Some options take a pause, which must not become a stop, and a subscription that was
// enabled only to catch up must not stay so.
func (p *proposal) restoreEnabled(ctx context.Context, failure error) error {
	pauses := p.live.Enabled && p.target.Enabled && has[diff.SetEnabled](p.steps)
	if wakes := !p.live.Enabled && has[diff.CatchUp](p.steps); !pauses && !wakes {
		return failure
	}
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	if err := execute(ctx, p.client, p.Database, diff.SetEnabled{Subscription: p.live.Name, Enabled: p.live.Enabled}); err != nil && pauses {
		return reconcile.WithAdvice(failure, "The subscription may have been left disabled. The next apply enables it.")
	}
	return failure
}

// await runs the steps up to a wait, and the wait. It returns the steps that are left.
func (p *proposal) await(ctx context.Context, at int) (left []diff.Step, warnings []check.Finding, err error) {
	if p.drains() {
		findings, err := p.drain().run(ctx)
		return p.steps[at+1:], nil, cmp.Or(err, p.client.Refuse(Subject(p.Desired.Name), findings, p.Waivers))
	}
	if err := execute(ctx, p.client, p.Database, p.steps[:at]...); err != nil {
		return nil, nil, err
	}
	passed, warnings, err := p.catchUp(ctx)
	if has[diff.SetConnection](p.steps[:at]) {
		err = reconcile.RefusedAfter(err, "The new conninfo and options were set, and the rest of the change was refused.")
	}
	if passed || err != nil {
		return p.steps[at+1:], nil, err
	}
	// disable_on_error may have turned it off during the wait.
	now, err := readSnapshot(ctx, p.client, p.Database, p.live.Name)
	if err != nil || now.live == nil {
		return p.steps[at+1:], warnings, err
	}
	return diff.Subscription(now.live, p.target, p.intent()), warnings, nil
}

// confirmStreaming follows a change to where the subscription reads, which the server accepts untried. If a subscription
// that was streaming has stopped on a new conninfo, it gets the former one back.
func (p *proposal) confirmStreaming(ctx context.Context) ([]check.Finding, error) {
	takesSlot := p.live == nil && !p.CreateSlot || has[diff.SetSlot](p.steps)
	moves := p.moves() || p.changesMapping()
	if !p.Desired.Enabled || !moves && (!takesSlot || p.publisher != nil) {
		return nil, nil
	}
	first, err := readStatus(ctx, p.client, p.Database, p.Desired.Name)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	hears := func(h linkcheck.Health) bool { return h.Now.Worker != p.status.Worker && h.Now.Position != "" }
	health, err := p.watch(ctx, p.Desired.Name, first, func(h linkcheck.Health) bool { return hears(h) || time.Since(start) > reconcile.WatchFor(first) })
	// The former worker goes only once it has finished its transaction.
	if err != nil || hears(health) || health.Running() {
		return nil, err
	}
	findings := diagnoseNow(ctx, p.source(), p.Database, p.Desired.Name, first)
	if !moves || !has[diff.SetConnection](p.steps) || takesSlot || p.status.Position == "" || len(p.live.Connection) == 0 && p.live.Server == "" {
		return findings, nil
	}
	if err := execute(ctx, p.client, p.Database, diff.SetConnection{Subscription: p.Desired.Name, Connection: p.live.Connection, Server: p.live.Server}); err != nil {
		return findings, err
	}
	cause := linkcheck.SlotNotBehindConnInfo(p.live.Slot)
	if p.Desired.Server != "" {
		cause = linkcheck.SlotNotBehindServer(p.live.Slot, p.Desired.Server)
	}
	return nil, &reconcile.RefusedError{Reports: check.Stalled(Subject(p.Desired.Name), []check.Finding{cause},
		fmt.Sprintf("The subscription stopped on the new connection, so it has the former one again, and goes on from slot %s.", p.live.Slot))}
}

func is[S diff.Step](step diff.Step) bool {
	_, ok := step.(S)
	return ok
}

func has[S diff.Step](steps []diff.Step) bool { return slices.ContainsFunc(steps, is[S]) }
