package diff

import (
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// The steps of a switch that are no statement of their own.
type (
	// AwaitStream waits until the other side's subscription has applied all that this side has committed.
	AwaitStream struct {
		isStep
		Subscription *ir.Subscription
	}
	// AwaitWriters waits for the transactions that may write to the fenced tables. With OnlyLong it passes over the young ones.
	AwaitWriters struct {
		isStep
		OnlyLong bool
	}
	// CopyCounters reads both catalogs once more, and sets this side's sequences to the other's.
	CopyCounters struct{ isStep }
	// SkipEchoes moves a slot past the changes that came from the side which will read it.
	SkipEchoes struct {
		isStep
		Slot ir.Name
	}
	// TakeOver is the one transaction that decides a switch. It opens this side, and disables the subscription into it, if any.
	TakeOver struct {
		isStep
		Open         SetGate
		Subscription ir.Name
	}
)

// Alongside gives the steps that share the transaction of Open.
func (t TakeOver) Alongside() []Step {
	if t.Subscription == "" {
		return nil
	}
	return []Step{SetEnabled{Subscription: t.Subscription}}
}

// Settle returns the steps that put fences and streams in order around the side that leads now. They install a switchover,
// repair its drift, and finish or undo a switch that was cut short. With reconnect, the reverse stream's connection is written.
func Settle(live *ir.Pair, desired *ir.Switchover, reconnect bool) []SideStep {
	s := newSwitchover(live, desired)
	return slices.Concat(Gates(live, desired), s.triggers(s.follower), s.triggers(s.leader), s.streams(reconnect))
}

// Tidy is the part of Settle that undoes what a switch had got ready.
func Tidy(live *ir.Pair, desired *ir.Switchover) []SideStep {
	s := newSwitchover(live, desired)
	return slices.Concat(Gates(live, desired), s.stopIncoming(), s.closeFollower())
}

func (s switchover) streams(reconnect bool) []SideStep {
	var outgoing []SideStep
	forward := s.Subscriber.Incoming
	switch {
	case s.leader == s.Publisher && s.follower.Gate() == ir.GatePaused && forward != nil && !forward.Enabled:
		outgoing = on(s.Subscriber, SetEnabled{Subscription: forward.Name, Enabled: true})
	case s.leader == s.Publisher:
	case s.desired.Reverse == nil:
		outgoing = s.dropReverse()
	case !s.Streams():
		outgoing = slices.Concat(s.dropReverse(), s.createReverse(), on(s.Publisher, SetEnabled{Subscription: s.desired.ReverseName(), Enabled: true}))
	default:
		outgoing = s.alterReverse(reconnect)
	}
	steps := slices.Concat(s.stopIncoming(), outgoing, s.closeFollower())
	if len(outgoing) > 0 && (s.leader == s.Publisher || s.desired.Reverse != nil) {
		steps = append(steps, s.awaitStream(s.leader)...)
	}
	return steps
}

func (s switchover) closeFollower() []SideStep {
	if !s.unfinished() {
		return nil
	}
	return on(s.follower, s.gate(s.follower, ir.GateClosed))
}

// stopIncoming ends the stream into the leader. Its slot goes, since it would hold WAL, and would send the leader's own
// changes back. A forward slot that someone has made since is theirs.
func (s switchover) stopIncoming() []SideStep {
	if s.leader == s.Publisher {
		return s.dropReverse()
	}
	var steps []SideStep
	if forward := s.Subscriber.Incoming; forward != nil && forward.Enabled {
		steps = on(s.Subscriber, SetEnabled{Subscription: forward.Name})
	}
	if s.dropsForwardSlot() {
		steps = append(steps, on(s.Publisher, DropSlot{Slot: s.Publisher.Slot.Name})...)
	}
	return steps
}

func (s switchover) dropsForwardSlot() bool {
	forward := s.Subscriber.Incoming
	return s.Publisher.Slot != nil && (forward != nil && forward.Enabled || s.unfinished())
}

// dropReverse drops each part where it lives, so that neither server needs the other.
func (s switchover) dropReverse() []SideStep {
	var steps []SideStep
	if reverse := s.Publisher.Incoming; reverse != nil {
		steps = on(s.Publisher, Unsubscribe(reverse, true)...)
	}
	if slot := s.Subscriber.Slot; slot != nil {
		steps = append(steps, on(s.Subscriber, DropSlot{Slot: slot.Name})...)
	}
	return append(steps, on(s.Subscriber, Publication(s.Reverse, nil)...)...)
}

// ReverseSubscription is the one that a switchover creates on the publisher.
func ReverseSubscription(desired *ir.Switchover) *ir.Subscription {
	name := desired.ReverseName()
	return &ir.Subscription{Name: name, Connection: desired.Reverse, Publications: ir.Names{name}, Slot: name, Enabled: true}
}

// createReverse leaves it disabled. A slot must be younger than its publication.
func (s switchover) createReverse() []SideStep {
	name := s.desired.ReverseName()
	return slices.Concat(
		on(s.Subscriber, CreatePublication{Publication: s.ReversePublication(name)}, CreateSlot{Slot: &ir.Slot{Name: name, Plugin: ir.OutputPlugin}}),
		on(s.Publisher, CreateSubscription{Subscription: ReverseSubscription(s.desired)}))
}

// alterReverse takes in the tables that both sides have gained since the switch, with their rows.
func (s switchover) alterReverse(reconnect bool) []SideStep {
	publication, live := s.ReversePublication(s.desired.ReverseName()), s.Publisher.Incoming
	publication.Comment = s.Reverse.Comment
	subscription := ReverseSubscription(s.desired)
	subscription.Comment = live.Comment
	if !reconnect {
		subscription.Connection = nil
	}
	gains := len(s.Gained(publication)) > 0
	return slices.Concat(
		on(s.Subscriber, Publication(s.Reverse, publication)...),
		on(s.Publisher, Subscription(live, subscription, Intent{Refresh: gains, CopyData: true})...))
}

// awaitStream is for the stream that leaves the side.
func (s switchover) awaitStream(from *ir.End) []SideStep {
	if from == s.Publisher {
		return on(from, AwaitStream{Subscription: &ir.Subscription{Name: s.desired.Subscription, Slot: s.ForwardSlot()}})
	}
	return on(from, AwaitStream{Subscription: ReverseSubscription(s.desired)})
}

// Switch is the steps that move the primary, in the order of its fields. No side takes writes during Pause.
type Switch struct {
	Prepare, Pause, Finish []SideStep
}

// All gives the steps in order.
func (s Switch) All() []SideStep { return slices.Concat(s.Prepare, s.Pause, s.Finish) }

// SwitchTo returns the steps from a settled pair to the other primary.
func SwitchTo(live *ir.Pair, desired *ir.Switchover) Switch {
	s := newSwitchover(live, desired)
	var catchUp []SideStep
	takeOver := TakeOver{Open: s.gate(s.follower, ir.GateOpen)}
	switch {
	case s.leader == s.Publisher:
		catchUp, takeOver.Subscription = s.awaitStream(s.leader), desired.Subscription
	case desired.Reverse != nil:
		catchUp, takeOver.Subscription = s.awaitStream(s.leader), desired.ReverseName()
	}
	preparing := s.gate(s.follower, ir.GateClosed)
	preparing.Record.Preparing = true
	var turn turn
	if s.follower == s.Subscriber {
		turn = s.turnToSubscriber()
	} else {
		turn = s.turnToPublisher()
	}

	steps := Switch{
		// The second wait leaves the pause only what was written while the slot was made.
		Prepare: slices.Concat(catchUp, on(s.follower, preparing), turn.prepare, on(s.leader, AwaitWriters{OnlyLong: true}), catchUp),
		Pause:   slices.Concat(on(s.leader, s.gate(s.leader, ir.GatePaused), AwaitWriters{}), catchUp, on(s.follower, CopyCounters{})),
		Finish:  slices.Concat(turn.finish, on(s.leader, s.gate(s.leader, ir.GateClosed))),
	}
	if turn.slot != "" {
		// Most of the slot's decoding is done before the pause.
		steps.Prepare = append(steps.Prepare, on(s.follower, SkipEchoes{Slot: turn.slot})...)
		steps.Pause = append(steps.Pause, on(s.follower, SkipEchoes{Slot: turn.slot})...)
		steps.Finish = append(steps.Finish, s.awaitStream(s.follower)...)
	}
	steps.Pause = append(steps.Pause, on(s.follower, takeOver)...)
	return steps
}

// turn is what a switch does to the streams. slot is the new primary's, if the old one is to follow it.
type turn struct {
	prepare, finish []SideStep
	slot            ir.Name
}

// turnToSubscriber enables the reverse stream only once the forward slot is gone, so that no change can circle.
func (s switchover) turnToSubscriber() turn {
	t := turn{finish: on(s.Publisher, DropSlot{Slot: s.ForwardSlot()})}
	if s.desired.Reverse != nil {
		t.slot, t.prepare = s.desired.ReverseName(), s.createReverse()
		t.finish = append(t.finish, on(s.Publisher, SetEnabled{Subscription: t.slot, Enabled: true})...)
	}
	return t
}

func (s switchover) turnToPublisher() turn {
	t, name := turn{slot: s.ForwardSlot()}, s.desired.Subscription
	forward := s.Subscriber.Incoming
	if forward == nil {
		return turn{}
	}
	if s.Publisher.Slot != nil {
		t.prepare = on(s.Publisher, DropSlot{Slot: t.slot})
	}
	if forward.Slot == "" {
		t.prepare = append(t.prepare, on(s.Subscriber, SetSlot{Subscription: name, Slot: t.slot})...)
	}
	// Only an enabled subscription can refresh. Its worker gets nothing meanwhile, for want of a slot.
	unsubscribed := func(table ir.TableName) bool { return !s.Subscriber.Subscribes(table) }
	if slices.ContainsFunc(slices.Collect(maps.Keys(s.Sent.Sources)), unsubscribed) {
		t.prepare = append(t.prepare, on(s.Subscriber, SetEnabled{Subscription: name, Enabled: true}, Refresh{Subscription: name}, SetEnabled{Subscription: name})...)
	}
	options := map[ir.Option]ir.Setting{ir.Failover: forward.Options[ir.Failover], ir.TwoPhase: forward.Options[ir.TwoPhase]}
	t.prepare = slices.Concat(t.prepare, on(s.Subscriber, AwaitWorkers{Subscription: name, Apply: true}),
		on(s.Publisher, CreateSlot{Slot: &ir.Slot{Name: t.slot, Plugin: ir.OutputPlugin, Options: options}}))
	if s.desired.Reverse != nil {
		t.finish = s.dropReverse()
	}
	t.finish = append(t.finish, on(s.Subscriber, SetEnabled{Subscription: name, Enabled: true})...)
	return t
}

// Dismantle returns the steps that remove a switchover. A side that has been the primary, and is not now, stays fenced.
func Dismantle(live *ir.Pair, prior *ir.Switchover) []SideStep {
	oneWay := *prior
	oneWay.Reverse = nil
	s := newSwitchover(live, &oneWay)
	steps := s.streams(false)
	if s.leader.Gate() == ir.GatePaused {
		steps = append(Gates(live, &oneWay), steps...)
	}
	steps = slices.DeleteFunc(steps, func(step SideStep) bool {
		_, waits := step.Step.(AwaitStream)
		return waits
	})
	// One that has been made again since the switch holds the reverse stream's changes.
	if s.leader == s.Subscriber && s.Publisher.Slot != nil && !s.dropsForwardSlot() {
		steps = append(steps, on(s.Publisher, DropSlot{Slot: s.Publisher.Slot.Name})...)
	}
	steps = append(steps, Unfence(s.leader, prior.Stem())...)
	if !s.follower.Fence.Record.WasPrimary {
		steps = append(steps, Unfence(s.follower, prior.Stem())...)
	}
	if s.leader == s.Subscriber {
		steps = append(steps, Retire(s.Subscriber)...)
	}
	return steps
}

// Retire takes from the forward subscription the name of the slot that it no longer has. The server then refuses to enable
// it, and drops it without the publisher.
func Retire(subscriber *ir.End) []SideStep {
	if forward := subscriber.Incoming; forward != nil && forward.Slot != "" {
		return on(subscriber, SetSlot{Subscription: forward.Name})
	}
	return nil
}

// Abandon is Dismantle for a subscriber that is the primary, and whose publisher cannot be reached.
func Abandon(subscriber *ir.End, reverse *ir.Publication, stem ir.Name) []SideStep {
	s := switchover{Pair: &ir.Pair{Publisher: &ir.End{Side: ir.PublisherSide}, Subscriber: subscriber, Reverse: reverse}}
	return slices.Concat(s.dropReverse(), Retire(subscriber), Unfence(subscriber, stem))
}
