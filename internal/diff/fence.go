package diff

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// The steps that change a switchover's fence. In each, Fence is the stem that the names of the fence's objects start with.
type (
	// ShareOwnSchema creates ir.OwnSchema, unless a policy has done so meanwhile.
	ShareOwnSchema struct{ isStep }
	// SetGate writes the function that every trigger of the fence calls, and so opens or closes all tables at once.
	SetGate struct {
		isStep
		Fence  ir.Name
		Record ir.FenceRecord
		// Upgrade is set if the function that it replaces has an earlier version of the fence's SQL.
		Upgrade bool
		// Database is made read-only by default if Record says so, and made writable again with EndsReadOnly.
		Database     ir.Name
		EndsReadOnly bool
	}
	// DropGate drops the function that SetGate writes.
	DropGate struct {
		isStep
		Fence ir.Name
		// ReadOnlyDatabase is the database that the fence has made read-only by default, if any.
		ReadOnlyDatabase ir.Name
	}
	// SetEventTrigger installs the event trigger that fences new tables.
	SetEventTrigger struct {
		isStep
		Fence ir.Name
		Rule  ir.FenceRule
		// Subscription names the forward subscription. It is empty on the publisher.
		Subscription ir.Name
		// Upgrade is set if the event trigger that it replaces has an earlier version of the fence's SQL.
		Upgrade bool
	}
	// DropEventTrigger drops the event trigger that fences new tables.
	DropEventTrigger struct {
		isStep
		Fence ir.Name
	}
	// FenceTables puts the trigger on each table or, with Remove, takes it off. Each table has its own transaction.
	FenceTables struct {
		isStep
		Fence  ir.Name
		Tables []ir.TableName
		Remove bool
		// Trigger names the trigger of a table that has none yet, and Existing names those that the tables have.
		Trigger  ir.Name
		Existing map[ir.TableName]ir.Names
	}
)

// Only gives the step for one of its tables.
func (f FenceTables) Only(table ir.TableName) FenceTables {
	f.Tables = []ir.TableName{table}
	return f
}

// SideStep is a step, and where it runs.
type SideStep struct {
	On   ir.Side
	Step Step
}

func on(end *ir.End, steps ...Step) []SideStep {
	placed := make([]SideStep, len(steps))
	for i, step := range steps {
		placed[i] = SideStep{On: end.Side, Step: step}
	}
	return placed
}

// switchover holds the two sides as they are, and the configuration that they are compared with.
type switchover struct {
	*ir.Pair
	desired          *ir.Switchover
	leader, follower *ir.End
}

func newSwitchover(live *ir.Pair, desired *ir.Switchover) switchover {
	return switchover{Pair: live, desired: desired, leader: live.Leader(), follower: live.Follower()}
}

func (s switchover) gate(end *ir.End, gate ir.Gate) SetGate {
	was := end.Fence.Record
	record := ir.FenceRecord{
		Side: end.Side, Gate: gate, WasPrimary: was.WasPrimary || end == s.leader || end == s.Publisher || gate == ir.GateOpen,
		Subscription: s.desired.Subscription, Slot: s.ForwardSlot(), Publisher: s.desired.Publisher, PublisherDatabase: s.Publisher.Facts.Server.Database,
		ReadOnly: s.desired.MoveClients && gate != ir.GateOpen,
	}
	if gate == ir.GateClosed {
		record.LastPause = was.LastPause
	}
	if gate == ir.GateOpen && was.Gate == ir.GateOpen {
		record.Since, record.ReadOnlyEnded, record.FailedOver = was.Since, was.ReadOnlyEnded, was.FailedOver
	}
	return SetGate{Fence: s.desired.Stem(), Record: record, Database: end.Facts.Server.Database, EndsReadOnly: was.ReadOnly && !record.ReadOnly}
}

// unfinished reports whether an interrupted switch has left publications, slots or subscriptions to change.
func (s switchover) unfinished() bool {
	return !s.FailedOver() && (s.follower.Gate() == ir.GatePaused || s.follower.Fence.Record.Preparing)
}

