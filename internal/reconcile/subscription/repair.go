package subscription

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Repair is what a change asks for, once, beyond the subscription's definition.
type Repair struct {
	// Recopy holds the new and changed entries of recopy, and Emptied the tables that a failed apply has left without a copy.
	Recopy, Emptied []ir.TableName
	// Recopying marks a subscription whose last apply did not see its new copies finish.
	Recopying bool
	// Skip is for a subscription that exists, and Start for one whose create may not be done. Zero is none.
	Skip, Start ir.LSN
	// Imported marks a subscription that no apply has seen, whose repairs may have been made long ago.
	Imported bool
}

// Repaired is how far a repair got.
type Repaired struct {
	// Skipped is set once the transaction has been skipped, which must not be tried again.
	Skipped bool
	// Emptied and Recopying are for the next change's Repair.
	Emptied   []ir.TableName
	Recopying bool
}

// repairSteps stand around a change's other steps. A skip goes before them, since they may wait for the subscription to
// catch up. A recopy goes after them, so as to copy what the new publications send.
type repairSteps struct {
	putBack, skip, recopy []diff.Step
	skipIsProved          bool
}

// allSteps holds the repairs too, in the order in which they run.
func (p *proposal) allSteps() []diff.Step {
	return slices.Concat(p.repairs.putBack, p.repairs.skip, p.steps, p.repairs.recopy)
}

func (p *proposal) readRepairRights(ctx context.Context) (ir.RepairRights, error) {
	var rights ir.RepairRights
	err := p.client.ReadOne(ctx, p.Database, func(major ir.Major) pg.Statement { return catalog.ReadRepairRights(major, &rights) })
	return rights, err
}

// runRepair runs steps among which are waits.
func (p *proposal) runRepair(ctx context.Context, steps []diff.Step) error {
	for _, stage := range stages(steps) {
		if err := p.runStage(ctx, stage); err != nil {
			return err
		}
	}
	return nil
}

// stages cuts steps into transactions, with each wait and each refresh on its own.
func stages(steps []diff.Step) [][]diff.Step {
	standsAlone := func(step diff.Step) bool {
		return is[diff.AwaitWorkers](step) || is[diff.AwaitSkip](step) || is[diff.Refresh](step)
	}
	var cut [][]diff.Step
	for len(steps) > 0 {
		length := slices.IndexFunc(steps, standsAlone)
		if length < 0 {
			length = len(steps)
		}
		length = max(length, 1)
		cut, steps = append(cut, steps[:length]), steps[length:]
	}
	return cut
}

func (p *proposal) runStage(ctx context.Context, stage []diff.Step) error {
	switch step := stage[0].(type) {
	case diff.AwaitWorkers:
		return p.awaitWorkers(ctx, step)
	case diff.AwaitSkip:
		return p.awaitSkip(ctx, step.Subscription)
	}
	// A worker lets go of its origin a moment after it has left the list of workers.
	return reconcile.RetryWhile(ctx, ir.Probation, reconcile.IsSlotActive, func() error { return execute(ctx, p.client, p.Database, stage...) })
}

func (p *proposal) awaitWorkers(ctx context.Context, step diff.AwaitWorkers) error {
	progress := reconcile.NewProgress("Waiting for the subscription's workers to finish")
	err := reconcile.Poll(ctx, func() (bool, error) {
		var workers []int
		err := p.client.ReadOne(ctx, p.Database, func(ir.Major) pg.Statement {
			return pg.Query(sqlgen.Workers(step), func(row struct{ PID int }) error {
				workers = append(workers, row.PID)
				return nil
			})
		})
		if len(workers) > 0 {
			progress.Note(ctx, fmt.Sprintf("pids %v of subscription %s", workers, step.Subscription))
		}
		return len(workers) == 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return reconcile.WithAdvice(err, "A worker of the subscription did not finish. It may be copying a table, or waiting for a lock on the subscriber.")
	}
	return err
}
