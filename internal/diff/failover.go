package diff

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// The steps of a failover that are more than a fixed statement.
type (
	// EndWorkers ends the workers of a disabled subscription. One that waits for a silent server does not notice that it is disabled.
	EndWorkers struct {
		isStep
		Subscription ir.Name
	}
	// PassRows moves each sequence past the values that the tables of this subscription hold.
	PassRows struct {
		isStep
		Subscription ir.Name
	}
	// OpenAlone opens this side without the other, and records when.
	OpenAlone struct {
		isStep
		Open SetGate
	}
)

// FailOver returns the steps that make a side the primary while the other cannot be reached. It makes no slot, which would
// hold WAL for as long as the other side is away.
func FailOver(survivor *ir.End, desired *ir.Switchover) []SideStep {
	var steps []Step
	if incoming := survivor.Incoming; incoming != nil {
		steps = append(steps, SetEnabled{Subscription: incoming.Name}, EndWorkers{Subscription: incoming.Name},
			AwaitWorkers{Subscription: incoming.Name, Apply: true}, PassRows{Subscription: incoming.Name})
	}
	was := survivor.Fence.Record
	open := SetGate{Fence: desired.Stem(), Database: survivor.Facts.Server.Database, EndsReadOnly: was.ReadOnly, Record: ir.FenceRecord{
		Side: survivor.Side, Gate: ir.GateOpen, WasPrimary: true,
		Subscription: was.Subscription, Slot: was.Slot, Publisher: was.Publisher, PublisherDatabase: was.PublisherDatabase,
	}}
	steps = append(steps, OpenAlone{Open: open})
	if open.EndsReadOnly {
		steps = append(steps, EndSessions{OnlyReadOnly: true})
	}
	// A side that has been following has a slot only from a switch that did not happen, or from another resource.
	if was.Gate == ir.GateClosed {
		return slices.Concat(on(survivor, steps...), dropSlot(survivor), dropStaged(survivor))
	}
	return on(survivor, steps...)
}

// FenceReturned returns the steps that fence the side which a failover has left out. That side keeps its slot, which
// shows what it alone holds.
func FenceReturned(live *ir.Pair, desired *ir.Switchover) []SideStep {
	s := newSwitchover(live, desired)
	steps := Gates(live, desired)
	if desired.MoveClients && s.follower.Gate() != ir.GateClosed {
		steps = append(steps, on(s.follower, EndSessions{})...)
	}
	if incoming := s.leader.Incoming; incoming != nil && incoming.Enabled {
		steps = append(steps, on(s.leader, SetEnabled{Subscription: incoming.Name})...)
	}
	// A slot that a switch has left on the survivor is of no use to a side that has taken writes since.
	if s.ReturnedUnfenced() {
		return slices.Concat(steps, dropSlot(s.leader), dropStaged(s.leader))
	}
	return steps
}

// restartForward gives a subscriber that a failover has left out a slot from the present. Its own resource then enables it,
// and can copy its tables again.
func (s switchover) restartForward() []SideStep {
	forward := s.Subscriber.Incoming
	if s.leader != s.Publisher || !s.FailedOver() || s.Follows() || !s.desired.AcceptsGap || forward == nil {
		return nil
	}
	options := map[ir.Option]ir.Setting{ir.Failover: forward.Options[ir.Failover], ir.TwoPhase: forward.Options[ir.TwoPhase]}
	return append(dropSlot(s.Publisher), on(s.Publisher, CreateSlot{Slot: &ir.Slot{Name: s.ForwardSlot(), Plugin: ir.OutputPlugin, Options: options}})...)
}

// endFailover records that the side which a failover left out has been taken back.
func (s switchover) endFailover() []SideStep {
	if !s.FailedOver() {
		return nil
	}
	open := s.gate(s.leader, ir.GateOpen)
	open.Record.FailedOver = 0
	return slices.Concat(on(s.follower, s.gate(s.follower, ir.GateClosed)), on(s.leader, open))
}

// RemoveFromPublisher is RemoveSwitchover for a publisher that a failover has opened, and whose subscriber is still lost.
func RemoveFromPublisher(publisher *ir.End, stem ir.Name) []SideStep {
	var steps []SideStep
	if publisher.Incoming != nil {
		steps = on(publisher, Unsubscribe(publisher.Incoming, true)...)
	}
	return slices.Concat(steps, dropStaged(publisher), Unfence(publisher, stem))
}
