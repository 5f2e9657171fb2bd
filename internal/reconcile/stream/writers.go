package stream

import (
	"context"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
)

// Writers is a choice among a database's open write transactions.
type Writers struct {
	In    Database
	Scope catalog.WriterScope
	// Keep narrows the scope, if it is set.
	Keep func([]ir.Writer) []ir.Writer
	// FollowPrepared takes every prepared transaction for one of the earlier writers. PREPARE TRANSACTION may give a
	// transaction another ID in pg_locks.
	FollowPrepared bool
}

// Read gives the chosen transactions that are open now.
func (w Writers) Read(ctx context.Context) ([]ir.Writer, error) {
	var open []ir.Writer
	if err := w.In.Query(ctx, w.Scope.Read(&open)); err != nil || w.Keep == nil {
		return open, err
	}
	return w.Keep(open), nil
}

// StillOpen gives those of the earlier transactions that have not ended. With an error, it gives them all.
func (w Writers) StillOpen(ctx context.Context, earlier []ir.Writer) ([]ir.Writer, error) {
	if len(earlier) == 0 {
		return nil, nil
	}
	open, err := w.Read(ctx)
	if err != nil {
		return earlier, err
	}
	return slices.DeleteFunc(open, func(writer ir.Writer) bool {
		isEarlier := slices.ContainsFunc(earlier, func(old ir.Writer) bool { return old.ID == writer.ID })
		return !isEarlier && (!w.FollowPrepared || !writer.Prepared)
	}), nil
}

// WriterWait says how to wait for writers.
type WriterWait struct {
	// Patience ends the wait without an error, however many writers are left. Zero means without limit.
	Patience time.Duration
	// Hurry reads more often, for a wait that may hold up the application.
	Hurry bool
	// Report, if it is set, is called with the writers that are left after each read that finds any.
	Report func([]ir.Writer)
}

// Await waits for the chosen transactions that are open now, and for none that begins later. It gives those that were
// left when it returned.
func (w Writers) Await(ctx context.Context, how WriterWait) ([]ir.Writer, error) {
	left, err := w.Read(ctx)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	err = poll(ctx, how.Hurry, func() (done bool, err error) {
		left, err = w.StillOpen(ctx, left)
		if len(left) > 0 && how.Report != nil {
			how.Report(left)
		}
		return len(left) == 0 || how.Patience > 0 && time.Since(start) > how.Patience, err
	})
	return left, err
}
