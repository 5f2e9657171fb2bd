package diff

import (
	gocmp "cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-postgresql/internal/ir"
)

var reverseConnection = ir.ConnInfo{"host": "new"}

func wantSideSteps(t *testing.T, steps []SideStep, want ...string) {
	t.Helper()
	var got []string
	for _, step := range steps {
		got = append(got, describeStep(step))
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("-want +got:\n%s", difference)
	}
}

// wantInOrder checks that only the primary takes writes, that the other side follows it if it can, and that no slot is left unread.
func (s servers) wantInOrder(primary ir.Side) {
	s.t.Helper()
	open, closed := s.End(primary), s.End(primary.Other())
	follows := primary == ir.PublisherSide || s.desired.Reverse != nil
	switch {
	case open.Gate() != ir.GateOpen || closed.Gate() != ir.GateClosed || takesWrites(closed):
		s.t.Errorf("the %s is %s and the %s is %s", open.Side, open.Gate(), closed.Side, closed.Gate())
	case s.streamsInto(closed) != follows:
		s.t.Errorf("the %s follows: %t, want %t", closed.Side, !follows, follows)
	case open.Incoming != nil && open.Incoming.Enabled:
		s.t.Errorf("the subscription into the %s is enabled", open.Side)
	case closed.Slot != nil || open.Slot != nil && !follows || closed.Staged != nil || open.Staged != nil:
		s.t.Error("a slot that nothing reads holds WAL")
	}
	if open.Clients.ReadOnly || closed.Clients.ReadOnly != s.desired.MoveClients {
		s.t.Errorf("read-only by default: the primary %t, the other side %t", open.Clients.ReadOnly, closed.Clients.ReadOnly)
	}
	wantSideSteps(s.t, s.repairSteps())
}

func TestFirstSetUpOfASwitchover(t *testing.T) {
	s := subscribed(t, reverseConnection)
	steps := s.repairSteps()
	wantSideSteps(t, steps,
		"subscriber: create schema", "subscriber: gate closed",
		"publisher: create schema", "publisher: gate open",
		"subscriber: create event trigger", "subscriber: create triggers",
		"publisher: create event trigger", "publisher: create triggers")

	for done := range len(steps) + 1 {
		t.Run(fmt.Sprintf("killed after %d steps", done), func(t *testing.T) {
			s := subscribed(t, reverseConnection)
			s.run(steps[:done])
			if !takesWrites(s.Publisher) {
				t.Error("the publisher refuses writes")
			}
			s.run(s.repairSteps())
			s.wantInOrder(ir.PublisherSide)
		})
	}
}

