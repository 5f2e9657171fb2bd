package switchover

import (
	"cmp"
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
)

// executor runs the steps that were made from one survey.
type executor struct {
	*survey
	waivers check.Waivers

	mu sync.Mutex
	// revisions holds, for each side, those that its record may have unless another run has written it.
	revisions map[ir.Side][]string
}

func newExecutor(s *survey, waivers check.Waivers) *executor {
	e := &executor{survey: s, waivers: waivers, revisions: map[ir.Side][]string{}}
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		if end != nil {
			e.revisions[end.Side] = []string{end.Fence.Record.Revision}
		}
	}
	return e
}

// run stops at the first failure. Neighbours on one side share a transaction where they can.
func (e *executor) run(ctx context.Context, steps []diff.SideStep) error {
	for len(steps) > 0 {
		on, count := steps[0].On, 1
		for isPlain(steps[0].Step) && count < len(steps) && steps[count].On == on && isPlain(steps[count].Step) {
			count++
		}
		group := make([]diff.Step, count)
		for i := range group {
			group[i] = steps[i].Step
		}
		start := time.Now()
		if err := e.runOn(ctx, on, group); err != nil {
			return located(on, err)
		}
		tflog.Info(ctx, "Switchover step done", map[string]any{"on": on, "step": switchovercheck.DescribeStep(group[0]), "took": time.Since(start).Round(time.Millisecond).String()})
		steps = steps[count:]
	}
	return nil
}

func located(on ir.Side, err error) error {
	if _, refused := errors.AsType[*reconcile.RefusedError](err); refused {
		return err
	}
	return fmt.Errorf("on the %s: %w", on, err)
}

// isPlain reports whether the step is only its statement.
func isPlain(step diff.Step) bool {
	switch step.(type) {
	case diff.ShareOwnSchema, diff.DropOwnSchema, diff.SetGate, diff.FenceTables, diff.AwaitStream, diff.AwaitWriters, diff.AwaitWorkers, diff.CopyCounters,
		diff.SkipEchoes, diff.CreateSubscription:
		return false
	}
	return true
}

func (e *executor) runOn(ctx context.Context, on ir.Side, steps []diff.Step) error {
	at := e.sides[on]
	switch step := steps[0].(type) {
	case diff.ShareOwnSchema, diff.DropOwnSchema:
		return changeSchema(ctx, at, step)
	case diff.SetGate:
		return e.writeGate(ctx, step, nil, func() error { return nil })
	case diff.FenceTables:
		return fenceTables(ctx, at, step)
	case diff.AwaitStream:
		return e.awaitStream(ctx, on, step.Subscription)
	case diff.AwaitWriters:
		return e.awaitWriters(ctx, step.OnlyLong)
	case diff.AwaitWorkers:
		return awaitWorkers(ctx, at, step.Subscription)
	case diff.CopyCounters:
		return e.confirmAndCopyCounters(ctx)
	case diff.SkipEchoes:
		return skipEchoes(ctx, at, step.Slot)
	case diff.CreateSubscription:
		return e.createReverse(ctx, step)
	}
	// A worker that has been disabled lets go of its slot within a second.
	return at.client.Execute(ctx, at.Database, steps, func(_ diff.Step, err error) bool { return reconcile.IsSlotActive(err) })
}

var errOtherRun = errors.New("another run has changed the switchover since this one read it; let that one end, and plan again")

// writeGate writes a record unless another run has, with the steps that go with it. It commits only if mayCommit allows.
func (e *executor) writeGate(ctx context.Context, step diff.SetGate, with []diff.Step, mayCommit func() error) error {
	on := step.Record.Side
	at := e.sides[on]
	step.Record.Revision = rand.Text()
	expected := e.expect(on, step.Record.Revision)
	return at.Cluster.Write(ctx, string(at.Database), func(tx *pg.Tx) error {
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

// expect notes a revision that this run is about to write, and returns a test for those that came before it. A write whose
// answer was lost may have landed, and one that was given up must not land after a later one.
func (e *executor) expect(on ir.Side, revision string) func(string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	earlier := slices.Clone(e.revisions[on])
	e.revisions[on] = append(e.revisions[on], revision)
	return func(found string) bool { return slices.Contains(earlier, found) }
}

// lockRecord also waits for the outcome of any transaction that is writing it.
func lockRecord(ctx context.Context, tx *pg.Tx, stem ir.Name, on ir.Side) (ir.FenceRecord, error) {
	var record ir.FenceRecord
	err := tx.Run(ctx, pg.LockName(string(stem)), catalog.ReadFenceRecord(stem, on, &record))
	return record, err
}

var schemaStays = []string{pgerrcode.InsufficientPrivilege, pgerrcode.DependentObjectsStillExist, pgerrcode.InvalidSchemaName}

// changeSchema leaves a schema that is not the role's to drop, or that another resource has begun to use.
func changeSchema(ctx context.Context, at side, step diff.Step) error {
	err := at.Cluster.Write(ctx, string(at.Database), func(tx *pg.Tx) error {
		return tx.Run(ctx, append([]pg.Statement{pg.LockName("schema " + string(ir.OwnSchema))}, reconcile.DDL([]diff.Step{step})...)...)
	})
	if _, drops := step.(diff.DropOwnSchema); drops && slices.Contains(schemaStays, pg.State(err)) {
		return nil
	}
	return err
}

// fenceTables holds one table's lock at a time. Those that are free at once go many to a round trip.
func fenceTables(ctx context.Context, at side, step diff.FenceTables) error {
	const perTrip = 200
	var busy []func(*pg.Tx) error
	progress := reconcile.NewProgress("Still working on the fence's triggers")
	for statements := range slices.Chunk(reconcile.DDL([]diff.Step{step}), perTrip) {
		progress.Note(ctx, statements[0].Tables[0])
		transactions := slices.Collect(slices.Chunk(statements, 1))
		for i, committed := range at.Cluster.TryInOneTrip(ctx, string(at.Database), transactions) {
			if !committed {
				busy = append(busy, func(tx *pg.Tx) error { return tx.Run(ctx, transactions[i]...) })
			}
		}
	}
	if len(busy) > 0 {
		tflog.Info(ctx, "Waiting for the locks of busy tables", map[string]any{"tables": len(busy)})
	}
	return cmp.Or(at.Cluster.WriteEach(ctx, string(at.Database), busy)...)
}
