package link

import (
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/ir"
)

func TestOriginDoesNotEndALoopWithAnOldPublisher(t *testing.T) {
	checker := check.NewChecker(check.Policy{}, &ir.Facts{Tables: ir.NewTables([]*ir.Table{{Name: checktest.Orders, Kind: ir.KindTable, Persistence: ir.Permanent}})})
	back := ReturnStream{
		IncomingSubscription: ir.IncomingSubscription{Name: "back", Origin: "none", Tables: []ir.TableName{checktest.Orders}},
		Publications:         []*ir.Publication{{AllTables: true, Publish: ir.AllActions}},
	}
	for _, majors := range [][2]ir.Major{{18, 18}, {15, 18}, {18, 15}} {
		link := ir.Link{
			Subscription: &ir.Subscription{Options: checktest.Settings{ir.Origin: "none"}}, Subscriber: ir.Server{Major: majors[1]},
			Publisher: &ir.Publisher{Server: ir.Server{Major: majors[0]}, Sent: ir.Sent{Sources: map[ir.TableName]*ir.Source{checktest.Orders: {Actions: ir.AllActions}}}},
		}
		checktest.WantEqual(t, len(Loops(checker, link, back, false)) > 0, majors[0] != majors[1])
	}
}
