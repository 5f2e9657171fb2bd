package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// Siblings picks, from the follower's subscriptions, the others that read the leader's database. slots are the leader's.
func (s Checker) Siblings(subscriptions []ir.IncomingSubscription, slots map[ir.Name]*ir.SlotStatus) []ir.IncomingSubscription {
	leader, own := s.Leader(), s.Follower().Incoming
	return slices.DeleteFunc(slices.Clone(subscriptions), func(other ir.IncomingSubscription) bool {
		slot := slots[other.Slot]
		readsLeader := slot != nil && slot.Database == leader.Facts.Server.Database && slices.ContainsFunc(other.Tables, leader.Has)
		return !readsLeader || own != nil && own.Name == other.Name
	})
}

// SplitPrimary refuses a switch after which some tables would take writes on one side, and some on the other. No transaction
// moves two subscriptions, so one switch could always fail after the other.
func (s Checker) SplitPrimary(rest Unreplicated) []check.Finding {
	leader, follower := s.Leader(), s.Follower()
	remedy := "Give one subscription all the publications, so that its switchover moves every table at once. Waive this only if the application can write to both servers."
	var findings []check.Finding
	for _, sibling := range rest.Siblings {
		tables := slices.SortedFunc(slices.Values(sibling.Tables), ir.TableName.Compare)
		finding := notReady(fmt.Sprintf("subscription %s also runs from the %s to the %s, so the writes to %s would stay on the %[2]s",
			sibling.Name, leader.Side, follower.Side, check.SomeTables(tables)), remedy)
		finding.Object = sibling.Name
		findings = append(findings, finding)
	}
	// Another switchover without a reverse stream shows only in its fence.
	closedByOthers, carried, named := follower.Fence.ClosedByOthers, s.carried(rest), map[ir.Name]bool{}
	for table, stem := range closedByOthers {
		named[stem] = named[stem] || carried(table)
	}
	for _, table := range ir.SortedTables(closedByOthers) {
		if stem := closedByOthers[table]; !named[stem] && leader.Has(table) && leader.Fence.ClosedByOthers[table] == "" {
			named[stem] = true
			finding := notReady(fmt.Sprintf("another switchover, %s, keeps the writes to %s on the %s", stem, table, leader.Side), remedy)
			finding.Object = stem
			findings = append(findings, finding)
		}
	}
	return refusing(findings...)
}
