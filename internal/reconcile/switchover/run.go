package switchover

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// runner runs the steps that were made from one snapshot.
type runner struct {
	*snapshot
	waivers check.Waivers

	mu sync.Mutex
	// revisions holds, for each side, the revisions of the fence's record that this run has read or written.
	revisions map[ir.Side][]string
}

func newRunner(s *snapshot, waivers check.Waivers) *runner {
	r := &runner{snapshot: s, waivers: waivers, revisions: map[ir.Side][]string{}}
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		if end != nil {
			r.revisions[end.Side] = []string{end.Fence.Record.Revision}
		}
	}
	return r
}

// run stops at the first failure. If it does not know one of the steps, it runs none.
func (r *runner) run(ctx context.Context, steps []diff.SideStep) error {
	batches, err := r.split(steps)
	if err != nil {
		return err
	}
	for _, batch := range batches {
		start := time.Now()
		if err := batch.Run(ctx); err != nil {
			return onSide(batch.on, err)
		}
		tflog.Info(ctx, "Switchover step done", map[string]any{"on": batch.on, "step": switchovercheck.DescribeStep(batch.Steps[0]), "took": time.Since(start).Round(time.Millisecond).String()})
	}
	return nil
}

type sideBatch struct {
	stream.Batch
	on ir.Side
}

// split hands each run of neighbouring steps on one side to that side's executor.
func (r *runner) split(steps []diff.SideStep) ([]sideBatch, error) {
	var all []sideBatch
	for len(steps) > 0 {
		on := steps[0].On
		var neighbours []diff.Step
		for len(steps) > 0 && steps[0].On == on {
			neighbours = append(neighbours, steps[0].Step)
			steps = steps[1:]
		}
		executor := stream.Executor{
			On: r.databases[on], RetryInUseFor: reconcile.OtherResourceWait,
			ActionFor: func(step diff.Step) stream.Action { return r.actionFor(on, step) },
		}
		batches, err := executor.Split(neighbours)
		if err != nil {
			return nil, err
		}
		for _, batch := range batches {
			all = append(all, sideBatch{batch, on})
		}
	}
	return all, nil
}

// onSide has an error say which side it is from. A refusal's findings do that themselves.
func onSide(on ir.Side, err error) error {
	if _, refused := errors.AsType[*reconcile.RefusedError](err); refused {
		return err
	}
	return fmt.Errorf("on the %s: %w", on, err)
}

// actionFor gives nil for a step that is only its statement. A diff.TakeOver is run by pause alone.
func (r *runner) actionFor(on ir.Side, step diff.Step) stream.Action {
	at := r.databases[on]
	switch step := step.(type) {
	case diff.ShareOwnSchema, diff.DropOwnSchema:
		return func(ctx context.Context) error { return changeSchema(ctx, at, step) }
	case diff.SetGate:
		return func(ctx context.Context) error { return r.writeGate(ctx, step, nil, func() error { return nil }) }
	case diff.FenceTables:
		return func(ctx context.Context) error { return fenceTables(ctx, at, step) }
	case diff.AwaitStream:
		return func(ctx context.Context) error { return r.awaitStream(ctx, on, step.Subscription) }
	case diff.AwaitWriters:
		return func(ctx context.Context) error { return r.awaitWriters(ctx, step.OnlyLong) }
	case diff.AwaitWorkers:
		// The slot is made next, so no table's copy may still be running either.
		return func(ctx context.Context) error { return at.AwaitAllWorkers(ctx, step.Subscription) }
	case diff.CopySequences:
		return r.recheckAndCopySequences
	case diff.SkipReplicatedChanges:
		return func(ctx context.Context) error { return skipReplicatedChanges(ctx, at, step.Slot) }
	case diff.CreateSubscription:
		return func(ctx context.Context) error { return r.createReverse(ctx, step) }
	}
	return nil
}

var errOtherRun = errors.New("another run has changed the switchover since this one read it; let that one end, and plan again")

// writeGate writes a fence's record, and runs the steps in with in the same transaction. It fails if another run has
// written the record since this one read it, and commits only if mayCommit allows.
func (r *runner) writeGate(ctx context.Context, step diff.SetGate, with []diff.Step, mayCommit func() error) error {
	on := step.Record.Side
	at := r.databases[on]
	step.Record.Revision = rand.Text()
	expected := r.expect(on, step.Record.Revision)
	return at.WriteTx(ctx, func(tx *pg.Tx) error {
		record, err := lockRecord(ctx, tx, step.Fence, on)
		if err != nil {
			return err
		}
		if !expected(record.Revision) {
			return errOtherRun
		}
		if err := tx.Run(ctx, reconcile.DDL(append([]diff.Step{step}, with...))...); err != nil {
			return err
		}
		return mayCommit()
	})
}

// expect notes a revision that this run is about to write, and returns a test for the run's earlier revisions. Any of those
// may be found, since a write whose answer was lost may have been committed. A later one may not, since a write that was
// given up must not overwrite its successor.
func (r *runner) expect(on ir.Side, revision string) func(string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	earlier := slices.Clone(r.revisions[on])
	r.revisions[on] = append(r.revisions[on], revision)
	return func(found string) bool { return slices.Contains(earlier, found) }
}

// lockRecord locks and reads a fence's record, and so waits for the outcome of any transaction that is writing it.
func lockRecord(ctx context.Context, tx *pg.Tx, stem ir.Name, on ir.Side) (ir.FenceRecord, error) {
	var record ir.FenceRecord
	err := tx.Run(ctx, pg.LockName(string(stem)), catalog.ReadFenceRecord(stem, on, &record))
	return record, err
}

var schemaStays = []string{pgerrcode.InsufficientPrivilege, pgerrcode.DependentObjectsStillExist, pgerrcode.InvalidSchemaName}

// changeSchema creates or drops the provider's schema. It leaves a schema that is not the role's to drop, or that
// another resource has begun to use.
func changeSchema(ctx context.Context, at stream.Database, step diff.Step) error {
	err := at.WriteTx(ctx, func(tx *pg.Tx) error {
		return tx.Run(ctx, append([]pg.Statement{pg.LockName("schema " + string(ir.OwnSchema))}, reconcile.DDL([]diff.Step{step})...)...)
	})
	if _, drops := step.(diff.DropOwnSchema); drops && slices.Contains(schemaStays, pg.State(err)) {
		return nil
	}
	return err
}
