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
