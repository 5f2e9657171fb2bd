package ir

// LargeObjects sums up the large objects of a database. The zero value is none.
type LargeObjects struct {
	Count int64
	// OIDs is a hash of their OIDs.
	OIDs int64
}

// ReplicaTrigger is a trigger that a subscription's worker fires.
type ReplicaTrigger struct {
	Table TableName
	Name  Name
	// Always is set if the application's writes fire it too.
	Always bool
	// BeforeRow is set if it can change or skip the row that is being written.
	BeforeRow bool
	// Function is the name of its function, without the schema.
	Function Name
}

// UnanalyzedTable is a table for which the planner has no statistics.
type UnanalyzedTable struct {
	Name TableName
	// Owner is quoted, as in pg.CodeOwners.
	Owner string
}
