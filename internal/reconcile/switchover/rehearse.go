package switchover

import (
	"context"
	"maps"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
)

// checkSettling finds what keeps the steps that put the pair in order from being safe.
func (s *survey) checkSettling(ctx context.Context, steps []diff.SideStep) ([]check.Finding, error) {
	findings := slices.Concat(s.judge().Standing(), s.judge().Rights(steps), s.judge().Unwatched())
	if s.Leader() != s.Subscriber || s.desired.Reverse == nil {
		return findings, nil
	}
	findings = append(findings, s.checkReverseWrites()...)
	if !s.Streams() {
		return findings, nil
	}
	reverse := s.ReversePublication(s.desired.ReverseName())
	gained := s.Gained(reverse)
	if len(gained) == 0 {
		return findings, nil
	}
	findings = append(findings, s.judge().Unrefreshable(reverse)...)
	var filled []ir.TableName
	err := s.sides[ir.PublisherSide].Read(ctx, func(ir.Major) []pg.Statement { return catalog.ReadFilled(gained, false, &filled) })
	return append(findings, switchovercheck.FilledOnPublisher(filled)...), err
}

// checkReverseWrites takes the identities that the run has planned as applied.
func (s *survey) checkReverseWrites() []check.Finding {
	facts := s.Subscriber.Facts
	facts.Tables = s.withPlannedIdentities(facts.Tables)
	// The plan of the identity that a remedy advises judges it against the subscriber's other publications.
	facts.Others = ir.Loaded[[]*ir.Publication](nil)
	return switchovercheck.ReverseWrites(s.client().Checker(&facts), s.Reverse, s.ReversePublication(s.desired.ReverseName()))
}

func (s *survey) withPlannedIdentities(tables *ir.Tables) *ir.Tables {
	if !s.planning {
		return tables
	}
	return tables.With(replicaidentity.PlannedWithPolicies(s.client(), s.desired.Database, tables)...)
}

// checkSwitch finds what would refuse a switch from the leader, and what that would leave behind. It only reads.
func (s *survey) checkSwitch(ctx context.Context) ([]check.Finding, error) {
	if s.Subscriber.Incoming == nil {
		return []check.Finding{switchovercheck.NoSubscription(s.desired.Subscription, s.subscriptions)}, nil
	}
	var rest switchovercheck.Unreplicated
	var inflows []ir.Inflow
	slots := catalog.Slots{}
	err := s.sides[s.Leader().Side].Read(ctx, func(major ir.Major) []pg.Statement {
		return []pg.Statement{
			catalog.ReadMaterializedViews(&rest.MaterializedViews), catalog.ReadHasLargeObjects(&rest.LargeObjects),
			catalog.ReadSlots(major, slots), catalog.ReadInflows(major, &inflows),
		}
	})
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		rest.Slots = append(rest.Slots, slots[name])
	}
	ofCounters, err := s.checkCounters(ctx)
	if err != nil {
		return nil, err
	}
	ofStreams, err := s.checkStreams(ctx)
	judge, steps := s.judge(), diff.SwitchTo(s.Pair, s.desired)
	return slices.Concat(judge.Stream(), judge.Inflows(inflows), judge.OtherFences(), ofCounters, judge.Rights(steps.All()), ofStreams, judge.LeftBehind(rest)), err
}

// checkCounters reads only the values that can make a finding.
func (s *survey) checkCounters(ctx context.Context) ([]check.Finding, error) {
	copies := s.CounterCopies(s.Leader(), s.Follower())
	var onLeader, onFollower []*ir.Counter
	for _, pair := range copies {
		if pair.To != nil && (pair.Narrows() || !pair.Bound) {
			onLeader, onFollower = append(onLeader, pair.From), append(onFollower, pair.To)
		}
	}
	from, err := readCounters(ctx, s.sides[s.Leader().Side], readable(onLeader))
	if err != nil {
		return nil, err
	}
	to, err := readCounters(ctx, s.sides[s.Follower().Side], readable(onFollower))
	return s.judge().Counters(copies, from, to), err
}

func readable(counters []*ir.Counter) []ir.TableName {
	var names []ir.TableName
	for _, counter := range counters {
		if counter.MayRead && counter.SchemaUsable {
			names = append(names, counter.Name)
		}
	}
	return names
}

