package switchover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// Apply puts the pair in order, and switches if the other side is to be the primary. After a failure it gives what the
// servers hold, if that can be read.
func Apply(ctx context.Context, c *reconcile.Client, change Change) (*Live, error) {
	a := &application{Change: change, client: c}
	err := a.run(ctx)
	if err == nil {
		return nil, nil
	}
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	s, readErr := readSurvey(ctx, c, change.Desired)
	if readErr != nil {
		return nil, err
	}
	// A create that fails leaves no state, so nothing would ever remove its fences.
	if a.installs && s.unreachable == nil && s.Leader() == s.Publisher && s.Follower().Gate() != ir.GatePaused {
		if removeErr := newExecutor(s, nil).run(ctx, diff.Dismantle(s.Pair, change.Desired)); removeErr != nil {
			err = reconcile.WithAdvice(err, "Some of the fence is in place. The next apply goes on from there.")
		}
	}
	return s.live(), err
}

// application is one apply.
type application struct {
	Change
	client *reconcile.Client
	// installs is set once a create has begun to change sides that had no fence.
	installs bool
}

func (a *application) refuse(findings []check.Finding) error {
	return a.client.Refuse(Subject(a.Desired.Subscription), check.Distinct(findings), a.Waivers)
}

func (a *application) run(ctx context.Context) error {
	s, err := readSurvey(ctx, a.client, a.Desired)
	switch {
	case err != nil:
		return err
	case s.Subscriber.Incoming == nil && !s.Subscriber.Fence.Exists():
		return a.refuse([]check.Finding{switchovercheck.NoSubscription(a.Desired.Subscription, s.subscriptions)})
	case s.unreachable != nil:
		return located(ir.PublisherSide, s.unreachable)
	case a.isTaken(s):
		return &reconcile.NameTakenError{}
	case a.PriorPrimary == a.Desired.Primary && s.Leader().Side != a.Desired.Primary:
		return a.refuse([]check.Finding{switchovercheck.StalePrimary(s.Leader().Side)})
	}

	a.Change = a.keepingWayBack(s)

	// Nothing that refuses a change may keep the application from writing.
	if leader := s.Leader(); leader.Gate() == ir.GatePaused && !s.Disputed() {
		if s, err = a.runAndRead(ctx, s, diff.Gates(s.Pair, a.Desired)); err != nil {
			return err
		}
		return reconcile.RefusedAfter(a.settleAndSwitch(ctx, s), fmt.Sprintf("The %s takes writes again, and the rest of the apply was refused.", leader.Side))
	}
	return a.settleAndSwitch(ctx, s)
}

func (a *application) runAndRead(ctx context.Context, s *survey, steps []diff.SideStep) (*survey, error) {
	if len(steps) == 0 {
		return s, nil
	}
	if err := newExecutor(s, a.Waivers).run(ctx, steps); err != nil {
		return nil, err
	}
	return readWhole(ctx, a.client, a.Desired)
}

func (a *application) settleAndSwitch(ctx context.Context, s *survey) error {
	steps, switches := diff.Settle(s.Pair, a.Desired, a.Reconnect), s.Leader().Side != a.Desired.Primary
	findings, err := s.checkSettling(ctx, steps)
	if err != nil {
		return err
	}
	if err := a.refuse(findings); err != nil {
		return err
	}
	if a.Desired.Reverse != nil && a.Reconnect {
		if err := s.tryReverse(ctx); err != nil {
			return located(ir.PublisherSide, err)
		}
	}
	a.installs = a.PriorPrimary == "" && !s.exists()
	settled, err := a.runAndRead(ctx, s, steps)
	if err != nil {
		return err
	}
	if left := diff.Settle(settled.Pair, a.Desired, false); len(steps) > 0 && slices.ContainsFunc(left, writesGate) {
		return fmt.Errorf("the servers accepted the change but hold something else; a concurrent change may be the cause. Still to do: %v", switchovercheck.Pending(left))
	}
	if !switches {
		return nil
	}
	err = a.switchOver(ctx, settled)
	if len(steps) > 0 && !a.installs {
		return reconcile.RefusedAfter(err, "The fences and streams were put in order, and the switch was refused.")
	}
	return err
}

func writesGate(step diff.SideStep) bool {
	_, writes := step.Step.(diff.SetGate)
	return writes
}

// switchOver is for a pair that is settled.
func (a *application) switchOver(ctx context.Context, s *survey) error {
	leader := s.Leader().Side
	if leader == a.Desired.Primary {
		return errOtherRun
	}
	findings, err := s.checkSwitch(ctx)
	if err != nil {
		return err
	}
	if err := a.refuse(findings); err != nil {
		return err
	}

	steps, e := diff.SwitchTo(s.Pair, a.Desired), newExecutor(s, a.Waivers)
	tflog.Info(ctx, "Getting ready to switch, while writes go on", map[string]any{"from": leader})
	err = e.run(ctx, steps.Prepare)
	if err == nil {
		tflog.Info(ctx, "Pausing writes", map[string]any{"on": leader, "max_pause": a.Desired.MaxPause.String()})
		err = e.pause(ctx, steps.Pause)
	}
	if errors.Is(err, errUndecided) || errors.Is(err, errOtherRun) {
		return err
	} else if err != nil {
		return a.undo(ctx, leader, err)
	}
	if err := e.run(ctx, steps.Finish); err != nil {
		return reconcile.WithAdvice(err, fmt.Sprintf("The %s is the primary now, and takes writes. The %s is fenced, and does not follow it yet; no change is lost meanwhile. Apply again to finish.",
			leader.Other(), leader))
	}
	return nil
}

// undo removes what a switch had got ready, since its slot would hold WAL.
func (a *application) undo(ctx context.Context, leader ir.Side, failure error) error {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	outcome := fmt.Sprintf("There was no switch: the %s is still the primary, and takes writes.", leader)
	s, err := readWhole(ctx, a.client, a.Desired)
	// A pause that is not this run's is another's to end.
	if err == nil && s.Leader().Side == leader && s.Leader().Gate() == ir.GateOpen {
		err = newExecutor(s, nil).run(ctx, diff.Tidy(s.Pair, a.Desired))
	}
	if err != nil {
		outcome += fmt.Sprintf(" A slot may be left on the %s, holding WAL until the next apply.", leader.Other())
	}
	if _, refused := errors.AsType[*reconcile.RefusedError](failure); refused {
		return reconcile.RefusedAfter(failure, outcome)
	}
	return reconcile.WithAdvice(failure, outcome)
}
