package ir

// Sequence is a sequence's definition, with the privileges that one role has on it.
type Sequence struct {
	Name TableName
	// Definition holds all that a subscriber's sequence must share with its publisher's, as clauses of CREATE SEQUENCE.
	Definition               string
	Increment, Min, Max      int64
	Descends, Cycles, Cached bool
	// Column is set if a column owns the sequence. It is a column of the first table in Serves.
	Column Name
	// Serves holds the tables that own the sequence, or that call it in a default.
	Serves      []TableName
	OfExtension bool
	Owner       Name

	// Owned is set if the role has the owner's privileges, and MayBecomeOwner if it may SET ROLE to the owner. All five are
	// set for a role that does not exist yet.
	Owned, MayBecomeOwner, SchemaUsable, MayRead, MayUpdate bool
}

// Sequences holds sequences by name.
type Sequences map[TableName]Sequence

// SequenceState is a sequence's last_value and is_called. Unless Called is set, Last is the next value that it gives.
type SequenceState struct {
	Last   int64
	Called bool
}

// SequenceValues holds the last value of each sequence that may be read. For a sequence that has given no value yet, it holds
// the value one increment before the first.
type SequenceValues map[TableName]int64

// ValuesLeft gives the range of the values that the sequence has yet to give. For a sequence that cycles it gives only the
// next value, since such a sequence is meant to come round to old values. ok is false if no value is left.
func (s Sequence) ValuesLeft(state SequenceState) (low, high int64, ok bool) {
	next := state.Last
	if state.Called {
		next += s.Increment
	}
	overflows := state.Called && next < state.Last != s.Descends
	switch {
	case overflows || next < s.Min || next > s.Max:
		return 0, 0, false
	case s.Cycles:
		return next, next, true
	case s.Descends:
		return s.Min, next, true
	}
	return next, s.Max, true
}

// SequenceUse is a column that takes its default from a sequence.
type SequenceUse struct {
	Sequence Sequence
	Table    TableName
	Column   Name
	// Indexed is set if an index finds the column's lowest and highest values.
	Indexed bool
}

// LateSequence is a sequence that has yet to give a value that its column holds already.
type LateSequence struct {
	SequenceUse
	// Next is the sequence's next value, and Furthest the column's last value in the sequence's direction.
	Next, Furthest int64
}
