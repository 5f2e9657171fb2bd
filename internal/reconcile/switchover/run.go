package switchover

import (
	"context"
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
	// written holds each side's record as this run has last read it, or tried to write it.
	written map[ir.Side]ir.FenceRecord

	// checked is the reading that a pause relies on, as long as the catalogs have the stamps.
	checked *snapshot
	stamps  map[ir.Side]catalog.Stamp
	// since is the mark that ends the other side's changes in the new primary's WAL.
	since ir.LSN
	// pausedAt is when the pause began, and paused how long it lasted.
	pausedAt time.Time
	paused   time.Duration
}

func newRunner(s *snapshot, waivers check.Waivers) *runner {
	r := &runner{snapshot: s, waivers: waivers, revisions: map[ir.Side][]string{}, written: map[ir.Side]ir.FenceRecord{}}
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		if end != nil {
			r.revisions[end.Side] = []string{end.Fence.Record.Revision}
			r.written[end.Side] = end.Fence.Record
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

// actionFor gives nil for a step that is only its statement. Only pause runs diff.CloseForGood and diff.TakeOver.
func (r *runner) actionFor(on ir.Side, step diff.Step) stream.Action {
	at := r.databases[on]
	switch step := step.(type) {
	case diff.ShareOwnSchema, diff.DropOwnSchema:
		return func(ctx context.Context) error { return changeSchema(ctx, at, step) }
	case diff.SetGate:
		return func(ctx context.Context) error { return r.setGate(ctx, step) }
	case diff.PauseWrites:
		return func(ctx context.Context) error { return r.pauseWrites(ctx, step) }
	case diff.OpenAlone:
		return func(ctx context.Context) error { return r.openAlone(ctx, step) }
	case diff.EndWorkers:
		return func(ctx context.Context) error { return endWorkers(ctx, at, step.Subscription) }
	case diff.PassRows:
		return func(ctx context.Context) error { return passRows(ctx, at, step.Subscription) }
	case diff.EndSessions:
		return func(ctx context.Context) error { return r.endSessions(ctx, on, step) }
	case diff.CheckAgain:
		return r.checkAgain
	case diff.FenceTables:
		return func(ctx context.Context) error { return fenceTables(ctx, at, step) }
	case diff.AwaitStream:
		return func(ctx context.Context) error { return r.awaitStream(ctx, on, step) }
	case diff.AwaitWriters:
		return func(ctx context.Context) error { return r.awaitWriters(ctx, step.OnlyLong) }
	case diff.AwaitWorkers:
		// The slot is made next, so no table's copy may still be running either.
		return func(ctx context.Context) error { return at.AwaitAllWorkers(ctx, step.Subscription) }
	case diff.CopySequences:
		return r.copySequences
	case diff.CopyStagedSlot:
		return func(ctx context.Context) error { return copyStagedSlot(ctx, at, step, r.record(on).Since) }
	case diff.CreateSubscription:
		return func(ctx context.Context) error { return r.createReverse(ctx, step) }
	}
	return nil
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