// Gates returns the steps that leave the leader open and the follower fenced. The follower's record is written first, so
// that a switch to the follower by another run fails on its changed revision.
func Gates(live *ir.Pair, desired *ir.Switchover) []SideStep {
	s := newSwitchover(live, desired)
	closed, open := s.gate(s.follower, ir.GateClosed), s.gate(s.leader, ir.GateOpen)
	closed.Record.Preparing = s.unfinished()
	closed.Record.LeftOut = s.FailedOver() && s.follower == s.Subscriber && !s.Follows()
	if s.unfinished() && s.follower.Gate() == ir.GatePaused {
		closed.Record.Gate, closed.Record.Preparing = ir.GatePaused, false
	}
	var steps []SideStep
	if !hasGate(s.follower, closed) || s.leader.Gate() != ir.GateOpen {
		steps = writeGate(s.follower, closed)
	}
	if !hasGate(s.leader, open) {
		steps = append(steps, writeGate(s.leader, open)...)
	}
	if open.EndsReadOnly {
		steps = append(steps, on(s.leader, EndSessions{OnlyReadOnly: true})...)
	}
	return steps
}

// OpenLeader returns the step that ends a pause.
func OpenLeader(live *ir.Pair, desired *ir.Switchover) SetGate {
	s := newSwitchover(live, desired)
	return s.gate(s.leader, ir.GateOpen)
}

func hasGate(end *ir.End, step SetGate) bool {
	record := end.Fence.Record
	record.Revision = ""
	return end.Fence.FunctionIntact && record == step.Record && (end.Clients.ReadOnly || !record.ReadOnly)
}

func writeGate(end *ir.End, step SetGate) []SideStep {
	step.Upgrade = end.Fence.Outdated
	if !end.Fence.HasSchema {
		return on(end, ShareOwnSchema{}, step)
	}
	return on(end, step)
}

// triggers installs the event trigger before the tables' triggers, so that a table created meanwhile is fenced too.
func (s switchover) triggers(end *ir.End) []SideStep {
	stem, rule := s.desired.Stem(), s.Rule(end)
	var steps []Step
	if end.MayCreateEventTrigger() && s.LacksEventTrigger(end) {
		watch := SetEventTrigger{Fence: stem, Rule: rule, Upgrade: end.Fence.Outdated && end.Fence.HasEventTrigger}
		if end.Side == ir.SubscriberSide {
			watch.Subscription = s.desired.Subscription
		}
		steps = append(steps, watch)
	}

	fenced, newcomers := s.Fenced(end), s.NewlyFencedTables(end)
	lacking := slices.DeleteFunc(ir.SortedTables(fenced), func(table ir.TableName) bool { return end.Fence.Triggers[table] })
	if len(lacking) > 0 {
		steps = append(steps, FenceTables{Fence: stem, Tables: lacking, Trigger: end.Side.FenceTrigger(stem), Existing: end.Fence.TriggerNames})
	}
	left := slices.DeleteFunc(ir.SortedTables(end.Fence.Triggers), func(table ir.TableName) bool { return fenced[table] || newcomers[table] })
	// If none of the forward publications exists, it is not known which tables have left them, so all stay fenced.
	if len(left) > 0 && len(s.Forward) > 0 {
		steps = append(steps, FenceTables{Fence: stem, Tables: left, Remove: true, Existing: end.Fence.TriggerNames})
	}
	return on(end, steps...)
}

// Unfence returns the steps that remove a side's fence.
func Unfence(end *ir.End, stem ir.Name) []SideStep {
	var steps []Step
	if end.Fence.HasEventTrigger {
		steps = append(steps, DropEventTrigger{Fence: stem})
	}
	if len(end.Fence.Triggers) > 0 {
		steps = append(steps, FenceTables{Fence: stem, Tables: ir.SortedTables(end.Fence.Triggers), Remove: true, Existing: end.Fence.TriggerNames})
	}
	if end.Fence.HasFunction {
		drop := DropGate{Fence: stem}
		if end.Fence.Record.ReadOnly {
			drop.ReadOnlyDatabase = end.Facts.Server.Database
		}
		steps = append(steps, drop)
	}
	if end.Fence.Exists() && end.Fence.HasSchema && !end.Fence.SchemaShared {
		steps = append(steps, DropOwnSchema{})
	}
	return on(end, steps...)
}
