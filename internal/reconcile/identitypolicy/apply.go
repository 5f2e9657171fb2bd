package identitypolicy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// Apply installs the trigger first, so that no table falls between the two, and then changes one tree at a time. It
// returns what the state is to remember, with an error too.
func Apply(ctx context.Context, c *reconcile.Client, change Change) (Memory, error) {
	memory, _, err := apply(ctx, c, change)
	return memory, err
}

func apply(ctx context.Context, c *reconcile.Client, change Change) (Memory, []check.Finding, error) {
	change.applying = true
	first, err := reconcile.Commit(ctx, c, guardedTrigger{Change: change, client: c})
	if err != nil {
		return change.Memory, nil, err
	}
	s, j, v, marks := first.Live, first.Target.judge, first.Target.verdict, first.Target.marks
	// Terraform plans a create or an update again at apply, which announces it, but not a destroy.
	if change.isRemoval {
		change.announce(c, v.changes)
	}
	if len(first.Steps)+len(v.changes) > 0 {
		s, err = j.readStamped(ctx, ir.SortedTables(v.changes))
		if err != nil {
			return j.memory(marks), nil, err
		}
		v = j.decide(&s.facts)
	}

	done, treeErr := j.changeTrees(ctx, s, v.changes)
	maps.DeleteFunc(marks, func(table ir.TableName, _ ir.IdentityMode) bool { return done.changed[table] })
	maps.Copy(marks, done.marks)
	markCtx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	markErr := stream.OwnDatabase(c, change.Database).Execute(markCtx, change.markSteps(done.marks)...)
	return j.memory(marks), publishing.FullKept(c.Checker(&s.facts), v.kept), cmp.Or(treeErr, markErr)
}

// committedTrees is what the trees' transactions have committed.
type committedTrees struct {
	changed map[ir.TableName]bool
	marks   ir.PolicyMarks
}

func (p committedTrees) add(tables *ir.Tables, changes ir.Identities) {
	for table := range changes {
		p.changed[table] = true
	}
	maps.Copy(p.marks, newMarks(tables, changes))
}

func (j judge) changeTrees(ctx context.Context, s *snapshot, changes ir.Identities) (committedTrees, error) {
	facts, done := &s.facts, committedTrees{map[ir.TableName]bool{}, ir.PolicyMarks{}}
	done.add(facts.Tables, j.changeStamped(ctx, s, changes))
	trees := byTree(facts.Tables, changes)
	all := len(trees)
	trees = slices.DeleteFunc(trees, func(tree treeChanges) bool { return done.changed[tree.root.Name] })

	guarded := make([]reconcile.Guarded[*ir.Facts, ir.Identities], len(trees))
	for i, tree := range trees {
		g := guardedTree{judge: j, server: facts.Server}
		for _, table := range facts.Tables.Tree(tree.root) {
			g.tables = append(g.tables, table.Name)
		}
		guarded[i] = g
	}
	outcomes, errs := reconcile.CommitEach(ctx, j.client, j.Database, guarded)

	var failed []ir.TableName
	var firstError error
	for i, outcome := range outcomes {
		// The rest of a tree that has lost a partition still needs its change.
		for tries := 0; isGone(errs[i]) && tries < 3; tries++ {
			outcome, errs[i] = reconcile.Commit(ctx, j.client, guarded[i])
		}
		if errs[i] == nil {
			done.add(outcome.Live.Tables, outcome.Target)
		} else {
			failed, firstError = append(failed, trees[i].root.Name), cmp.Or(firstError, errs[i])
		}
	}
	return done, unfinished(firstError, failed, all)
}

// isGone reports a table that was dropped or renamed while its lock was waited for.
func isGone(err error) bool { return pg.State(err) == pgerrcode.UndefinedTable }

func unfinished(firstError error, failed []ir.TableName, all int) error {
	if firstError == nil {
		return nil
	}
	done := fmt.Sprintf("%d of %d tables are done, and stay so. Apply again for %s.", all-len(failed), all, check.SomeTables(failed))
	if _, refused := errors.AsType[*reconcile.RefusedError](firstError); refused {
		return reconcile.RefusedAfter(firstError, done)
	}
	return reconcile.WithAdvice(firstError, done)
}
