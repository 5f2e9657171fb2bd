package ir

// Tally counts the changes that a slot holds for each table.
type Tally struct {
	Changes map[TableName]int64
	// Cut is set if the slot holds more than was counted.
	Cut bool
}
