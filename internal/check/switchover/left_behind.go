package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Unreplicated is what the two sides have that the stream does not carry.
type Unreplicated struct {
	// MaterializedViews holds the leader's, and Slots all of its server's.
	MaterializedViews []ir.TableName
	Slots             []*ir.SlotStatus
	// Siblings holds the follower's other subscriptions to the leader.
	Siblings         []ir.IncomingSubscription
	Leader, Follower Contents
	// MayGainTables is set in a plan whose apply refreshes the subscription, and may first publish any table.
	MayGainTables bool
}

// Contents is what one side holds outside the stream.
type Contents struct {
	LargeObjects ir.LargeObjects
	// Filled holds the tables that are not seen to be empty, among those that were asked about.
	Filled map[ir.TableName]bool
}

func leftBehind(problem, remedy string) check.Finding {
	return check.Finding{Code: check.SwitchoverLeavesBehind, Problem: problem, Remedy: check.Advise(remedy)}
}

var copySlot = ir.LazyRegexp(`^pg_[0-9]+_sync_`)

// LeftBehind finds all that a switch would not move. It refuses the switch for data that only one side has. Where both
// have some, the switch compares it.
func (s Checker) LeftBehind(rest Unreplicated) []check.Finding {
	leader := s.Leader()
	var findings []check.Finding
	for _, slot := range rest.Slots {
		if slot.Database == leader.Facts.Server.Database && !slot.Temporary && !copySlot().MatchString(string(slot.Name)) && (leader.Slot == nil || slot.Name != leader.Slot.Name) {
			finding := leftBehind(fmt.Sprintf("slot %s has another consumer, which would go on reading the %s", slot.Name, leader.Side),
				"Another consumer gets the new primary's changes only while the former one follows it, and none with origin = none. Give it a slot on the new primary.")
			finding.Object = slot.Name
			findings = append(findings, finding)
		}
	}
	switch objects := rest.Leader.LargeObjects; {
	case objects.Count == 0:
	case objects == rest.Follower.LargeObjects:
		findings = append(findings, LargeObjectsLeft("the database has large objects, whose content a switch compares"))
	default:
		problem := fmt.Sprintf("the %s has %d large objects, and the %s has %d, which are not the same", leader.Side, objects.Count, s.Follower().Side, rest.Follower.LargeObjects.Count)
		findings = append(findings, LargeObjectsLeft(problem).AtLeast(check.RefuseApply))
	}
	for _, view := range rest.MaterializedViews {
		findings = append(findings, ofTable(leftBehind("is a materialized view", "Refresh each materialized view on the new primary."), view))
	}
	for _, table := range s.UnstreamedTables(rest) {
		// An extension fills some of its tables itself, and each of its versions in another way.
		if onLeader, onFollower := s.HoldsRows(table.Name, rest); !table.OfExtension || onLeader && !onFollower {
			findings = append(findings, s.unstreamed(table, rest))
		}
	}
	return findings
}

// LargeObjectsLeft is a warning about the leader's large objects.
func LargeObjectsLeft(problem string) check.Finding {
	finding := leftBehind(problem, "Copy large objects with pg_dump, while the application changes none.")
	finding.Object = "pg_largeobject"
	return finding
}

// UnstreamedTables gives the leader's tables that can hold rows, and that no subscription of the follower gets.
func (s Checker) UnstreamedTables(rest Unreplicated) []*ir.Table {
	leader := s.Leader()
	carried, newcomers := s.carried(rest), s.NewlyFencedTables(leader)
	return slices.DeleteFunc(slices.Clone(leader.Facts.Tables.All()), func(table *ir.Table) bool {
		switch {
		case table.Kind != ir.KindTable || table.Name.Schema == ir.OwnSchema:
			return true
		case table.Persistence == ir.Unlogged:
			return false
		}
		return rest.MayGainTables || newcomers[table.Name] || slices.ContainsFunc(leader.Facts.Tables.Lineage(table), carried)
	})
}

// carried returns a test of whether the stream or one of its siblings has a table.
func (s Checker) carried(rest Unreplicated) func(ir.TableName) bool {
	tables := s.Tables()
	for _, sibling := range rest.Siblings {
		for _, table := range sibling.Tables {
			tables[table] = true
		}
	}
	return func(table ir.TableName) bool { return tables[table] }
}

// Storage gives the tables that store the rows of a side's table of this name.
func Storage(end *ir.End, name ir.TableName) []*ir.Table {
	if !end.Has(name) {
		return nil
	}
	tree := end.Facts.Tables.Tree(end.Facts.Tables.Get(name))
	return slices.DeleteFunc(tree, func(table *ir.Table) bool { return table.Kind != ir.KindTable })
}

// HoldsRows tells on which sides a table that is not streamed may hold rows.
func (s Checker) HoldsRows(name ir.TableName, rest Unreplicated) (onLeader, onFollower bool) {
	return rest.Leader.Filled[name], IsFilled(s.Follower(), name, rest.Follower.Filled)
}

// IsFilled reports whether any table of the Storage is among the filled ones.
func IsFilled(end *ir.End, name ir.TableName, filled map[ir.TableName]bool) bool {
	return slices.ContainsFunc(Storage(end, name), func(table *ir.Table) bool { return filled[table.Name] })
}

func (s Checker) unstreamed(table *ir.Table, rest Unreplicated) check.Finding {
	onLeader, onFollower := s.HoldsRows(table.Name, rest)
	switch {
	case onLeader && onFollower:
		return s.TableLeft(table.Name, ", and must hold the same rows on both sides")
	case onLeader:
		return s.TableLeft(table.Name, ", and holds rows only on the "+string(s.Leader().Side)).AtLeast(check.RefuseApply)
	case onFollower:
		return s.TableLeft(table.Name, ", and holds rows only on the "+string(s.Follower().Side)).AtLeast(check.RefuseApply)
	}
	return s.TableLeft(table.Name, "")
}

// TableLeft is a warning about one of UnstreamedTables. more goes on from the words that say what kind of table it is.
func (s Checker) TableLeft(name ir.TableName, more string) check.Finding {
	switch table := s.Leader().Facts.Tables.Get(name); {
	case table.OfExtension:
		return ofTable(leftBehind("is an extension's table"+more, "Give the extension its data on the other side, such as a scheduler's jobs."), name)
	case table.Persistence == ir.Unlogged:
		return ofTable(leftBehind("is an unlogged table"+more, "Make an unlogged table logged, or copy it by hand if its rows matter."), name)
	}
	return ofTable(leftBehind("is a table that is not subscribed"+more, "Publish each table that is to move with the primary, or give it the same rows on both sides by hand."), name)
}
