package switchover

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Change asks for a switchover to be created or changed.
type Change struct {
	// Desired has no Primary in a create that leaves it to the servers.
	Desired *ir.Switchover
	// PriorPrimary is the primary that Terraform last read, and is empty for a create.
	PriorPrimary ir.Side
	// Reconnect is set where the reverse stream's connection has changed.
	Reconnect bool
	Waivers   check.Waivers
	// Partial marks a plan with unknown values, which Desired leaves out.
	Partial bool
	// Warn receives the warnings that only an apply can find. A plan does not call it.
	Warn func([]check.Report)
}

// completed fills in what Desired takes from the servers and from the waivers.
func (change Change) completed(s *snapshot) Change {
	desired := *change.Desired
	if desired.Primary == "" {
		desired.Primary = s.primary()
	}
	desired.AcceptsGap = s.client.Waives(Subject(desired.Subscription), check.Finding{Code: check.ChangesMissed}, change.Waivers)
	change.Desired, s.desired = &desired, &desired
	return change
}

// isTaken reports whether a create would switch back what another Terraform state, or a lost one, has switched over. Any
// other create goes on from the fences that it finds, since a create that was killed leaves no state.
func (change Change) isTaken(s *snapshot) bool {
	return change.PriorPrimary == "" && s.Subscriber.Fence.Record.KeepsSubscriptionDisabled() && change.Desired.Primary == ir.PublisherSide
}

// keepingReverseStream lets a switch back to the publisher wait for the running reverse stream, even if the same change
// removes reverse_conninfo. The switch drops that stream anyway.
func (change Change) keepingReverseStream(s *snapshot) Change {
	if change.Desired.Reverse == nil && change.Desired.Primary == ir.PublisherSide && s.Leader() == s.Subscriber && s.HasStream() {
		kept := *change.Desired
		kept.Reverse = ir.ConnInfo{}
		change.Desired, change.Reconnect, s.desired = &kept, false, &kept
	}
	return change
}

// Planned is what a create or a change would do.
type Planned struct {
	reconcile.Plan
	// Changes is set if the plan has any step.
	Changes bool
	// Primary is the side that will take writes. It is empty if it is left to servers that cannot be read yet.
	Primary ir.Side
}

// Plan also checks whether a switch would succeed, even if the change makes none. It only reads.
func Plan(ctx context.Context, c *reconcile.Client, change Change) (Planned, error) {
	unknown, desired := Planned{Plan: reconcile.Plan{Incomplete: true}, Primary: change.Desired.Primary}, change.Desired
	if c.Offline() || change.Partial || desired.Database == "" {
		return unknown, nil
	}
	if cluster, err := c.Publishers.Find(desired.Publisher); cluster == nil {
		return unknown, err
	}
	s, err := snapshotForPlan(ctx, c, desired)
	if err != nil {
		return unknown, reconcile.UnlessNoDatabase(err)
	}
	change = change.completed(s)
	unknown.Primary = change.Desired.Primary
	subject := Subject(desired.Subscription)
	switch {
	case s.lacksSubscription():
		// The same run may create the subscription, so only a name that looks mistyped is reported.
		if len(check.Mistyped(ir.Names{desired.Subscription}, s.subscriptions)) > 0 {
			missing := switchovercheck.NoSubscription(desired.Subscription, s.subscriptions)
			missing.Verdict = check.RefusesApplyWaivableInPlan
			unknown.Reports = c.Reports(subject, []check.Finding{missing}, change.Waivers)
		}
		return unknown, nil
	case s.unreachable != nil:
		return s.planWithOneSide(change), nil
	case change.isTaken(s):
		return Planned{Plan: reconcile.Plan{Taken: &reconcile.NameTakenError{}}}, nil
	}

	change = change.keepingReverseStream(s)
	desired = change.Desired
	steps := diff.FencesAndStreams(s.Pair, desired, change.Reconnect)
	findings, err := s.checkFencesAndStreams(ctx, steps)
	if err != nil {
		return unknown, err
	}
	findings = append(findings, s.checkLeftOut(ctx)...)
	switches := s.Leader().Side != desired.Primary
	ofSwitch, err := s.predictSwitch(ctx, switches, change.Waivers)
	if err != nil {
		return unknown, err
	}
	if switches {
		steps = append(steps, diff.SwitchTo(s.Pair, desired).All()...)
	}
	return Planned{
		Plan:    reconcile.Plan{Reports: c.Reports(subject, check.Distinct(append(findings, ofSwitch...)), change.Waivers), SQL: sqlgen.SideScript(steps)},
		Changes: len(steps) > 0, Primary: desired.Primary,
	}, nil
}

// snapshotForPlan takes the refresh's snapshot, if there is one of the same publisher.
func snapshotForPlan(ctx context.Context, c *reconcile.Client, desired *ir.Switchover) (s *snapshot, err error) {
	s = reconcile.TakeReading[snapshot](c, desired.Database, desired.Subscription)
	if s == nil || s.desired.Publisher != desired.Publisher {
		s, err = readEitherSide(ctx, c, desired)
	}
	if err != nil {
		return nil, err
	}
	s.desired, s.planning = desired, true
	return s, nil
}

// predictSwitch finds what would refuse or delay a switch, which only warns unless the change switches. It says nothing
// of a switch back to the publisher that is neither asked for nor provided for with reverse_conninfo.
func (s *snapshot) predictSwitch(ctx context.Context, switches bool, waivers check.Waivers) ([]check.Finding, error) {
	if !switches && s.Leader() == s.Subscriber && s.desired.Reverse == nil {
		return nil, nil
	}
	// The stream of an unfinished switch is not running yet, and a failover has left none.
	if s.Follower().Gate() == ir.GatePaused || !switches && s.FailedOver() {
		return nil, nil
	}
	// Under fail_on, any finding would stop the apply that opens the leader again. That apply checks the switch afterwards.
	if s.Leader().Fence.Record.ClosedForGood() {
		return nil, nil
	}
	findings, err := s.afterPlannedRefresh().checkSwitch(ctx, waivers)
	if err != nil {
		return nil, err
	}
	delays, err := s.checkDelays(ctx)
	if !switches {
		findings = check.WithVerdict(check.Warns, findings)
	} else if s.Leader() == s.Publisher {
		gaps := stream.PlannedRestoreGaps(s.client).Get(s.desired.Database, s.desired.Subscription)
		findings = append(findings, switchovercheck.AfterRestore(gaps)...)
	}
	return slices.Concat(findings, delays), err
}