// checkStreams judges the reverse stream, and the forward one while its own resource does not.
func (s *survey) checkStreams(ctx context.Context) ([]check.Finding, error) {
	var findings []check.Finding
	leads := s.Leader() == s.Subscriber
	if s.desired.Reverse != nil {
		subscription := diff.ReverseSubscription(s.desired)
		subscription.Owner = s.Publisher.Facts.Server.Role
		if s.Publisher.Incoming != nil {
			subscription.Owner = s.Publisher.Incoming.Owner
		}
		unfit, err := s.checkLink(ctx, s.Subscriber, subscription, s.ReversePublication(subscription.Name))
		if err != nil {
			return nil, err
		}
		findings = switchovercheck.OfStream(unfit, check.Reverse)
		if !leads {
			findings = append(s.checkReverseWrites(), findings...)
		}
	}
	if !leads {
		return findings, nil
	}
	unfit, err := s.checkLink(ctx, s.Publisher, s.Subscriber.Incoming, s.Forward...)
	return append(findings, switchovercheck.OfStream(unfit, check.Forward)...), err
}

// checkLink judges a stream from one end to the other, which need not exist yet.
func (s *survey) checkLink(ctx context.Context, from *ir.End, subscription *ir.Subscription, publications ...*ir.Publication) ([]check.Finding, error) {
	to := s.End(from.Side.Other())
	source, target := s.sides[from.Side], s.sides[to.Side]
	publisher, byName := &ir.Publisher{Server: from.Facts.Server}, catalog.Publications{}
	for _, publication := range publications {
		byName[publication.Name] = publication
	}
	err := source.client.Read(ctx, source.Database, func(tx *pg.Tx) (err error) {
		publisher.Sent, err = reconcile.ReadSent(ctx, tx, byName, ir.Name(subscription.Connection["user"]))
		if err != nil {
			return err
		}
		return tx.Run(ctx, catalog.ReadCapacity("", subscription.Slot, &publisher.Capacity))
	})
	if err != nil {
		return nil, err
	}
	var capacity ir.Capacity
	err = target.client.ReadOne(ctx, target.Database, func(ir.Major) pg.Statement { return catalog.ReadCapacity(subscription.Name, "", &capacity) })
	if err != nil {
		return nil, err
	}
	sides := check.Forward
	if from == s.Subscriber {
		sides = check.Reverse
		planned := s.withPlannedIdentities(from.Facts.Tables)
		for _, sent := range publisher.Sources {
			for _, shape := range sent.Family() {
				if table := planned.Get(shape.Name); table != nil {
					shape.Identity = table.Identity
				}
			}
		}
	}
	link := ir.Link{Subscription: subscription, Subscriber: to.Facts.Server, Publisher: publisher, Added: ir.SortedTables(publisher.Sources)}
	unfit, err := target.client.CheckTables(ctx, link, sides)
	return slices.Concat(switchovercheck.SenderWALLevel(publisher, sides), unfit, linkcheck.LinkRoom(link, capacity, false, sides)), err
}

// checkDelays looks twice where one look shows a writer or a worker that is not streaming, since most of those pass.
func (s *survey) checkDelays(ctx context.Context) ([]check.Finding, error) {
	follower := s.Follower()
	health := linkcheck.Health{Before: follower.Status, Now: follower.Status}
	runs := s.Streams() && follower.Incoming.Enabled
	writers, err := s.readWriters(ctx)
	if err != nil {
		return nil, err
	}
	writers = switchovercheck.LongWriters(writers, s.desired.MaxPause)
	doubtful := len(writers) > 0 || runs && (!health.Applying() || health.Now.Blocked)
	for start := time.Now(); doubtful; doubtful = runs && !health.Applying() && time.Since(start) < reconcile.WatchFor(health.Now) {
		if err := pg.Sleep(ctx, secondLookAfter); err != nil {
			return nil, err
		}
		if writers, err = s.stillWriting(ctx, writers); err != nil {
			return nil, err
		}
		if runs {
			health.Before = health.Now
			if health.Now, err = s.sides[follower.Side].ReadStatus(ctx, follower.Incoming.Name); err != nil {
				return nil, err
			}
		}
	}
	findings := s.judge().Delays(health, writers)
	if follower == s.Subscriber && s.desired.Reverse == nil {
		return findings, nil
	}
	err = s.sides[follower.Side].Read(ctx, func(ir.Major) []pg.Statement {
		return []pg.Statement{catalog.ReadLongWriters(s.desired.MaxPause, &writers)}
	})
	return append(findings, s.judge().SlotDelays(writers)...), err
}

const secondLookAfter = 500 * time.Millisecond
