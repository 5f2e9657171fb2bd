package reconcile

import (
	"context"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// Guarded is a change that fits one transaction: lock, read, diff, check, run, read back, guard. Live is all that it
// reads from the catalog, and Target the value that it wants there. A lock timeout replays it from the start.
type Guarded[Live, Target any] interface {
	Terms() Terms
	// Read sends the locks first, in the same round trip.
	Read(ctx context.Context, tx *pg.Tx, locks []pg.Statement) (Live, error)
	// Desire gives the desired value as a function of the live one.
	Desire(ctx context.Context, tx *pg.Tx, live Live) (Target, error)
	Diff(live Live, target Target) []diff.Step
	// Check finds all that is known before any table is locked.
	Check(ctx context.Context, tx *pg.Tx, proposal Proposal[Live, Target]) ([]check.Finding, error)
	// ReadBack sends the DDL first, in the same round trip. It also returns the steps that would still be needed.
	ReadBack(ctx context.Context, tx *pg.Tx, proposal Proposal[Live, Target], ddl []pg.Statement) (Live, []diff.Step, error)
	// Guard judges the result before it is committed.
	Guard(ctx context.Context, tx *pg.Tx, proposal Proposal[Live, Target], after Live) ([]check.Finding, error)
	// Landed tells, from a new reading, whether a commit whose answer was lost went through.
	Landed(proposal Proposal[Live, Target], after, now Live) (bool, error)
}

// Terms are what a guarded change runs under.
type Terms struct {
	Database ir.Name
	Subject  check.Subject
	Waivers  check.Waivers
	Advice   Advice
	// Locks are the advisory locks that keep it apart from the provider's other changes.
	Locks []pg.Statement
}

// Proposal is a change set against the catalog. Plan and apply each make one, from their own reading.
type Proposal[Live, Target any] struct {
	Live     Live
	Target   Target
	Steps    []diff.Step
	Findings []check.Finding
}

// Propose goes from a reading to checked steps. It only reads.
func Propose[Live, Target any](ctx context.Context, tx *pg.Tx, change Guarded[Live, Target], live Live) (Proposal[Live, Target], error) {
	target, err := change.Desire(ctx, tx, live)
	if err != nil {
		return Proposal[Live, Target]{}, err
	}
	proposal := Proposal[Live, Target]{Live: live, Target: target, Steps: change.Diff(live, target)}
	proposal.Findings, err = change.Check(ctx, tx, proposal)
	return proposal, err
}

// Preview is Propose on a new reading, without locks.
func Preview[Live, Target any](ctx context.Context, c *Client, change Guarded[Live, Target]) (Proposal[Live, Target], error) {
	var proposal Proposal[Live, Target]
	err := c.Read(ctx, change.Terms().Database, func(tx *pg.Tx) error {
		live, err := change.Read(ctx, tx, nil)
		if err != nil {
			return err
		}
		proposal, err = Propose(ctx, tx, change, live)
		return err
	})
	return proposal, err
}

// Outcome is a guarded change that was made.
type Outcome[Live, Target any] struct {
	Proposal[Live, Target]
	After Live
}

// Commit makes the change in a transaction of its own.
func Commit[Live, Target any](ctx context.Context, c *Client, change Guarded[Live, Target]) (Outcome[Live, Target], error) {
	terms := change.Terms()
	var outcome Outcome[Live, Target]
	err := c.Cluster.Write(ctx, string(terms.Database), func(tx *pg.Tx) (err error) {
		outcome, err = RunIn(ctx, c, tx, change)
		return err
	})
	return outcome, confirm(ctx, c, change, outcome, err)
}

// CommitEach is Commit for changes in one database, of which none waits for another's locks. It gives the error of each.
func CommitEach[Live, Target any](ctx context.Context, c *Client, database ir.Name, changes []Guarded[Live, Target]) ([]Outcome[Live, Target], []error) {
	outcomes, works := make([]Outcome[Live, Target], len(changes)), make([]func(*pg.Tx) error, len(changes))
	for i, change := range changes {
		works[i] = func(tx *pg.Tx) (err error) {
			outcomes[i], err = RunIn(ctx, c, tx, change)
			return err
		}
	}
	errs := c.Cluster.WriteEach(ctx, string(database), works)
	for i, change := range changes {
		errs[i] = confirm(ctx, c, change, outcomes[i], errs[i])
	}
	return outcomes, errs
}

func confirm[Live, Target any](ctx context.Context, c *Client, change Guarded[Live, Target], outcome Outcome[Live, Target], err error) error {
	terms := change.Terms()
	return c.ConfirmCommit(ctx, terms.Database, err, func(ctx context.Context, tx *pg.Tx) (bool, error) {
		// The locks wait for a commit that is still under way.
		now, err := change.Read(ctx, tx, terms.Locks)
		if err != nil {
			return false, err
		}
		return change.Landed(outcome.Proposal, outcome.After, now)
	})
}

// RunIn makes the change in an open transaction.
func RunIn[Live, Target any](ctx context.Context, c *Client, tx *pg.Tx, change Guarded[Live, Target]) (Outcome[Live, Target], error) {
	terms := change.Terms()
	var failed Outcome[Live, Target]
	live, err := change.Read(ctx, tx, terms.Locks)
	if err != nil {
		return failed, err
	}
	proposal, err := Propose(ctx, tx, change, live)
	if err != nil {
		return failed, err
	}
	if err := c.Refuse(terms.Subject, proposal.Findings, terms.Waivers); err != nil {
		return failed, err
	}
	if len(proposal.Steps) == 0 {
		return Outcome[Live, Target]{proposal, live}, nil
	}

	after, remaining, err := change.ReadBack(ctx, tx, proposal, DDL(proposal.Steps))
	if err != nil {
		return failed, terms.Advice.Explain(err, terms.Subject, proposal.Findings, proposal.Steps)
	}
	if len(remaining) > 0 {
		return failed, mismatch(remaining)
	}
	guards, err := change.Guard(ctx, tx, proposal, after)
	if err != nil {
		return failed, err
	}
	return Outcome[Live, Target]{proposal, after}, c.Refuse(terms.Subject, guards, terms.Waivers)
}
