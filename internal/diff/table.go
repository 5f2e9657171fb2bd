package diff

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// Differing returns the tables whose identity is not yet the desired one, in order.
func Differing(tables *ir.Tables, desired ir.Identities) []ir.TableName {
	var differing []ir.TableName
	for _, name := range ir.SortedTables(desired) {
		if identity := desired[name]; identity.Dangling() || tables.Get(name).Identity != identity {
			differing = append(differing, name)
		}
	}
	return differing
}

// Identity returns the steps that give the tables the desired identities. A table that is already right gets none,
// since the ALTER would take ACCESS EXCLUSIVE all the same.
func Identity(tables *ir.Tables, desired ir.Identities) []Step {
	return SetIdentities(tables, desired, Differing(tables, desired))
}

// SetIdentities is Identity for the named tables, whether or not they differ.
func SetIdentities(tables *ir.Tables, desired ir.Identities, names []ir.TableName) []Step {
	var steps []Step
	if len(names) > 1 {
		steps = LockFirst(tables, parentsFirst(tables, names))
	}
	for _, name := range names {
		steps = append(steps, SetIdentity{Table: name, Identity: desired[name]})
	}
	return steps
}

// LockFirst returns the step that locks the tables ahead of their ALTERs. It returns none if the role may not run LOCK on
// one of them, and each ALTER then waits briefly for its own lock.
func LockFirst(tables *ir.Tables, names []ir.TableName) []Step {
	unlockable := func(name ir.TableName) bool { return tables.Get(name) != nil && tables.Get(name).Unlockable }
	if slices.ContainsFunc(names, unlockable) {
		return nil
	}
	return []Step{LockTables{Tables: names}}
}

// parentsFirst orders tables as the application's queries lock them.
func parentsFirst(tables *ir.Tables, names []ir.TableName) []ir.TableName {
	depths := make(map[ir.TableName]int, len(names))
	for _, name := range names {
		depths[name] = len(tables.Lineage(tables.Get(name)))
	}
	return slices.SortedStableFunc(slices.Values(names), func(a, b ir.TableName) int { return depths[a] - depths[b] })
}

// Retype takes the tables out of their publications, retypes the column and adds them again, since the server refuses to
// retype a column that a row filter or a column list uses. family holds the table and its descendants, which are retyped
// with it.
func Retype(retype RetypeColumn, family []ir.TableName, publications []*ir.Publication) []Step {
	var out, back []Step
	for _, publication := range publications {
		var tables []ir.TableName
		var listings []Listing
		for _, table := range family {
			if member := publication.Tables[table]; member.Columns.Has(retype.Column) || member.FilterColumns.Has(retype.Column) {
				tables = append(tables, table)
				listings = append(listings, Listing{table, member})
			}
		}
		if len(tables) > 0 {
			out = append(out, DropTables{Publication: publication.Name, Tables: tables})
			back = append(back, AddTables{Publication: publication.Name, Tables: listings})
		}
	}
	return append(append(out, retype), back...)
}
