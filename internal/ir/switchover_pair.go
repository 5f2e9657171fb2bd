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
	// Incoming is the subscription that writes here, and Slot the one that the other side reads. Either may be nil.
	Incoming    *Subscription
	Status      Status
	Slot        *SlotStatus
	Counters    []Counter
	Replicators Replicators
}

// Gate is its fence's.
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

// MayWatch reports whether the role may install an event trigger.
func (e *End) MayWatch() bool {
	server := e.Facts.Server
	return server.Superuser || server.Admin || server.PublishesAsSuperuser
}

// Pair is both sides of a switchover.
type Pair struct {
	Publisher, Subscriber *End
	// Forward holds those of the subscription's publications that exist, and Sent what they send, without shapes.
	Forward []*Publication
	Sent    Sent
	// Reverse is the subscriber's publication, or nil.
	Reverse *Publication
}

// End gives a side.
func (p *Pair) End(side Side) *End {
	if side == PublisherSide {
		return p.Publisher
	}
	return p.Subscriber
}

// Leader is the side that has every acknowledged write: the open one or, where a switch stopped in its pause, the paused one.
func (p *Pair) Leader() *End {
	publisher, subscriber := p.Publisher.Gate(), p.Subscriber.Gate()
	switch {
	case p.Disputed():
	case subscriber == GateOpen:
		return p.Subscriber
	case publisher == GateOpen:
		return p.Publisher
	case subscriber == GatePaused:
		return p.Subscriber
	case publisher == "" || publisher == GatePaused && subscriber == GateClosed:
		return p.Publisher
	}
	// The fences do not tell. A switch to the subscriber disables the forward stream in the transaction that opens it.
	if forward := p.Subscriber.Incoming; forward != nil && forward.Enabled && p.Publisher.Slot != nil {
		return p.Publisher
	}
	return p.Subscriber
}

// Disputed reports that both fences say the same, which no switch leaves behind.
func (p *Pair) Disputed() bool {
	return p.Publisher.Gate() != "" && p.Publisher.Gate() == p.Subscriber.Gate()
}

// Follower is the side that is not the Leader.
func (p *Pair) Follower() *End { return p.End(p.Leader().Side.Other()) }

// ForwardSlot names the forward subscription's slot, whether or not it exists.
func (p *Pair) ForwardSlot() Name {
	return cmp.Or(cmp.Or(p.Subscriber.Incoming, &Subscription{}).Slot, p.Subscriber.Fence.Record.Slot, p.Publisher.Fence.Record.Slot)
}

// Streams reports whether the leader's changes have a way to the follower.
func (p *Pair) Streams() bool {
	leader := p.Leader()
	published := leader.Side == PublisherSide || p.Reverse != nil
	return published && p.Follower().Incoming != nil && leader.Slot != nil && !leader.Slot.Lost()
}

// Tables holds those that move with the primary. While the subscriber leads, none leaves the reverse stream.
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

// Gained gives the tables that the reverse subscription has yet to take on.
func (p *Pair) Gained(reverse *Publication) []TableName {
	tables := p.Subscriber.Facts.Tables
	return slices.DeleteFunc(SortedTables(reverse.Tables), func(table TableName) bool {
		covered := slices.ContainsFunc(tables.Lineage(tables.Get(table))[1:], reverse.Lists)
		return covered || p.Publisher.Subscribes(table) || !p.Publisher.Has(table)
	})
}

// Fenced holds the tables of a side that need the trigger. A statement fires only that of the table that it names, so
// these take in partitions and parents.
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

// Rule gives the rule for new tables. Without the publications, the installed one stays.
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

// Newcomers gives the tables that got the trigger as new ones, and have not joined the stream.
func (p *Pair) Newcomers(end *End) map[TableName]bool {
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
			// It stays as it is through a migration that only one side has had yet.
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
