package stream

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

// ErrUnknownStep is a step that an executor has no way to run. That is a fault of the provider.
var ErrUnknownStep = errors.New("the provider has no way to run a step that it has planned, so it ran none of them; please report this")

// Action carries out a step, or several.
type Action func(context.Context) error

// Executor runs steps that cannot all share a transaction, in one database. It knows the steps that are plain statements,
// and the waits diff.AwaitWorkers and diff.AwaitSkip.
type Executor struct {
	On Database
	// RetryInUseFor is how long to repeat a statement that finds its slot or its origin in use. A worker lets go of those
	// a moment after it has been told to stop.
	RetryInUseFor time.Duration
	// ActionFor, if it is set, gives the caller's own action for a step, or nil to leave the step to the executor.
	ActionFor func(diff.Step) Action
}

// Batch is the steps of one transaction, or a single step that runs outside any.
type Batch struct {
	Steps []diff.Step
	Run   Action
}

// Execute runs steps with an Executor that has no options.
func (d Database) Execute(ctx context.Context, steps ...diff.Step) error {
	return Executor{On: d}.Run(ctx, steps...)
}

// Run runs the steps in order, and stops at the first failure. If it does not know one of them, it runs none.
func (e Executor) Run(ctx context.Context, steps ...diff.Step) error {
	batches, err := e.Split(steps)
	if err != nil {
		return err
	}
	for _, batch := range batches {
		if err := batch.Run(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Split cuts the steps into batches, for a caller that has something to do between them. Neighbours share a transaction
// where they can. It runs nothing, and fails with ErrUnknownStep for a step that it does not know.
func (e Executor) Split(steps []diff.Step) ([]Batch, error) {
	var batches []Batch
	var transaction []diff.Step
	endTransaction := func() {
		if len(transaction) > 0 {
			batches = append(batches, Batch{Steps: transaction, Run: e.inTransaction(transaction)})
			transaction = nil
		}
	}
	for _, step := range steps {
		action := e.actionFor(step)
		switch {
		case action != nil:
			endTransaction()
			batches = append(batches, Batch{Steps: []diff.Step{step}, Run: action})
		case isStatement(step):
			transaction = append(transaction, step)
		default:
			return nil, fmt.Errorf("%w: %T", ErrUnknownStep, step)
		}
	}
	endTransaction()
	return batches, nil
}

// actionFor gives nil for a statement that can share a transaction, and for an unknown step.
func (e Executor) actionFor(step diff.Step) Action {
	if e.ActionFor != nil {
		if action := e.ActionFor(step); action != nil {
			return action
		}
	}
	switch s := step.(type) {
	case diff.AwaitWorkers:
		return func(ctx context.Context) error { return e.On.awaitWorkers(ctx, s.Subscription, sqlgen.Workers(s)) }
	case diff.AwaitSkip:
		return func(ctx context.Context) error { return e.On.awaitSkip(ctx, s.Subscription) }
	}
	if !isStatement(step) {
		return nil
	}
	steps := []diff.Step{step}
	switch sqlgen.Statements(steps)[0].Channel {
	case sqlgen.Alone:
		return e.outsideTransaction(step)
	case sqlgen.Replication:
		return func(ctx context.Context) error {
			return e.On.Cluster.Command(ctx, string(e.On.Name), reconcile.DDL(steps)[0])
		}
	default:
		return nil
	}
}

// isStatement reports whether sending the step's SQL is all that it takes. The SQL of other steps only describes them,
// as that of diff.CatchUp does, or is safe only under a lock, as that of diff.SetGate is.
func isStatement(step diff.Step) bool {
	switch step.(type) {
	case diff.CreateSubscription, diff.DropSubscription, diff.RenameSubscription, diff.SetConnection, diff.SetPublications,
		diff.Refresh, diff.RefreshSequences, diff.SetEnabled, diff.SetSlot, diff.SetOption, diff.SetOwner, diff.SetComment,
		diff.SetSlotAside, diff.TakeSlotBack, diff.RestoreTables,

		diff.ActAsReplica, diff.PassFence, diff.RefuseRowSecurity, diff.TruncateTables, diff.DeleteRows, diff.ReshapeTable, diff.DropCopyOrigin, diff.MarkUncopied,
		diff.RenameTable, diff.CreatePlaceholder, diff.LabelPlaceholder, diff.DropPlaceholder, diff.SetSkip, diff.AdvanceOrigin,

		diff.CreateSlot, diff.DropSlot, diff.AdvanceSlot, diff.SetSlotOption,

		diff.CreatePublication, diff.DropPublication, diff.ReplacePublication, diff.RenamePublication, diff.AddTables, diff.DropTables,
		diff.SetTables, diff.AddSchemas, diff.DropSchemas, diff.SetAllObjects, diff.SetPublicationOption,

		diff.SetEventTrigger, diff.DropEventTrigger, diff.DropGate, diff.WriteMarks:
		return true
	}
	return false
}

func (e Executor) inTransaction(steps []diff.Step) Action {
	return func(ctx context.Context) error {
		return e.retryInUse(ctx, func() error {
			return e.On.WriteTx(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, reconcile.DDL(steps)...) })
		})
	}
}

func (e Executor) outsideTransaction(step diff.Step) Action {
	return func(ctx context.Context) error {
		send := func() error {
			return e.On.Cluster.RunAlone(ctx, string(e.On.Name), reconcile.DDL([]diff.Step{step})[0])
		}
		// The server refuses some options until the workers, which have just been told to stop, have gone.
		if set, setsOption := step.(diff.SetOption); setsOption && set.NeedsWorkersGone() {
			workerRuns := func(err error) bool { return pg.State(err) == pgerrcode.ObjectNotInPrerequisiteState }
			return reconcile.RetryWhile(ctx, reconcile.OtherResourceWait, workerRuns, send)
		}
		return e.retryInUse(ctx, send)
	}
}

func (e Executor) retryInUse(ctx context.Context, attempt func() error) error {
	if e.RetryInUseFor == 0 {
		return attempt()
	}
	return reconcile.RetryWhile(ctx, e.RetryInUseFor, reconcile.IsSlotActive, attempt)
}
