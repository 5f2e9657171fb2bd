package ir

import "slices"

// SequenceCopy is a sequence of a switchover's leader, and the matching sequence of its follower.
type SequenceCopy struct {
	// To is nil if the follower has no matching sequence.
	From, To *Sequence
	// Bound is set if the sequence serves a table that moves with the primary.
	Bound bool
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

	var copies []SequenceCopy
	for _, name := range SortedTables(from.Sequences) {
		sequence := from.Sequences[name]
		bound := slices.ContainsFunc(sequence.Serves, moves)
		if bound || !sequence.OfExtension && !slices.ContainsFunc(sequence.Serves, stays) {
			copies = append(copies, SequenceCopy{From: &sequence, To: match(sequence), Bound: bound})
		}
	}
	return copies
}
