package ir

import (
	"maps"
	"slices"
	"testing"
)

func inPublic(name Name) TableName { return TableName{DefaultSchema, name} }

// eventTables is ev, partitioned into mid (and on into other.leaf) and the foreign table far, beside plain and scratch.
func eventTables() *Tables {
	table := func(name TableName, kind Kind, parent TableName, indexes ...Index) *Table {
		return &Table{Name: name, Kind: kind, Persistence: Permanent, Parent: parent, Indexes: indexes}
	}
	return NewTables([]*Table{
		table(inPublic("ev"), KindPartitioned, TableName{}, Index{Name: "ev_key"}),
		table(inPublic("mid"), KindPartitioned, inPublic("ev"), Index{Name: "own"}, Index{Name: "mid_key", Parent: "ev_key"}),
		table(TableName{"other", "leaf"}, KindTable, inPublic("mid"), Index{Name: "leaf_key", Parent: "mid_key"}),
		table(inPublic("far"), KindForeign, inPublic("ev")),
		table(inPublic("plain"), KindTable, TableName{}),
		{Name: inPublic("scratch"), Kind: KindTable, Persistence: Unlogged},
	})
}

func TestRoutes(t *testing.T) {
	both := map[TableName]Member{inPublic("ev"): {}, inPublic("mid"): {}}
	for _, c := range []struct {
		publication Publication
		want        []string
	}{
		{Publication{}, nil},
		{Publication{AllTables: true}, []string{"leaf as leaf", "plain as plain"}},
		{Publication{Tables: both}, []string{"leaf as leaf"}},
		{Publication{Tables: both, ViaRoot: true}, []string{"leaf as ev"}},
		{Publication{Tables: map[TableName]Member{inPublic("mid"): {}}, ViaRoot: true}, []string{"leaf as mid"}},
		{Publication{Schemas: Names{"public"}, ViaRoot: true}, []string{"leaf as ev", "plain as plain"}},
		{Publication{Schemas: Names{"other"}, ViaRoot: true}, []string{"leaf as leaf"}},
	} {
		var got []string
		for _, route := range c.publication.Routes(eventTables()) {
			got = append(got, string(route.Table.Name.Name+" as "+route.As.Name.Name))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q, want %q", c.publication, got, c.want)
		}
	}
}

func TestFeatures(t *testing.T) {
	old := Publication{Tables: map[TableName]Member{inPublic("a"): {}}, ViaRoot: true, Generated: GeneratedNone}
	if got := old.Features(); got != nil {
		t.Errorf("got %v, want none", got)
	}
	recent := Publication{
		Tables:  map[TableName]Member{inPublic("a"): {Filter: "ok"}, inPublic("b"): {Columns: Names{"id"}}},
		Schemas: Names{"s"}, Generated: GeneratedStored,
	}
	if got, want := recent.Features(), []Feature{SchemaMembers, RowFilters, ColumnLists, GeneratedColumns}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSpreadFollowsAttachedIndexes(t *testing.T) {
	identity := ReplicaIdentity{Table: inPublic("ev"), Identity: Identity{IdentityIndex, "ev_key"}, Partitions: true}
	want := map[TableName]Identity{
		inPublic("ev"): identity.Identity, inPublic("mid"): {IdentityIndex, "mid_key"}, {"other", "leaf"}: {IdentityIndex, "leaf_key"},
	}
	if got := identity.PerTable(eventTables()); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	identity.Partitions = false
	if got := identity.PerTable(eventTables()); !maps.Equal(got, map[TableName]Identity{inPublic("ev"): identity.Identity}) {
		t.Errorf("got %v, want the root alone", got)
	}
	unattached := ReplicaIdentity{Table: inPublic("mid"), Identity: Identity{IdentityIndex, "own"}, Partitions: true}
	if got := unattached.PerTable(eventTables())[TableName{"other", "leaf"}]; !got.Dangling() {
		t.Errorf("got %v, want no index", got)
	}
}
