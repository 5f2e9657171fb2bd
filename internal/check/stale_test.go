package check

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

// Each change is tried three ways: the apply undoes it, the apply makes the same change, and only the apply makes it.
func TestStalePublication(t *testing.T) {
	type publication = ir.Publication
	plain := publication{Tables: members{orders: {}}}
	filtered := publication{Tables: members{orders: {Filter: "id > 1"}}}
	narrowed := publication{Tables: members{orders: {Columns: ir.Names{"id"}}}}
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
			wantFindings(t, StalePublication(&test.prior, &test.changed, &test.prior), StalePlan, test.want)
			wantFindings(t, StalePublication(&test.prior, &test.changed, &test.changed), StalePlan)
			wantFindings(t, StalePublication(&test.prior, &test.prior, &test.changed), StalePlan)
		})
	}
}

func TestOwnerThatIsLeftAloneOrWasNotReadIsNotStale(t *testing.T) {
	app, dba, unset := &ir.Publication{Owner: "app"}, &ir.Publication{Owner: "dba"}, &ir.Publication{}
	wantFindings(t, StalePublication(app, dba, unset), StalePlan)
	wantFindings(t, StalePublication(unset, dba, app), StalePlan)
}

func TestStalePublicationDrop(t *testing.T) {
	prior := &ir.Publication{Tables: members{orders: {}}}
	for _, test := range []struct {
		name string
		live ir.Publication
		want []string
	}{
		{"unchanged", *prior, nil},
		{"sends less", ir.Publication{}, nil},
		{"narrowed", ir.Publication{Tables: members{orders: {Columns: ir.Names{"id"}}}}, []string{"column_lists: public.orders now sends (id)"}},
		{"all tables", ir.Publication{AllTables: true}, []string{"all_tables: it is now for all tables"}},
		{"sends more", ir.Publication{Tables: members{orders: {}, items: {}}, Schemas: ir.Names{"sales"}},
			[]string{"tables: public.items has been added to the publication", "schemas: sales has been added to schemas"}},
	} {
		t.Run(test.name, func(t *testing.T) { wantFindings(t, StalePublicationDrop(prior, &test.live), StalePlan, test.want...) })
	}
}

func TestStaleIdentities(t *testing.T) {
	for _, test := range []struct {
		name          string
		prior         ir.Identities
		live, desired ir.Identity
		want          []string
	}{
		{"unchanged", ir.Identities{orders: noIdentity}, noIdentity, fullIdentity, nil},
		{"undone", ir.Identities{orders: fullIdentity}, noIdentity, fullIdentity, []string{"mode: public.orders now has the identity nothing"}},
		{"same change", ir.Identities{orders: noIdentity}, fullIdentity, fullIdentity, nil},
		{"new partition", nil, defaultIdentity, fullIdentity, nil},
		{"new partition with its own identity", nil, noIdentity, fullIdentity, []string{"mode: public.orders now has the identity nothing"}},
		{"another index", ir.Identities{orders: indexIdentity("pkey")}, indexIdentity("by_region"), fullIdentity,
			[]string{"mode: public.orders now has the identity index by_region"}},
		{"renamed index", ir.Identities{orders: indexIdentity("old_name")}, indexIdentity("by_region"), fullIdentity, nil},
		{"dropped index", ir.Identities{orders: indexIdentity("old_name")}, indexIdentity(""), fullIdentity, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			live := tablesOf(keyedTable(orders, test.live), keyedTable(items, noIdentity))
			wantFindings(t, StaleIdentities(test.prior, live, ir.Identities{orders: test.desired}), StalePlan, test.want...)
		})
	}
}

