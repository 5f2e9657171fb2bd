package switchover

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

var errOtherRun = errors.New("another run has changed the switchover since this one read it; let that one end, and plan again")

// gateWrite is one transaction that writes a fence's record.
type gateWrite struct {
	diff.SetGate
	// with holds the steps that share the transaction.
	with []diff.Step
	// complete, if it is set, fills in what depends on the server's time.
	complete func(record *ir.FenceRecord, now ir.Instant)
	// beforeCommit, if it is set, can still roll the transaction back.
	beforeCommit func() error
}

func (r *runner) setGate(ctx context.Context, step diff.SetGate) error {
	if step.Record.Gate == ir.GateClosed {
		step.Record.LastPause = cmp.Or(r.paused, step.Record.LastPause)
	}
	return r.writeGate(ctx, r.databases[step.Record.Side], gateWrite{SetGate: step})
}

// writeGate fails if another run has written the record since this one read it.
func (r *runner) writeGate(ctx context.Context, at stream.Database, write gateWrite) error {
	on, revision := write.Record.Side, rand.Text()
	expected := r.expect(on, revision)
	began := time.Now()
	defer func() { r.noteCommit(write.SetGate, time.Since(began)) }()
	return at.WriteTx(ctx, func(tx *pg.Tx) error {
		var found ir.FenceRecord
		var now ir.Instant
		if err := tx.Run(ctx, append(lockRecord(write.Fence, on, &found), catalog.ReadClock(&now))...); err != nil {
			return err
		}
		if !slices.Contains(expected, found.Revision) {
			return errOtherRun
		}
		step := write.SetGate
		step.Record.Revision = revision
		if step.EndsReadOnly && step.Record.Gate == ir.GateOpen {
			step.Record.ReadOnlyEnded = now
		}
		if write.complete != nil {
			write.complete(&step.Record, now)
		}
		r.noteWrite(step.Record)
		statements := append(reconcile.DDL(append([]diff.Step{step}, write.with...)), pg.LimitIdleTime(idleLimit(ctx)))
		if err := tx.Run(ctx, statements...); err != nil || write.beforeCommit == nil {
			return err
		}
		return write.beforeCommit()
	})
}

// idleLimit is how long the server waits for the commit of a record. Until then nobody can tell what the record will say.
func idleLimit(ctx context.Context) time.Duration {
	const shortest, longest = 100 * time.Millisecond, 10 * time.Second
	if deadline, limited := ctx.Deadline(); limited {
		return min(max(time.Until(deadline), shortest), longest)
	}
	return longest
}

// expect notes a revision that this run is about to write, and returns the run's earlier revisions. Any of those may be
// found, since a write whose answer was lost may have been committed. A later one may not, since a write that was given up
// must not overwrite its successor.
func (r *runner) expect(on ir.Side, revision string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier := slices.Clone(r.revisions[on])
	r.revisions[on] = append(r.revisions[on], revision)
	return earlier
}

func (r *runner) noteWrite(record ir.FenceRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.written[record.Side] = record
}

// noteCommit moves the end of a read-only default from the start of its transaction to the commit, which is when new sessions see it.
func (r *runner) noteCommit(step diff.SetGate, took time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if record := r.written[step.Record.Side]; step.EndsReadOnly && record.ReadOnlyEnded != 0 {
		record.ReadOnlyEnded = record.ReadOnlyEnded.Add(took)
		r.written[step.Record.Side] = record
	}
}

func (r *runner) record(on ir.Side) ir.FenceRecord {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.written[on]
}

// lockRecord locks and reads a fence's record, and so waits for the outcome of any transaction that is writing it.
func lockRecord(stem ir.Name, on ir.Side, into *ir.FenceRecord) []pg.Statement {
	return []pg.Statement{pg.LockName(string(stem)), catalog.ReadFenceRecord(stem, on, into)}
}

func (r *runner) endSessions(ctx context.Context, on ir.Side, step diff.EndSessions) error {
	var before ir.Instant
	if step.OnlyReadOnly {
		before = r.record(on).ReadOnlyEnded
		if before == 0 {
			return nil
		}
	}
	return r.databases[on].Query(ctx, catalog.EndSessions(before))
}
