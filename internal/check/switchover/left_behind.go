package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Unreplicated is what a primary has that no stream carries.
type Unreplicated struct {
	MaterializedViews []ir.TableName
	LargeObjects      bool
	// Slots holds all of the server's.
	Slots []*ir.SlotStatus
}

func leftBehind(problem, remedy string) check.Finding {
	return check.Finding{Code: check.SwitchoverLeavesBehind, Problem: problem, Remedy: check.Advise(remedy)}
}

var copySlot = ir.LazyRegexp(`^pg_[0-9]+_sync_`)

// LeftBehind finds all that a switch would not move.
func (s Checker) LeftBehind(rest Unreplicated) []check.Finding {
	leader := s.Leader()
	moving, newcomers := s.Tables(), s.NewlyFencedTables(leader)
	moves := func(table ir.TableName) bool { return moving[table] }
	var findings []check.Finding
	for _, slot := range rest.Slots {
		if slot.Database == leader.Facts.Server.Database && !slot.Temporary && !copySlot().MatchString(string(slot.Name)) && (leader.Slot == nil || slot.Name != leader.Slot.Name) {
			finding := leftBehind(fmt.Sprintf("slot %s has another consumer, which would go on reading the %s", slot.Name, leader.Side),
				"Another consumer gets the new primary's changes only while the former one follows it, and none with origin = none. Give it a slot on the new primary.")
			finding.Object = slot.Name
			findings = append(findings, finding)
		}
	}
	if rest.LargeObjects {
		finding := leftBehind("the database has large objects", "Copy large objects with pg_dump, while the application changes none.")
		finding.Object = "pg_largeobject"
		findings = append(findings, finding)
	}
	for _, view := range rest.MaterializedViews {
		findings = append(findings, ofTable(leftBehind("is a materialized view", "Refresh each materialized view on the new primary."), view))
	}
	for _, table := range leader.Facts.Tables.All() {
		switch {
		case table.Kind != ir.KindTable || table.OfExtension || table.Name.Schema == ir.OwnSchema:
		case table.Persistence == ir.Unlogged:
			findings = append(findings, ofTable(leftBehind("is an unlogged table", "Make an unlogged table logged, or copy it by hand if its rows matter."), table.Name))
		case !slices.ContainsFunc(leader.Facts.Tables.Lineage(table), moves) && !newcomers[table.Name]:
			findings = append(findings, ofTable(leftBehind("is a table that is not subscribed", "Publish each table that is to move with the primary."), table.Name))
		}
	}
	return findings
}
