package switchover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// Result is what an apply has done, even one that failed.
type Result struct {
	Primary ir.Side
	// Pause is how long a switch has stopped writes. It is zero if there was none.
	Pause      time.Duration
	FailedOver bool
	// Live is set after a failure, if the servers can be read.
	Live *Live
}

// Apply puts the fences and the streams in order, and then switches if the other side is to be the primary.
func Apply(ctx context.Context, c *reconcile.Client, change Change) (Result, error) {
	a := &applyRun{Change: change, client: c}
	err := a.run(ctx)
	if err == nil {
		a.result.Primary = a.Desired.Primary
		return a.result, nil
	}
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	s, readErr := readEitherSide(ctx, c, change.Desired)
	if readErr != nil {
		return a.result, err
	}
	// A create that fails leaves no state, so nothing would ever remove its fences.
	if a.installs && s.unreachable == nil && s.Leader() == s.Publisher && s.Follower().Gate() != ir.GatePaused {
		if removeErr := newRunner(s, nil).run(ctx, diff.RemoveSwitchover(s.Pair, change.Desired)); removeErr != nil {
			err = reconcile.WithAdvice(err, "Some of the fence is in place. The next apply goes on from there.")
		}
	}
	a.result.Live = s.live()
	return a.result, err
}

// applyRun is one call of Apply.
type applyRun struct {
	Change
	client *reconcile.Client
	// installs is set once a create has begun to install fences, where neither side had any.
	installs bool
	result   Result
}

func (a *applyRun) refuse(findings []check.Finding) error {
	return a.client.Refuse(Subject(a.Desired.Subscription), check.Distinct(findings), a.Waivers)
}

func (a *applyRun) warn(findings []check.Finding) {
	a.Warn(a.client.Reports(Subject(a.Desired.Subscription), findings, a.Waivers))
}

func (a *applyRun) run(ctx context.Context) error {
	s, err := readEitherSide(ctx, a.client, a.Desired)
	if err != nil {
		return err
	}
	a.Change = a.completed(s)
	switch {
	case s.lacksSubscription():
		return a.refuse([]check.Finding{switchovercheck.NoSubscription(a.Desired.Subscription, s.subscriptions)})
	case s.unreachable != nil:
		return a.runWithOneSide(ctx, s)
	case s.ReturnedUnfenced():
		return a.runAfterReturn(ctx, s)
	}
	return a.runWithBothSides(ctx, s)
}

func (a *applyRun) runWithBothSides(ctx context.Context, s *snapshot) (err error) {
	switch {
	case a.isTaken(s):
		return &reconcile.NameTakenError{}
	case a.PriorPrimary == a.Desired.Primary && s.Leader().Side != a.Desired.Primary:
		return a.refuse([]check.Finding{switchovercheck.StalePrimary(s.Leader().Side)})
	}

	a.Change = a.keepingReverseStream(s)

	// A switch that was killed has left the primary paused. It is opened before any check, so that no refusal keeps it closed.
	if leader := s.Leader(); leader.Gate() == ir.GatePaused && !s.GatesConflict() {
		if s, err = a.runAndRead(ctx, s, diff.Gates(s.Pair, a.Desired)); err != nil {
			return err
		}
		return reconcile.RefusedAfter(a.orderAndSwitch(ctx, s), fmt.Sprintf("The %s takes writes again, and the rest of the apply was refused.", leader.Side))
	}
	return a.orderAndSwitch(ctx, s)
}

// runAndRead runs the steps, and gives a new snapshot if there were any.
func (a *applyRun) runAndRead(ctx context.Context, s *snapshot, steps []diff.SideStep) (*snapshot, error) {
	if len(steps) == 0 {
		return s, nil
	}
	if err := newRunner(s, a.Waivers).run(ctx, steps); err != nil {
		return nil, err
	}
	return readBothSides(ctx, a.client, a.Desired)
}

