package ir

import "slices"

// Flow is what one publication sends of one table. The zero value sends nothing.
type Flow struct {
	Publication *Publication
	Route       Route
}

// Flows keys a publication's routes by the table that stores the rows.
func (p *Publication) Flows(tables *Tables) map[TableName]Flow {
	flows := map[TableName]Flow{}
	for _, route := range p.Routes(tables) {
		flows[route.Table.Name] = Flow{p, route}
	}
	return flows
}

// Filter is the filter that the rows really pass.
func (f Flow) Filter() Expression { return f.Publication.SentFilter(f.Route) }

// Columns are the columns that are sent. It needs all columns of the route's tables.
func (f Flow) Columns() Names { return NewNames(f.Publication.SentColumns(f.Route)...) }

// Shortfall is what one flow sends and another does not. Its JSON form is kept in private state.
type Shortfall struct {
	Table TableName `json:"table"`
	// Whole is set if the other sends nothing of the table, and Swapped if it sends another table of that name.
	Whole   bool    `json:"whole,omitempty"`
	Swapped bool    `json:"swapped,omitempty"`
	Actions Actions `json:"actions,omitempty"`
	Columns Names   `json:"columns,omitempty"`
	// Filter is the other's filter, where that differs. With Refiltered both have one, so it may hold back no more.
	Filter     Expression `json:"filter,omitempty"`
	Refiltered bool       `json:"refiltered,omitempty"`

	// Of is the flow that sends more.
	Of Flow `json:"-"`
}

// IsEmpty reports whether nothing falls short.
func (s Shortfall) IsEmpty() bool {
	return !s.Whole && !s.Swapped && s.Actions == 0 && len(s.Columns) == 0 && s.Filter == ""
}

// Equal reports whether the same falls short, whichever flow it is of.
func (s Shortfall) Equal(other Shortfall) bool {
	return s.Table == other.Table && s.Whole == other.Whole && s.Swapped == other.Swapped && s.Actions == other.Actions &&
		slices.Equal(s.Columns, other.Columns) && s.Filter == other.Filter
}

// Beyond gives what f sends and other does not. Filters that mean the same must have the same text.
func (f Flow) Beyond(other Flow) Shortfall {
	if other.Publication == nil {
		return Shortfall{Table: f.Route.As.Name, Whole: true, Of: f}
	}
	shortfall := Shortfall{
		Table: other.Route.As.Name, Of: f,
		Actions: f.Publication.Publish &^ other.Publication.Publish, Columns: f.Columns().Without(other.Columns()),
	}
	if filter := other.Filter(); filter != "" && filter != f.Filter() {
		shortfall.Filter, shortfall.Refiltered = filter, f.Filter() != ""
	}
	return shortfall
}

// Beyond gives what p sends and other does not, once for the partitions that go out under one name.
func (p *Publication) Beyond(other *Publication, tables *Tables) []Shortfall {
	flows, otherFlows := p.Flows(tables), other.Flows(tables)
	partlyKept := map[TableName]bool{}
	for name, flow := range flows {
		if _, kept := otherFlows[name]; kept {
			partlyKept[flow.Route.As.Name] = true
		}
	}
	var shortfalls []Shortfall
	for _, name := range SortedTables(flows) {
		shortfall := flows[name].Beyond(otherFlows[name])
		if shortfall.Whole && partlyKept[shortfall.Table] {
			shortfall.Table = name
		}
		shortfalls = append(shortfalls, shortfall)
	}
	return DistinctShortfalls(shortfalls)
}

// DistinctShortfalls leaves out those that are empty or repeat an earlier one.
func DistinctShortfalls(shortfalls []Shortfall) []Shortfall {
	var distinct []Shortfall
	seen := map[TableName][]Shortfall{}
	for _, shortfall := range shortfalls {
		if !shortfall.IsEmpty() && !slices.ContainsFunc(seen[shortfall.Table], shortfall.Equal) {
			seen[shortfall.Table] = append(seen[shortfall.Table], shortfall)
			distinct = append(distinct, shortfall)
		}
	}
	return distinct
}
