package diff

import "terraform-provider-postgresql/internal/ir"

// PublicationLocks counts the entries that the steps from live, which may be nil, hold in the server's lock table
// until they commit: one for each table that they open, and one for each listing that they delete.
func PublicationLocks(live *ir.Publication, steps []Step) int {
	opened := map[ir.TableName]bool{}
	for _, listing := range Written(steps) {
		opened[listing.Table] = true
	}
	deleted := 0
	for _, step := range steps {
		switch step := step.(type) {
		case DropPublication, ReplacePublication:
			deleted += len(live.Tables) + len(live.Schemas)
		case DropSchemas:
			deleted += len(step.Schemas)
		case DropTables:
			deleted += len(step.Tables)
			for _, table := range step.Tables {
				opened[table] = true
			}
		case SetTables:
			deleted += len(live.Tables)
			for table := range live.Tables {
				opened[table] = true
			}
		}
	}
	return len(opened) + deleted
}

// IdentityLocks is PublicationLocks for identities: one for each table, and one for its index.
func IdentityLocks(steps []Step) int {
	locks := 0
	for _, step := range steps {
		set, isSet := step.(SetIdentity)
		if isSet {
			locks++
		}
		if isSet && set.Identity.Index != "" {
			locks++
		}
	}
	return locks
}

// RetypeLocks is PublicationLocks for a retype that rewrites the family, each table with its TOAST table and indexes.
func RetypeLocks(tables *ir.Tables, family []ir.TableName) int {
	const perTable, perIndex = 9, 4
	locks := 0
	for _, name := range family {
		if table := tables.Get(name); table != nil {
			locks += perTable + perIndex*len(table.Indexes)
		}
	}
	return locks
}
