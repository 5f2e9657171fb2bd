package subscription

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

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
	// Live is the subscription as it was left, if that could be read.
	Live     *Live
	Warnings []check.Report
}

// Apply creates or changes a subscription.
func Apply(ctx context.Context, c *reconcile.Client, change Change) (Result, error) {
	result := Result{Exists: change.Prior != nil}
	p, err := proposeToApply(ctx, c, change)
	if err != nil {
		return result, err
	}
	subject := Subject(change.Desired.Name)
	var warnings []check.Finding
	var serverWarnings pg.Warnings
	if p.live == nil {
		result.Exists, warnings, err = p.create(serverWarnings.Collect(ctx))
	} else {
		err = p.alter(serverWarnings.Collect(ctx))
	}
	// From PostgreSQL 15 the server warns of a publication that the publisher lacks.
	for _, warning := range serverWarnings {
		if warning.State == pgerrcode.UndefinedObject && p.publisher == nil {
			warnings = append(warnings, check.MissingPublication(warning.Message))
		}
	}
	result.Warnings = c.Reports(subject, warnings, change.Waivers)
	if err != nil {
		if result.Exists {
			result.Live = p.readAfterFailure(ctx)
		}
		return result, advice.Explain(err, subject, p.findings, p.steps)
	}

	after, err := readSnapshot(ctx, c, change.Database, change.Desired.Name)
	if err != nil {
		result.Live = p.readAfterFailure(ctx)
		return result, err
	}
	result.Live = after.subscription()
	if remaining := p.remaining(after.live); len(remaining) > 0 {
		return result, fmt.Errorf("the server accepted the change but holds something else; a concurrent change may be the cause. Still to do:\n\n%s", check.Indent(sqlgen.Script(remaining)))
	}
	result.Applied = true
	starts := p.live == nil || !p.live.Enabled || diff.Refreshes(p.steps) || change.Unfinished
	if change.WaitForSync && change.Desired.Enabled && starts {
		return result, p.waitForSync(ctx)
	}
	return result, nil
}

// proposeToApply fails where the change must not begin.
func proposeToApply(ctx context.Context, c *reconcile.Client, change Change) (*proposal, error) {
	s, err := readSnapshot(ctx, c, change.Database, change.currentName())
	if err != nil {
		return nil, err
	}
	p, err := propose(ctx, c, change, s)
	if err != nil {
		return nil, err
	}
	if p.taken() {
		return nil, &reconcile.NameTakenError{}
	}
	if err := c.Refuse(Subject(change.Desired.Name), p.findings, change.Waivers); err != nil {
		return nil, err
	}
	if _, exists := p.facts.Roles[p.target.Owner]; has[diff.SetOwner](p.steps) && !exists {
		return nil, fmt.Errorf("its owner, role %q, does not exist; correct the name, or create the role first", p.target.Owner)
	}
	return p, nil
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

func (p *proposal) alter(ctx context.Context) error {
	if has[diff.SetConnection](p.steps) && p.target.Enabled {
		if err := p.tryConnection(ctx); err != nil {
			return err
		}
	}
	err := execute(ctx, p.client, p.Database, p.steps...)
	pauses := p.live.Enabled && p.target.Enabled && has[diff.SetEnabled](p.steps)
	if err == nil || !pauses {
		return err
	}
	// Some options take a pause, which a failure must not turn into a stop.
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	resumeErr := execute(ctx, p.client, p.Database, diff.SetEnabled{Subscription: p.live.Name, Enabled: true})
	if resumeErr != nil {
		return reconcile.WithAdvice(err, "The subscription may have been left disabled. The next apply enables it.")
	}
	return err
}

func has[S diff.Step](steps []diff.Step) bool {
	return slices.ContainsFunc(steps, func(step diff.Step) bool {
		_, ok := step.(S)
		return ok
	})
}

// tryConnection has the subscriber reach the publisher with the new settings, which ALTER SUBSCRIPTION would accept
// untried. Only a failure to connect counts: the role may lack the right to create the stand-in.
func (p *proposal) tryConnection(ctx context.Context) error {
	standIn := &ir.Subscription{Name: "terraform connection test", Connection: p.target.Connection, Publications: p.target.Publications}
	err := p.client.Cluster.Rehearse(ctx, string(p.Database), func(tx *pg.Tx) error {
		return tx.Run(ctx, reconcile.DDL([]diff.Step{diff.CreateSubscription{Subscription: standIn}})...)
	})
	refusal, refused := errors.AsType[*pg.Error](err)
	if !refused {
		return err
	} else if refusal.State != pgerrcode.ConnectionFailure {
		return nil
	}
	refusal.Statement = pg.Statement{}
	return reconcile.WithAdvice(refusal, "Nothing was changed, since the subscription would have stopped. "+checkConninfo+" To set it all the same, also set enabled = false.")
}
