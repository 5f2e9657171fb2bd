package ir

// OwnerCode is what a statement can run of the code that the owners of its tables have attached to them.
type OwnerCode int

// The kinds. Each includes the one before it.
const (
	NoOwnerCode OwnerCode = iota
	// PlannedCode is run by planning any query of a table: the server evaluates the constant calls in its index
	// expressions and predicates, extended statistics and partition keys.
	PlannedCode
	// EmptyingCode is run by TRUNCATE and DELETE: triggers and rules.
	EmptyingCode
	// AnyCode is run by rewriting a table or copying its definition: defaults, constraints and casts.
	AnyCode
)
