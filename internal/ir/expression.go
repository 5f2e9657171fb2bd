package ir

// Expression is SQL text that cannot leave a pair of parentheses put around it. It starts and ends with a token, so
// no comment can swallow the closing one.
type Expression string

// TypeName is a type as ALTER COLUMN takes it, such as numeric(12,2).
type TypeName string
