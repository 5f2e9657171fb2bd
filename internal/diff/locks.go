package diff

import (
	"maps"

	"terraform-provider-postgresql/internal/ir"
)

// PublicationLocks counts the entries that the steps hold in the server's lock table until they commit: one for each table
// that they open, and one for each table or schema that they remove from the publication. live may be nil.
func PublicationLocks(live *ir.Publication, steps []Step) int {
	opened := map[ir.TableName]bool{}
	for _, listing := range WrittenListings(steps) {
		opened[listing.Table] = true
	}
	deleted := 0
	for _, step := range steps {
		switch step := step.(type) {
		case CreatePublication:
			maps.Copy(opened, step.Publication.Except)
		case ReplacePublication:
			maps.Copy(opened, step.New.Except)
			deleted += entries(live)
		case DropPublication:
			deleted += entries(live)
		case SetAllObjects:
			for _, table := range step.Locked {
				opened[table] = true
			}
			deleted += len(step.Locked) - len(step.Publication.Except)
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

func entries(p *ir.Publication) int { return len(p.Tables) + len(p.Schemas) + len(p.Except) }

// IdentityLocks counts the lock table entries of steps that set replica identities: one for each table, and one for its index.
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

// RetypeLocks counts the lock table entries of steps that retype a column, and so rewrite each table in family.
func RetypeLocks(tables *ir.Tables, family []ir.TableName, column ir.Name, steps []Step) int {
	locks := 0
	for _, name := range family {
		if table := tables.Get(name); table != nil {
			locks += rewriteLocks(table, column)
		}
	}
	for _, step := range steps {
		if drop, ok := step.(DropTables); ok {
			locks += len(drop.Tables)
		}
	}
	return locks
}

// rewriteLocks estimates the locks for rewriting one table. It allows for a default and a constraint on the column, which
// the server drops and creates again, as it does the indexes on the column.
func rewriteLocks(table *ir.Table, column ir.Name) int {
	locks := 6
	if table.Toasted {
		locks += 4
	}
	for _, index := range table.Indexes {
		switch {
		case !index.Key.Has(column):
			locks++
		case index.Primary:
			locks += 5
		default:
			locks += 2
		}
	}
	return locks
}
