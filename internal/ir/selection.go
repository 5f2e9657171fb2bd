package ir

import "slices"

// Selection chooses tables and columns to publish, by rule.
type Selection struct {
	Include, Exclude, ExcludeColumns Patterns
}

// Publication lists the chosen tables, each with a column list if it loses a column. It needs all columns, if any are
// excluded, of tables that were read for rules.
func (s Selection) Publication(major Major, tables *Tables) *Publication {
	p := &Publication{Tables: map[TableName]Member{}, Publish: AllActions, ViaRoot: true, Generated: GeneratedStored}
	for _, table := range tables.All() {
		if !table.Selectable() || !s.Include.Match(table.Name) || s.Exclude.Match(table.Name) {
			continue
		}
		kept, loses := s.keptColumns(major, tables, table)
		switch {
		case !loses:
			p.Tables[table.Name] = Member{}
		case len(kept) > 0: // An empty list would send every column.
			p.Tables[table.Name] = Member{Columns: kept}
		}
	}
	return p
}

// Selectable reports whether a Selection may choose the table.
func (t *Table) Selectable() bool { return t.Publishable() && t.Parent.IsZero() && !t.OfExtension }

// keptColumns hides in the whole tree what is excluded in any partition, since the root's list is the only one.
func (s Selection) keptColumns(major Major, tables *Tables, root *Table) (kept Names, loses bool) {
	excluded, keys := map[Name]bool{}, map[Name]bool{}
	for _, table := range tables.Tree(root) {
		for _, name := range s.ExcludeColumns.ColumnsOf(tables, table) {
			excluded[name] = true
		}
		for _, name := range table.IdentityKey() {
			keys[name] = true
		}
	}
	for _, column := range root.Columns {
		mayBeSent := column.Generation == NotGenerated || column.Generation == Stored && major.Has(GeneratedColumns)
		switch {
		case !mayBeSent:
		case excluded[column.Name]:
			loses = true
		case column.Generation == NotGenerated || keys[column.Name]: // Without a list, no generated column is sent by default.
			kept = append(kept, column.Name)
		}
	}
	return NewNames(kept...), loses
}

// Keyless returns the listed tables that have, or have a partition with, no usable identity but FULL.
func (p *Publication) Keyless(tables *Tables) []TableName {
	needsFull := func(table *Table) bool {
		holdsRows := table.Stores() || table.Kind == KindPartitioned && len(tables.Partitions(table)) == 0
		return holdsRows && table.Keyless()
	}
	return slices.DeleteFunc(SortedTables(p.Tables), func(name TableName) bool {
		return !slices.ContainsFunc(tables.Tree(tables.Get(name)), needsFull)
	})
}
