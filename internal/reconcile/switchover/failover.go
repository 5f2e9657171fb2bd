package switchover

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
	"terraform-provider-postgresql/internal/sqlgen"
)

// readEitherSide is readSnapshot, but does without a subscriber that is lost, if the publisher's record allows for that.
func readEitherSide(ctx context.Context, c *reconcile.Client, desired *ir.Switchover) (s *snapshot, err error) {
	err = c.LostServer(desired.Database)
	if err == nil {
		s, err = readSnapshot(ctx, c, desired)
	}
	if !pg.IsUnreachable(err) {
		return s, err
	}
	alone := &snapshot{Pair: &ir.Pair{}, desired: desired, client: c, unreachable: err}
	if readErr := alone.readPublisherAlone(ctx); readErr != nil || !alone.Publisher.Fence.Record.OutlivesSubscriber() {
		return nil, err
	}
	return alone, nil
}

func (s *snapshot) readPublisherAlone(ctx context.Context) error {
	publisher := stream.Publisher{Client: s.client, Entry: s.desired.Publisher, RecordedDatabase: s.desired.Database}
	database, err := publisher.FindByEntry()
	if err != nil {
		return err
	}
	s.databases = map[ir.Side]stream.Database{ir.PublisherSide: database}
	var record ir.FenceRecord
	if err := database.Query(ctx, catalog.ReadFenceRecord(s.desired.Stem(), ir.PublisherSide, &record)); err != nil {
		return err
	}
	s.Publisher, err = s.readEnd(ctx, ir.PublisherSide, s.desired.ReverseName(), record.Slot, func(ir.Major) []pg.Statement { return nil })
	return err
}

// survivor gives the side that has a fence while the other is lost, or nil. A server that refuses a login is not lost.
func (s *snapshot) survivor() *ir.End {
	end := cmp.Or(s.Subscriber, s.Publisher)
	if lost := pg.IsUnreachable(s.unreachable) || reconcile.IsNoDatabase(s.unreachable); !lost || end.Gate() == "" {
		return nil
	}
	return end
}

// failsOver reports whether the change asks for the survivor, while the lost side is or may be the primary.
func (change Change) failsOver(survivor *ir.End) bool {
	if survivor == nil || change.Desired.Primary != survivor.Side {
		return false
	}
	record := survivor.Fence.Record
	staysClosed := record.Gate != ir.GateOpen && record.Until == 0
	return staysClosed || change.PriorPrimary == survivor.Side.Other() && record.FailedOver == 0
}

func (s *snapshot) planWithOneSide(change Change) Planned {
	subject, survivor := Subject(s.desired.Subscription), s.survivor()
	if !change.failsOver(survivor) {
		finding := switchovercheck.PublisherUnreachable(s.unreachable)
		if survivor != nil && (s.Subscriber == nil || survivor.Fence.Record.FailedOver != 0) {
			finding = switchovercheck.SideAway(survivor, s.unreachable)
		}
		return Planned{Plan: reconcile.Plan{Incomplete: true, Reports: s.client.Reports(subject, []check.Finding{finding}, change.Waivers)}, Primary: s.desired.Primary}
	}
	steps := diff.FailOver(survivor, s.desired)
	findings := switchovercheck.Failover(survivor, s.desired, s.unreachable, false)
	return Planned{Plan: reconcile.Plan{Reports: s.client.Reports(subject, findings, change.Waivers), SQL: sqlgen.SideScript(steps)}, Changes: true, Primary: s.desired.Primary}
}

func (a *applyRun) runWithOneSide(ctx context.Context, s *snapshot) error {
	survivor := s.survivor()
	if !a.failsOver(survivor) {
		// After a failover, whatever else has changed waits for the other side's return.
		if survivor != nil && survivor.Fence.Record.FailedOver != 0 && survivor.Side == a.Desired.Primary {
			a.result.FailedOver = true
			return nil
		}
		return onSide(cmp.Or(s.Subscriber, s.Publisher).Side.Other(), s.unreachable)
	}
	at := s.databases[survivor.Side]
	if err := a.refuse(switchovercheck.Failover(survivor, s.desired, s.unreachable, false)); err != nil {
		return err
	}
	receives, err := keepsReceiving(ctx, at, survivor)
	if err != nil {
		return onSide(survivor.Side, err)
	}
	if err := a.refuse(switchovercheck.Failover(survivor, s.desired, s.unreachable, receives)); err != nil {
		return err
	}
	uses, err := readSequenceUses(ctx, at, cmp.Or(survivor.Incoming, &ir.Subscription{}).Name)
	if err != nil {
		return onSide(survivor.Side, err)
	}
	if err := newRunner(s, a.Waivers).run(ctx, diff.FailOver(survivor, s.desired)); err != nil {
		return err
	}
	a.result.FailedOver = true
	a.warn(switchovercheck.AfterFailover(survivor, uses))
	return nil
}

