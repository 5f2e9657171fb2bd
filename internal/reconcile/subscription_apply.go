package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// SubscriptionResult is how far a change got. Not all of its statements can share a transaction, so it comes with
// an error too.
type SubscriptionResult struct {
	// Exists is set when the subscription is there and belongs in the state.
	Exists bool
	// Applied is set when every step has run, which leaves at most the wait for the first copy.
	Applied  bool
	Warnings []check.Report
}

// ApplySubscription creates or changes a subscription.
func (c *Client) ApplySubscription(ctx context.Context, change SubscriptionChange) (SubscriptionResult, error) {
	result := SubscriptionResult{Exists: change.Current != ""}
	subject := SubscriptionSubject(change.Desired.Name)
	s, err := c.surveySubscription(ctx, change)
	switch {
	case err != nil:
		return result, err
	case s.taken:
		return result, ErrExists
	case s.live == nil && change.Current != "":
		return result, ErrStalePlan
	}
	if err := c.refuse(subject, s.findings, change.Waivers); err != nil {
		return result, err
	}
	if _, exists := s.facts.Roles[s.target.Owner]; s.target.Owner != "" && !exists {
		return result, fmt.Errorf("its owner, role %q, does not exist; correct the name, or create the role first", s.target.Owner)
	}

	var warnings []check.Finding
	var said pg.Warnings
	if s.live == nil {
		result.Exists, warnings, err = c.createSubscription(said.Collect(ctx), s)
	} else {
		err = c.alterSubscription(said.Collect(ctx), s)
	}
	// From PostgreSQL 15 the server warns of a publication that the publisher lacks.
	for _, warning := range said {
		if warning.State == pgerrcode.UndefinedObject && !s.publisherAsked {
			warnings = append(warnings, check.MissingPublication(warning.Message))
		}
	}
	result.Warnings = c.Reports(subject, warnings, change.Waivers)
	if err != nil {
		return result, explain(adviseOnPublisher(err), subject, s.findings, s.steps)
	}

	live, err := c.ReadSubscription(ctx, change.Database, change.Desired.Name)
	if err != nil {
		return result, err
	}
	if remaining := s.remaining(live); len(remaining) > 0 {
		return result, fmt.Errorf("the server accepted the change but holds something else; a concurrent change may be the cause. Still to do:\n\n%s", check.Indent(sqlgen.Script(remaining)))
	}
	result.Applied = true
	starts := s.live == nil || !s.live.Enabled || diff.Refreshes(s.steps) || change.Unfinished
	if change.WaitForSync && change.Desired.Enabled && starts {
		return result, c.waitForSync(ctx, change)
	}
	return result, nil
}

// remaining compares the result with the target, except in what the role may not read or a worker may change.
func (s *subscriptionSurvey) remaining(live *LiveSubscription) []diff.Step {
	if live == nil {
		return s.steps
	}
	target := *s.target
	if live.Connection == nil {
		target.Connection = nil
	}
	if live.Options[ir.DisableOnError] == ir.On {
		target.Enabled = live.Enabled
	}
	return diff.Subscription(live.Subscription, &target, diff.Intent{})
}

func (c *Client) alterSubscription(ctx context.Context, s *subscriptionSurvey) error {
	if has[diff.SetConnection](s.steps) && s.target.Enabled {
		if err := c.tryConnection(ctx, s); err != nil {
			return err
		}
	}
	err := c.execute(ctx, s.Database, s.steps)
	// Some options take a pause, which a failure must not turn into a stop.
	if err != nil && s.live.Enabled && s.target.Enabled && has[diff.SetEnabled](s.steps) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settleFor)
		defer cancel()
		if c.execute(ctx, s.Database, []diff.Step{diff.SetEnabled{Subscription: s.live.Name, Enabled: true}}) != nil {
			return advised(err, "The subscription may have been left disabled. The next apply enables it.")
		}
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
func (c *Client) tryConnection(ctx context.Context, s *subscriptionSurvey) error {
	standIn := &ir.Subscription{Name: "terraform connection test", Connection: s.target.Connection, Publications: s.target.Publications}
	err := c.cluster.Rehearse(ctx, string(s.Database), func(tx *pg.Tx) error {
		return tx.Run(ctx, ddl([]diff.Step{diff.CreateSubscription{Subscription: standIn}})...)
	})
	refusal, refused := errors.AsType[*pg.Error](err)
	if !refused {
		return err
	} else if refusal.State != pgerrcode.ConnectionFailure {
		return nil
	}
	refusal.Statement = pg.Statement{}
	return advised(refusal, "Nothing was changed, since the subscription would have stopped. "+checkConninfo+" To set it all the same, also set enabled = false.")
}

const checkConninfo = "Check conninfo and the password: the subscriber's server connects with them, not Terraform. " +
	"The role needs REPLICATION, and a line in the publisher's pg_hba.conf."

// adviseOnPublisher explains the refusals that come from talking to the publisher.
func adviseOnPublisher(err error) error {
	if _, done := errors.AsType[*advisedError](err); done {
		return err
	}
	switch state := pg.State(err); {
	case errors.Is(err, pg.ErrConnect) || errors.Is(err, pg.ErrConnectionLost):
	case state == pgerrcode.ConnectionFailure:
		return advised(err, checkConninfo)
	case state == pgerrcode.UndefinedTable || state == pgerrcode.InvalidSchemaName:
		return advised(err, "DDL is not replicated. Create every published table on the subscriber first, for instance from pg_dump --schema-only.")
	case state == pgerrcode.ProhibitedSQLStatementAttemptedSQLRoutineException:
		return advised(err, "A subscription of a role that is not a superuser must log in with a password; give one in password_wo.")
	case state != "" && strings.Contains(err.Error(), "already exists"):
		return advised(err, "To use the slot that is on the publisher, set create_slot = false. Otherwise drop it there, or choose another slot_name.")
	}
	return err
}
