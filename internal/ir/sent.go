package ir

// Sent is what a subscription's publications send.
type Sent struct {
	// Tables holds the columns that are sent, by the name that the subscriber must have.
	Tables map[TableName]Names
	// Covered holds the partitions in Tables whose root is there too. Some majors subscribe to them and some do not.
	Covered map[TableName]bool
}
