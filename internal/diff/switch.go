package diff

import (
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// The steps of a switch that are more than a fixed statement.
type (
	// AwaitStream waits until the other side's subscription has applied all that this side has committed. InPause relies on
	// an earlier wait to have shown that the subscription reads this side.
	AwaitStream struct {
		isStep
		Subscription *ir.Subscription
		InPause      bool
	}
	// AwaitWriters waits for the transactions that may write to the fenced tables. OnlyLong leaves out those that began a moment ago.
	AwaitWriters struct {
		isStep
		OnlyLong bool
	}
	// CheckAgain reads both catalogs once more and stamps them, so that the pause need only compare the stamps.
	CheckAgain struct{ isStep }
	// PauseWrites closes the primary until max_pause has passed by its own clock.
	PauseWrites struct {
		isStep
		Gate SetGate
	}
	// CopySequences sets this side's sequences to the other's.
	CopySequences struct{ isStep }
	// CloseForGood takes the deadline from the pause, unless that has passed. TakeOver must follow it.
	CloseForGood struct {
		isStep
		Gate SetGate
	}
	// TakeOver is the one transaction that decides a switch. It opens this side, and disables the subscription into it, if any.
	TakeOver struct {
		isStep
		Open         SetGate
		Subscription ir.Name
	}
	// CopyStagedSlot moves the staged slot past the changes that came from the other side, which must not get them back, and
	// makes the stream's slot as a copy of it. The server saves a copy at once, whereas a crash can undo a move.
	CopyStagedSlot struct {
		isStep
		Staged, Slot ir.Name
		// TwoPhase, which a copy lacks, is turned on by reading the slot once with these Publications.
		TwoPhase     bool
		Publications ir.Names
	}
	// EndSessions ends the clients' sessions in this side's database. OnlyReadOnly leaves those that began after it was opened.
	EndSessions struct {
		isStep
		OnlyReadOnly bool
	}
)

// Alongside gives the steps that share the transaction of Open.
func (t TakeOver) Alongside() []Step {
	if t.Subscription == "" {
		return nil
	}
	return []Step{SetEnabled{Subscription: t.Subscription}}
}

// Switch is the steps that move the primary, in the order of its fields. No side takes writes during Pause.
type Switch struct {
	Prepare, Pause, Finish []SideStep
}

// All gives the steps in order.
func (s Switch) All() []SideStep { return slices.Concat(s.Prepare, s.Pause, s.Finish) }

// SwitchTo returns the steps that make the follower the primary. FencesAndStreams must have left nothing to do.
func SwitchTo(live *ir.Pair, desired *ir.Switchover) Switch {
	s := newSwitchover(live, desired)
	var catchUp, lastCatchUp []SideStep
	takeOver := TakeOver{Open: s.gate(s.follower, ir.GateOpen)}
	takeOver.Open.EndsReadOnly = desired.MoveClients
	if s.leader == s.Publisher || desired.Reverse != nil {
		subscription := s.subscriptionFrom(s.leader)
		takeOver.Subscription = subscription.Name
		catchUp, lastCatchUp = s.awaitStream(s.leader), on(s.leader, AwaitStream{Subscription: subscription, InPause: true})
	}
	preparing := s.gate(s.follower, ir.GateClosed)
	preparing.Record.Preparing = true
	// A database setting cannot end by itself, so it waits for the end of the pause.
	paused := s.gate(s.leader, ir.GatePaused)
	bounded := paused
	bounded.Record.ReadOnly = false
	var streams streamChange
	if s.follower == s.Subscriber {
		streams = s.streamsForSubscriber()
	} else {
		streams = s.streamsForPublisher()
	}

	steps := Switch{
		// The second wait leaves the pause only what was written while the slot was made.
		Prepare: slices.Concat(catchUp, on(s.follower, preparing), streams.prepare, on(s.leader, CheckAgain{}, AwaitWriters{OnlyLong: true}), catchUp),
		Pause: slices.Concat(on(s.leader, PauseWrites{Gate: bounded}, AwaitWriters{}), lastCatchUp,
			on(s.follower, CopySequences{}), on(s.leader, CloseForGood{Gate: paused}), on(s.follower, takeOver)),
		Finish: slices.Concat(s.moveClients(s.leader, s.follower), streams.finish, on(s.leader, s.gate(s.leader, ir.GateClosed))),
	}
	if streams.turnsRound {
		steps.Finish = append(steps.Finish, s.awaitStream(s.follower)...)
	}
	return steps
}

// moveClients ends the sessions whose default_transaction_read_only is no longer their database's.
func (s switchover) moveClients(from, to *ir.End) []SideStep {
	if !s.desired.MoveClients {
		return nil
	}
	return slices.Concat(on(from, EndSessions{}), on(to, EndSessions{OnlyReadOnly: true}))
}

// streamChange is what a switch does to the streams, before and after its pause. turnsRound is set if the former primary
// will follow the new one.
type streamChange struct {
	prepare, finish []SideStep
	turnsRound      bool
}

// streamsForSubscriber enables the reverse stream only once the forward slot is gone, so that no change can circle.
func (s switchover) streamsForSubscriber() streamChange {
	t := streamChange{finish: on(s.Publisher, DropSlot{Slot: s.ForwardSlot()})}
	if s.desired.Reverse != nil {
		t.turnsRound, t.prepare = true, s.createReverse(s.desired.StagedName())
		t.finish = slices.Concat(t.finish, s.copyStagedSlot(s.Subscriber), on(s.Publisher, SetEnabled{Subscription: s.desired.ReverseName(), Enabled: true}))
	}
	return t
}

// streamsForPublisher makes a new forward slot, since the switch to the subscriber has dropped the former one.
func (s switchover) streamsForPublisher() streamChange {
	t, name := streamChange{turnsRound: true}, s.desired.Subscription
	forward := s.Subscriber.Incoming
	if forward == nil {
		return streamChange{}
	}
	t.prepare = dropSlot(s.Publisher)
	if forward.Slot == "" {
		t.prepare = append(t.prepare, on(s.Subscriber, SetSlot{Subscription: name, Slot: s.ForwardSlot()})...)
	}
	// Only an enabled subscription can refresh. Its worker gets nothing meanwhile, for want of a slot.
	unsubscribed := func(table ir.TableName) bool { return !s.Subscriber.Subscribes(table) }
	if slices.ContainsFunc(slices.Collect(maps.Keys(s.Sent.Sources)), unsubscribed) {
		t.prepare = append(t.prepare, on(s.Subscriber, SetEnabled{Subscription: name, Enabled: true}, Refresh{Subscription: name}, SetEnabled{Subscription: name})...)
	}
	t.prepare = slices.Concat(t.prepare, on(s.Subscriber, AwaitWorkers{Subscription: name, Apply: true}),
		on(s.Publisher, CreateSlot{Slot: &ir.Slot{Name: s.desired.StagedName(), Plugin: ir.OutputPlugin}}))
	if s.desired.Reverse != nil {
		t.finish = s.dropReverse()
	}
	t.finish = slices.Concat(t.finish, s.copyStagedSlot(s.Publisher), on(s.Subscriber, SetEnabled{Subscription: name, Enabled: true}))
	return t
}

// copyStagedSlot gives a new primary the slot that the other side will read. The staged slot goes last, and before the
// subscription is enabled, so as long as it exists these steps can start over.
func (s switchover) copyStagedSlot(primary *ir.End) []SideStep {
	step := CopyStagedSlot{Staged: s.desired.StagedName(), Slot: s.subscriptionFrom(primary).Slot}
	var failover []SideStep
	if forward := s.Subscriber.Incoming; primary == s.Publisher && forward != nil {
		step.TwoPhase, step.Publications = forward.Options[ir.TwoPhase] == ir.On, forward.Publications
		// A copy is no failover slot either. The subscriber passes that option on to its slot.
		if forward.Options[ir.Failover] == ir.On {
			failover = on(s.Subscriber, SetOption{Subscription: forward.Name, Option: ir.Failover, Value: ir.On})
		}
	}
	return slices.Concat(on(primary, step), failover, on(primary, DropSlot{Slot: step.Staged}))
}
