package check

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestMistypedTellsASlipFromASibling(t *testing.T) {
	existing := ir.NewNames("p", "orders", "feed_a", "v1")
	slips := ir.NewNames("P", "pp", " p", "order", "ordres", "orderss", "feed-a")
	siblings := ir.NewNames("b", "p2", "p_b", "feed_ab2", "orbers", "feed_b", "v2", "orders_new", "invoices", " ")
	wantEqual(t, Mistyped(slips, existing), slips)
	wantEqual(t, len(Mistyped(siblings, existing)), 0)
}

func TestDidYouMean(t *testing.T) {
	candidates := []string{"id", "orders", "order_items", "subscription_events"}
	for name, want := range map[string]string{
		"ordres":           " (did you mean `orders`?)",
		"ORDERS":           " (did you mean `orders`?)",
		"order_item":       " (did you mean `order_items`?)",
		"ID":               " (did you mean `id`?)",
		"subscription_eve": " (did you mean `subscription_events`?)",
		"subscription_ev":  "",
		"ix":               "",
		"customers":        "",
	} {
		t.Run(name, func(t *testing.T) { wantEqual(t, DidYouMean(name, candidates), want) })
	}
}

func TestNearTable(t *testing.T) {
	archived, misspelled := ir.TableName{Schema: "archive", Name: "orders"}, ir.TableName{Schema: "publik", Name: "orders"}
	for _, test := range []struct {
		name string
		all  []ir.TableName
		want string
	}{
		{"nothing near", []ir.TableName{items, {Schema: "archive", Name: "order"}}, ""},
		{"slip in the name", []ir.TableName{items, inPublic("order")}, " (did you mean `public.order`?)"},
		{"letter case before a namesake", []ir.TableName{archived, inPublic("Orders")}, " (did you mean `public.Orders`?)"},
		{"namesake before another spelling", []ir.TableName{inPublic("order"), archived}, " (did you mean `archive.orders`?)"},
		{"namesake in the nearest schema", []ir.TableName{archived, misspelled}, " (did you mean `publik.orders`?)"},
	} {
		t.Run(test.name, func(t *testing.T) { wantEqual(t, NearTable(orders, test.all), test.want) })
	}
}
