package ir

import (
	"cmp"
	"slices"
)

// WithheldColumns records which columns a table's column list leaves out, by their attnum, which a rename does not change.
// A table with only a row filter has a record too, for the sake of its name and its Partitions. The JSON form is kept in
// private state.
type WithheldColumns struct {
	Table TableName `json:"table"`
	OID   uint32    `json:"oid"`
	// RestrictedAs is the table's name in the configuration, if that is not Table. See NameInConfiguration.
	RestrictedAs TableName `json:"restricted_as,omitzero"`
	// Names holds the name that each withheld column had, by its number.
	Names map[int]Name `json:"names,omitempty"`
	// Listed holds the names that the column list had.
	Listed Names `json:"listed,omitempty"`
	// Unclaimed holds the numbers of the columns that were withheld when the record was created, and that no refresh has
	// yet seen an entry of exclude_columns match.
	Unclaimed []int `json:"unclaimed,omitempty"`
	// Parents are the tables that the table inherited from, and Partitions the OIDs of its partitions. A restriction on a
	// table covers its children and partitions only while they stay attached to it.
	Parents    []TableName `json:"parents,omitempty"`
	Partitions []uint32    `json:"partitions,omitempty"`
}

// NameInConfiguration is the last name under which the configuration is known to have restricted the table.
func (w WithheldColumns) NameInConfiguration() TableName { return cmp.Or(w.RestrictedAs, w.Table) }

// NewWithheldColumns records the columns that list leaves out. The table must have been read with all its columns and with
// catalog.Scope.ForPatterns.
func NewWithheldColumns(tables *Tables, table *Table, list Names) WithheldColumns {
	record := WithheldColumns{Table: table.Name, OID: table.OID, Names: map[int]Name{}, Listed: list, Parents: table.InheritsFrom}
	for _, partition := range tables.Tree(table)[1:] {
		record.Partitions = append(record.Partitions, partition.OID)
	}
	slices.Sort(record.Partitions)
	for _, column := range table.Columns {
		if len(list) > 0 && !list.Has(column.Name) {
			record.Names[column.Number] = column.Name
			record.Unclaimed = append(record.Unclaimed, column.Number)
		}
	}
	return record
}

// Leaves returns the tables of a partition tree that have no partitions. A partitioned table among them stands for the
// partitions to come.
func (s *Tables) Leaves(table *Table) []*Table {
	return slices.DeleteFunc(s.Tree(table), func(member *Table) bool { return len(s.Partitions(member)) > 0 })
}

// FlowOf returns what the publication, which may be nil, sends of a table of Leaves. Unlogged and foreign partitions count
// too, since the first copy of their root reads them.
func (p *Publication) FlowOf(tables *Tables, leaf *Table) (flow Flow, published bool) {
	if p == nil {
		return Flow{}, false
	}
	route, published := p.RouteOf(tables, leaf)
	if !published || !route.As.Publishable() {
		return Flow{}, false
	}
	return Flow{Publication: p, Route: route}, true
}

// Withheld is what a row filter or a column list holds back of one table.
type Withheld struct {
	Rows    bool
	Columns Names
}

// IsEmpty reports whether nothing is held back.
func (w Withheld) IsEmpty() bool { return !w.Rows && len(w.Columns) == 0 }

// Withheld returns what the flow holds back. Generated columns do not count, since they are sent only on request. It needs
// all columns of a table that has a column list.
func (f Flow) Withheld() Withheld {
	withheld := Withheld{Rows: f.Filter() != ""}
	if list := f.Route.Member.Columns; len(list) > 0 {
		withheld.Columns = f.Route.As.PlainColumns().Without(list)
	}
	return withheld
}

// Overlap is what one publication holds back of a table, and another sends to the same consumer.
type Overlap struct {
	Withheld
	Withholding, Sending Flow
	// WithheldAtAncestor is set if Withholding publishes the rows under the name of an ancestor of the table that Sending names.
	WithheldAtAncestor bool
}

// PrefersRoot means that a subscriber receives a partition's rows only through its root, if one publication sends the root
// and another the partition. Older servers also copy the partition on its own.
var PrefersRoot = Feature{Since: 16}

// Overlaps finds what one of a consumer's publications withholds and another sends. Two row filters are no overlap, since
// each adds its own rows. Nor are two column lists for the same table, which the server refuses.
func Overlaps(publications []*Publication, tables *Tables) []Overlap {
	var overlaps []Overlap
	for _, leaf := range tables.All() {
		var flows []Flow
		for _, p := range publications {
			if flow, published := p.FlowOf(tables, leaf); published && len(tables.Partitions(leaf)) == 0 {
				flows = append(flows, flow)
			}
		}
		for _, withholding := range flows {
			withheld := withholding.Withheld()
			for _, sending := range flows {
				sent := withheld.sentBy(sending, withholding.Route.As)
				if sent.IsEmpty() {
					continue
				}
				atAncestor := slices.Contains(tables.Lineage(sending.Route.As)[1:], withholding.Route.As.Name)
				overlaps = append(overlaps, Overlap{Withheld: sent, Withholding: withholding, Sending: sending, WithheldAtAncestor: atAncestor})
			}
		}
	}
	return overlaps
}

// sentBy returns the part of w that the flow sends. withheldAs is the table under whose name w is withheld.
func (w Withheld) sentBy(flow Flow, withheldAs *Table) Withheld {
	sent := Withheld{Rows: w.Rows && flow.Filter() == ""}
	switch list := flow.Route.Member.Columns; {
	case flow.Route.As == withheldAs:
	case len(list) == 0:
		sent.Columns = w.Columns
	default:
		sent.Columns = w.Columns.Among(list)
	}
	return sent
}

// withheldByName gives, by the name that consumers see, the rows that every publication filters and the columns that
// any leaves out.
func withheldByName(publications []*Publication, tables *Tables) map[TableName]Withheld {
	byName := map[TableName]Withheld{}
	for _, p := range publications {
		for _, route := range p.Published(tables) {
			withheld := Flow{Publication: p, Route: route}.Withheld()
			if others, shared := byName[route.As.Name]; shared {
				withheld.Rows = withheld.Rows && others.Rows
				withheld.Columns = NewNames(slices.Concat(withheld.Columns, others.Columns)...)
			}
			byName[route.As.Name] = withheld
		}
	}
	return byName
}