func TestStepsOfASwitch(t *testing.T) {
	for _, c := range []struct {
		name                   string
		from                   ir.Side
		reverse                ir.ConnInfo
		prepare, pause, finish []string
	}{
		{
			name: "to the subscriber", from: ir.PublisherSide,
			prepare: []string{
				"publisher: wait for the stream", "subscriber: gate closed, preparing", "publisher: check again", "publisher: wait for long writers", "publisher: wait for the stream",
			},
			pause: []string{
				"publisher: gate paused", "publisher: wait for writers", "publisher: wait for the stream",
				"subscriber: copy sequences", "publisher: close for good", "subscriber: gate open and disable subscription",
			},
			finish: []string{"publisher: drop slot", "publisher: gate closed"},
		},
		{
			name: "to the subscriber with a reverse stream", from: ir.PublisherSide, reverse: reverseConnection,
			prepare: []string{
				"publisher: wait for the stream", "subscriber: gate closed, preparing",
				"subscriber: create publication", "subscriber: stage slot", "publisher: create subscription",
				"publisher: check again", "publisher: wait for long writers", "publisher: wait for the stream",
			},
			pause: []string{
				"publisher: gate paused", "publisher: wait for writers", "publisher: wait for the stream",
				"subscriber: copy sequences", "publisher: close for good", "subscriber: gate open and disable subscription",
			},
			finish: []string{
				"publisher: drop slot", "subscriber: copy staged slot", "subscriber: drop staged slot",
				"publisher: enable subscription", "publisher: gate closed", "subscriber: wait for the stream",
			},
		},
		{
			name: "back", from: ir.SubscriberSide, reverse: reverseConnection,
			prepare: []string{
				"subscriber: wait for the stream", "publisher: gate closed, preparing", "subscriber: wait for workers", "publisher: stage slot",
				"subscriber: check again", "subscriber: wait for long writers", "subscriber: wait for the stream",
			},
			pause: []string{
				"subscriber: gate paused", "subscriber: wait for writers", "subscriber: wait for the stream",
				"publisher: copy sequences", "subscriber: close for good", "publisher: gate open and disable subscription",
			},
			finish: []string{
				"publisher: disable subscription", "publisher: unset slot_name", "publisher: drop subscription", "subscriber: drop slot", "subscriber: drop publication",
				"publisher: copy staged slot", "publisher: drop staged slot", "subscriber: enable subscription", "subscriber: gate closed", "publisher: wait for the stream",
			},
		},
		{
			name: "back without a reverse stream", from: ir.SubscriberSide,
			prepare: []string{
				"publisher: gate closed, preparing", "subscriber: wait for workers", "publisher: stage slot", "subscriber: check again", "subscriber: wait for long writers",
			},
			pause: []string{
				"subscriber: gate paused", "subscriber: wait for writers", "publisher: copy sequences", "subscriber: close for good", "publisher: gate open alone",
			},
			finish: []string{
				"publisher: copy staged slot", "publisher: drop staged slot", "subscriber: enable subscription", "subscriber: gate closed", "publisher: wait for the stream",
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := withPrimary(t, c.from, c.reverse)
			s.wantInOrder(c.from)
			steps := s.switchSteps()
			wantSideSteps(t, steps.Prepare, c.prepare...)
			wantSideSteps(t, steps.Pause, c.pause...)
			wantSideSteps(t, steps.Finish, c.finish...)
			s.run(steps.All())
			s.wantInOrder(c.from.Other())
		})
	}
}

func TestASwitchBackPreparesTheForwardStreamAgain(t *testing.T) {
	s := withPrimary(t, ir.SubscriberSide, reverseConnection)
	s.Publisher.Slot = &ir.SlotStatus{Slot: ir.Slot{Name: "s"}}
	s.Subscriber.Incoming.Slot, s.Subscriber.Status.Copied = "", nil
	s.Subscriber.Incoming.Options = map[ir.Option]ir.Setting{ir.TwoPhase: ir.On, ir.Failover: ir.On}

	// The slot holds the subscriber's own changes, so it goes before the subscription runs. The new table already has its rows.
	steps := s.switchSteps()
	wantSideSteps(t, steps.Prepare,
		"subscriber: wait for the stream", "publisher: gate closed, preparing", "publisher: drop slot", "subscriber: set slot_name",
		"subscriber: enable subscription", "subscriber: refresh", "subscriber: disable subscription", "subscriber: wait for workers",
		"publisher: stage slot", "subscriber: check again", "subscriber: wait for long writers", "subscriber: wait for the stream")
	s.run(steps.All())
	s.wantInOrder(ir.PublisherSide)
	if difference := cmp.Diff(s.Subscriber.Incoming.Options, s.Publisher.Slot.Options); difference != "" {
		t.Errorf("the new slot lacks the subscription's options: -want +got:\n%s", difference)
	}
}

// interruptedSwitch is a switch of which some steps have run.
type interruptedSwitch struct {
	// start makes a new pair in that state.
	start func(*testing.T) servers
	// primary is the side that has every acknowledged write.
	primary ir.Side
	// paused is set if no side may take writes, and decided once the other side has taken over.
	paused, decided bool
}

