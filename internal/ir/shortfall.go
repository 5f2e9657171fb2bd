package ir

import "slices"

// Flow is what one publication sends of one table. The zero value sends nothing.
type Flow struct {
	Publication *Publication
	Route       Route
}

// Flows returns the publication's flow for each table that stores rows.
func (p *Publication) Flows(tables *Tables) map[TableName]Flow {
	flows := map[TableName]Flow{}
	for _, route := range p.Routes(tables) {
		flows[route.Table.Name] = Flow{p, route}
	}
	return flows
}

// Filter returns the row filter that the server applies to the flow.
func (f Flow) Filter() Expression { return f.Publication.SentFilter(f.Route) }

// Columns returns the columns that the flow sends. It needs all columns of the route's tables.
func (f Flow) Columns() Names { return NewNames(f.Publication.SentColumns(f.Route)...) }

// Shortfall is what one flow sends and another does not. Its JSON form is kept in private state.
type Shortfall struct {
	Table TableName `json:"table"`
	// Whole is set if the other flow sends nothing of the table, and Swapped if it sends a different table of the same name.
	Whole   bool    `json:"whole,omitempty"`
	Swapped bool    `json:"swapped,omitempty"`
	Actions Actions `json:"actions,omitempty"`
	Columns Names   `json:"columns,omitempty"`
	// Filter is the other flow's row filter, if that differs. Refiltered is set if both flows have a filter, so that the
	// other may or may not send fewer rows.
	Filter     Expression `json:"filter,omitempty"`
	Refiltered bool       `json:"refiltered,omitempty"`

	// Of is the flow that sends more.
	Of Flow `json:"-"`
}

// IsEmpty reports whether the other flow sends everything that the first does.
func (s Shortfall) IsEmpty() bool {
	return !s.Whole && !s.Swapped && s.Actions == 0 && len(s.Columns) == 0 && s.Filter == ""
}

// Equal reports whether two shortfalls describe the same missing data. It ignores Of and Refiltered.
func (s Shortfall) Equal(other Shortfall) bool {
	return s.Table == other.Table && s.Whole == other.Whole && s.Swapped == other.Swapped && s.Actions == other.Actions &&
		slices.Equal(s.Columns, other.Columns) && s.Filter == other.Filter
}

// NotSentBy gives what f sends and other does not. Filters that mean the same must have the same text.
func (f Flow) NotSentBy(other Flow) Shortfall {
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

// NotSentBy returns what p sends and other does not. Partitions that are published under one name share one Shortfall.
func (p *Publication) NotSentBy(other *Publication, tables *Tables) []Shortfall {
	flows, otherFlows := p.Flows(tables), other.Flows(tables)
	partlyKept := map[TableName]bool{}
	for name, flow := range flows {
		if _, kept := otherFlows[name]; kept {
			partlyKept[flow.Route.As.Name] = true
		}
	}
	var shortfalls []Shortfall
	for _, name := range SortedTables(flows) {
		shortfall := flows[name].NotSentBy(otherFlows[name])
		if shortfall.Whole && partlyKept[shortfall.Table] {
			shortfall.Table = name
		}
		shortfalls = append(shortfalls, shortfall)
	}
	return DistinctShortfalls(shortfalls)
}

// DistinctShortfalls returns the shortfalls without those that are empty or repeat an earlier one.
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
