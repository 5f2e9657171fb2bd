package ir

import "fmt"

// Facts is everything that the checks know of a database. A change loads only the facts that its checks need. A check
// that reads any other panics, where a zero value would let it find nothing.
type Facts struct {
	Server Server
	Tables *Tables
	// Sequences are a subscriber's, with the rights of the subscription's owner.
	Sequences Fact[Sequences]
	// Schemas holds the schemas in question that exist, and whether the current role has USAGE on each.
	Schemas   Fact[map[Name]bool]
	Roles     Fact[map[Name]Role]
	Consumers Fact[[]Consumer]
	// Filters holds the server's answer on each row filter that it does not have yet.
	Filters Fact[map[TableName]FilterVerdict]
	// Others holds the other publications, cut down to Tables and without the text of their filters.
	Others Fact[[]*Publication]
	// Planned holds the other publications as this run has planned them so far.
	Planned Fact[[]*Publication]
	// TableNames and SchemaNames name all of the database's tables and schemas.
	TableNames  Fact[[]TableName]
	SchemaNames Fact[Names]
}

// Fact is a value that may not have been loaded.
type Fact[T any] struct {
	value  T
	loaded bool
}

// Loaded makes a fact of a value.
func Loaded[T any](value T) Fact[T] { return Fact[T]{value: value, loaded: true} }

// Into gives the place for a statement to load the fact into.
func (f *Fact[T]) Into() *T {
	f.loaded = true
	return &f.value
}

// IsLoaded reports whether Get may be called.
func (f Fact[T]) IsLoaded() bool { return f.loaded }

// Get gives the value, and panics if it was never loaded.
func (f Fact[T]) Get() T {
	if !f.loaded {
		PanicNotLoaded(fmt.Sprintf("a fact of the type %T", f.value))
	}
	return f.value
}

// OrZero is for a use that decides nothing, such as a suggestion for a mistyped name.
func (f Fact[T]) OrZero() T { return f.value }

// PanicNotLoaded stops a check that would otherwise pass over a hazard. It is always a fault of the provider.
func PanicNotLoaded(what string) {
	panic("a check needs " + what + ", which the provider has not read from the server")
}
