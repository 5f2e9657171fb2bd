package ir

// Sequence is a sequence as one role stands to it.
type Sequence struct {
	// Definition holds all that a subscriber's must share with its publisher's, as clauses of CREATE SEQUENCE.
	Definition string
	Descends   bool
	Owner      Name
	// MayRead and MayUpdate are the role's privileges, and MayBecomeOwner its right to SET ROLE. All are set for a role
	// that is not known.
	MayRead, MayUpdate, MayBecomeOwner bool
}

// Sequences holds sequences by name.
type Sequences map[TableName]Sequence

// SequenceValues holds the last value of sequences. One that has given none stands a step before its next. It lacks one
// that may not be read.
type SequenceValues map[TableName]int64

// SequenceUse is a column that takes its default from a sequence.
type SequenceUse struct {
	Sequence, Table     TableName
	Column              Name
	Increment, Min, Max int64
	Cycles              bool
	// Indexed is set if an index finds the column's extremes.
	Indexed bool
}

// Descends reports whether the sequence counts down.
func (u SequenceUse) Descends() bool { return u.Increment < 0 }

// Ahead gives the range of the values that the sequence has yet to give, from what it holds. Of one that cycles only the
// next counts, since it is meant to come round to old values. ok is false if it has none left.
func (u SequenceUse) Ahead(last int64, called bool) (low, high int64, ok bool) {
	next := last
	if called {
		next += u.Increment
	}
	overflows := called && next < last != u.Descends()
	switch {
	case overflows || next < u.Min || next > u.Max:
		return 0, 0, false
	case u.Cycles:
		return next, next, true
	case u.Descends():
		return u.Min, next, true
	}
	return next, u.Max, true
}

// LateSequence is a sequence that has yet to give a value that its column holds.
type LateSequence struct {
	SequenceUse
	// Furthest is the last such value, in the sequence's direction.
	Next, Furthest int64
}
