package publishing

import (
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/ir"
)

// Each change is tried three ways: the apply undoes it, the apply makes the same change, and only the apply makes it.
func TestStalePublication(t *testing.T) {
	type publication = ir.Publication
	plain := publication{Tables: checktest.Members{checktest.Orders: {}}}
	filtered := publication{Tables: checktest.Members{checktest.Orders: {Filter: "id > 1"}}}
	narrowed := publication{Tables: checktest.Members{checktest.Orders: {Columns: ir.Names{"id"}}}}
	for _, test := range []struct {
		prior, changed publication
		want           string
	}{
		{publication{}, plain, "tables: public.orders has been added to the publication"},
		{plain, publication{}, "tables: public.orders has been taken out of the publication"},
		{plain, filtered, "row_filters: public.orders now has the row filter id > 1"},
		{filtered, plain, "row_filters: public.orders now has no row filter"},
		{plain, narrowed, "column_lists: public.orders now sends (id)"},
		{narrowed, plain, "column_lists: public.orders now sends its default columns"},
		{publication{}, publication{AllTables: true}, "all_tables: it is now for all tables"},
		{publication{AllTables: true}, publication{}, "all_tables: it is no longer for all tables"},
		{publication{}, publication{Schemas: ir.Names{"sales"}}, "schemas: sales has been added to schemas"},
		{publication{Schemas: ir.Names{"sales"}}, publication{}, "schemas: sales has been removed from schemas"},
		{publication{Publish: ir.Insert}, publication{Publish: ir.Delete}, `publish: publish has changed from "insert" to "delete"`},
		{publication{}, publication{ViaRoot: true}, `publish_via_partition_root: publish_via_partition_root has changed from "off" to "on"`},
		{publication{}, publication{Comment: "new"}, `comment: comment has changed from "" to "new"`},
		{publication{Owner: "app"}, publication{Owner: "dba"}, `owner: owner has changed from "app" to "dba"`},
	} {
		t.Run(test.want, func(t *testing.T) {
			checktest.WantFindings(t, StalePublication(&test.prior, &test.changed, &test.prior), check.StalePlan, test.want)
			checktest.WantFindings(t, StalePublication(&test.prior, &test.changed, &test.changed), check.StalePlan)
			checktest.WantFindings(t, StalePublication(&test.prior, &test.prior, &test.changed), check.StalePlan)
		})
	}
}

func TestOwnerThatIsLeftAloneOrWasNotReadIsNotStale(t *testing.T) {
	app, dba, unset := &ir.Publication{Owner: "app"}, &ir.Publication{Owner: "dba"}, &ir.Publication{}
	checktest.WantFindings(t, StalePublication(app, dba, unset), check.StalePlan)
	checktest.WantFindings(t, StalePublication(unset, dba, app), check.StalePlan)
}

func TestStalePublicationDrop(t *testing.T) {
	prior := &ir.Publication{Tables: checktest.Members{checktest.Orders: {}}}
	for _, test := range []struct {
		name string
		live ir.Publication
		want []string
	}{
		{"unchanged", *prior, nil},
		{"sends less", ir.Publication{}, nil},
		{"narrowed", ir.Publication{Tables: checktest.Members{checktest.Orders: {Columns: ir.Names{"id"}}}}, []string{"column_lists: public.orders now sends (id)"}},
		{"all tables", ir.Publication{AllTables: true}, []string{"all_tables: it is now for all tables"}},
		{"sends more", ir.Publication{Tables: checktest.Members{checktest.Orders: {}, checktest.Items: {}}, Schemas: ir.Names{"sales"}},
			[]string{"tables: public.items has been added to the publication", "schemas: sales has been added to schemas"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			checktest.WantFindings(t, StalePublicationDrop(prior, &test.live), check.StalePlan, test.want...)
		})
	}
}

func TestStaleIdentities(t *testing.T) {
	for _, test := range []struct {
		name          string
		prior         ir.Identities
		live, desired ir.Identity
		want          []string
	}{
		{"unchanged", ir.Identities{checktest.Orders: checktest.NoIdentity}, checktest.NoIdentity, checktest.FullIdentity, nil},
		{"undone", ir.Identities{checktest.Orders: checktest.FullIdentity}, checktest.NoIdentity, checktest.FullIdentity, []string{"mode: public.orders now has the identity nothing"}},
		{"same change", ir.Identities{checktest.Orders: checktest.NoIdentity}, checktest.FullIdentity, checktest.FullIdentity, nil},
		{"new partition", nil, checktest.DefaultIdentity, checktest.FullIdentity, nil},
		{"new partition with its own identity", nil, checktest.NoIdentity, checktest.FullIdentity, []string{"mode: public.orders now has the identity nothing"}},
		{"another index", ir.Identities{checktest.Orders: checktest.IndexIdentity("pkey")}, checktest.IndexIdentity("by_region"), checktest.FullIdentity,
			[]string{"mode: public.orders now has the identity index by_region"}},
		{"renamed index", ir.Identities{checktest.Orders: checktest.IndexIdentity("old_name")}, checktest.IndexIdentity("by_region"), checktest.FullIdentity, nil},
		{"dropped index", ir.Identities{checktest.Orders: checktest.IndexIdentity("old_name")}, checktest.IndexIdentity(""), checktest.FullIdentity, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			live := checktest.TablesOf(checktest.KeyedTable(checktest.Orders, test.live), checktest.KeyedTable(checktest.Items, checktest.NoIdentity))
			checktest.WantFindings(t, StaleIdentities(test.prior, live, ir.Identities{checktest.Orders: test.desired}), check.StalePlan, test.want...)
		})
	}
}
