package ir

import (
	"cmp"
	"slices"
)

// End is one side of a switchover, as its server has it.
type End struct {
	Side Side
	// Facts holds the server, every table of the database, and the roles that matter to a subscription.
	Facts Facts
	Fence Fence
	// Incoming is the subscription that writes to this side, and Slot is the slot here that the other side reads. Either may be nil.
	Incoming *Subscription
	Status   Status
	Slot     *SlotStatus
	// Staged is the slot that an unfinished switch has made to become Slot, or nil.
	Staged  *SlotStatus
	Clients Clients
	// Clock is the server's time at the reading.
	Clock       Instant
	Sequences   Sequences
	Replicators Replicators
	// AcceptsEventTrigger is set if a trial has shown that the role, which is no superuser, may create an event trigger.
	AcceptsEventTrigger bool
}

// Clients is what matters of a database to move_clients.
type Clients struct {
	// ReadOnly is set if the database has default_transaction_read_only on.
	ReadOnly bool
	// Owner owns the database, and Owned is set if the current role has its privileges.
	Owner Name
	Owned bool
	// Overriding holds the roles that have default_transaction_read_only off for themselves.
	Overriding Names
	// OutOfReach holds the roles, superusers aside, with a session that the current role may not end.
	OutOfReach Names
}

// TakesWrites reports whether the side's fence, if it has one, lets a new transaction write.
func (e *End) TakesWrites() bool {
	until := e.Fence.Record.Until
	return e.Gate() == GateOpen || e.Gate() == "" || e.Gate() == GatePaused && until != 0 && e.Clock > until
}

// Gate tells what this side's fence does with a write. It is empty if the side has no fence.
func (e *End) Gate() Gate { return e.Fence.Record.Gate }

// Has reports whether the side has a table of this name.
func (e *End) Has(name TableName) bool {
	table := e.Facts.Tables.Get(name)
	return table != nil && table.IsTable()
}

// Subscribes reports whether the incoming subscription has the table.
func (e *End) Subscribes(name TableName) bool {
	_, subscribed := e.Status.Copied[name]
	return subscribed
}

// MayCreateEventTrigger reports whether the role may install the event trigger that fences new tables.
func (e *End) MayCreateEventTrigger() bool {
	return e.Facts.Server.Superuser || e.AcceptsEventTrigger
}

// Pair is both sides of a switchover.
type Pair struct {
	Publisher, Subscriber *End
	// Forward holds the publications that the subscription names and that exist. Sent holds the tables and columns that they
	// send, without the columns' types.
	Forward []*Publication
	Sent    Sent
	// Reverse is the publication of the reverse stream, on the subscriber. It is nil if there is none.
	Reverse *Publication
}

// End gives the publisher's or the subscriber's end.
func (p *Pair) End(side Side) *End {
	if side == PublisherSide {
		return p.Publisher
	}
	return p.Subscriber
}

// Leader is the side that has every acknowledged write. That is the side whose fence is open or, after a switch that
// stopped in its pause, the side whose fence is paused. After a failover it is the side that was opened last.
func (p *Pair) Leader() *End {
	publisher, subscriber := p.Publisher.Gate(), p.Subscriber.Gate()
	switch {
	case p.Subscriber.Fence.Record.FailedOver > p.Publisher.Fence.Record.FailedOver:
		return p.Subscriber
	case p.FailedOver():
		return p.Publisher
	case p.GatesConflict():
	case subscriber == GateOpen:
		return p.Subscriber
	case publisher == GateOpen:
		return p.Publisher
	case subscriber == GatePaused:
		return p.Subscriber
	case publisher == "" || publisher == GatePaused && subscriber == GateClosed:
		return p.Publisher
	}
	// The fences do not name a leader, so the subscription does. The transaction that makes the subscriber the primary also
	// disables the subscription, so the publisher leads as long as the subscription is enabled and has its slot.
	if forward := p.Subscriber.Incoming; forward != nil && forward.Enabled && p.Publisher.Slot != nil {
		return p.Publisher
	}
	return p.Subscriber
}

