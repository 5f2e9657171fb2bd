package link

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// Health is what two readings of a subscription's status show, a moment apart. One reading is not enough: a worker that fails
// is restarted over and over, and may be seen while it lives.
type Health struct {
	Before, Now ir.Status
}

// Running reports whether one apply worker has lived throughout.
func (h Health) Running() bool {
	return h.Now.Worker != 0 && h.Now.Worker == h.Before.Worker && h.proven(h.Now.Worker, h.Now.ApplyErrors)
}

// proven reports whether a worker can be counted on. One that has just started cannot, if others have failed or if the server
// does not count failures.
func (h Health) proven(worker int, failures int64) bool {
	return failures == 0 || !slices.Contains(h.Now.RecentWorkers, worker)
}

// Applying reports whether one apply worker has been hearing from the publisher throughout.
func (h Health) Applying() bool { return h.Running() && h.Before.Position != "" }

// Healthy reports whether changes stream and any first copy is making progress.
func (h Health) Healthy() bool { return h.Applying() && h.Copying() }

// Copying reports whether the first copy is done or making progress.
func (h Health) Copying() bool {
	left := len(h.Now.Uncopied())
	lasting := slices.ContainsFunc(h.Now.SyncWorkers, func(pid int) bool {
		return slices.Contains(h.Before.SyncWorkers, pid) && h.proven(pid, h.Now.SyncErrors)
	})
	return left == 0 || h.Now.SyncErrors == h.Before.SyncErrors && (lasting || left < len(h.Before.Uncopied()))
}
