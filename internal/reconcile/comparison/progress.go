package comparison

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

const heartbeat = 10 * time.Second

// progress logs each step as it starts, and again while it lasts.
type progress struct {
	subscription ir.Name
	step         atomic.Pointer[string]
	stop         context.CancelFunc
	// done counts the tables that have been compared, out of total.
	done, total int
}

func startProgress(ctx context.Context, subscription ir.Name) *progress {
	ctx, stop := context.WithCancel(ctx)
	p := &progress{subscription: subscription, stop: stop}
	p.begin(ctx, "reading the catalogs")
	go func() {
		for pg.Sleep(ctx, heartbeat) == nil {
			tflog.Info(ctx, "The comparison is still "+p.current(), map[string]any{"subscription": subscription})
		}
	}()
	return p
}

func (p *progress) begin(ctx context.Context, format string, args ...any) {
	p.update(format, args...)
	tflog.Info(ctx, "The comparison is "+p.current(), map[string]any{"subscription": p.subscription})
}

// update rewords the step, for the next heartbeat.
func (p *progress) update(format string, args ...any) {
	p.step.Store(new(fmt.Sprintf(format, args...)))
}

func (p *progress) current() string { return *p.step.Load() }

func (p *progress) finished(ctx context.Context, result *Result) {
	p.done++
	tflog.Info(ctx, fmt.Sprintf("Compared table %d of %d", p.done, p.total),
		map[string]any{"subscription": p.subscription, "table": result.Table.String(), "status": result.Status()})
}
