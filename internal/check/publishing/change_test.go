package publishing

import (
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

func TestColumnListConflicts(t *testing.T) {
	sending := func(name ir.Name, columns ...ir.Name) *ir.Publication {
		return checktest.Publication(name, checktest.Members{checktest.Orders: {Columns: columns}})
	}
	type publications = []*ir.Publication
	whole := publications{sending("q")}
	idle := []ir.Consumer{{Slot: "feed"}}
	conflict := []string{`column_lists: public.orders would send (id) here but its default columns in publication "q", and slot feed may read both`}
	for _, test := range []struct {
		name            string
		live, desired   *ir.Publication
		others, planned publications
		consumers       []ir.Consumer
		want            []string
	}{
		{"live publication", nil, sending("p", "id"), whole, nil, idle, conflict},
		{"planned publication", nil, sending("p", "id"), nil, whole, idle, conflict},
		{"live and planned is said once", nil, sending("p", "id"), whole, whole, idle, conflict},
		{"narrowed", sending("p"), sending("p", "id"), whole, nil, idle, conflict},
		{"all tables", nil, sending("p", "id"), publications{{Name: "q", AllTables: true}}, nil, idle, conflict},
		{"consumer streams both", nil, sending("p", "id"), whole, nil, []ir.Consumer{{Slot: "feed", Streams: ir.Names{"p", "q"}}}, conflict},
		{"consumer streams one", nil, sending("p", "id"), whole, nil, []ir.Consumer{{Slot: "feed", Streams: ir.Names{"q"}}}, nil},
		{"no consumer", nil, sending("p", "id"), whole, nil, nil, nil},
		{"same list", nil, sending("p", "id"), publications{sending("q", "id")}, nil, idle, nil},
		{"list of every column", nil, sending("p", "id", "note", "region"), whole, nil, idle, nil},
		{"another table", nil, sending("p", "id"), publications{checktest.Publication("q", checktest.Members{checktest.Items: {}})}, nil, idle, nil},
		{"already differed", sending("p", "id"), checktest.Publication("p", checktest.Members{checktest.Orders: {Columns: ir.Names{"id"}, Filter: "id > 1"}}), whole, nil, idle, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			checker := check.NewChecker(check.Policy{}, &ir.Facts{
				Server: ir.Server{Major: 18, Superuser: true}, Others: ir.Loaded(test.others), Planned: ir.Loaded(test.planned), Consumers: ir.Loaded(test.consumers),
				Tables: checktest.TablesOf(checktest.KeyedTable(checktest.Orders, checktest.DefaultIdentity), checktest.KeyedTable(checktest.Items, checktest.DefaultIdentity)),
			})
			findings := Change(checker, test.live, test.desired, diff.Publication(test.live, test.desired))
			checktest.WantFindings(t, findings, check.ColumnListConflict, test.want...)
		})
	}
}
