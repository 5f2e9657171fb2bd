package switchover

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// readUnreplicated reads what the two sides have outside the stream. Of a table it reads only whether it holds any row.
// alongside gives further queries for the leader's first round trip.
func (s *snapshot) readUnreplicated(ctx context.Context, alongside func(ir.Major) []pg.Statement) (rest switchovercheck.Unreplicated, err error) {
	leader, follower, checker := s.databases[s.Leader().Side], s.databases[s.Follower().Side], s.checker()
	slots := catalog.Slots{}
	err = leader.Read(ctx, func(major ir.Major) []pg.Statement {
		return append(alongside(major), catalog.ReadMaterializedViews(&rest.MaterializedViews), catalog.ReadLargeObjects(&rest.Leader.LargeObjects), catalog.ReadSlots(major, slots))
	})
	if err != nil {
		return rest, err
	}
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		rest.Slots = append(rest.Slots, slots[name])
	}
	var subscriptions []ir.IncomingSubscription
	err = follower.Read(ctx, func(major ir.Major) []pg.Statement {
		return []pg.Statement{catalog.ReadLargeObjects(&rest.Follower.LargeObjects), catalog.ReadIncomingSubscriptions(major, &subscriptions)}
	})
	if err != nil {
		return rest, err
	}
	rest.Siblings, rest.MayGainTables = checker.Siblings(subscriptions, slots), s.plannedRefresh().Refreshes

	onLeader, onFollower := checker.UnstreamedTables(rest), checker.StrayTables()
	for _, table := range onLeader {
		onFollower = append(onFollower, switchovercheck.Storage(s.Follower(), table.Name)...)
	}
	if rest.Leader.Filled, err = leader.ReadMayHoldRows(ctx, onLeader); err != nil {
		return rest, err
	}
	rest.Follower.Filled, err = follower.ReadMayHoldRows(ctx, onFollower)
	return rest, err
}

// plannedRefresh is zero in an apply, which judges the servers as they are.
func (s *snapshot) plannedRefresh() stream.PlannedRefresh {
	if !s.planning || s.Leader() != s.Publisher {
		return stream.PlannedRefresh{}
	}
	return stream.PlannedRefreshes(s.client).Get(s.desired.Database, s.desired.Subscription)
}

// afterPlannedRefresh gives the snapshot with the tables that the subscription has once its own change has been applied and
// their copies are done, so that a plan does not warn of what its apply cures.
func (s *snapshot) afterPlannedRefresh() *snapshot {
	planned := s.plannedRefresh()
	after, pair, subscriber := *s, *s.Pair, *s.Subscriber
	after.Pair, pair.Subscriber = &pair, &subscriber
	copied := map[ir.TableName]bool{}
	for table, isCopied := range s.Subscriber.Status.Copied {
		if _, isSent := s.Sent.Tables[table]; isSent || !planned.Refreshes {
			copied[table] = isCopied
		}
	}
	added := planned.Added
	// A subscription that does not reach its publisher cannot tell which tables it takes on.
	if planned.Refreshes && len(added) == 0 {
		added = ir.SortedTables(s.Sent.Sources)
	}
	for _, table := range added {
		if _, isSent := s.Sent.Tables[table]; isSent && s.Subscriber.Has(table) {
			copied[table] = true
		}
	}
	subscriber.Status.Copied = copied
	return &after
}
