package follow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/errgroup"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

const (
	// mostStepsTogether keeps a transaction to a few hundred locks.
	mostStepsTogether = 60
	// A table of this size gets its indexes from several sessions at once, with more memory than the default.
	largeTableBytes = 8 << 20
	buildsAtOnce    = 2
	moreBuildMemory = `SELECT set_config('maintenance_work_mem', GREATEST(setting::int, 262144)::text, true) FROM pg_settings WHERE name = 'maintenance_work_mem'`
)

// run executes steps in their order, and stops at the first failure.
func (f *Follower) run(ctx context.Context, steps []step) error {
	progress := stream.StartProgress(ctx, f.seen.link.Subscription.Name, "changing the subscriber's schema")
	defer progress.Stop()
	hasAwaitedReaders := false
	for len(steps) > 0 {
		first := steps[0]
		progress.Set("trying to " + first.entry)
		count := f.countTogether(steps)
		var err error
		switch first.manner {
		case builds:
			count = leading(steps, func(s step) bool { return s.manner == builds })
			err = f.runBuilds(ctx, steps[:count])
		case concurrently:
			if !hasAwaitedReaders {
				err = f.Subscriber.AwaitSnapshots(ctx, progress)
			}
			if hasAwaitedReaders = true; err == nil {
				err = f.runConcurrently(ctx, first)
			}
		default:
			err = f.runTogether(ctx, steps[:count])
		}
		if err != nil {
			return f.explain(err, steps[:count])
		}
		f.HasChanged, steps = true, steps[count:]
	}
	return nil
}

// leading counts the steps before the first that fails the test.
func leading(steps []step, test func(step) bool) int {
	if at := slices.IndexFunc(steps, func(s step) bool { return !test(s) }); at >= 0 {
		return at
	}
	return len(steps)
}

// countTogether counts the first steps that can share a transaction, since their locks hold up nobody.
func (f *Follower) countTogether(steps []step) int {
	mayShare := func(s step) bool {
		isHarmless := s.table.IsZero() || s.isNew && (s.stage < waiting || f.seen.unused)
		return isHarmless && s.undo == "" && (s.manner == locksTable || s.manner == scans) && (s.stage == foundations) == (steps[0].stage == foundations)
	}
	return max(1, leading(steps[:min(len(steps), mostStepsTogether)], mayShare))
}

func (s step) forServer() []pg.Statement {
	statements := make([]pg.Statement, len(s.statements))
	for i, own := range s.statements {
		statements[i] = pg.Statement{SQL: own.sql, Redacted: s.shown(own), DDL: true}
		if own.runAs != "" {
			statements[i].RunAs = sqlgen.Ident(own.runAs)
		}
		if s.table.IsZero() {
			continue
		}
		statements[i].OwnerCode, statements[i].Uses = own.code, []ir.TableName{s.table}
		if s.isNew && s.stage < waiting {
			continue
		}
		statements[i].Tables, statements[i].Exclusive = []string{sqlgen.Table(s.table)}, s.manner == locksTable || s.manner == alone
		if !s.alsoLocks.IsZero() && s.alsoLocks != s.table {
			statements[i].Tables = append(statements[i].Tables, sqlgen.Table(s.alsoLocks))
		}
		if own.code != ir.NoOwnerCode {
			statements[i].OwnerLock = sqlgen.LockAgainstDDL(s.table, statements[i].Exclusive)
		}
	}
	return statements
}

func (f *Follower) runTogether(ctx context.Context, steps []step, first ...pg.Statement) error {
	statements := first
	for _, s := range steps {
		statements = append(statements, s.forServer()...)
	}
	err := f.Subscriber.WriteTx(ctx, func(tx *pg.Tx) error { return tx.Run(ctx, statements...) })
	if undo := steps[0]; err != nil && undo.undo != "" {
		ctx, cancel := reconcile.ForCleanup(ctx)
		defer cancel()
		undo.statements, undo.manner, undo.undo = plain(undo.undo), locksTable, ""
		_ = f.runTogether(ctx, []step{undo}) // The next apply takes it away otherwise.
	}
	return err
}

