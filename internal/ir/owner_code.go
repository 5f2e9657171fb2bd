package ir

// OwnerCode says which user-defined code on its tables a statement can run, such as their triggers or index expressions.
type OwnerCode int

// The kinds of statement, by the code that they can run.
const (
	NoOwnerCode OwnerCode = iota
	// PlannedCode is run by planning any query of a table: the server evaluates the constant calls in its index
	// expressions and predicates, extended statistics and partition keys.
	PlannedCode
	// TruncateCode is the table's TRUNCATE triggers. The server itself rebuilds the indexes as the table's owner.
	TruncateCode
	// DeleteCode is PlannedCode, and the table's DELETE triggers and rules.
	DeleteCode
	// DefinitionCode is run by rewriting a table or by writing to a copy of it: PlannedCode, defaults, constraints, and the
	// checks and casts of its columns' types.
	DefinitionCode
	// AnyCode is for a statement whose own text may name the owner's functions and types.
	AnyCode
)
