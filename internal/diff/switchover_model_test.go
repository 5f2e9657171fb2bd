package diff

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

// servers models the two sides of a subscription "s" to the table orders. Its steps fail where PostgreSQL would refuse them.
type servers struct {
	*ir.Pair
	t       *testing.T
	desired *ir.Switchover
}

// subscribed makes a pair without fences, whose forward stream runs.
func subscribed(t *testing.T, reverse ir.ConnInfo) servers {
	table := inPublic("orders")
	side := func(name ir.Side) *ir.End {
		tables := ir.NewTables([]*ir.Table{{Name: table, Kind: ir.KindTable, Persistence: ir.Permanent}})
		return &ir.End{
			Side: name, Facts: ir.Facts{Server: ir.Server{Database: "app", Superuser: true}, Tables: tables},
			Fence: ir.Fence{Triggers: map[ir.TableName]bool{}},
		}
	}
	forward := &ir.Publication{Name: "p", Publish: ir.AllActions, Tables: listed{table: {}}}
	pair := &ir.Pair{Publisher: side(ir.PublisherSide), Subscriber: side(ir.SubscriberSide), Forward: []*ir.Publication{forward}}
	pair.Sent = ir.NewSent(pair.Forward, pair.Publisher.Facts.Tables)
	pair.Publisher.Slot = &ir.SlotStatus{Slot: ir.Slot{Name: "s"}}
	pair.Subscriber.Incoming = &ir.Subscription{Name: "s", Slot: "s", Enabled: true}
	pair.Subscriber.Status.Copied = map[ir.TableName]bool{table: true}
	return servers{pair, t, &ir.Switchover{Database: "app", Subscription: "s", Publisher: "old", Reverse: reverse}}
}

// withPrimary makes a pair that is in order.
func withPrimary(t *testing.T, primary ir.Side, reverse ir.ConnInfo) servers {
	s := subscribed(t, reverse)
	s.run(s.repairSteps())
	if primary == ir.SubscriberSide {
		s.run(s.switchSteps().All())
	}
	return s
}

func (s servers) repairSteps() []SideStep  { return FencesAndStreams(s.Pair, s.desired, false) }
func (s servers) switchSteps() Switch      { return SwitchTo(s.Pair, s.desired) }
func (s servers) undoSteps() []SideStep    { return UndoPreparation(s.Pair, s.desired) }
func (s servers) removalSteps() []SideStep { return RemoveSwitchover(s.Pair, s.desired) }

// run applies the steps, and checks after each that at most one gate is open and at most one stream runs.
func (s servers) run(steps []SideStep) {
	s.t.Helper()
	for _, step := range steps {
		s.apply(s.End(step.On), step.Step)
		if s.Publisher.Gate() == ir.GateOpen && s.Subscriber.Gate() == ir.GateOpen {
			s.t.Fatalf("both sides are open after %q", describeStep(step))
		}
		if s.streamsInto(s.Publisher) && s.streamsInto(s.Subscriber) {
			s.t.Fatalf("changes go round in a circle after %q", describeStep(step))
		}
	}
}

// runThrough applies the steps up to the first with this description.
func (s servers) runThrough(steps []SideStep, last string) {
	s.t.Helper()
	for i, step := range steps {
		if describeStep(step) == last {
			s.run(steps[:i+1])
			return
		}
	}
	s.t.Fatalf("there is no step %q", last)
}

func (s servers) streamsInto(end *ir.End) bool {
	return end.Incoming != nil && end.Incoming.Enabled && s.End(end.Side.Other()).Slot != nil
}

func (s servers) slotNamed(end *ir.End, name ir.Name) **ir.SlotStatus {
	if name == s.desired.StagedName() {
		return &end.Staged
	}
	return &end.Slot
}

func takesWrites(end *ir.End) bool {
	return end.Gate() == ir.GateOpen || len(end.Fence.Triggers) == 0
}

