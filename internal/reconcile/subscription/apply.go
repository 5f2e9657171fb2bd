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
	"terraform-provider-postgresql/internal/sqlgen"
)

// Result is how far a change got, and so comes with an error too.
type Result struct {
	// Exists is set when the subscription is there and belongs in the state.
	Exists bool
	// Applied is set when every step has run, which leaves at most the wait for the first copy.
	Applied bool
	// Refreshed is set when those steps have brought the tables into line with the publications.
	Refreshed bool
	// Live is the subscription as it was left, if that could be read.
	Live     *Live
	Warnings []check.Report
	// Overlapped holds the tables in which its publications overlapped when an apply last saw it run.
	Overlapped []ir.TableName
	Repaired
}

// Apply creates or changes a subscription.
func Apply(ctx context.Context, c *reconcile.Client, change Change) (Result, error) {
	result := Result{Exists: change.Prior != nil, Overlapped: change.Overlapped, Repaired: Repaired{Emptied: change.Repair.Emptied, Recopying: change.Repair.Recopying}}
	var p *proposal
	// A publication or a slot that it names without referring to it may be on its way in the same run.
	err := reconcile.RetryWhile(ctx, reconcile.OtherResourceWait, mayBeOnItsWay, func() (err error) {
		// Each try would put the password in the server's log again.
		if p != nil && p.passwordRecorded {
			if err := pg.Sleep(ctx, reconcile.OtherResourceWait); err != nil {
				return err
			}
		}
		p, err = proposeToApply(ctx, c, change)
		return err
	})
	if err != nil {
		return result, err
	}
	subject := Subject(change.Desired.Name)
	var warnings []check.Finding
	p.repaired = result.Repaired
	result.Exists, warnings, err = p.run(ctx)
	result.Repaired = p.repaired
	if err == nil {
		result.Live, err = p.readBack(ctx)
	}
	result.Warnings = c.Reports(subject, append(p.previewed, warnings...), change.Waivers)
	if err != nil {
		if result.Exists {
			result.Live = p.readAfterFailure(ctx)
		}
		return result, advice.Explain(err, subject, p.findings, p.steps)
	}
	result.Applied, result.Refreshed, result.Overlapped = true, diff.Refreshes(p.steps), p.Overlapped
	result.Emptied, result.Recopying = nil, p.recopying()
	if !change.Desired.Enabled || p.held() {
		return result, nil
	}
	warnings, err = p.settle(ctx)
	result.Warnings = append(result.Warnings, c.Reports(subject, warnings, change.Waivers)...)
	result.Recopying = result.Recopying && err != nil
	return result, err
}

// settle makes the waits that follow the steps, and returns the warnings that came up.
func (p *proposal) settle(ctx context.Context) ([]check.Finding, error) {
	starts := p.live == nil || !p.live.Enabled || diff.Refreshes(p.steps) || p.Unfinished || p.repaired.Skipped
	switch waits := p.WaitForSync && starts || p.recopying(); {
	case !waits && p.repaired.Skipped:
		return p.checkAfterSkip(ctx)
	case !waits:
		return nil, nil
	}
	if err := p.waitForSync(ctx); err != nil || !p.facts.Server.Major.Has(ir.SequenceCopies) {
		return nil, err
	}
	return p.awaitSequences(ctx, p.Desired.Name)
}

func mayBeOnItsWay(err error) bool {
	return reconcile.RefusedFor(check.UndeclaredPublication)(err) || reconcile.RefusedFor(check.SlotLost)(err)
}

// run makes the change, and returns the warnings that came up.
func (p *proposal) run(ctx context.Context) (exists bool, warnings []check.Finding, err error) {
	if err := p.spareSecret(ctx); err != nil {
		return p.live != nil, nil, err
	}
	var serverWarnings pg.Warnings
	if p.live == nil {
		exists, warnings, err = p.create(serverWarnings.Collect(ctx), &serverWarnings)
	} else {
		exists = true
		warnings, err = p.alter(serverWarnings.Collect(ctx))
		warnings = append(warnings, missingPublications(serverWarnings)...)
	}
	if err == nil {
		err = p.breakNewLoop(ctx)
	}
	if err != nil {
		return exists, warnings, err
	}
	stopped, err := p.confirmStreaming(ctx)
	if err != nil {
		return exists, append(warnings, stopped...), err
	}
	joined, err := p.runRecopy(ctx)
	return exists, slices.Concat(warnings, stopped, joined), err
}

// readBack fails unless the server holds the target.
func (p *proposal) readBack(ctx context.Context) (*Live, error) {
	after, err := readSnapshot(ctx, p.client, p.Database, p.Desired.Name)
	if err != nil {
		return nil, err
	}
	if remaining := p.remaining(after.live); len(remaining) > 0 {
		return nil, fmt.Errorf("the server accepted the change but holds something else; a concurrent change may be the cause. Still to do:\n\n%s", check.Indent(sqlgen.Script(remaining)))
	}
	return after.subscription(), nil
}

// proposeToApply fails where the change must not begin.
func proposeToApply(ctx context.Context, c *reconcile.Client, change Change) (*proposal, error) {
	s, err := readSnapshot(ctx, c, change.Database, change.currentName())
	if err != nil {
		return nil, err
	}
	p := &proposal{Change: change, snapshot: s, client: c, standIns: map[string]reconcile.StandInResult{}}
	if err := p.propose(ctx); err != nil {
		return nil, err
	}
	if p.taken() {
		return nil, &reconcile.NameTakenError{}
	}
	if err := c.Refuse(Subject(change.Desired.Name), p.findings, change.Waivers); err != nil {
		return nil, err
	}
	if has[diff.SetOwner](p.steps) {
		if _, exists := p.facts.Roles.Get()[p.target.Owner]; !exists {
			return nil, fmt.Errorf("its owner, role %q, does not exist; correct the name, or create the role first", p.target.Owner)
		}
	}
	p.previewed, err = p.previewRefresh(ctx)
	if err != nil {
		return nil, err
	}
	return p, c.Refuse(Subject(change.Desired.Name), p.previewed, change.Waivers)
}

// readAfterFailure looks under both names, since a rename may have gone through. The operation's own time may have run
// out. What cannot be read now, the next refresh reads.
func (p *proposal) readAfterFailure(ctx context.Context) *Live {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	for _, name := range []ir.Name{p.currentName(), p.Desired.Name} {
		s, err := readSnapshot(ctx, p.client, p.Database, name)
		if err == nil && s.live != nil {
			return s.subscription()
		}
	}
	return nil
}

// remaining compares the result with the target, except in what the role may not read or a worker may change.
func (p *proposal) remaining(live *ir.Subscription) []diff.Step {
	if live == nil {
		return p.steps
	}
	target := *p.target
	if live.Connection == nil {
		target.Connection = nil
	}
	if live.Options[ir.DisableOnError] == ir.On {
		target.Enabled = live.Enabled
	}
	return diff.Subscription(live, &target, diff.Intent{})
}
