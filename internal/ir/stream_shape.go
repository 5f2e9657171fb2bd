package ir

// StreamShape is a table as one stretch of a slot's changes describes it. The catalog may have none of these names any more.
type StreamShape struct {
	OID  uint32
	Name TableName
	// Columns is in the order of the columns' numbers, which the stream does not give. Key holds those that identify a row.
	Columns []Name
	Key     Names
	// First and Last are where the first and the last transaction with such a change end.
	First, Last LSN
	// LastLookup is the same for the last with an UPDATE or a DELETE, and is zero if there is none.
	LastLookup LSN
	// Writer is the first of those transactions.
	Writer uint32
}

// StreamValue is a value in a change, with the OIDs of its table and its type.
type StreamValue struct {
	Table, Type uint32
	Text        string
}

// Backlog is what an idle slot holds that the subscriber has not applied.
type Backlog struct {
	Shapes []StreamShape
	// NextValues holds the distinct short values of user-defined types in the first changes of the first transaction.
	NextValues []StreamValue
	// Whole is set if the reading has reached the end of the WAL.
	Whole bool
}
