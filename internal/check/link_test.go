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

func TestOriginDoesNotEndALoopWithAnOldPublisher(t *testing.T) {
	checker := NewChecker(Policy{}, &ir.Facts{Tables: ir.NewTables([]*ir.Table{{Name: orders, Kind: ir.KindTable, Persistence: ir.Permanent}})})
	back := Return{
		Inflow:       ir.Inflow{Name: "back", Origin: "none", Tables: []ir.TableName{orders}},
		Publications: []*ir.Publication{{AllTables: true, Publish: ir.AllActions}},
	}
	for _, majors := range [][2]ir.Major{{18, 18}, {15, 18}, {18, 15}} {
		link := ir.Link{
			Subscription: &ir.Subscription{Options: settings{ir.Origin: "none"}}, Subscriber: ir.Server{Major: majors[1]},
			Publisher: &ir.Publisher{Server: ir.Server{Major: majors[0]}, Sent: ir.Sent{Sources: map[ir.TableName]*ir.Source{orders: {Actions: ir.AllActions}}}},
		}
		wantEqual(t, len(checker.Loops(link, back, false)) > 0, majors[0] != majors[1])
	}
}
