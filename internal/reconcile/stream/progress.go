package stream

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

const logEvery = 2 * time.Second

// Progress holds what a long operation is doing, such as "waiting for slot s", and logs that every few seconds.
type Progress struct {
	activity atomic.Pointer[string]
	stop     context.CancelFunc
}

// StartProgress begins to log the activity, which concerns the named subscription or fence. The caller must call Stop.
func StartProgress(ctx context.Context, subject ir.Name, activity string) *Progress {
	ctx, stop := context.WithCancel(ctx)
	start, progress := time.Now(), &Progress{stop: stop}
	progress.Set(activity)
	go func() {
		for pg.Sleep(ctx, logEvery) == nil {
			tflog.Info(ctx, "Still "+progress.Activity(), map[string]any{"subject": subject, "elapsed": time.Since(start).Round(time.Second).String()})
		}
	}()
	return progress
}

// Set changes the activity. It may be called at any rate.
func (p *Progress) Set(activity string) { p.activity.Store(&activity) }

// Activity gives the last activity that was set.
func (p *Progress) Activity() string { return *p.activity.Load() }

// Stop ends the logging.
func (p *Progress) Stop() { p.stop() }

// poll repeats a read until it is done. With hurry, the intervals start at milliseconds.
func poll(ctx context.Context, hurry bool, read func() (done bool, err error)) error {
	if hurry {
		return reconcile.PollOften(ctx, read)
	}
	return reconcile.Poll(ctx, read)
}