// runBuilds gives each index of a large table a transaction of its own.
func (f *Follower) runBuilds(ctx context.Context, steps []step) error {
	var tables []ir.TableName
	for _, s := range steps {
		tables = append(tables, s.table)
	}
	isLarge := map[ir.TableName]bool{}
	if err := f.Subscriber.Query(ctx, catalog.ReadLargeTables(tables, largeTableBytes, isLarge)); err != nil {
		return err
	}
	sessions, ctx := errgroup.WithContext(ctx)
	sessions.SetLimit(buildsAtOnce)
	var small []step
	for _, s := range steps {
		if isLarge[s.table] {
			sessions.Go(func() error { return f.runTogether(ctx, []step{s}, pg.Statement{SQL: moreBuildMemory}) })
		} else {
			small = append(small, s)
		}
	}
	for some := range slices.Chunk(small, mostStepsTogether) {
		sessions.Go(func() error { return f.runTogether(ctx, some) })
	}
	return sessions.Wait()
}

// runConcurrently drops the invalid index that a failed build leaves.
func (f *Follower) runConcurrently(ctx context.Context, s step) error {
	send := func(ctx context.Context, own statement) error {
		return f.Subscriber.Cluster.RunAlone(ctx, string(f.Subscriber.Name), pg.Statement{SQL: own.sql, Redacted: s.shown(own), DDL: true, WaitsWithoutLimit: true})
	}
	for _, own := range s.statements {
		err := send(ctx, own)
		if err == nil {
			continue
		}
		// The index of that name is then someone else's.
		if pg.State(err) == pgerrcode.DuplicateTable {
			return err
		}
		ctx, cancel := reconcile.ForCleanup(ctx)
		defer cancel()
		if send(ctx, statement{sql: s.undo}) != nil {
			return reconcile.WithAdvice(err, "An invalid index may be left, since a transaction still uses its table. The next apply drops it.")
		}
		return err
	}
	return nil
}

// explain names the step that has failed.
func (f *Follower) explain(err error, steps []step) error {
	failed := steps[0]
	refusal, isRefused := errors.AsType[*pg.Error](err)
	for _, s := range steps {
		if isRefused && slices.ContainsFunc(s.statements, func(own statement) bool { return own.sql == refusal.Statement.SQL }) {
			failed = s
		}
	}
	state := pg.State(err)
	isInTheWay := state == pgerrcode.CheckViolation || state == pgerrcode.InvalidObjectDefinition
	switch {
	case isRefused && failed.stage == foundations && !f.HasChanged && !pgerrcode.IsOperatorIntervention(state) && state != pgerrcode.LockNotAvailable:
		return &StepError{Finding: subscribing.ObjectRefused(failed.entry, refusal.Message)}
	case isRefused && isInTheWay && !failed.partitionOf.IsZero():
		return &StepError{Finding: subscribing.NeedsRecopy(failed.partitionOf, fmt.Sprintf("has rows or a partition in the way, so the server refuses to %s: %s", failed.entry, refusal.Message))}
	}
	advice := "The steps before it have been made, and the next apply goes on from here."
	switch {
	case state == pgerrcode.InsufficientPrivilege && !pg.HasRemedy(err):
		advice += " The provider's role needs CREATE on the database and on the schemas, and must own the tables or be a member of their owners."
	case pgerrcode.IsIntegrityConstraintViolation(state):
		advice += " The subscriber has rows that the publisher's table would refuse. Remove them, or copy the table again with recopy."
	}
	return reconcile.WithAdvice(fmt.Errorf("sync_schema could not %s: %w", failed.entry, err), advice)
}

// StepError is a step that the server has refused for a reason that a finding words.
type StepError struct{ Finding check.Finding }

func (e *StepError) Error() string { return e.Finding.Problem }
