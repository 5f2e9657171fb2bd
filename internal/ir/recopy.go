package ir

import (
	"fmt"
	"slices"
)

// LocalTable is a subscriber's table, with all that emptying it would touch.
type LocalTable struct {
	Name TableName
	OID  uint32
	// Parent is the table of which it is a partition, or 0.
	Parent      uint32
	Partitioned bool
	Owner       Name
	// Owned, SchemaUsable and CanCreate are the current role's rights on the table and its schema.
	Owned, SchemaUsable, CanCreate bool
	// Subscriptions names the subscriptions that write to the table, and Publications the publications that send its changes on.
	Subscriptions, Publications Names
	// Referrers are the tables that have a foreign key to it.
	Referrers []uint32
	// AlwaysCascades is set if one of those keys acts even under session_replication_role = replica.
	AlwaysCascades bool
	// TruncateTrigger is set if a TRUNCATE by an ordinary session fires a trigger.
	TruncateTrigger bool
}

// LocalTables holds some tables, in order, with their partitions and ancestors.
type LocalTables []*LocalTable

// Get gives nil for a table that does not exist.
func (l LocalTables) Get(name TableName) *LocalTable {
	return l.find(func(table *LocalTable) bool { return table.Name == name })
}

// Has reports whether the table with this OID is among them.
func (l LocalTables) Has(oid uint32) bool { return l.withOID(oid) != nil }

func (l LocalTables) withOID(oid uint32) *LocalTable {
	return l.find(func(table *LocalTable) bool { return table.OID == oid })
}

func (l LocalTables) find(matches func(*LocalTable) bool) *LocalTable {
	if at := slices.IndexFunc(l, matches); at >= 0 {
		return l[at]
	}
	return nil
}

// Ancestors gives the tables above a partition, the nearest first.
func (l LocalTables) Ancestors(table *LocalTable) LocalTables {
	var ancestors LocalTables
	for above := l.withOID(table.Parent); above != nil; above = l.withOID(above.Parent) {
		ancestors = append(ancestors, above)
	}
	return ancestors
}

// Families gives the tables and their partitions at every level.
func (l LocalTables) Families(heads ...*LocalTable) LocalTables {
	return slices.DeleteFunc(slices.Clone(l), func(table *LocalTable) bool {
		lineage := append(l.Ancestors(table), table)
		return !slices.ContainsFunc(lineage, func(member *LocalTable) bool { return slices.Contains(heads, member) })
	})
}

// Names gives the tables' names.
func (l LocalTables) Names() []TableName {
	names := make([]TableName, len(l))
	for i, table := range l {
		names[i] = table.Name
	}
	return names
}

// OIDs gives the tables' OIDs.
func (l LocalTables) OIDs() []uint32 {
	oids := make([]uint32, len(l))
	for i, table := range l {
		oids[i] = table.OID
	}
	return oids
}

// Recopy is a new copy of some of a subscription's tables.
type Recopy struct {
	// Fenced is set where a switchover, of any subscription, may refuse writes to the tables.
	Fenced bool
	// Tables are copied, and Known holds them with their partitions and ancestors.
	Tables, Known LocalTables
	// ByCatalog resets their state in pg_subscription_rel, which takes a superuser. Any other role has each table leave
	// the subscription and join it again.
	ByCatalog bool
}

// ReferencedFromOutside reports whether a table that stays has a foreign key to this one, which rules TRUNCATE out.
func (r Recopy) ReferencedFromOutside(table *LocalTable) bool {
	emptied := r.Known.Families(r.Tables...)
	return slices.ContainsFunc(r.Known.Families(table), func(member *LocalTable) bool {
		return slices.ContainsFunc(member.Referrers, func(oid uint32) bool { return !emptied.Has(oid) })
	})
}

// Deleted gives the tables that DELETE must empty. A foreign key from such a table in turn rules out a TRUNCATE of the
// table that it references.
func (r Recopy) Deleted() LocalTables {
	if !slices.ContainsFunc(r.Tables, r.ReferencedFromOutside) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Tables), func(table *LocalTable) bool {
		return !slices.ContainsFunc(r.Known.Families(table), func(member *LocalTable) bool { return len(member.Referrers) > 0 })
	})
}

// ByOwner groups tables for TRUNCATE, whose triggers run with the rights of one owner. A foreign key between the tables of
// two owners keeps them all in one statement.
func (r Recopy) ByOwner(tables LocalTables) []LocalTables {
	var groups []LocalTables
	for _, table := range tables {
		at := slices.IndexFunc(groups, func(group LocalTables) bool { return group[0].Owner == table.Owner })
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], table)
	}
	for _, group := range groups {
		alone := Recopy{Tables: group, Known: r.Known}
		if len(groups) > 1 && slices.ContainsFunc(group, alone.ReferencedFromOutside) {
			return []LocalTables{tables}
		}
	}
	return groups
}

// SetsOffTriggers reports whether emptying the table would fire a foreign key or a trigger, unless session_replication_role is replica.
func (r Recopy) SetsOffTriggers(table *LocalTable) bool {
	return r.ReferencedFromOutside(table) || slices.ContainsFunc(r.Known.Families(table), func(member *LocalTable) bool { return member.TruncateTrigger })
}

// TemporaryNamePrefix starts the name of a table that has made way for a placeholder.
const TemporaryNamePrefix = "pgrepl_aside_"

// DisplacedTable is a table that has been renamed to make way for a placeholder, so that a refresh takes the table
// out of its subscription.
type DisplacedTable struct {
	// Name is the table's own name, which the placeholder has meanwhile.
	Name, Temporary TableName
}

// Displaced gives the names that the table has before and while it is displaced.
func (t *LocalTable) Displaced() DisplacedTable {
	return DisplacedTable{Name: t.Name, Temporary: TableName{Schema: t.Name.Schema, Name: Name(fmt.Sprint(TemporaryNamePrefix, t.OID))}}
}

// PlaceholderNote follows the temporary name in a placeholder's comment, by which a later run finds the two.
func PlaceholderNote(subscription Name) string {
	return " is the real table, until Terraform has finished a recopy for subscription " + string(subscription)
}

// RepairRights are the current role's privileges that only a repair needs.
type RepairRights struct {
	SetsReplicationRole, AdvancesOrigin bool
}