func (s servers) apply(end *ir.End, step Step) {
	s.t.Helper()
	require := func(allowed bool) {
		s.t.Helper()
		if !allowed {
			s.t.Fatalf("the server refuses %q", describeStep(SideStep{end.Side, step}))
		}
	}
	fence, other := &end.Fence, s.End(end.Side.Other())
	switch step := step.(type) {
	case ShareOwnSchema:
		fence.HasSchema = true
	case DropOwnSchema:
		require(!fence.Exists())
		fence.HasSchema = false
	case SetGate:
		require(fence.HasSchema)
		fence.Record, fence.HasFunction, fence.FunctionIntact = step.Record, true, true
		end.Clients.ReadOnly = step.Record.ReadOnly || end.Clients.ReadOnly && !step.EndsReadOnly
	case PauseWrites:
		step.Gate.Record.Until = end.Clock + 1
		s.apply(end, step.Gate)
	case CloseForGood:
		require(!end.TakesWrites())
		s.apply(end, step.Gate)
	case OpenAlone:
		step.Open.Record.FailedOver = 1
		s.apply(end, step.Open)
	case DropGate:
		require(len(fence.Triggers) == 0)
		fence.Record, fence.HasFunction, fence.FunctionIntact = ir.FenceRecord{}, false, false
	case SetEventTrigger:
		fence.HasEventTrigger, fence.EventTriggerIntact, fence.Rule = true, true, step.Rule
	case DropEventTrigger:
		fence.HasEventTrigger, fence.EventTriggerIntact = false, false
	case FenceTables:
		require(fence.HasFunction)
		for _, table := range step.Tables {
			fence.Triggers[table] = true
			if step.Remove {
				delete(fence.Triggers, table)
			}
		}
	case TakeOver:
		require(other.Fence.Record.Until == 0)
		step.Open.Record.Since = 1
		for _, part := range append(step.Alongside(), step.Open) {
			s.apply(end, part)
		}
	case CreatePublication:
		require(s.Reverse == nil)
		s.Reverse = step.Publication
	case DropPublication:
		require(s.Reverse != nil)
		s.Reverse = nil
	case CreateSlot:
		require(*s.slotNamed(end, step.Slot.Name) == nil)
		*s.slotNamed(end, step.Slot.Name) = &ir.SlotStatus{Slot: *step.Slot}
	case DropSlot:
		slot := s.slotNamed(end, step.Slot)
		require(*slot != nil && (*slot).Name == step.Slot && !s.streamsInto(other))
		*slot = nil
	case CopyStagedSlot:
		require(end.Staged != nil && end.Slot == nil && fence.Record.Since != 0 && !other.Incoming.Enabled)
		end.Slot = &ir.SlotStatus{Slot: ir.Slot{Name: step.Slot, Options: map[ir.Option]ir.Setting{ir.TwoPhase: ir.OnOff(step.TwoPhase)}}, Restart: end.Staged.Restart}
	case SetOption:
		require(!end.Incoming.Enabled && other.Slot != nil)
		other.Slot.Options[step.Option] = step.Value
	case CreateSubscription:
		require(end.Incoming == nil)
		created := *step.Subscription
		created.Enabled = false
		end.Incoming, end.Status.Copied = &created, maps.Clone(other.Status.Copied)
	case DropSubscription:
		require(end.Incoming != nil && end.Incoming.Slot == "")
		end.Incoming, end.Status.Copied = nil, nil
	case SetEnabled:
		require(end.Incoming != nil && end.Incoming.Name == step.Subscription && (!step.Enabled || end.Incoming.Slot != ""))
		end.Incoming.Enabled = step.Enabled
	case SetSlot:
		require(end.Incoming != nil && (step.Slot != "" || !end.Incoming.Enabled))
		end.Incoming.Slot = step.Slot
	case Refresh:
		require(end.Incoming != nil && end.Incoming.Enabled)
	case AwaitStream:
		require(s.streamsInto(other))
	case AwaitWorkers, EndWorkers:
		require(!end.Incoming.Enabled)
	case AwaitWriters, CopySequences, CheckAgain, EndSessions, PassRows:
	default:
		s.t.Fatalf("the model lacks the step %T", step)
	}
}

func describeStep(step SideStep) string { return string(step.On) + ": " + describeAction(step.Step) }

func describeAction(step Step) string {
	either := func(condition bool, yes, no string) string {
		if condition {
			return yes
		}
		return no
	}
	switch step := step.(type) {
	case ShareOwnSchema:
		return "create schema"
	case DropOwnSchema:
		return "drop schema"
	case SetGate:
		return "gate " + string(step.Record.Gate) + either(step.Record.Preparing, ", preparing", "")
	case DropGate:
		return "drop gate"
	case SetEventTrigger:
		return "create event trigger"
	case DropEventTrigger:
		return "drop event trigger"
	case FenceTables:
		return either(step.Remove, "drop triggers", "create triggers")
	case TakeOver:
		return describeAction(step.Open) + either(step.Subscription != "", " and disable subscription", " alone")
	case CreatePublication:
		return "create publication"
	case DropPublication:
		return "drop publication"
	case CreateSlot:
		return either(strings.HasSuffix(string(step.Slot.Name), "_staged"), "stage slot", "create slot")
	case DropSlot:
		return either(strings.HasSuffix(string(step.Slot), "_staged"), "drop staged slot", "drop slot")
	case CopyStagedSlot:
		return "copy staged slot"
	case CheckAgain:
		return "check again"
	case PauseWrites:
		return "gate paused"
	case CloseForGood:
		return "close for good"
	case OpenAlone:
		return "open alone"
	case PassRows:
		return "pass rows"
	case EndSessions:
		return either(step.OnlyReadOnly, "end read-only sessions", "end sessions")
	case CreateSubscription:
		return "create subscription"
	case DropSubscription:
		return "drop subscription"
	case SetEnabled:
		return either(step.Enabled, "enable subscription", "disable subscription")
	case SetSlot:
		return either(step.Slot == "", "unset slot_name", "set slot_name")
	case Refresh:
		return either(step.CopyData, "refresh and copy", "refresh")
	case AwaitStream:
		return "wait for the stream"
	case AwaitWorkers:
		return "wait for workers"
	case EndWorkers:
		return "end workers"
	case AwaitWriters:
		return either(step.OnlyLong, "wait for long writers", "wait for writers")
	case CopySequences:
		return "copy sequences"
	}
	return fmt.Sprintf("%T", step)
}
