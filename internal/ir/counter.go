package ir

import "slices"

// Counter is a sequence, with what a switch needs in order to copy it.
type Counter struct {
	Name                     TableName
	Min, Max                 int64
	Descends, Cycles, Cached bool
	// Column is set for one that belongs to a column, of the first table in Serves.
	Column Name
	// Serves holds the tables that own it, or that call it in a default.
	Serves      []TableName
	OfExtension bool

	Owner                                   Name
	Owned, SchemaUsable, MayRead, MayUpdate bool
}

// CounterValue is where a sequence stands. Unless it is Called, Last is the next value that it gives.
type CounterValue struct {
	Last   int64
	Called bool
}

// CounterCopy is a sequence of the leader's, and its like on the follower.
type CounterCopy struct {
	// To is nil if the follower has none.
	From, To *Counter
	// Bound is set if it serves a table that moves with the primary.
	Bound bool
}

// Narrows reports whether the copy may have a value that To cannot hold.
func (c CounterCopy) Narrows() bool { return c.To.Min > c.From.Min || c.To.Max < c.From.Max }

type counterOwner struct {
	table  TableName
	column Name
}

// CounterCopies pairs sequences by the column that they belong to, and otherwise by name. One that serves only tables
// which stay behind stays with them.
func (p *Pair) CounterCopies(from, to *End) []CounterCopy {
	byName, byOwner := map[TableName]*Counter{}, map[counterOwner]*Counter{}
	for i, counter := range to.Counters {
		byName[counter.Name] = &to.Counters[i]
		if counter.Column != "" {
			byOwner[counterOwner{counter.Serves[0], counter.Column}] = &to.Counters[i]
		}
	}
	fenced := p.Fenced(from)
	moves := func(table TableName) bool { return fenced[table] }
	stays := func(table TableName) bool {
		return from.Has(table) && from.Facts.Tables.Get(table).Persistence == Permanent
	}

	var copies []CounterCopy
	for i, counter := range from.Counters {
		pair := CounterCopy{From: &from.Counters[i], To: byName[counter.Name], Bound: slices.ContainsFunc(counter.Serves, moves)}
		if counter.Column != "" && byOwner[counterOwner{counter.Serves[0], counter.Column}] != nil {
			pair.To = byOwner[counterOwner{counter.Serves[0], counter.Column}]
		}
		if pair.Bound || !counter.OfExtension && !slices.ContainsFunc(counter.Serves, stays) {
			copies = append(copies, pair)
		}
	}
	return copies
}
