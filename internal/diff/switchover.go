package diff

import (
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// The steps of a switch that are more than a fixed statement.
type (
	// AwaitStream waits until the other side's subscription has applied all that this side has committed.
	AwaitStream struct {
		isStep
		Subscription *ir.Subscription
	}
	// AwaitWriters waits for the transactions that may write to the fenced tables. OnlyLong leaves out those that began a moment ago.
	AwaitWriters struct {
		isStep
		OnlyLong bool
	}
	// CopySequences reads both catalogs once more, and sets this side's sequences to the other's.
	CopySequences struct{ isStep }
	// SkipReplicatedChanges moves a slot past the changes that came from the other side, which must not get them back.
	SkipReplicatedChanges struct {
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

// FencesAndStreams returns the steps that put both in order for the side that is the primary now. The steps install a
// switchover, repair its drift, and finish or undo a switch that was cut short. With reconnect, they also write the reverse
// stream's connection.
func FencesAndStreams(live *ir.Pair, desired *ir.Switchover, reconnect bool) []SideStep {
	s := newSwitchover(live, desired)
	return slices.Concat(Gates(live, desired), s.triggers(s.follower), s.triggers(s.leader), s.streams(reconnect))
}

// UndoPreparation is the part of FencesAndStreams that undoes the steps of Switch.Prepare.
func UndoPreparation(live *ir.Pair, desired *ir.Switchover) []SideStep {
	s := newSwitchover(live, desired)
	return slices.Concat(Gates(live, desired), s.stopIncoming(), s.closeFollower())
}

// streams ends the stream into the leader, and starts or mends the stream out of it.
func (s switchover) streams(reconnect bool) []SideStep {
	var outgoing []SideStep
	forward := s.Subscriber.Incoming
	switch {
	case s.leader == s.Publisher && s.follower.Gate() == ir.GatePaused && forward != nil && !forward.Enabled:
		outgoing = on(s.Subscriber, SetEnabled{Subscription: forward.Name, Enabled: true})
	case s.leader == s.Publisher:
	case s.desired.Reverse == nil:
		outgoing = s.dropReverse()
	case !s.HasStream():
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

// closeFollower records that no switch is under way any longer.
func (s switchover) closeFollower() []SideStep {
	if !s.unfinished() {
		return nil
	}
	return on(s.follower, s.gate(s.follower, ir.GateClosed))
}

// stopIncoming ends the stream into the leader. Its slot goes, since it would hold WAL, and would send the leader's own
// changes back. A forward slot that someone has made since the switch was finished is left alone.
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

// dropReverse drops the reverse subscription, slot and publication, each on its own server,
// so that neither server needs the other.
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

// ReverseSubscription is the subscription that a switchover creates on the publisher.
func ReverseSubscription(desired *ir.Switchover) *ir.Subscription {
	name := desired.ReverseName()
	return &ir.Subscription{Name: name, Connection: desired.Reverse, Publications: ir.Names{name}, Slot: name, Enabled: true}
}

// createReverse creates the reverse stream, disabled. The publication comes first, since a slot cannot send changes that
// were made before its publication existed.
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
	gains := len(s.NewReverseTables(publication)) > 0
	return slices.Concat(
		on(s.Subscriber, Publication(s.Reverse, publication)...),
		on(s.Publisher, Subscription(live, subscription, Intent{Refresh: gains, CopyData: true})...))
}

// awaitStream waits for the stream whose publication is on this side.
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

// SwitchTo returns the steps that make the follower the primary. FencesAndStreams must have left nothing to do.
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
	var streams streamChange
	if s.follower == s.Subscriber {
		streams = s.streamsForSubscriber()
	} else {
		streams = s.streamsForPublisher()
	}

	steps := Switch{
		// The second wait leaves the pause only what was written while the slot was made.
		Prepare: slices.Concat(catchUp, on(s.follower, preparing), streams.prepare, on(s.leader, AwaitWriters{OnlyLong: true}), catchUp),
		Pause:   slices.Concat(on(s.leader, s.gate(s.leader, ir.GatePaused), AwaitWriters{}), catchUp, on(s.follower, CopySequences{})),
		Finish:  slices.Concat(streams.finish, on(s.leader, s.gate(s.leader, ir.GateClosed))),
	}
	if streams.slot != "" {
		// Most of the slot's decoding is done before the pause.
		steps.Prepare = append(steps.Prepare, on(s.follower, SkipReplicatedChanges{Slot: streams.slot})...)
		steps.Pause = append(steps.Pause, on(s.follower, SkipReplicatedChanges{Slot: streams.slot})...)
		steps.Finish = append(steps.Finish, s.awaitStream(s.follower)...)
	}
	steps.Pause = append(steps.Pause, on(s.follower, takeOver)...)
	return steps
}

// streamChange is what a switch does to the streams, before and after its pause. slot is on the new primary, and is set if
// the old primary will read it.
type streamChange struct {
	prepare, finish []SideStep
	slot            ir.Name
}

// streamsForSubscriber enables the reverse stream only once the forward slot is gone, so that no change can circle.
func (s switchover) streamsForSubscriber() streamChange {
	t := streamChange{finish: on(s.Publisher, DropSlot{Slot: s.ForwardSlot()})}
	if s.desired.Reverse != nil {
		t.slot, t.prepare = s.desired.ReverseName(), s.createReverse()
		t.finish = append(t.finish, on(s.Publisher, SetEnabled{Subscription: t.slot, Enabled: true})...)
	}
	return t
}

// streamsForPublisher makes a new forward slot, since the switch to the subscriber has dropped the former one.
func (s switchover) streamsForPublisher() streamChange {
	t, name := streamChange{slot: s.ForwardSlot()}, s.desired.Subscription
	forward := s.Subscriber.Incoming
	if forward == nil {
		return streamChange{}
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

// RemoveSwitchover returns the steps that remove a switchover. A side that has been the primary, and is not now, stays fenced.
func RemoveSwitchover(live *ir.Pair, prior *ir.Switchover) []SideStep {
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
	// A forward slot that someone has made since the switch holds the reverse stream's changes, so it must not be read.
	if s.leader == s.Subscriber && s.Publisher.Slot != nil && !s.dropsForwardSlot() {
		steps = append(steps, on(s.Publisher, DropSlot{Slot: s.Publisher.Slot.Name})...)
	}
	steps = append(steps, Unfence(s.leader, prior.Stem())...)
	if !s.follower.Fence.Record.WasPrimary {
		steps = append(steps, Unfence(s.follower, prior.Stem())...)
	}
	if s.leader == s.Subscriber {
		steps = append(steps, clearForwardSlot(s.Subscriber)...)
	}
	return steps
}

// clearForwardSlot takes from the forward subscription the name of the slot that it no longer has. The server then refuses
// to enable it, and drops it without the publisher.
func clearForwardSlot(subscriber *ir.End) []SideStep {
	if forward := subscriber.Incoming; forward != nil && forward.Slot != "" {
		return on(subscriber, SetSlot{Subscription: forward.Name})
	}
	return nil
}

// RemoveFromSubscriber is RemoveSwitchover for a subscriber that is the primary, and whose publisher cannot be reached.
func RemoveFromSubscriber(subscriber *ir.End, reverse *ir.Publication, stem ir.Name) []SideStep {
	s := switchover{Pair: &ir.Pair{Publisher: &ir.End{Side: ir.PublisherSide}, Subscriber: subscriber, Reverse: reverse}}
	return slices.Concat(s.dropReverse(), clearForwardSlot(subscriber), Unfence(subscriber, stem))
}