func TestStaleSubscription(t *testing.T) {
	type subscription = ir.Subscription
	for _, test := range []struct {
		prior, changed subscription
		want           string
	}{
		{subscription{}, subscription{Publications: ir.Names{"p"}}, "publications: p has been added to publications"},
		{subscription{Publications: ir.Names{"p"}}, subscription{}, "publications: p has been removed from publications"},
		{subscription{Enabled: true}, subscription{}, `enabled: enabled has changed from "true" to "false"`},
		{subscription{Slot: "a"}, subscription{Slot: "b"}, `slot_name: slot_name has changed from "a" to "b"`},
		{subscription{Connection: ir.ConnInfo{"dbname": "a"}}, subscription{Connection: ir.ConnInfo{"dbname": "b"}}, ": conninfo has changed"},
		{subscription{Options: settings{ir.Binary: ir.Off}}, subscription{Options: settings{ir.Binary: ir.On}}, `binary: binary has changed from "off" to "on"`},
		{subscription{}, subscription{Comment: "new"}, `comment: comment has changed from "" to "new"`},
		{subscription{Owner: "app"}, subscription{Owner: "dba"}, `owner: owner has changed from "app" to "dba"`},
	} {
		t.Run(test.want, func(t *testing.T) {
			wantFindings(t, StaleSubscription(&test.prior, &test.changed, &test.prior), StalePlan, test.want)
			wantFindings(t, StaleSubscription(&test.prior, &test.changed, &test.changed), StalePlan)
			wantFindings(t, StaleSubscription(&test.prior, &test.prior, &test.changed), StalePlan)
		})
	}
}

func TestWhatASubscriptionLeavesAloneIsNotStale(t *testing.T) {
	prior := &ir.Subscription{Slot: "a", Owner: "app", Connection: ir.ConnInfo{"dbname": "a"}, Options: settings{ir.Binary: ir.Off}}
	live := &ir.Subscription{Slot: "b", Owner: "dba", Connection: ir.ConnInfo{"dbname": "b"}, Options: settings{ir.Binary: ir.On}}
	wantFindings(t, StaleSubscription(prior, live, &ir.Subscription{}), StalePlan)
}

func TestOptionThatTheServerLacksIsNotStale(t *testing.T) {
	prior := &ir.Subscription{Options: map[ir.Option]ir.Setting{ir.Failover: ir.Off, ir.Origin: "any"}}
	wantFindings(t, StaleSubscriptionDrop(prior, &ir.Subscription{}, true), StalePlan)
}

func TestOnlyAReplacementMindsADisabledSubscription(t *testing.T) {
	prior, live := &ir.Subscription{Enabled: true}, &ir.Subscription{}
	wantFindings(t, StaleSubscriptionDrop(prior, live, false), StalePlan)
	wantFindings(t, StaleSubscriptionDrop(prior, live, true), StalePlan, `enabled: enabled has changed from "true" to "false"`)
}

func TestStaleSubscriptionDrop(t *testing.T) {
	prior := &ir.Subscription{Slot: "a", Publications: ir.Names{"p"}, Connection: ir.ConnInfo{"dbname": "a"}}
	for _, test := range []struct {
		name string
		live ir.Subscription
		want []string
	}{
		{"unchanged", *prior, nil},
		{"no slot and an unreadable connection", ir.Subscription{}, nil},
		{"password", ir.Subscription{Connection: ir.ConnInfo{"dbname": "a", "password": "secret"}}, nil},
		{"repurposed", ir.Subscription{Slot: "b", Publications: ir.Names{"p", "q"}, Connection: ir.ConnInfo{"dbname": "b"}},
			[]string{"publications: q has been added to publications", `slot_name: slot_name has changed from "a" to "b"`, ": conninfo has changed"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantFindings(t, StaleSubscriptionDrop(prior, &test.live, false), StalePlan, test.want...)
		})
	}
}

func TestStaleSlot(t *testing.T) {
	prior := &ir.Slot{Plugin: "pgoutput", Options: settings{ir.Failover: ir.Off}}
	failover := &ir.Slot{Plugin: "pgoutput", Options: settings{ir.Failover: ir.On}}
	for _, test := range []struct {
		name          string
		live, desired *ir.Slot
		want          []string
	}{
		{"unchanged", prior, failover, nil},
		{"undone", failover, prior, []string{`failover: failover has changed from "off" to "on"`}},
		{"same change", failover, failover, nil},
		{"left alone", failover, &ir.Slot{Plugin: "pgoutput"}, nil},
		{"drop after an option changed", failover, nil, nil},
		{"drop of another slot", &ir.Slot{Plugin: "wal2json"}, nil, []string{": it has been created again, with the plugin wal2json"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantFindings(t, StaleSlot(prior, test.live, test.desired), StalePlan, test.want...)
		})
	}
}

func TestOnlyAnObjectThatVanishedForGoodCannotBeWaived(t *testing.T) {
	wantFindings(t, Vanished(), StalePlan, ": it has been dropped or renamed")
	wantEqual(t, VerdictOf(Vanished()[0]), RefusesApply)
	wantEqual(t, VerdictOf(VanishedForGood()[0]), RefusesApplyUnwaivable)
}
