package reconcile

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"terraform-provider-postgresql/internal/ir"
)

// runState is what the resources of one provider process know of each other, for which Terraform has no channel. A plan
// and its apply are two processes, so nothing here reaches from one to the other.
type runState struct{ boards sync.Map }

// Board holds one type of value for the length of a run, by database and name.
type Board[Name comparable, Value any] struct {
	mu     sync.Mutex
	values map[ir.Name]map[Name]Value
}

// BoardOf gives the run's one board of this type.
func BoardOf[Name comparable, Value any](c *Client) *Board[Name, Value] {
	key := reflect.TypeFor[Board[Name, Value]]()
	stored, exists := c.run.boards.Load(key)
	if !exists {
		stored, _ = c.run.boards.LoadOrStore(key, &Board[Name, Value]{values: map[ir.Name]map[Name]Value{}})
	}
	board, _ := stored.(*Board[Name, Value])
	return board
}

// Update changes a value, which starts as zero, and returns the result. No other call sees it halfway.
func (b *Board[Name, Value]) Update(database ir.Name, name Name, change func(*Value)) Value {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.values[database] == nil {
		b.values[database] = map[Name]Value{}
	}
	value := b.values[database][name]
	change(&value)
	b.values[database][name] = value
	return value
}

// Put sets a value.
func (b *Board[Name, Value]) Put(database ir.Name, name Name, value Value) {
	b.Update(database, name, func(old *Value) { *old = value })
}

// Get gives a value, or zero.
func (b *Board[Name, Value]) Get(database ir.Name, name Name) Value {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.values[database][name]
}

// Take is Get, and removes the value.
func (b *Board[Name, Value]) Take(database ir.Name, name Name) Value {
	b.mu.Lock()
	defer b.mu.Unlock()
	value := b.values[database][name]
	delete(b.values[database], name)
	return value
}

// Among gives the values of those names that have one, in the order of the names.
func (b *Board[Name, Value]) Among(database ir.Name, names []Name) []Value {
	b.mu.Lock()
	defer b.mu.Unlock()
	var found []Value
	for _, name := range names {
		if value, exists := b.values[database][name]; exists {
			found = append(found, value)
		}
	}
	return found
}

// All gives a database's values, in no order.
func (b *Board[Name, Value]) All(database ir.Name) []Value {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Values(b.values[database]))
}
