package ir

import "slices"

// Selection chooses the tables and columns to publish by patterns.
type Selection struct {
	Include, Exclude, ExcludeColumns Patterns
}

// Publication returns a publication of the chosen tables, with a column list for each that has an excluded column. The
// tables must have been read with catalog.Scope.ForPatterns, and with all their columns if any are excluded.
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

// keptColumns returns the root's column list, and whether it excludes a column. A column that is excluded in any partition
// is excluded in the whole tree, since only the root has a column list.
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

// Keyless returns the listed tables that are Table.Keyless, or that have a partition which is.
func (p *Publication) Keyless(tables *Tables) []TableName {
	needsFull := func(table *Table) bool {
		holdsRows := table.StoresRows() || table.Kind == KindPartitioned && len(tables.Partitions(table)) == 0
		return holdsRows && table.Keyless()
	}
	return slices.DeleteFunc(SortedTables(p.Tables), func(name TableName) bool {
		return !slices.ContainsFunc(tables.Tree(tables.Get(name)), needsFull)
	})
}
