package ir

// IdentityMode is a kind of replica identity.
type IdentityMode string

// The four modes.
const (
	IdentityDefault IdentityMode = "default"
	IdentityFull    IdentityMode = "full"
	IdentityIndex   IdentityMode = "index"
	IdentityNothing IdentityMode = "nothing"
)

// ParseIdentityMode reads a mode in any letter case.
func ParseIdentityMode(text string) (IdentityMode, error) {
	return ParseKeyword(text, IdentityDefault, IdentityFull, IdentityIndex, IdentityNothing)
}

// Identity is one table's replica identity. If its index has been dropped, Mode is still IdentityIndex and Index is empty.
type Identity struct {
	Mode  IdentityMode `json:"mode"`
	Index Name         `json:"index,omitempty"`
}

// Dangling reports whether the identity's index is gone, which the server treats as no identity.
func (i Identity) Dangling() bool { return i.Mode == IdentityIndex && i.Index == "" }

// ReplicaIdentity is the identity wanted for a table and, perhaps, its partitions.
type ReplicaIdentity struct {
	Table      TableName `json:"table"`
	Identity   Identity  `json:"identity"`
	Partitions bool      `json:"partitions"`
}

// Identities holds an identity for each of some tables.
type Identities map[TableName]Identity

// PerTable returns the identity that r gives to its table and, if Partitions is set, to each partition. A partition uses its
// own index that is attached to its parent's index. If it has none, its identity is Dangling.
func (r ReplicaIdentity) PerTable(tables *Tables) Identities {
	spread := Identities{}
	var visit func(*Table, Identity)
	visit = func(table *Table, identity Identity) {
		spread[table.Name] = identity
		if !r.Partitions {
			return
		}
		for _, partition := range tables.Partitions(table) {
			// A foreign partition has no replica identity.
			if partition.Kind != KindForeign {
				visit(partition, Identity{identity.Mode, partition.indexAttachedTo(identity.Index)})
			}
		}
	}
	if table := tables.Get(r.Table); table != nil {
		visit(table, r.Identity)
	}
	return spread
}
