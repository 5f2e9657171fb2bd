package diff

import (
	"slices"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestPublicationLocks(t *testing.T) {
	two := &ir.Publication{Tables: listed{tableA: {}, tableB: {}}}
	for _, test := range []struct {
		name          string
		live, desired *ir.Publication
		want          int
	}{
		{"create", nil, two, 2},
		{"no change", two, two, 0},
		{"option", two, &ir.Publication{Tables: two.Tables, ViaRoot: true}, 0},
		{"add a table", two, &ir.Publication{Tables: listed{tableA: {}, tableB: {}, tableC: {}}}, 1},
		{"drop a table", two, &ir.Publication{Tables: listed{tableA: {}}}, 2},
		{"relist a table", two, &ir.Publication{Tables: listed{tableA: {}, tableB: filtered}}, 2},
		{"set tables", two, &ir.Publication{Tables: listed{tableC: {}}}, 5},
		{"drop a schema", &ir.Publication{Schemas: ir.Names{"a", "b"}}, &ir.Publication{Schemas: ir.Names{"a"}}, 1},
		{"swap to all tables", two, &ir.Publication{AllTables: true}, 2},
		{"swap from all tables", &ir.Publication{AllTables: true}, two, 2},
		{"drop", &ir.Publication{Tables: two.Tables, Schemas: ir.Names{"a"}}, nil, 3},
	} {
		got := PublicationLocks(test.live, Publication(test.live, test.desired))
		if got != test.want {
			t.Errorf("%s: got %d, want %d", test.name, got, test.want)
		}
	}
}

func TestIdentityLocks(t *testing.T) {
	got := IdentityLocks([]Step{
		LockTables{Tables: []ir.TableName{tableA, tableB}},
		SetIdentity{Table: tableA, Identity: ir.Identity{Mode: ir.IdentityFull}},
		SetIdentity{Table: tableB, Identity: ir.Identity{Mode: ir.IdentityIndex, Index: "key"}},
	})
	if got != 3 {
		t.Errorf("got %d, want 3", got)
	}
}

func TestRetypeLocks(t *testing.T) {
	indexes := []ir.Index{{Primary: true, Key: ir.Names{"id"}}, {Key: ir.Names{"id"}}, {Key: ir.Names{"other"}}}
	tables := ir.NewTables([]*ir.Table{{Name: tableA}, {Name: tableB, Toasted: true, Indexes: indexes}})
	for _, test := range []struct {
		name   string
		family []ir.TableName
		steps  []Step
		want   int
	}{
		{"no index", []ir.TableName{tableA}, nil, 6},
		{"TOAST and three indexes", []ir.TableName{tableB}, nil, 18},
		{"two listings", []ir.TableName{tableA}, slices.Repeat([]Step{DropTables{Tables: []ir.TableName{tableA}}}, 2), 8},
		{"missing table", []ir.TableName{tableC}, nil, 0},
	} {
		got := RetypeLocks(tables, test.family, "id", test.steps)
		if got != test.want {
			t.Errorf("%s: got %d, want %d", test.name, got, test.want)
		}
	}
}
