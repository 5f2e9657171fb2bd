package reconcile

import (
	"context"
	"errors"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

const (
	// startAllowance is what a worker gets, past the server's own restart delay, to start and connect.
	startAllowance = 3 * time.Second
	longestWatch   = 15 * time.Second
	// hopelessErrors is how many failures of a copy show that waiting will not help.
	hopelessErrors = 3
)

func (c *Client) status(ctx context.Context, database, name ir.Name) (status ir.Status, err error) {
	err = c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadStatus(major(tx), name, &status)...) })
	return status, err
}

// watch looks at a subscription until enough says so, and returns the last two looks.
func (c *Client) watch(ctx context.Context, database, name ir.Name, first ir.Status, enough func(check.Health) bool) (check.Health, error) {
	health := check.Health{Now: first}
	for {
		if err := pg.Sleep(ctx, pollEvery); err != nil {
			return health, err
		}
		now, err := c.status(ctx, database, name)
		if err != nil {
			return health, err
		}
		if health = (check.Health{Before: health.Now, Now: now}); enough(health) {
			return health, nil
		}
	}
}

func watchFor(status ir.Status) time.Duration {
	return min(status.RestartAfter+startAllowance+ir.Probation, longestWatch)
}

// health checks an enabled subscription. Any ALTER restarts its worker, so one that looks broken gets time to start.
func (c *Client) health(ctx context.Context, database, name ir.Name, first ir.Status) ([]check.Finding, error) {
	if glance := (check.Health{Before: first, Now: first}); glance.Applying() && len(first.Uncopied()) == 0 {
		return nil, nil
	}
	start := time.Now()
	health, err := c.watch(ctx, database, name, first, func(h check.Health) bool {
		return h.Applying() && h.Copying() || time.Since(start) > watchFor(first)
	})
	if err != nil || health.Applying() && health.Copying() {
		return nil, err
	}
	filled, err := c.filled(ctx, database, health.Now.Uncopied())
	return health.Findings(filled), err
}

// waitForSync returns once every table is copied and changes stream. It gives up early where the copy keeps failing.
func (c *Client) waitForSync(ctx context.Context, change SubscriptionChange) error {
	database, name := change.Database, change.Desired.Name
	first, err := c.status(ctx, database, name)
	if err != nil {
		return err
	}
	synced := func(h check.Health) bool { return h.Applying() && len(h.Now.Uncopied()) == 0 }
	lastProgress := time.Now()
	health, err := c.watch(ctx, database, name, first, func(h check.Health) bool {
		// A publisher is silent while it decodes its way up to the slot's position, so any lasting worker counts.
		if h.Running() && h.Copying() {
			lastProgress = time.Now()
		}
		failures := h.Now.ApplyErrors - first.ApplyErrors + h.Now.SyncErrors - first.SyncErrors
		// Without failures, a copy may only be waiting for a free worker. PostgreSQL 14 does not count them.
		hopeless := failures >= hopelessErrors || h.Now.SyncErrors < 0 || !h.Running()
		return synced(h) || hopeless && time.Since(lastProgress) > 2*watchFor(first)
	})
	if err == nil && synced(health) {
		return nil
	} else if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return err
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleFor)
	defer cancel()
	filled, _ := c.filled(ctx, database, health.Now.Uncopied()) // These two only sharpen the diagnosis.
	findings := health.Findings(filled)
	change.Current = name
	if s, err := c.surveySubscription(ctx, change); err == nil {
		findings = append(findings, s.findings...)
	}

	outcome := "wait_for_sync gave up, because replication is making no progress."
	if err != nil {
		outcome = "wait_for_sync ran out of time; the resource's timeouts block sets how much it has."
	}
	reports := check.Stalled(SubscriptionSubject(name), findings, outcome+" The subscription is in place and keeps trying, and the next apply waits for it again.")
	if len(reports) == 0 {
		return err
	}
	return &RefusedError{reports}
}
