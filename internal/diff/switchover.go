package diff

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// FencesAndStreams returns the steps that put both in order for the side that is the primary now. The steps install a
// switchover, repair its drift, and finish or undo a switch that was cut short. With reconnect, they also write the reverse
// stream's connection.
func FencesAndStreams(live *ir.Pair, desired *ir.Switchover, reconnect bool) []SideStep {
	s := newSwitchover(live, desired)
	triggers := slices.Concat(s.triggers(s.follower), s.triggers(s.leader))
	if s.LeavesFollowerOut(desired) {
		return slices.Concat(FenceReturned(live, desired), triggers)
	}
	return slices.Concat(Gates(live, desired), triggers, s.streams(reconnect))
}

// UndoPreparation is the part of FencesAndStreams that undoes the steps of Switch.Prepare.
func UndoPreparation(live *ir.Pair, desired *ir.Switchover) []SideStep {
	s := newSwitchover(live, desired)
	return slices.Concat(Gates(live, desired), s.stopIncoming(), dropStaged(s.follower), s.closeFollower())
}

// streams ends the stream into the leader, and starts or mends the stream out of it.
func (s switchover) streams(reconnect bool) []SideStep {
	var clients, slot, outgoing []SideStep
	forward, switched := s.Subscriber.Incoming, s.unfinished() && s.follower.Gate() == ir.GatePaused
	if switched {
		clients = s.moveClients(s.follower, s.leader)
	}
	follows := s.leader == s.Publisher || s.desired.Reverse != nil
	if follows && s.AwaitsSlot() && s.HasStream() {
		slot = slices.Concat(dropSlot(s.leader), s.copyStagedSlot(s.leader))
	} else {
		slot = dropStaged(s.leader)
	}
	switch {
	case s.leader == s.Publisher && switched && forward != nil && !forward.Enabled:
		outgoing = on(s.Subscriber, SetEnabled{Subscription: forward.Name, Enabled: true})
	case s.leader == s.Publisher:
	case s.desired.Reverse == nil:
		outgoing = s.dropReverse()
	case !s.HasStream():
		name := s.desired.ReverseName()
		outgoing = slices.Concat(s.dropReverse(), s.createReverse(name), on(s.Publisher, SetEnabled{Subscription: name, Enabled: true}))
	default:
		outgoing = s.alterReverse(reconnect)
	}
	steps := slices.Concat(clients, s.stopIncoming(), dropStaged(s.follower), slot, outgoing, s.restartForward(), s.closeFollower(), s.endFailover())
	if len(outgoing) > 0 && follows {
		steps = append(steps, s.awaitStream(s.leader)...)
	}
	return steps
}

func dropSlot(end *ir.End) []SideStep {
	if end.Slot == nil {
		return nil
	}
	return on(end, DropSlot{Slot: end.Slot.Name})
}

func dropStaged(end *ir.End) []SideStep {
	if end.Staged == nil {
		return nil
	}
	return on(end, DropSlot{Slot: end.Staged.Name})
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
	return s.Publisher.Slot != nil && (forward != nil && forward.Enabled || s.unfinished() || s.FailedOver())
}

// dropReverse drops the reverse subscription, slot and publication, each on its own server,
// so that neither server needs the other.
func (s switchover) dropReverse() []SideStep {
	var steps []SideStep
	if reverse := s.Publisher.Incoming; reverse != nil {
		steps = on(s.Publisher, Unsubscribe(reverse, true)...)
	}
	return slices.Concat(steps, dropSlot(s.Subscriber), on(s.Subscriber, Publication(s.Reverse, nil)...))
}

// ReverseSubscription is the subscription that a switchover creates on the publisher.
func ReverseSubscription(desired *ir.Switchover) *ir.Subscription {
	name := desired.ReverseName()
	return &ir.Subscription{Name: name, Connection: desired.Reverse, Publications: ir.Names{name}, Slot: name, Enabled: true}
}

// createReverse creates the reverse stream, disabled. The publication comes first, since a slot cannot send changes that
// were made before its publication existed.
func (s switchover) createReverse(slot ir.Name) []SideStep {
	name := s.desired.ReverseName()
	return slices.Concat(
		on(s.Subscriber, CreatePublication{Publication: s.ReversePublication(name)}, CreateSlot{Slot: &ir.Slot{Name: slot, Plugin: ir.OutputPlugin}}),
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

// subscriptionFrom gives the subscription whose publication is on this side.
func (s switchover) subscriptionFrom(from *ir.End) *ir.Subscription {
	if from == s.Publisher {
		return &ir.Subscription{Name: s.desired.Subscription, Slot: s.ForwardSlot()}
	}
	return ReverseSubscription(s.desired)
}

// awaitStream waits for the stream whose publication is on this side.
func (s switchover) awaitStream(from *ir.End) []SideStep {
	return on(from, AwaitStream{Subscription: s.subscriptionFrom(from)})
}

// RemoveSwitchover returns the steps that remove a switchover. A side that has been the primary, and is not now, stays fenced.
func RemoveSwitchover(live *ir.Pair, prior *ir.Switchover) []SideStep {
	oneWay := *prior
	oneWay.Reverse = nil
	s := newSwitchover(live, &oneWay)
	steps := s.streams(false)
	if s.leader.Gate() == ir.GatePaused || s.FailedOver() {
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
	return slices.Concat(s.dropReverse(), dropStaged(subscriber), clearForwardSlot(subscriber), Unfence(subscriber, stem))
}