func (a *applyRun) orderAndSwitch(ctx context.Context, s *snapshot) error {
	steps, switches := diff.FencesAndStreams(s.Pair, a.Desired, a.Reconnect), s.Leader().Side != a.Desired.Primary
	findings, err := s.checkFencesAndStreams(ctx, steps)
	if err != nil {
		return err
	}
	if err := a.refuse(findings); err != nil {
		return err
	}
	if a.Desired.Reverse != nil && a.Reconnect {
		if err := s.tryReverseLogin(ctx); err != nil {
			return onSide(ir.PublisherSide, err)
		}
	}
	a.installs = a.PriorPrimary == "" && !s.exists()
	ordered, err := a.runAndRead(ctx, s, steps)
	if err != nil {
		return err
	}
	if left := diff.FencesAndStreams(ordered.Pair, a.Desired, false); len(steps) > 0 && slices.ContainsFunc(left, writesGate) {
		return fmt.Errorf("the servers accepted the change but hold something else; a concurrent change may be the cause. Still to do: %v", switchovercheck.Pending(left))
	}
	if !switches {
		a.result.FailedOver = ordered.FailedOver()
		a.warn(ordered.checkLeftOut(ctx))
		return nil
	}
	err = a.switchOver(ctx, ordered)
	if len(steps) > 0 && !a.installs {
		return reconcile.RefusedAfter(err, "The fences and streams were put in order, and the switch was refused.")
	}
	return err
}

func writesGate(step diff.SideStep) bool {
	_, writes := step.Step.(diff.SetGate)
	return writes
}

// switchOver moves the primary. The fences and the streams must be in order already.
func (a *applyRun) switchOver(ctx context.Context, s *snapshot) error {
	leader := s.Leader().Side
	if leader == a.Desired.Primary {
		return errOtherRun
	}
	findings, err := s.checkSwitch(ctx, a.Waivers)
	if err != nil {
		return err
	}
	if err := a.refuse(findings); err != nil {
		return err
	}

	steps, r := diff.SwitchTo(s.Pair, a.Desired), newRunner(s, a.Waivers)
	tflog.Info(ctx, "Getting ready to switch, while writes go on", map[string]any{"from": leader})
	err = s.checkRows(ctx, a.Change)
	if err == nil {
		err = s.analyzeFollower(ctx)
	}
	if err == nil {
		err = r.run(ctx, steps.Prepare)
	}
	if err == nil {
		tflog.Info(ctx, "Pausing writes", map[string]any{"on": leader, "max_pause": a.Desired.MaxPause.String()})
		err = r.pause(ctx, steps.Pause)
	}
	if errors.Is(err, errUndecided) || errors.Is(err, errOtherRun) {
		return err
	} else if err != nil {
		return a.undo(ctx, leader, err)
	}
	a.result.Pause = r.paused
	if err := r.run(ctx, steps.Finish); err != nil {
		return reconcile.WithAdvice(err, fmt.Sprintf("The %s is the primary now, and takes writes. The %s is fenced, and does not follow it yet; no change is lost meanwhile. Apply again to finish.",
			leader.Other(), leader))
	}
	return nil
}

// undo removes what a failed switch had prepared, since the new slot would hold WAL. It adds the outcome to failure.
func (a *applyRun) undo(ctx context.Context, leader ir.Side, failure error) error {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	outcome := fmt.Sprintf("There was no switch: the %s is still the primary, and takes writes.", leader)
	s, err := readBothSides(ctx, a.client, a.Desired)
	// If the primary is paused now, another run is switching, and needs what has been prepared.
	if err == nil && s.Leader().Side == leader && s.Leader().Gate() == ir.GateOpen {
		err = newRunner(s, nil).run(ctx, diff.UndoPreparation(s.Pair, a.Desired))
	}
	if err != nil {
		outcome = fmt.Sprintf("There was no switch: the %s is still the primary, and any pause there ends by itself within max_pause.", leader)
		outcome += fmt.Sprintf(" A slot may be left on the %s, holding WAL until the next apply.", leader.Other())
	}
	if _, refused := errors.AsType[*reconcile.RefusedError](failure); refused {
		return reconcile.RefusedAfter(failure, outcome)
	}
	return reconcile.WithAdvice(failure, outcome)
}
