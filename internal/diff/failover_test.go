package diff

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

// At any step of a switch either side may be lost, and come back after a failover to the other.
func TestAFailoverAtAnyStepOfASwitch(t *testing.T) {
	forEachInterruptedSwitch(t, func(t *testing.T, c interruptedSwitch) {
		for _, side := range []ir.Side{ir.PublisherSide, ir.SubscriberSide} {
			s := c.start(t)
			survivor, lost := s.End(side), s.End(side.Other())
			if survivor.Gate() == ir.GateOpen {
				continue
			}
			for _, step := range FailOver(survivor, s.desired) {
				s.apply(survivor, step.Step)
			}
			if s.Leader() != survivor || s.GatesConflict() {
				t.Fatalf("after a failover to the %s, the records do not name it as the primary", side)
			}

			s.run(FenceReturned(s.Pair, s.desired))
			if takesWrites(lost) || s.streamsInto(survivor) {
				t.Errorf("the %s is not fenced, or its changes still flow", lost.Side)
			}
			if lost == s.Subscriber && !s.Follows() && !lost.Fence.Record.HoldsSubscription() {
				t.Error("the subscription's resource could enable it")
			}

			s.desired.AcceptsGap = true
			s.run(s.repairSteps())
			if side == ir.PublisherSide {
				s.Subscriber.Incoming.Enabled = true
			}
			s.wantInOrder(side)
		}
	})
}

func TestOnlyAWaiverTakesBackASideThatAFailoverLeftOut(t *testing.T) {
	s := withPrimary(t, ir.PublisherSide, reverseConnection)
	steps := FailOver(s.Subscriber, s.desired)
	wantSideSteps(t, steps, "subscriber: disable subscription", "subscriber: end workers", "subscriber: wait for workers", "subscriber: pass rows", "subscriber: open alone")
	for _, step := range steps {
		s.apply(s.Subscriber, step.Step)
	}
	wantSideSteps(t, s.repairSteps(), "publisher: gate closed")
	s.run(s.repairSteps())
	wantSideSteps(t, s.repairSteps())
	if s.Publisher.Slot == nil {
		t.Error("the slot that shows what the publisher alone holds is gone")
	}
}

func TestMoveClientsLeavesOnlyTheFencedSideReadOnly(t *testing.T) {
	for _, from := range []ir.Side{ir.PublisherSide, ir.SubscriberSide} {
		start := func(t *testing.T) servers {
			s := withPrimary(t, from, reverseConnection)
			s.desired.MoveClients = true
			s.run(s.repairSteps())
			return s
		}
		steps := start(t).switchSteps().All()
		for done := range len(steps) + 1 {
			t.Run(fmt.Sprintf("from the %s, %d steps", from, done), func(t *testing.T) {
				s := start(t)
				s.run(steps[:done])
				if leader := s.Leader(); leader.Fence.Record.Until != 0 && leader.Clients.ReadOnly {
					t.Error("the primary would stay read-only after the deadline of its pause")
				}
				primary := s.Leader().Side
				s.run(s.repairSteps())
				s.wantInOrder(primary)
			})
		}
	}
}
