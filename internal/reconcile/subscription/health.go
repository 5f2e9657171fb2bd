package subscription

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// failuresToGiveUp is how many failures of a copy show that waiting will not help.
const failuresToGiveUp = 3

// watch looks at the subscription until enough says so, and returns the last two looks.
func (p *proposal) watch(ctx context.Context, name ir.Name, first ir.Status, enough func(linkcheck.Health) bool) (linkcheck.Health, error) {
	health := linkcheck.Health{Now: first}
	hasFirstLook := true
	err := reconcile.Poll(ctx, func() (bool, error) {
		// Two looks show something only with an interval between them.
		if hasFirstLook {
			hasFirstLook = false
			return false, nil
		}
		now, err := readStatus(ctx, p.client, p.Database, name)
		if err != nil {
			return false, err
		}
		health = linkcheck.Health{Before: health.Now, Now: now}
		return enough(health), nil
	})
	return health, err
}

// checkHealth checks a subscription that should be running, and keeps the last look as its status. Any ALTER restarts
// its worker, so one that looks broken gets time to start.
func (p *proposal) checkHealth(ctx context.Context) ([]check.Finding, error) {
	first := p.status
	firstLook := linkcheck.Health{Before: first, Now: first}
	switch {
	case p.live == nil || p.capacity.Standby || len(p.repairs.skip) > 0 || p.held():
		return nil, nil
	case subscribing.StoppedItself(p.live, first) && !p.Paused && (p.Desired.Enabled || p.describing):
		return p.diagnose(ctx, first, firstLook, nil), nil
	case !p.Desired.Enabled || !p.live.Enabled || firstLook.Applying() && len(first.Uncopied()) == 0:
		return nil, nil
	}
	start, rolledBack := time.Now(), p.watchChurn(ctx)
	health, err := p.watch(ctx, p.live.Name, first, func(h linkcheck.Health) bool {
		return h.Sound() || h.Now.Disabled || time.Since(start) > reconcile.WatchFor(first)
	})
	if err != nil {
		return nil, err
	}
	p.status = health.Now
	if health.Sound() {
		return nil, nil
	}
	return p.diagnose(ctx, first, health, rolledBack()), nil
}

// waitForSync returns once every table is copied and changes stream. With publisher, all that was committed by then has
// arrived too.
func (p *proposal) waitForSync(ctx context.Context) error {
	first, err := readStatus(ctx, p.client, p.Database, p.Desired.Name)
	if err != nil {
		return err
	}
	err = p.awaitCopies(ctx, first)
	if err == nil && p.Reach.Publisher != "" && p.publisher != nil {
		err = barrier{source: p.source(), database: p.Database, subscription: p.link().Subscription, everyTable: true}.pass(ctx)
	}
	behind, isBehind := errors.AsType[*reconcile.BehindError](err)
	if !isBehind {
		return err
	}
	findings := diagnoseNow(ctx, p.source(), p.Database, p.Desired.Name, first)
	if !slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Code == check.SubscriptionNotRunning }) {
		findings = append(findings, check.Finding{Code: check.SubscriptionNotRunning, Title: "has not caught up", Problem: "changes are still on their way"})
	}
	wait := "wait_for_sync"
	if p.recopying() {
		wait = "The wait for the new copy"
	}
	outcome := wait + " failed: " + behind.Reason + ". " + p.afterFailedWait(ctx)
	return &reconcile.RefusedError{Reports: check.Stalled(Subject(p.Desired.Name), findings, outcome)}
}

// awaitCopies gives up early, with a BehindError, where the copy keeps failing.
func (p *proposal) awaitCopies(ctx context.Context, first ir.Status) error {
	synced := func(h linkcheck.Health) bool { return h.Applying() && len(h.Now.Uncopied()) == 0 }
	// No worker fails where none can be started.
	cramped := slices.ContainsFunc(p.findings, func(f check.Finding) bool { return f.Code == check.ReplicationLimit })
	lastProgress := time.Now()
	progress := reconcile.NewProgress("Waiting for tables to be copied")
	health, err := p.watch(ctx, p.Desired.Name, first, func(h linkcheck.Health) bool {
		if left := h.Now.Uncopied(); len(left) > 0 {
			progress.Note(ctx, check.SomeTables(left))
		}
		// A publisher is silent while it decodes its way up to the slot's position, so any lasting worker counts.
		if h.Running() && h.Copying() {
			lastProgress = time.Now()
		}
		failures := h.Now.ApplyErrors - first.ApplyErrors + h.Now.SyncErrors - first.SyncErrors
		// Without failures, a copy may only be waiting for a free worker. PostgreSQL 14 does not count them.
		failing := failures >= failuresToGiveUp || h.Now.SyncErrors < 0 || !h.Running() || cramped
		return synced(h) || h.Now.Disabled || failing && time.Since(lastProgress) > 2*reconcile.WatchFor(first)
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return &reconcile.BehindError{Reason: "it ran out of time, which the resource's timeouts block sets"}
	case err == nil && !synced(health):
		return &reconcile.BehindError{Reason: "it gave up, because replication is making no progress", Stuck: true}
	}
	return err
}

func (p *proposal) afterFailedWait(ctx context.Context) string {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	state := "The subscription is in place and keeps trying."
	if status, err := readStatus(ctx, p.client, p.Database, p.Desired.Name); err == nil && status.Disabled {
		state = "The subscription is in place, but is disabled until an apply enables it again."
	}
	if p.Prior == nil {
		state += " Terraform marks it as tainted: to keep it and the rows copied so far, run terraform untaint with the resource's address."
	}
	return state + " The next apply waits for it again."
}