// GatesConflict reports whether both fences are open, both paused or both closed. No switch leaves them so.
func (p *Pair) GatesConflict() bool {
	return p.Publisher.Gate() != "" && p.Publisher.Gate() == p.Subscriber.Gate() && !p.FailedOver()
}

// FailedOver reports whether the leader was opened without the follower, which has not been taken back since.
func (p *Pair) FailedOver() bool {
	return p.Publisher.Fence.Record.FailedOver != 0 || p.Subscriber.Fence.Record.FailedOver != 0
}

// LeavesFollowerOut reports whether a failover has left the follower without a stream, and none is to start now.
func (p *Pair) LeavesFollowerOut(desired *Switchover) bool {
	return p.ReturnedUnfenced() || p.FailedOver() && !p.Follows() && (p.Follower().Gate() == "" || !desired.AcceptsGap)
}

// ReturnedUnfenced reports whether the side that a failover has left out answers again, and is not closed yet.
func (p *Pair) ReturnedUnfenced() bool {
	return p.FailedOver() && (p.Follower().Gate() == GateOpen || p.Follower().Gate() == GatePaused)
}

// Follows reports whether the stream from the leader exists and is enabled.
func (p *Pair) Follows() bool { return p.HasStream() && p.Follower().Incoming.Enabled }

// Follower is the side that is not the Leader.
func (p *Pair) Follower() *End { return p.End(p.Leader().Side.Other()) }

// ForwardSlot names the forward subscription's slot, whether or not it exists.
func (p *Pair) ForwardSlot() Name {
	return cmp.Or(cmp.Or(p.Subscriber.Incoming, &Subscription{}).Slot, p.Subscriber.Fence.Record.Slot, p.Publisher.Fence.Record.Slot)
}

// HasStream reports whether the publication, the slot and the subscription from the leader to the follower all exist.
func (p *Pair) HasStream() bool {
	leader := p.Leader()
	published := leader.Side == PublisherSide || p.Reverse != nil
	slot := leader.Slot
	if p.AwaitsSlot() {
		slot = leader.Staged
	}
	return published && p.Follower().Incoming != nil && slot != nil && !slot.Lost()
}

// AwaitsSlot reports whether a switch has opened the leader, and has yet to make its slot from the staged one.
func (p *Pair) AwaitsSlot() bool {
	leader := p.Leader()
	return leader.Staged != nil && leader.Fence.Record.Since != 0 && p.Follower().Gate() == GatePaused
}

// Tables gives the tables whose writes a switch moves. While the subscriber leads, every table of the reverse publication
// stays among them.
func (p *Pair) Tables() map[TableName]bool {
	tables := map[TableName]bool{}
	for name := range p.Sent.Tables {
		tables[name] = true
	}
	for name := range p.Subscriber.Status.Copied {
		tables[name] = true
	}
	if p.Reverse != nil && p.Leader().Side == SubscriberSide {
		for name := range p.Reverse.Tables {
			tables[name] = true
		}
	}
	return tables
}

// NewReverseTables gives the tables of the reverse publication that the reverse subscription does not have yet.
func (p *Pair) NewReverseTables(reverse *Publication) []TableName {
	tables := p.Subscriber.Facts.Tables
	return slices.DeleteFunc(SortedTables(reverse.Tables), func(table TableName) bool {
		covered := slices.ContainsFunc(tables.Lineage(tables.Get(table))[1:], reverse.Lists)
		return covered || p.Publisher.Subscribes(table) || !p.Publisher.Has(table)
	})
}

// Fenced gives the tables of a side that need the fence's trigger. A statement fires only the statement triggers of the
// table that it names, so the partitions and the parents of each table need one too.
func (p *Pair) Fenced(end *End) map[TableName]bool {
	fenced, tables := map[TableName]bool{}, end.Facts.Tables
	for name := range p.Tables() {
		if !end.Has(name) {
			continue
		}
		table := tables.Get(name)
		family := slices.Concat(tables.Lineage(table), table.InheritsFrom)
		for _, partition := range tables.Tree(table) {
			family = append(family, partition.Name)
		}
		for _, member := range family {
			if end.Has(member) {
				fenced[member] = true
			}
		}
	}
	return fenced
}