// forEachInterruptedSwitch covers every prefix of a switch's steps, in both directions, with and without a reverse stream.
func forEachInterruptedSwitch(t *testing.T, test func(*testing.T, interruptedSwitch)) {
	for _, from := range []ir.Side{ir.PublisherSide, ir.SubscriberSide} {
		for _, reverse := range []ir.ConnInfo{nil, reverseConnection} {
			steps := withPrimary(t, from, reverse).switchSteps()
			for done := range len(steps.All()) + 1 {
				c := interruptedSwitch{primary: from, decided: done >= len(steps.Prepare)+len(steps.Pause)}
				c.paused = done > len(steps.Prepare) && !c.decided
				if c.decided {
					c.primary = from.Other()
				}
				c.start = func(t *testing.T) servers {
					s := withPrimary(t, from, reverse)
					s.run(steps.All()[:done])
					return s
				}
				t.Run(fmt.Sprintf("from the %s, reverse %t, %d steps", from, reverse != nil, done), func(t *testing.T) { test(t, c) })
			}
		}
	}
}

func TestOnlyThePrimaryTakesWritesAtAnyStepOfASwitch(t *testing.T) {
	forEachInterruptedSwitch(t, func(t *testing.T, c interruptedSwitch) {
		s := c.start(t)
		if takesWrites(s.End(c.primary.Other())) || takesWrites(s.End(c.primary)) == c.paused {
			t.Errorf("the publisher is %s and the subscriber %s", s.Publisher.Gate(), s.Subscriber.Gate())
		}
		if leader := s.Leader().Side; leader != c.primary {
			t.Errorf("the records say that the %s is the primary", leader)
		}
	})
}

func TestAnInterruptedSwitchIsUndoneOrFinishedEvenIfThatIsInterruptedToo(t *testing.T) {
	forEachInterruptedSwitch(t, func(t *testing.T, c interruptedSwitch) {
		repair := c.start(t).repairSteps()
		for done := range len(repair) + 1 {
			s := c.start(t)
			// The primary's slot holds the changes that the other side has yet to receive.
			const start = 7
			slot := gocmp.Or(s.End(c.primary).Staged, s.End(c.primary).Slot)
			if slot != nil {
				slot.Restart = start
			}
			s.run(repair[:done])
			s.run(s.repairSteps())
			s.wantInOrder(c.primary)
			if now := s.End(c.primary).Slot; (now == nil) != (slot == nil) || now != nil && now.Restart != start {
				t.Errorf("after %d steps of the repair, the primary's slot was dropped or created anew", done)
			}
			s.run(s.switchSteps().All())
			s.wantInOrder(c.primary.Other())
		}
	})
}

func TestAFailedSwitchIsUndoneWithoutWaiting(t *testing.T) {
	forEachInterruptedSwitch(t, func(t *testing.T, c interruptedSwitch) {
		if c.decided {
			return
		}
		s := c.start(t)
		steps := s.undoSteps()
		if slices.ContainsFunc(steps, waitsForStream) {
			t.Error("it waits for the stream, which may be why the switch failed")
		}
		s.run(steps)
		s.wantInOrder(c.primary)
	})
}

func waitsForStream(step SideStep) bool {
	_, waits := step.Step.(AwaitStream)
	return waits
}

func TestStepsAfterAnInterruptedSwitch(t *testing.T) {
	dropReverse := []string{
		"publisher: disable subscription", "publisher: unset slot_name", "publisher: drop subscription", "subscriber: drop slot", "subscriber: drop publication",
	}
	for _, c := range []struct {
		from ir.Side
		last string
		want []string
	}{
		{ir.PublisherSide, "subscriber: stage slot", []string{"subscriber: drop publication", "subscriber: drop staged slot", "subscriber: gate closed"}},
		// The other side's record is written before the primary opens, so that a run which is still switching cannot open it too.
		{ir.PublisherSide, "publisher: gate paused", slices.Concat(
			[]string{"subscriber: gate closed, preparing", "publisher: gate open"}, dropReverse[:3],
			[]string{"subscriber: drop publication", "subscriber: drop staged slot", "subscriber: gate closed"})},
		{ir.PublisherSide, "subscriber: gate open and disable subscription", []string{
			"publisher: drop slot", "subscriber: copy staged slot", "subscriber: drop staged slot", "publisher: enable subscription", "publisher: gate closed", "subscriber: wait for the stream",
		}},
		{ir.SubscriberSide, "publisher: stage slot", []string{"publisher: drop staged slot", "publisher: gate closed"}},
		{ir.SubscriberSide, "subscriber: gate paused", []string{
			"publisher: gate closed, preparing", "subscriber: gate open", "publisher: drop staged slot", "publisher: gate closed",
		}},
		{ir.SubscriberSide, "publisher: gate open and disable subscription", slices.Concat(
			dropReverse, []string{"publisher: copy staged slot", "publisher: drop staged slot", "subscriber: enable subscription", "subscriber: gate closed", "publisher: wait for the stream"})},
	} {
		t.Run(fmt.Sprintf("from the %s, after %s", c.from, c.last), func(t *testing.T) {
			s := withPrimary(t, c.from, reverseConnection)
			s.runThrough(s.switchSteps().All(), c.last)
			wantSideSteps(t, s.repairSteps(), c.want...)
		})
	}
}

