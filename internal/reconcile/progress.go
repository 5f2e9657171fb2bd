package reconcile

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// Progress logs, every few seconds, what a long step is waiting for.
type Progress struct {
	message       string
	start, logged time.Time
}

// NewProgress starts the clock.
func NewProgress(message string) *Progress {
	return &Progress{message: message, start: time.Now(), logged: time.Now()}
}

// Note may be called at any rate.
func (p *Progress) Note(ctx context.Context, waitingFor string) {
	const every = 2 * time.Second
	if time.Since(p.logged) < every {
		return
	}
	p.logged = time.Now()
	tflog.Info(ctx, p.message, map[string]any{"waiting_for": waitingFor, "elapsed": time.Since(p.start).Round(time.Second).String()})
}
