package diff

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"terraform-provider-postgresql/internal/ir"
)

type listed = map[ir.TableName]ir.Member

var (
	tableA, tableB, tableC = inPublic("a"), inPublic("b"), inPublic("c")

	filtered = ir.Member{Filter: "id > 1"}
	narrowed = ir.Member{Columns: ir.Names{"id"}}
)

func inPublic(name ir.Name) ir.TableName { return ir.TableName{Schema: ir.DefaultSchema, Name: name} }

func wantSteps(t *testing.T, got []Step, want ...Step) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(isStep{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestPublicationSteps(t *testing.T) {
	for name, c := range map[string]struct {
		live, desired ir.Publication
		want          []Step
	}{
		"an unset owner and a filter's columns are no difference": {
			live:    ir.Publication{Owner: "x", Tables: listed{tableA: {Filter: "id > 1", FilterColumns: ir.Names{"id"}}}},
			desired: ir.Publication{Tables: listed{tableA: filtered}},
		},
		"only the changed table is touched, and dropped before it is added": {
			ir.Publication{Tables: listed{tableA: filtered, tableB: {}}},
			ir.Publication{Tables: listed{tableA: filtered, tableB: filtered}},
			[]Step{DropTables{Tables: []ir.TableName{tableB}}, AddTables{Tables: []Listing{{tableB, filtered}}}},
		},
		"a schema that stays rules out SET TABLE": {
			ir.Publication{Tables: listed{tableA: {}}, Schemas: ir.Names{"s"}},
			ir.Publication{Tables: listed{tableB: {}}, Schemas: ir.Names{"s"}},
			[]Step{DropTables{Tables: []ir.TableName{tableA}}, AddTables{Tables: []Listing{{Table: tableB}}}},
		},
		"a wholly new list is one statement, in order": {
			ir.Publication{Tables: listed{tableA: {}}},
			ir.Publication{Tables: listed{tableC: {}, tableB: {}}},
			[]Step{SetTables{Tables: []Listing{{Table: tableB}, {Table: tableC}}}},
		},
		"schemas go before column lists come": {
			ir.Publication{Schemas: ir.Names{"s"}},
			ir.Publication{Tables: listed{tableA: narrowed}},
			[]Step{DropSchemas{Schemas: ir.Names{"s"}}, AddTables{Tables: []Listing{{tableA, narrowed}}}},
		},
		"column lists go before schemas come": {
			ir.Publication{Tables: listed{tableA: narrowed}},
			ir.Publication{Schemas: ir.Names{"s"}},
			[]Step{DropTables{Tables: []ir.TableName{tableA}}, AddSchemas{Schemas: ir.Names{"s"}}},
		},
		"via-root comes before a filter": {
			ir.Publication{},
			ir.Publication{Tables: listed{tableA: filtered}, ViaRoot: true},
			[]Step{SetPublicationOption{Option: ir.PublishViaRoot, Value: ir.On}, AddTables{Tables: []Listing{{tableA, filtered}}}},
		},
		"via-root goes after a filter": {
			ir.Publication{Tables: listed{tableA: filtered}, ViaRoot: true},
			ir.Publication{},
			[]Step{DropTables{Tables: []ir.TableName{tableA}}, SetPublicationOption{Option: ir.PublishViaRoot, Value: ir.Off}},
		},
		"the rename is first and the owner last": {
			ir.Publication{Name: "old", Owner: "x", Comment: "c", Publish: ir.AllActions, Generated: ir.GeneratedNone},
			ir.Publication{Name: "new", Owner: "y", Publish: ir.Insert, Generated: ir.GeneratedStored},
			[]Step{
				RenamePublication{From: "old", To: "new"},
				SetPublicationOption{Publication: "new", Option: ir.Publish, Value: "insert"},
				SetPublicationOption{Publication: "new", Option: ir.PublishGenerated, Value: "stored"},
				SetComment{Kind: KindPublication, Name: "new"},
				SetOwner{Kind: KindPublication, Name: "new", Owner: "y"},
			},
		},
	} {
		t.Run(name, func(t *testing.T) { wantSteps(t, Publication(&c.live, &c.desired), c.want...) })
	}
}

func TestPublicationIsCreatedReplacedAndDropped(t *testing.T) {
	all := &ir.Publication{Name: "p", AllTables: true, Owner: "x", Comment: "c"}
	some := &ir.Publication{Name: "q", Tables: listed{tableA: filtered}}
	comment, owner := SetComment{Kind: KindPublication, Name: "p", Comment: "c"}, SetOwner{Kind: KindPublication, Name: "p", Owner: "x"}

	wantSteps(t, Publication(nil, nil))
	wantSteps(t, Publication(nil, all), CreatePublication{Publication: all}, comment, owner)
	wantSteps(t, Publication(all, nil), DropPublication{Publication: "p"})
	wantSteps(t, Publication(some, all), ReplacePublication{Old: "q", New: all}, comment, owner)
	wantSteps(t, Publication(all, some), ReplacePublication{Old: "p", New: some}, SetOwner{Kind: KindPublication, Name: "q", Owner: "x"})
}
