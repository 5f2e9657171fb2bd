package subscription

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// runner executes one decision. Only done changes.
type runner struct {
	reader
	seen observation
	decision
	// streamed holds the tables that an update begins to bring changes to, beside another subscription of the database.
	streamed []ir.TableName
	// mendsStream is set if sync_schema had anything to do before the rows.
	mendsStream bool
	done        outcome
}

// outcome is what a runner has done so far. It holds after a failure too.
type outcome struct {
	exists, skipped bool
	// caughtUp is set once the slot has confirmed every table's copy and all changes until then.
	caughtUp bool
	// slotRead is set once the slot that the subscription had is proved to have been read.
	slotRead bool
	// formerWorker is the pid of the apply worker that ran when the subscription came to ask for more, or zero.
	formerWorker int
	// emptied holds the tables that this or an earlier apply has emptied for a recopy.
	emptied  []ir.TableName
	warnings []check.Finding
}

func (r *runner) warn(findings []check.Finding) {
	r.done.warnings = append(r.done.warnings, findings...)
}

func (r *runner) publisher() stream.Publisher { return r.publisherOf(r.link.Subscription) }

// run executes the steps. Before a recopy empties any table, it makes sure that the changed subscription forms no loop
// and can stream.
func (r *runner) run(ctx context.Context) error {
	if err := r.keepPasswordOutOfLog(ctx); err != nil {
		return err
	}
	if err := r.awaitCopyCanStart(ctx); err != nil {
		return err
	}
	change := r.alter
	if r.seen.live == nil {
		change = r.createAfterPublications
	}
	if err := change(ctx); err != nil {
		return err
	}
	if err := r.breakNewLoop(ctx); err != nil {
		return err
	}
	if err := r.confirmStreaming(ctx); err != nil {
		return err
	}
	r.dropFormerSlot(ctx)
	if err := r.runRecopy(ctx); err != nil || r.schema.follower == nil {
		return err
	}
	return r.schema.follower.Changed(ctx, r.link.Subscription)
}

// keepPasswordOutOfLog fails in place of a statement with a password that the findings expect to fail, which the server
// would log. Where they expect no failure, it asks the server nothing.
func (r *runner) keepPasswordOutOfLog(ctx context.Context) error {
	withSecret := slices.DeleteFunc(slices.Clone(r.steps.definition), func(step diff.Step) bool { return !reconcile.HoldsSecret(step) })
	if len(withSecret) == 0 {
		return nil
	}
	missing := missingRelations(r.seen, r.link)
	refusal := r.refuse(expectedFailures(r.seen, r.link, r.findings))
	if len(missing) == 0 && refusal == nil && !hasCode(r.findings, check.MissingPrivilege, check.ServerReadOnly) {
		return nil
	}
	return r.client.Cluster.WriteAndRollBack(ctx, string(r.req.Database), func(tx *pg.Tx) error {
		hidden, err := reconcile.BeginWithSecret(ctx, tx, withSecret...)
		switch {
		case err != nil || hidden:
			return err
		case len(missing) > 0:
			return reconcile.WithAdvice(fmt.Errorf("the subscriber lacks %s", check.SomeTables(missing)), createTablesFirst)
		}
		return refusal
	})
}

// readBack fails unless the server holds the target.
func (r *runner) readBack(ctx context.Context) (*Live, error) {
	after, err := readSnapshot(ctx, r.subscriber, r.target.Name)
	if err != nil {
		return nil, err
	}
	if remaining := remainingSteps(r.action, after.live); len(remaining) > 0 {
		return nil, fmt.Errorf("the server accepted the change but holds something else; a concurrent change may be the cause. Still to do:\n\n%s", check.Indent(sqlgen.Script(remaining)))
	}
	return after.subscription(), nil
}

// readAfterFailure looks under both names, since a rename may have gone through. The operation's own time may have run
// out. What cannot be read now, the next refresh reads.
func (r *runner) readAfterFailure(ctx context.Context) *Live {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	for _, name := range []ir.Name{r.req.currentName(), r.target.Name} {
		s, err := readSnapshot(ctx, r.subscriber, name)
		if err == nil && s.live != nil {
			return s.subscription()
		}
	}
	return nil
}

// repairExecutor allows for a worker that lets go of its origin a moment after it has left the list of workers.
func (r *runner) repairExecutor() stream.Executor {
	return stream.Executor{On: r.subscriber, RetryInUseFor: ir.MinWorkerAge}
}
