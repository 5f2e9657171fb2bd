package ir

import "slices"

// SequenceCopy is a sequence of a switchover's leader, and the matching sequence of its follower.
type SequenceCopy struct {
	// To is nil if the follower has no matching sequence.
	From, To *Sequence
	// Bound is set if the sequence serves a table that moves with the primary.
	Bound bool
	// Exact is set if To may go back, since it cycles or no row of its side can hold a value that From has not given.
	Exact bool
}

// Result gives the state that To gets. Unless the copy is exact, that is whichever is further on.
func (c SequenceCopy) Result(from, to SequenceState) SequenceState {
	switch {
	case c.Exact:
		return from
	case from.Last == to.Last:
		return SequenceState{Last: to.Last, Called: from.Called || to.Called}
	case from.Last > to.Last != c.To.Descends:
		return from
	}
	return to
}

// Narrows reports whether From may have a value that To cannot hold.
func (c SequenceCopy) Narrows() bool { return c.To.Min > c.From.Min || c.To.Max < c.From.Max }

type owningColumn struct {
	table  TableName
	column Name
}

// SequenceCopies matches sequences by the column that owns them, and otherwise by name. It leaves out a sequence that serves
// only tables which do not move with the primary.
func (p *Pair) SequenceCopies(from, to *End) []SequenceCopy {
	byColumn := map[owningColumn]Sequence{}
	for _, name := range SortedTables(to.Sequences) {
		if sequence := to.Sequences[name]; sequence.Column != "" {
			byColumn[owningColumn{sequence.Serves[0], sequence.Column}] = sequence
		}
	}
	match := func(sequence Sequence) *Sequence {
		if sequence.Column != "" {
			if found, exists := byColumn[owningColumn{sequence.Serves[0], sequence.Column}]; exists {
				return &found
			}
		}
		if found, exists := to.Sequences[sequence.Name]; exists {
			return &found
		}
		return nil
	}
	fenced := p.Fenced(from)
	moves := func(table TableName) bool { return fenced[table] }
	stays := func(table TableName) bool {
		return from.Has(table) && from.Facts.Tables.Get(table).Persistence == Permanent
	}

	// A trigger or the application may fill any table from any sequence, which the catalog does not show.
	allMove := len(p.Unfenced(to)) == 0

	var copies []SequenceCopy
	for _, name := range SortedTables(from.Sequences) {
		sequence := from.Sequences[name]
		bound := slices.ContainsFunc(sequence.Serves, moves)
		if bound || !sequence.OfExtension && !slices.ContainsFunc(sequence.Serves, stays) {
			copies = append(copies, SequenceCopy{From: &sequence, To: match(sequence), Bound: bound, Exact: sequence.Cycles || bound && allMove})
		}
	}
	return copies
}