func TestDriftOfASwitchover(t *testing.T) {
	table := inPublic("orders")
	for _, c := range []struct {
		name    string
		primary ir.Side
		drift   func(servers)
		want    []string
	}{
		{"a trigger is dropped", ir.PublisherSide, func(s servers) { delete(s.Subscriber.Fence.Triggers, table) }, []string{"subscriber: create triggers"}},
		{"a trigger is disabled", ir.PublisherSide, func(s servers) { s.Publisher.Fence.Triggers[table] = false }, []string{"publisher: create triggers"}},
		{"a function is changed", ir.PublisherSide, func(s servers) { s.Subscriber.Fence.FunctionIntact = false }, []string{"subscriber: gate closed"}},
		{"an event trigger is changed", ir.PublisherSide, func(s servers) { s.Subscriber.Fence.EventTriggerIntact = false }, []string{"subscriber: create event trigger"}},
		{"the role may not create an event trigger", ir.PublisherSide, func(s servers) {
			s.Subscriber.Fence.EventTriggerIntact, s.Subscriber.Facts.Server.Superuser = false, false
		}, nil},
		{"the publication gains a schema", ir.PublisherSide, func(s servers) { s.Forward[0].Schemas = ir.Names{"sales"} }, []string{
			"subscriber: create event trigger", "publisher: create event trigger",
		}},
		{"a table has left the publication", ir.PublisherSide, func(s servers) { s.Sent, s.Subscriber.Status.Copied = ir.Sent{}, nil }, []string{
			"subscriber: drop triggers", "publisher: drop triggers",
		}},
		{"the publication is missing", ir.PublisherSide, func(s servers) { s.Forward, s.Sent, s.Subscriber.Status.Copied = nil, ir.Sent{}, nil }, nil},
		{"the forward subscription is disabled by its own resource", ir.PublisherSide, func(s servers) { s.Subscriber.Incoming.Enabled = false }, nil},
		{"the forward stream runs into the primary", ir.SubscriberSide, func(s servers) {
			s.Subscriber.Incoming.Enabled, s.Publisher.Slot = true, &ir.SlotStatus{Slot: ir.Slot{Name: "s"}}
		}, []string{"subscriber: disable subscription", "publisher: drop slot"}},
		{"another resource has created the forward slot again", ir.SubscriberSide, func(s servers) {
			s.Publisher.Slot = &ir.SlotStatus{Slot: ir.Slot{Name: "s"}}
		}, nil},
		{"the reverse subscription is disabled", ir.SubscriberSide, func(s servers) { s.Publisher.Incoming.Enabled = false }, []string{
			"publisher: enable subscription", "subscriber: wait for the stream",
		}},
		{"the reverse slot is dropped", ir.SubscriberSide, func(s servers) { s.Subscriber.Slot = nil }, []string{
			"publisher: disable subscription", "publisher: unset slot_name", "publisher: drop subscription", "subscriber: drop publication",
			"subscriber: create publication", "subscriber: create slot", "publisher: create subscription", "publisher: enable subscription",
			"subscriber: wait for the stream",
		}},
		{"reverse_conninfo is removed", ir.SubscriberSide, func(s servers) { s.desired.Reverse = nil }, []string{
			"publisher: disable subscription", "publisher: unset slot_name", "publisher: drop subscription", "subscriber: drop slot", "subscriber: drop publication",
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := withPrimary(t, c.primary, reverseConnection)
			c.drift(s)
			steps := s.repairSteps()
			wantSideSteps(t, steps, c.want...)
			s.run(steps)
			wantSideSteps(t, s.repairSteps())
		})
	}
}

