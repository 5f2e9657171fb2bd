package ir

import (
	"slices"
	"strings"
)

// MaxTables is the most tables that a publication may list. With default settings the server's lock table holds
// little more, and a larger publication could not be dropped again.
const MaxTables = 10_000

// Actions is a set of the operations that a publication sends.
type Actions uint8

// The operations, in the order of actionNames.
const (
	Insert Actions = 1 << iota
	Update
	Delete
	Truncate

	AllActions = Insert | Update | Delete | Truncate
)

var actionNames = []string{"insert", "update", "delete", "truncate"}

// ParseAction reads one operation in any letter case.
func ParseAction(text string) (Actions, error) {
	name, err := ParseKeyword(text, actionNames...)
	if err != nil {
		return 0, err
	}
	return 1 << slices.Index(actionNames, name), nil
}

// Strings names the operations in the set.
func (a Actions) Strings() []string {
	var names []string
	for i, name := range actionNames {
		if a&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func (a Actions) String() string { return strings.Join(a.Strings(), ", ") }

// Generated says which generated columns a publication sends.
type Generated string

// The values of publish_generated_columns.
const (
	GeneratedNone   Generated = "none"
	GeneratedStored Generated = "stored"
)

// Member is how a publication lists one table. The zero value sends every row and column.
type Member struct {
	Filter  Expression `json:"filter,omitempty"`
	Columns Names      `json:"columns,omitempty"`
	// FilterColumns holds the columns that Filter reads, according to the server. Equal ignores it.
	FilterColumns Names `json:"-"`
}

// Equal reports whether two members have the same definition.
func (m Member) Equal(other Member) bool {
	return m.Filter == other.Filter && slices.Equal(m.Columns, other.Columns)
}

// Restricted reports whether the member has a filter or a column list.
func (m Member) Restricted() bool { return m.Filter != "" || len(m.Columns) > 0 }

// Publication is a publication as declared: not expanded through schemas or partitions.
type Publication struct {
	Name      Name                 `json:"name"`
	AllTables bool                 `json:"all_tables"`
	Tables    map[TableName]Member `json:"tables"`
	Schemas   Names                `json:"schemas"`
	// Except holds the tables that AllTables leaves out, each with its partitions.
	Except       map[TableName]bool `json:"except,omitempty"`
	AllSequences bool               `json:"all_sequences,omitempty"`
	Publish      Actions            `json:"publish"`
	ViaRoot      bool               `json:"via_root"`
	Generated    Generated          `json:"generated"`
	// Owner is empty in a desired publication that leaves the owner alone.
	Owner   Name   `json:"owner"`
	Comment string `json:"comment"`
}

// Features lists the version-dependent features that the publication uses.
func (p *Publication) Features() []Feature {
	var filters, lists bool
	for _, member := range p.Tables {
		filters = filters || member.Filter != ""
		lists = lists || len(member.Columns) > 0
	}
	var features []Feature
	if len(p.Schemas) > 0 {
		features = append(features, SchemaMembers)
	}
	if filters {
		features = append(features, RowFilters)
	}
	if lists {
		features = append(features, ColumnLists)
	}
	if len(p.Except) > 0 {
		features = append(features, Exceptions)
	}
	if p.AllSequences {
		features = append(features, AllSequences)
	}
	return append(features, p.optionFeatures()...)
}

// Route says under which name, row filter and column list a publication sends one table's rows.
type Route struct {
	// Table stores the rows. Its replica identity decides whether the server accepts UPDATE and DELETE.
	Table *Table
	// As is the table that consumers see: Table, or an ancestor when publishing through the root.
	As *Table
	// Member is how the publication lists As, if it does. The server ignores the listings of the other tables in Table's lineage.
	Member Member
}

// Routes expands the publication, as the server does, to the tables that store rows.
func (p *Publication) Routes(tables *Tables) []Route {
	var routes []Route
	for _, table := range tables.All() {
		if route, published := p.RouteOf(tables, table); published && table.StoresRows() {
			routes = append(routes, route)
		}
	}
	return routes
}

// Published expands the publication to the tables that consumers see. In each route, Table and As are the same.
func (p *Publication) Published(tables *Tables) []Route {
	var routes []Route
	for _, table := range tables.All() {
		route, published := p.RouteOf(tables, table)
		if published && route.As == table && (table.StoresRows() || p.ViaRoot && table.Publishable()) {
			routes = append(routes, route)
		}
	}
	return routes
}

// RouteOf returns the table's route, and whether it is published. For a partitioned table, that is the route its rows
// would take if it stored any.
func (p *Publication) RouteOf(tables *Tables, table *Table) (route Route, published bool) {
	route = Route{Table: table, As: table}
	if p.Excepts(tables, table) {
		return route, false
	}
	for t := table; t != nil; t = tables.Parent(t) {
		if p.IncludesDirectly(t) {
			published = true
			if p.ViaRoot {
				route.As = t
			}
		}
	}
	route.Member = p.Tables[route.As.Name]
	return route, published
}

// Lists reports whether the publication names the table explicitly.
func (p *Publication) Lists(table TableName) bool {
	_, listed := p.Tables[table]
	return listed
}

// Excepts reports whether the table or one of its ancestors is in the publication's EXCEPT list.
func (p *Publication) Excepts(tables *Tables, table *Table) bool {
	return len(p.Except) > 0 && slices.ContainsFunc(tables.Lineage(table), func(name TableName) bool { return p.Except[name] })
}

// IncludesDirectly reports whether the publication includes the table by name, by its schema or by ALL TABLES, and not just through
// an ancestor.
func (p *Publication) IncludesDirectly(table *Table) bool {
	return p.Lists(table.Name) || p.AllTables && !p.Except[table.Name] || p.Schemas.Has(table.Name.Schema)
}

// SentColumns lists the columns that the route sends, in table order. It needs the columns of route.As.
func (p *Publication) SentColumns(route Route) []Name {
	var names []Name
	for _, column := range route.As.Columns {
		if p.Sends(route, column) {
			names = append(names, column.Name)
		}
	}
	return names
}

// Sends reports whether the route sends the column.
func (p *Publication) Sends(route Route, column Column) bool {
	if len(route.Member.Columns) > 0 {
		return route.Member.Columns.Has(column.Name)
	}
	return column.Generation == NotGenerated || column.Generation == Stored && p.Generated == GeneratedStored
}

// SentFilter returns the row filter that the server applies to the route. It applies none if the table's schema is published too.
func (p *Publication) SentFilter(route Route) Expression {
	if p.Schemas.Has(route.As.Name.Schema) {
		return ""
	}
	return route.Member.Filter
}