// keepsReceiving lets the survivor apply what has reached it. It reports true if its subscription gets more after that,
// since the primary is then alive and taking writes, and only Terraform cannot reach it.
func keepsReceiving(ctx context.Context, at stream.Database, survivor *ir.End) (bool, error) {
	const looks, looksAtBacklog, between = 14, 4, 500 * time.Millisecond
	last, receives := survivor.Status, false
	for look := range looks {
		if last.Worker == 0 {
			return false, nil
		}
		if err := pg.Sleep(ctx, between); err != nil {
			return false, err
		}
		now, err := at.ReadStatus(ctx, survivor.Incoming.Name)
		if err != nil {
			return false, err
		}
		// A worker that has just started has no position.
		if now.Worker == last.Worker && last.Position != "" && now.Position != last.Position && look >= looksAtBacklog {
			receives = true
		}
		last = now
	}
	return receives && last.Worker != 0, nil
}

// endWorkers leaves a worker that the role may not end to the wait that follows.
func endWorkers(ctx context.Context, at stream.Database, subscription ir.Name) error {
	err := at.Query(ctx, pg.Statement{SQL: sqlgen.EndWorkers(subscription)})
	if pg.State(err) == pgerrcode.InsufficientPrivilege {
		return nil
	}
	return err
}

func (r *runner) openAlone(ctx context.Context, step diff.OpenAlone) error {
	return r.writeGate(ctx, r.databases[step.Open.Record.Side], gateWrite{
		SetGate:  step.Open,
		complete: func(record *ir.FenceRecord, now ir.Instant) { record.FailedOver = now },
	})
}

// runAfterReturn closes the side that a failover has left out before any check, so that no refusal keeps both sides open.
func (a *applyRun) runAfterReturn(ctx context.Context, s *snapshot) error {
	if err := a.refuse(s.checker().Strangers()); err != nil {
		return err
	}
	// Its slot is not given up before the user has seen what that holds.
	a.Desired.AcceptsGap = false
	returned := s.Follower()
	if err := newRunner(s, a.Waivers).run(ctx, diff.FenceReturned(s.Pair, a.Desired)); err != nil {
		return err
	}
	if _, err := s.writersOf(returned).Await(ctx, stream.WriterWait{Patience: a.Desired.MaxPause, Hurry: true}); err != nil {
		return onSide(returned.Side, err)
	}
	// The slot shows only what has been flushed.
	if _, err := s.databases[returned.Side].EmitMark(ctx); err != nil {
		return onSide(returned.Side, err)
	}
	s, err := readBothSides(ctx, a.client, a.Desired)
	if err != nil {
		return err
	}
	return reconcile.RefusedAfter(a.runWithBothSides(ctx, s), fmt.Sprintf("The %s is fenced now, and the rest of the apply was refused.", returned.Side))
}

// checkLeftOut says what the side that a failover has left out alone holds. Its slot has kept what it never sent.
func (s *snapshot) checkLeftOut(ctx context.Context) []check.Finding {
	// Until that side is fenced its changes are not final, and fail_on must not stop the plan that fences it.
	if !s.LeavesFollowerOut(s.desired) || s.ReturnedUnfenced() {
		return nil
	}
	leader, follower := s.Leader(), s.Follower()
	if follower.Slot == nil || leader.Incoming == nil {
		return s.checker().LeftOut(switchovercheck.Unsent{})
	}
	var unsent switchovercheck.Unsent
	applied, err := s.databases[leader.Side].ReadOrigin(ctx, leader.Incoming.Name)
	if err == nil {
		const timeLimit = 20 * time.Second
		limited, cancel := context.WithTimeout(ctx, timeLimit)
		defer cancel()
		subscription := *leader.Incoming
		subscription.Slot = follower.Slot.Name
		changes := catalog.SlotChanges{Subscription: &subscription, Applied: applied}
		err = s.databases[follower.Side].Query(limited, changes.ReadTally(follower.Facts.Server.Major, &unsent.Tally))
	}
	unsent.Known, unsent.Exact = err == nil, applied != ""
	return s.checker().LeftOut(unsent)
}
