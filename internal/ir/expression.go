package ir

// Expression is SQL text that is safe to put between parentheses. Its own are balanced, and it starts and ends with a
// token, so no comment can swallow the closing parenthesis.
type Expression string

// TypeName is a type as ALTER COLUMN takes it, such as numeric(12,2).
type TypeName string
