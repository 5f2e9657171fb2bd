package reconcile

import (
	"maps"
	"reflect"
	"slices"
	"sync"

	"terraform-provider-postgresql/internal/ir"
)

// runState is what the resources of one provider process know of each other, for which Terraform has no channel. A plan
// and its apply are two processes, so nothing here passes from one to the other. Terraform walks resources that do not
// depend on each other in any order, so a missing entry proves nothing.
type runState struct{ byType sync.Map }

// RunMap holds one type of value for the length of a run, by database and name.
type RunMap[Name comparable, Value any] struct {
	mu     sync.Mutex
	values map[ir.Name]map[Name]Value
}

// RunMapOf gives the run's one map of this type.
func RunMapOf[Name comparable, Value any](c *Client) *RunMap[Name, Value] {
	key := reflect.TypeFor[RunMap[Name, Value]]()
	stored, exists := c.run.byType.Load(key)
	if !exists {
		stored, _ = c.run.byType.LoadOrStore(key, &RunMap[Name, Value]{values: map[ir.Name]map[Name]Value{}})
	}
	runMap, _ := stored.(*RunMap[Name, Value])
	return runMap
}

// Update changes a value, which starts as zero, and returns the result. No other call sees it halfway.
func (m *RunMap[Name, Value]) Update(database ir.Name, name Name, change func(*Value)) Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values[database] == nil {
		m.values[database] = map[Name]Value{}
	}
	value := m.values[database][name]
	change(&value)
	m.values[database][name] = value
	return value
}

// Put sets a value.
func (m *RunMap[Name, Value]) Put(database ir.Name, name Name, value Value) {
	m.Update(database, name, func(old *Value) { *old = value })
}

// Get gives a value, or zero.
func (m *RunMap[Name, Value]) Get(database ir.Name, name Name) Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[database][name]
}

// Among gives the values of those names that have one, in the order of the names.
func (m *RunMap[Name, Value]) Among(database ir.Name, names []Name) []Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	var found []Value
	for _, name := range names {
		if value, exists := m.values[database][name]; exists {
			found = append(found, value)
		}
	}
	return found
}

// All gives a database's values, in no order.
func (m *RunMap[Name, Value]) All(database ir.Name) []Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.values[database]))
}

// SaveReading keeps what a resource's refresh has read, so that the plan that follows it need not read it again.
func SaveReading[Reading any, Name comparable](c *Client, database ir.Name, name Name, reading *Reading) {
	RunMapOf[Name, *Reading](c).Put(database, name, reading)
}

// TakeReading returns what SaveReading has kept, or nil. It returns each reading once, so a later plan reads anew.
func TakeReading[Reading any, Name comparable](c *Client, database ir.Name, name Name) *Reading {
	var reading *Reading
	RunMapOf[Name, *Reading](c).Update(database, name, func(saved **Reading) { reading, *saved = *saved, nil })
	return reading
}
