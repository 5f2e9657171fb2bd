package switchover

import (
	"context"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// checkFencesAndStreams checks the steps of diff.FencesAndStreams.
func (s *snapshot) checkFencesAndStreams(ctx context.Context, steps []diff.SideStep) ([]check.Finding, error) {
	findings := slices.Concat(s.checker().PresentProblems(), s.checker().Rights(steps), s.checker().NoEventTrigger(), s.checker().WayBackGoes())
	if !s.Follower().Fence.Record.ReadOnly {
		ofClients, err := s.checkClients(ctx)
		if err != nil {
			return nil, err
		}
		findings = append(findings, ofClients...)
	}
	if s.Leader() != s.Subscriber || s.desired.Reverse == nil || s.LeavesFollowerOut(s.desired) {
		return findings, nil
	}
	findings = append(findings, s.checkReverseWrites()...)
	if !s.HasStream() {
		return findings, nil
	}
	reverse := s.ReversePublication(s.desired.ReverseName())
	gained := s.NewReverseTables(reverse)
	if len(gained) == 0 {
		return findings, nil
	}
	findings = append(findings, s.checker().Unrefreshable(reverse)...)
	var filled []ir.TableName
	err := s.databases[ir.PublisherSide].Query(ctx, catalog.ReadFilled(gained, false, &filled)...)
	return append(findings, switchovercheck.FilledOnPublisher(filled)...), err
}

// checkReverseWrites finds the subscriber's writes that the reverse publication would make fail. A plan takes the replica
// identities that other resources have planned as applied.
func (s *snapshot) checkReverseWrites() []check.Finding {
	facts := s.Subscriber.Facts
	facts.Tables = s.withPlannedIdentities(facts.Tables)
	// The plan of the identity that a remedy advises judges it against the subscriber's other publications.
	facts.Others = ir.Loaded[[]*ir.Publication](nil)
	return switchovercheck.ReverseWrites(s.client.Checker(&facts), s.Reverse, s.ReversePublication(s.desired.ReverseName()))
}

func (s *snapshot) withPlannedIdentities(tables *ir.Tables) *ir.Tables {
	if !s.planning {
		return tables
	}
	return tables.With(replicaidentity.PlannedWithPolicies(s.client, s.desired.Database, tables)...)
}

// checkSwitch finds what would refuse a switch from the leader, and what that would leave behind. It only reads.
func (s *snapshot) checkSwitch(ctx context.Context, waivers check.Waivers) ([]check.Finding, error) {
	if s.Subscriber.Incoming == nil {
		return []check.Finding{switchovercheck.NoSubscription(s.desired.Subscription, s.subscriptions)}, nil
	}
	if s.LeavesFollowerOut(s.desired) {
		return s.checker().NoWayBackYet(), nil
	}
	var inflows []ir.IncomingSubscription
	var triggers []ir.ReplicaTrigger
	rest, err := s.readUnreplicated(ctx, func(major ir.Major) []pg.Statement {
		return []pg.Statement{catalog.ReadIncomingSubscriptions(major, &inflows), catalog.ReadReplicaTriggers(&triggers)}
	})
	if err != nil {
		return nil, err
	}
	ofTriggers, err := s.checkReplicaTriggers(ctx, triggers)
	if err != nil {
		return nil, err
	}
	ofSequences, err := s.checkSequences(ctx)
	if err != nil {
		return nil, err
	}
	ofStreams, err := s.checkStreams(ctx)
	if err != nil {
		return nil, err
	}
	ofClients, err := s.checkClients(ctx)
	if err != nil {
		return nil, err
	}
	checker, steps := s.checker(), diff.SwitchTo(s.Pair, s.desired)
	findings := slices.Concat(checker.Rewound(), checker.Stream(), checker.OtherSubscriptions(inflows), checker.OtherFences(), ofClients, checker.SplitPrimary(rest), ofTriggers,
		ofSequences, checker.Rights(steps.All()), ofStreams, checker.StrayRows(rest), checker.LeftBehind(rest))
	return s.checkSchemas(ctx, findings, waivers)
}

// checkSequences reads the states of only those sequences that could make a finding.
func (s *snapshot) checkSequences(ctx context.Context) ([]check.Finding, error) {
	copies := s.SequenceCopies(s.Leader(), s.Follower())
	var narrowed []*ir.Sequence
	for _, pair := range copies {
		if pair.To != nil && pair.Narrows() {
			narrowed = append(narrowed, pair.From)
		}
	}
	states, err := s.databases[s.Leader().Side].ReadSequenceStates(ctx, readable(narrowed))
	return s.checker().Sequences(copies, states), err
}

func readable(sequences []*ir.Sequence) []ir.TableName {
	var names []ir.TableName
	for _, sequence := range sequences {
		if sequence.MayRead && sequence.SchemaUsable {
			names = append(names, sequence.Name)
		}
	}
	return names
}

// checkStreams checks the reverse stream. While the subscriber is the primary it also checks the forward one, which the
// subscription's own resource then does not.
func (s *snapshot) checkStreams(ctx context.Context) ([]check.Finding, error) {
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

// checkLink checks a stream from one side to the other. Its subscription and publications need not exist yet.
func (s *snapshot) checkLink(ctx context.Context, from *ir.End, subscription *ir.Subscription, publications ...*ir.Publication) ([]check.Finding, error) {
	to := s.End(from.Side.Other())
	source, target := s.databases[from.Side], s.databases[to.Side]
	publisher := &ir.Publisher{Server: from.Facts.Server}
	err := source.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		publisher.Sent, err = stream.ReadSentWithShapes(ctx, tx, publications, ir.Name(subscription.Connection["user"]))
		if err != nil {
			return err
		}
		return tx.Run(ctx, catalog.ReadCapacity("", subscription.Slot, &publisher.Capacity))
	})
	if err != nil {
		return nil, err
	}
	var capacity ir.Capacity
	if err := target.Query(ctx, catalog.ReadCapacity(subscription.Name, "", &capacity)); err != nil {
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
	tables, err := target.ReadSubscriberTables(ctx, link)
	if err != nil {
		return nil, err
	}
	unfit := tables.Check(s.client.Policy(), link, sides)
	if from == s.Follower() && from.Staged == nil {
		unfit = append(unfit, linkcheck.RoomForStagedSlot(publisher, sides)...)
	}
	return slices.Concat(switchovercheck.SenderWALLevel(publisher, sides), unfit, linkcheck.Capacity(link, capacity, false, sides)), nil
}

// checkDelays finds what a switch would wait for. It reads again if it finds a long writer, or a worker that is not
// streaming, since most of those are gone a moment later.
func (s *snapshot) checkDelays(ctx context.Context) ([]check.Finding, error) {
	follower := s.Follower()
	health := linkcheck.Health{Before: follower.Status, Now: follower.Status}
	runs := s.HasStream() && follower.Incoming.Enabled
	writers, err := s.leaderWriters().Read(ctx)
	if err != nil {
		return nil, err
	}
	writers = switchovercheck.LongWriters(writers, s.desired.MaxPause)
	doubtful := len(writers) > 0 || runs && (!health.Applying() || health.Now.Blocked)
	for start := time.Now(); doubtful; doubtful = runs && !health.Applying() && time.Since(start) < stream.WorkerStartTimeout(health.Now) {
		if err := pg.Sleep(ctx, readAgainAfter); err != nil {
			return nil, err
		}
		if writers, err = s.leaderWriters().StillOpen(ctx, writers); err != nil {
			return nil, err
		}
		if runs {
			health.Before = health.Now
			if health.Now, err = s.databases[follower.Side].ReadStatus(ctx, follower.Incoming.Name); err != nil {
				return nil, err
			}
		}
	}
	findings := s.checker().Delays(health, writers)
	if follower == s.Subscriber && s.desired.Reverse == nil {
		return findings, nil
	}
	writers, err = stream.Writers{In: s.databases[follower.Side], Scope: catalog.WritersOlderThan(s.desired.MaxPause)}.Read(ctx)
	return append(findings, s.checker().SlotDelays(writers)...), err
}

const readAgainAfter = 500 * time.Millisecond
