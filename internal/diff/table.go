package diff

import "terraform-provider-postgresql/internal/ir"

// Differing returns the tables whose identity is not yet the desired one, in order.
func Differing(tables *ir.Tables, desired ir.ReplicaIdentity) []ir.TableName {
	spread := desired.Spread(tables)
	var differing []ir.TableName
	for _, name := range ir.SortedTables(spread) {
		if identity := spread[name]; identity.Dangling() || tables.Get(name).Identity != identity {
			differing = append(differing, name)
		}
	}
	return differing
}

// Identity returns the steps that give the tables the desired identity. A table that is already right gets none,
// since the ALTER would take ACCESS EXCLUSIVE all the same.
func Identity(tables *ir.Tables, desired ir.ReplicaIdentity) []Step {
	differing := Differing(tables, desired)
	var steps []Step
	if len(differing) > 1 {
		steps = append(steps, LockTables{Tables: parentsFirst(tables, desired.Table, differing)})
	}
	spread := desired.Spread(tables)
	for _, name := range differing {
		steps = append(steps, SetIdentity{Table: name, Identity: spread[name]})
	}
	return steps
}

// parentsFirst orders locks as the application's queries take them, so that the two do not deadlock.
func parentsFirst(tables *ir.Tables, root ir.TableName, names []ir.TableName) []ir.TableName {
	wanted := make(map[ir.TableName]bool, len(names))
	for _, name := range names {
		wanted[name] = true
	}
	var ordered []ir.TableName
	for queue := []*ir.Table{tables.Get(root)}; len(queue) > 0; queue = append(queue[1:], tables.Partitions(queue[0])...) {
		if wanted[queue[0].Name] {
			ordered = append(ordered, queue[0].Name)
		}
	}
	return ordered
}

// Retype wraps a retype in the steps that the server needs: it refuses while a filter or column list uses the column.
// The retype also reaches the table's descendants, which family holds along with the table itself.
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
