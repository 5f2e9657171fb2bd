package link

import (
	"testing"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/ir"
)

func TestPartitionUnderAFilteredRootOverlapsOnlyBefore16(t *testing.T) {
	root, leaf := checktest.KeyedTable(checktest.Events, checktest.DefaultIdentity), checktest.KeyedTable(checktest.EventsLeaf, checktest.DefaultIdentity)
	root.Kind, leaf.Parent = ir.KindPartitioned, checktest.Events
	filtered := checktest.Publication("filtered", checktest.Members{checktest.Events: {Filter: "(id > 0)"}})
	filtered.ViaRoot = true
	sent := ir.NewSent([]*ir.Publication{filtered, checktest.Publication("leaf", checktest.Members{checktest.EventsLeaf: {}})}, checktest.TablesOf(root, leaf))
	link := ir.Link{Subscriber: ir.Server{Major: 16}, Publisher: &ir.Publisher{Sent: sent, Server: ir.Server{Major: 18}}}
	checktest.WantFindings(t, NewOverlaps(link, nil), check.PublicationsOverlap)
	link.Subscriber.Major = 15
	checktest.WantFindings(t, NewOverlaps(link, nil), check.PublicationsOverlap,
		`publications: public.events would send through publication "leaf" the rows outside its row filter, which publication "filtered" withholds`)
}

func TestOverlapsOfASubscriptionThatIsEnabled(t *testing.T) {
	filtered, whole := checktest.Publication("filtered", checktest.Members{checktest.Orders: {Filter: "(id > 0)"}}), checktest.Publication("whole", checktest.Members{checktest.Orders: {}})
	link := ir.Link{Publisher: &ir.Publisher{Sent: ir.NewSent([]*ir.Publication{filtered, whole}, checktest.TablesOf(checktest.KeyedTable(checktest.Orders, checktest.DefaultIdentity)))}}
	both := ir.Names{"filtered", "whole"}
	checktest.WantFindings(t, ResumedOverlaps(link, both, nil), check.PublicationsOverlap,
		`publications: public.orders would send through publication "whole" the rows outside its row filter, which publication "filtered" withholds`)
	checktest.WantFindings(t, ResumedOverlaps(link, both, OverlappedTables(link)), check.PublicationsOverlap)
}
