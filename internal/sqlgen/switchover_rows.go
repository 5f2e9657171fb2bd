package sqlgen

import "terraform-provider-postgresql/internal/ir"

// Analyze writes the ANALYZE of a table, which covers its partitions too.
func Analyze(table ir.TableName) string { return "ANALYZE " + Table(table) }

// KeepTriggerFromWorkers writes the ALTER after which only the writes that fired the trigger outside replication still do.
func KeepTriggerFromWorkers(trigger ir.ReplicaTrigger) string {
	action := " DISABLE TRIGGER "
	if trigger.Always {
		action = " ENABLE TRIGGER "
	}
	return "ALTER TABLE " + Table(trigger.Table) + action + Ident(trigger.Name) + ";"
}

// Disinherit writes the ALTER that makes a partition or an inheritance child a table of its own, with its rows.
func Disinherit(table *ir.Table, parent ir.TableName) string {
	if parent == table.Parent {
		return "ALTER TABLE " + Table(parent) + " DETACH PARTITION " + Table(table.Name) + ";"
	}
	return "ALTER TABLE " + Table(table.Name) + " NO INHERIT " + Table(parent) + ";"
}

// Unpublish writes the ALTER that takes a table out of a publication.
func Unpublish(publication ir.Name, table ir.TableName) string {
	return "ALTER PUBLICATION " + Ident(publication) + " DROP TABLE " + only(table) + ";"
}

// RefreshPublication writes the ALTER that has a subscription give up the tables that are no longer published.
func RefreshPublication(subscription ir.Name) string {
	return "ALTER SUBSCRIPTION " + Ident(subscription) + " REFRESH PUBLICATION;"
}

// EmptyPastFence writes a transaction that empties fenced tables, and none of their inheritance children.
func EmptyPastFence(tables []*ir.Table) string {
	emptied := join(tables, func(table *ir.Table) string {
		if table.Kind == ir.KindPartitioned {
			return Table(table.Name)
		}
		return only(table.Name)
	})
	return BeginPastFence + "\nTRUNCATE " + emptied + ";\nCOMMIT;"
}
