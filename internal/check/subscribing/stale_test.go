package subscribing

import (
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/ir"
)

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
		{subscription{Options: checktest.Settings{ir.Binary: ir.Off}}, subscription{Options: checktest.Settings{ir.Binary: ir.On}}, `binary: binary has changed from "off" to "on"`},
		{subscription{}, subscription{Comment: "new"}, `comment: comment has changed from "" to "new"`},
		{subscription{Owner: "app"}, subscription{Owner: "dba"}, `owner: owner has changed from "app" to "dba"`},
	} {
		t.Run(test.want, func(t *testing.T) {
			checktest.WantFindings(t, StaleSubscription(&test.prior, &test.changed, &test.prior), check.StalePlan, test.want)
			checktest.WantFindings(t, StaleSubscription(&test.prior, &test.changed, &test.changed), check.StalePlan)
			checktest.WantFindings(t, StaleSubscription(&test.prior, &test.prior, &test.changed), check.StalePlan)
		})
	}
}

func TestWhatASubscriptionLeavesAloneIsNotStale(t *testing.T) {
	prior := &ir.Subscription{Slot: "a", Owner: "app", Connection: ir.ConnInfo{"dbname": "a"}, Options: checktest.Settings{ir.Binary: ir.Off}}
	live := &ir.Subscription{Slot: "b", Owner: "dba", Connection: ir.ConnInfo{"dbname": "b"}, Options: checktest.Settings{ir.Binary: ir.On}}
	checktest.WantFindings(t, StaleSubscription(prior, live, &ir.Subscription{}), check.StalePlan)
}

func TestOptionThatTheServerLacksIsNotStale(t *testing.T) {
	prior := &ir.Subscription{Options: map[ir.Option]ir.Setting{ir.Failover: ir.Off, ir.Origin: "any"}}
	checktest.WantFindings(t, StaleSubscriptionDrop(prior, &ir.Subscription{}, true), check.StalePlan)
}

func TestOnlyAReplacementMindsADisabledSubscription(t *testing.T) {
	prior, live := &ir.Subscription{Enabled: true}, &ir.Subscription{}
	checktest.WantFindings(t, StaleSubscriptionDrop(prior, live, false), check.StalePlan)
	checktest.WantFindings(t, StaleSubscriptionDrop(prior, live, true), check.StalePlan, `enabled: enabled has changed from "true" to "false"`)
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
			checktest.WantFindings(t, StaleSubscriptionDrop(prior, &test.live, false), check.StalePlan, test.want...)
		})
	}
}
