package switchover

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Removal asks for a switchover to be dropped.
type Removal struct {
	Prior    *ir.Switchover
	Waivers  check.Waivers
	Replaced bool
}

// Subject names the switchover in reports.
func (r Removal) Subject() check.Subject {
	subject := Subject(r.Prior.Subscription)
	subject.WaivedOnProvider = !r.Replaced
	return subject
}

// propose gives the steps of the removal, and its findings. With one side lost, it fails unless the other is the primary.
func (r Removal) propose(s *snapshot) ([]diff.SideStep, []check.Finding, error) {
	if s.Subscriber == nil {
		if s.Publisher.Gate() != ir.GateOpen {
			return nil, nil, reconcile.WithAdvice(onSide(ir.SubscriberSide, s.unreachable), "The subscriber is the primary. If it is gone for good, fail over to the publisher first.")
		}
		return diff.RemoveFromPublisher(s.Publisher, r.Prior.Stem()), []check.Finding{switchovercheck.LostSubscriber(s.unreachable)}, nil
	}
	if s.unreachable != nil {
		if s.Subscriber.Gate() != ir.GateOpen {
			return nil, nil, reconcile.WithAdvice(onSide(ir.PublisherSide, s.unreachable),
				"The publisher is the primary, and its fence can be removed only there. If it is gone for good, run terraform state rm, and on the subscriber:\n\n"+
					check.Indent(sqlgen.LiftFenceOf(s.Subscriber.Fence.Record, r.Prior.Stem())))
		}
		return diff.RemoveFromSubscriber(s.Subscriber, s.Reverse, r.Prior.Stem()), []check.Finding{switchovercheck.FormerPrimaryUnreachable(r.Prior, s.unreachable)}, nil
	}
	steps, checker := diff.RemoveSwitchover(s.Pair, r.Prior), s.checker()
	findings := checker.Rights(steps)
	if leader := s.Leader().Side; leader != r.Prior.Primary {
		findings = append(findings, switchovercheck.StalePrimary(leader))
	}
	if refusal := checker.Replacement(); r.Replaced && len(refusal) > 0 {
		return steps, slices.Concat(findings, refusal), nil
	}
	return steps, slices.Concat(findings, checker.Removal()), nil
}

// PlanRemoval says what a drop leaves. It only reads.
func PlanRemoval(ctx context.Context, c *reconcile.Client, removal Removal) (reconcile.Plan, error) {
	if c.Offline() {
		return reconcile.Plan{Incomplete: true}, nil
	}
	s, err := readEitherSide(ctx, c, removal.Prior)
	if err != nil || !s.exists() {
		return reconcile.Plan{}, reconcile.UnlessNoDatabase(err)
	}
	steps, findings, err := removal.propose(s)
	return reconcile.Plan{Reports: c.Reports(removal.Subject(), findings, removal.Waivers), SQL: sqlgen.SideScript(steps)}, err
}

// Remove drops a switchover.
func Remove(ctx context.Context, c *reconcile.Client, removal Removal) error {
	s, err := readEitherSide(ctx, c, removal.Prior)
	if err != nil || !s.exists() {
		return reconcile.UnlessNoDatabase(err)
	}
	steps, findings, err := removal.propose(s)
	if err != nil {
		return err
	}
	if err := c.Refuse(removal.Subject(), findings, removal.Waivers); err != nil {
		return err
	}
	return newRunner(s, removal.Waivers).run(ctx, steps)
}
