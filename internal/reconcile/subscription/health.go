package subscription

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

const (
	// startAllowance is what a worker gets, past the server's own restart delay, to start and connect.
	startAllowance = 3 * time.Second
	longestWatch   = 15 * time.Second
	// failuresToGiveUp is how many failures of a copy show that waiting will not help.
	failuresToGiveUp = 3
)

// watch looks at the subscription until enough says so, and returns the last two looks.
func (p *proposal) watch(ctx context.Context, name ir.Name, first ir.Status, enough func(check.Health) bool) (check.Health, error) {
	health := check.Health{Now: first}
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
		health = check.Health{Before: health.Now, Now: now}
		return enough(health), nil
	})
	return health, err
}

func watchFor(status ir.Status) time.Duration {
	return min(status.RestartAfter+startAllowance+ir.Probation, longestWatch)
}

// checkHealth checks a subscription that should be running. Any ALTER restarts its worker, so one that looks broken gets
// time to start.
func (p *proposal) checkHealth(ctx context.Context) ([]check.Finding, error) {
	firstLook := check.Health{Before: p.status, Now: p.status}
	switch {
	case p.live == nil || !p.Desired.Enabled:
		return nil, nil
	case !p.live.Enabled:
		return check.StoppedItself(p.live, p.status), nil
	case firstLook.Applying() && len(p.status.Uncopied()) == 0:
		return nil, nil
	}
	start := time.Now()
	health, err := p.watch(ctx, p.live.Name, p.status, func(h check.Health) bool {
		return h.Applying() && h.Copying() || time.Since(start) > watchFor(p.status)
	})
	if err != nil || health.Applying() && health.Copying() {
		return nil, err
	}
	filled, err := readFilled(ctx, p.client, p.Database, health.Now.Uncopied())
	return health.Findings(filled), err
}

// waitForSync returns once every table is copied and changes stream. It gives up early where the copy keeps failing.
func (p *proposal) waitForSync(ctx context.Context) error {
	first, err := readStatus(ctx, p.client, p.Database, p.Desired.Name)
	if err != nil {
		return err
	}
	synced := func(h check.Health) bool { return h.Applying() && len(h.Now.Uncopied()) == 0 }
	lastProgress := time.Now()
	health, err := p.watch(ctx, p.Desired.Name, first, func(h check.Health) bool {
		// A publisher is silent while it decodes its way up to the slot's position, so any lasting worker counts.
		if h.Running() && h.Copying() {
			lastProgress = time.Now()
		}
		failures := h.Now.ApplyErrors - first.ApplyErrors + h.Now.SyncErrors - first.SyncErrors
		// Without failures, a copy may only be waiting for a free worker. PostgreSQL 14 does not count them.
		failing := failures >= failuresToGiveUp || h.Now.SyncErrors < 0 || !h.Running()
		return synced(h) || failing && time.Since(lastProgress) > 2*watchFor(first)
	})
	if err == nil && synced(health) {
		return nil
	} else if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}

	outcome := "wait_for_sync gave up, because replication is making no progress."
	if err != nil {
		outcome = "wait_for_sync ran out of time; the resource's timeouts block sets how much it has."
	}
	next := " The subscription is in place and keeps trying, and the next apply waits for it again."
	if p.Prior == nil {
		next = " The subscription is in place and keeps trying. Terraform marks it as tainted: to keep it and the rows copied so far, " +
			"run terraform untaint with the resource's address. The next apply then waits for it again."
	}
	reports := check.Stalled(Subject(p.Desired.Name), p.diagnose(ctx, health), outcome+next)
	if len(reports) == 0 {
		return err
	}
	return &reconcile.RefusedError{Reports: reports}
}

// diagnose says why a wait failed. A read that fails here only makes that less sharp.
func (p *proposal) diagnose(ctx context.Context, health check.Health) []check.Finding {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	filled, _ := readFilled(ctx, p.client, p.Database, health.Now.Uncopied())
	findings := health.Findings(filled)
	if !p.CheckPublisher {
		return findings
	}
	s, err := readSnapshot(ctx, p.client, p.Database, p.Desired.Name)
	if err != nil {
		return findings
	}
	now := &proposal{Change: p.Change, snapshot: s, client: p.client}
	_ = now.askPublisher(ctx)
	unfit, _ := checkTables(ctx, p.client, now.link())
	return slices.Concat(findings, now.findings, unfit)
}