func TestRemovalOfASwitchover(t *testing.T) {
	unfence := func(side string) []string {
		return []string{side + ": drop event trigger", side + ": drop triggers", side + ": drop gate", side + ": drop schema"}
	}
	t.Run("before any switch, both fences go", func(t *testing.T) {
		s := withPrimary(t, ir.PublisherSide, reverseConnection)
		wantSideSteps(t, s.removalSteps(), slices.Concat(unfence("publisher"), unfence("subscriber"))...)
	})
	t.Run("after a switch, the publisher stays fenced and the forward subscription cannot run again", func(t *testing.T) {
		s := withPrimary(t, ir.SubscriberSide, reverseConnection)
		wantSideSteps(t, s.removalSteps(), slices.Concat([]string{
			"publisher: disable subscription", "publisher: unset slot_name", "publisher: drop subscription", "subscriber: drop slot", "subscriber: drop publication",
		}, unfence("subscriber"), []string{"subscriber: unset slot_name"})...)
	})
	t.Run("after a switch back, the subscriber stays fenced", func(t *testing.T) {
		s := withPrimary(t, ir.SubscriberSide, reverseConnection)
		s.run(s.switchSteps().All())
		wantSideSteps(t, s.removalSteps(), unfence("publisher")...)
	})
	t.Run("a forward slot that was created again goes too", func(t *testing.T) {
		s := withPrimary(t, ir.SubscriberSide, nil)
		s.Publisher.Slot = &ir.SlotStatus{Slot: ir.Slot{Name: "s"}}
		wantSideSteps(t, s.removalSteps(), slices.Concat([]string{"publisher: drop slot"}, unfence("subscriber"), []string{"subscriber: unset slot_name"})...)
	})
	t.Run("a schema that a policy uses stays", func(t *testing.T) {
		s := withPrimary(t, ir.PublisherSide, nil)
		s.Subscriber.Fence.SchemaShared = true
		wantSideSteps(t, s.removalSteps(), slices.Concat(unfence("publisher"), unfence("subscriber")[:3])...)
	})
	t.Run("without the publisher, only the subscriber is changed", func(t *testing.T) {
		s := withPrimary(t, ir.SubscriberSide, reverseConnection)
		wantSideSteps(t, RemoveFromSubscriber(s.Subscriber, s.Reverse, s.desired.Stem()), slices.Concat(
			[]string{"subscriber: drop slot", "subscriber: drop publication", "subscriber: unset slot_name"}, unfence("subscriber"))...)
	})
}

func TestRemovalAtAnyStepOfASwitch(t *testing.T) {
	forEachInterruptedSwitch(t, func(t *testing.T, c interruptedSwitch) {
		s := c.start(t)
		primary, other := s.End(c.primary), s.End(c.primary.Other())
		otherWasPrimary := c.decided || c.primary == ir.SubscriberSide
		for _, step := range s.removalSteps() {
			s.run([]SideStep{step})
			if otherWasPrimary && takesWrites(other) {
				t.Fatalf("the former primary takes writes after %q", describeStep(step))
			}
		}
		switch {
		case primary.Fence.Exists() || !otherWasPrimary && other.Fence.Exists():
			t.Error("a fence is left")
		case s.Reverse != nil || s.Publisher.Incoming != nil || s.Subscriber.Slot != nil:
			t.Error("a part of the reverse stream is left")
		case s.streamsInto(s.Subscriber) != (c.primary == ir.PublisherSide):
			t.Error("the forward stream must run exactly if the publisher is the primary")
		case c.primary == ir.SubscriberSide && s.Publisher.Slot != nil:
			t.Error("the forward slot is left, and holds WAL")
		}
	})
}