// Unfenced gives the side's own tables that take writes whichever side is the primary.
func (p *Pair) Unfenced(end *End) []*Table {
	fenced, newcomers := p.Fenced(end), p.NewlyFencedTables(end)
	var tables []*Table
	for _, table := range end.Facts.Tables.All() {
		if table.Kind == KindTable && !table.OfExtension && table.Name.Schema != OwnSchema && !fenced[table.Name] && !newcomers[table.Name] {
			tables = append(tables, table)
		}
	}
	return tables
}

// Rule says which new tables must be fenced. If none of the forward publications exists, the installed rule is kept.
func (p *Pair) Rule(end *End) FenceRule {
	if len(p.Forward) == 0 {
		return end.Fence.Rule
	}
	var rule FenceRule
	for _, publication := range p.Forward {
		rule.AllTables = rule.AllTables || publication.AllTables
		rule.Schemas = NewNames(slices.Concat(rule.Schemas, publication.Schemas)...)
	}
	return rule
}

// LacksEventTrigger reports whether the event trigger for new tables is missing from a side, or is not as it should be.
func (p *Pair) LacksEventTrigger(end *End) bool {
	return !end.Fence.EventTriggerIntact || !end.Fence.Rule.Equal(p.Rule(end))
}

// NewlyFencedTables gives the tables that the event trigger has fenced when they were created, and that are not replicated yet.
func (p *Pair) NewlyFencedTables(end *End) map[TableName]bool {
	newcomers, fenced, rule := map[TableName]bool{}, p.Fenced(end), p.Rule(end)
	for name := range end.Fence.Triggers {
		lineage := end.Facts.Tables.Lineage(end.Facts.Tables.Get(name))
		expected := slices.ContainsFunc(lineage, func(table TableName) bool { return fenced[table] || rule.Covers(table) })
		excepted := slices.ContainsFunc(p.Forward, func(publication *Publication) bool {
			return slices.ContainsFunc(lineage, func(table TableName) bool { return publication.Except[table] })
		})
		if !fenced[name] && expected && !excepted {
			newcomers[name] = true
		}
	}
	return newcomers
}

// ReversePublication gives what the subscriber must publish. Each table goes out under its own name, however the
// subscriber has partitioned it, and without the columns that never came, whose NULLs would overwrite the publisher's values.
func (p *Pair) ReversePublication(name Name) *Publication {
	reverse := &Publication{Name: name, Tables: map[TableName]Member{}, Publish: AllActions, ViaRoot: true, Generated: GeneratedNone}
	moving, tables := p.Tables(), p.Subscriber.Facts.Tables
	running := p.Reverse != nil && p.Leader() == p.Subscriber
	for table := range moving {
		if !p.Subscriber.Has(table) {
			continue
		}
		covered := slices.ContainsFunc(tables.Lineage(tables.Get(table))[1:], func(ancestor TableName) bool { return moving[ancestor] })
		switch {
		case running && p.Reverse.Lists(table):
			// The column list is kept, since a migration may have reached only one of the two sides so far.
			reverse.Tables[table] = Member{Columns: p.Reverse.Tables[table].Columns}
		case covered || !p.Publisher.Has(table):
		case len(p.Withheld(table)) > 0:
			reverse.Tables[table] = Member{Columns: p.Sent.Tables[table]}
		default:
			reverse.Tables[table] = Member{}
		}
	}
	return reverse
}

// Withheld gives the columns of a published table that the forward stream leaves out.
func (p *Pair) Withheld(table TableName) Names {
	if p.Sent.Sources[table] == nil {
		return nil
	}
	return p.Publisher.Facts.Tables.Get(table).PlainColumns().Without(p.Sent.Tables[table])
}

// ReverseGaps gives the subscribed tables of which the reverse publication no longer sends every change.
func (p *Pair) ReverseGaps() []TableName {
	moving := p.Tables()
	return slices.DeleteFunc(SortedTables(p.Publisher.Status.Copied), func(table TableName) bool {
		member, listed := p.Reverse.Tables[table]
		whole := listed && len(member.FilterColumns) == 0 && p.Reverse.Publish == AllActions
		return whole || !p.Subscriber.Has(table) || !moving[table]
	})
}
