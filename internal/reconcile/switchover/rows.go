package switchover

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"golang.org/x/sync/errgroup"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/comparison"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// checkRows refuses a switch to a side that holds other rows than the leader. Writes go on meanwhile.
func (s *snapshot) checkRows(ctx context.Context, change Change) error {
	// Without a stream the sides are known to differ, and a switch gets here only if that has been waived.
	if !s.HasStream() {
		return nil
	}
	leader, subscription, subject := s.Leader().Side, s.Follower().Incoming, Subject(s.desired.Subscription)
	if err := s.awaitStream(ctx, leader, diff.AwaitStream{Subscription: subscription}); err != nil {
		return onSide(leader, err)
	}
	rest, err := s.readUnreplicated(ctx, func(ir.Major) []pg.Statement { return nil })
	if err != nil {
		return err
	}
	checker := s.checker()
	isWaived := func(finding check.Finding) bool { return s.client.Waives(subject, finding, change.Waivers) }
	survey := comparison.Survey{
		Stream: &stream.Stream{Publisher: s.databases[leader], Subscriber: s.databases[leader.Other()], Subscription: subscription},
		Sender: leader, Quick: s.desired.CompareRows != ir.CompareAll,
		Skips: func(table ir.TableName) bool { return isWaived(checker.RowsOf(table, "")) },
	}
	for _, table := range checker.UnstreamedTables(rest) {
		if onLeader, onFollower := checker.HoldsRows(table.Name, rest); onLeader && onFollower && !table.OfExtension && !isWaived(checker.TableLeft(table.Name, "")) {
			survey.Unstreamed = append(survey.Unstreamed, table.Name)
		}
	}

	var findings []check.Finding
	if objects := rest.Leader.LargeObjects; objects.Count > 0 && !isWaived(switchovercheck.LargeObjectsLeft("")) {
		if findings, err = s.compareLargeObjects(ctx, objects.Count, survey.Quick); err != nil {
			return err
		}
	}
	tflog.Info(ctx, "Comparing the rows of the two sides, while writes go on", map[string]any{"compare_rows": s.desired.CompareRows})
	results, err := survey.Run(ctx)
	if err != nil {
		return fmt.Errorf("comparing the rows along subscription %s: %w", subscription.Name, err)
	}
	emptied, err := s.findEmptied(ctx, results)
	if err != nil {
		return err
	}
	findings = slices.Concat(findings, judgeRows(ctx, checker, results, survey.Unstreamed, emptied), checker.UncomparedStrayRows(rest, withoutLookups(results)))
	if err := s.client.Refuse(subject, findings, change.Waivers); err != nil {
		return err
	}
	change.Warn(s.client.Reports(subject, findings, change.Waivers))
	return nil
}

// withoutLookups gives the tables that were only counted, or not even that.
func withoutLookups(results []*comparison.Result) map[ir.TableName]bool {
	tables := map[ir.TableName]bool{}
	for _, r := range results {
		tables[r.Table] = r.Estimated || r.Status() == comparison.NotCompared
	}
	return tables
}

// findEmptied gives the tables that were not compared, and are empty only on the follower. That takes no right to read them.
func (s *snapshot) findEmptied(ctx context.Context, results []*comparison.Result) (map[ir.TableName]bool, error) {
	filled := map[*ir.End]map[ir.TableName]bool{}
	for _, end := range []*ir.End{s.Leader(), s.Follower()} {
		var tables []*ir.Table
		for _, r := range results {
			if r.Status() == comparison.NotCompared {
				tables = append(tables, switchovercheck.Storage(end, r.Table)...)
			}
		}
		var err error
		if filled[end], err = s.databases[end.Side].ReadMayHoldRows(ctx, tables); err != nil {
			return nil, onSide(end.Side, err)
		}
	}
	holdsRows := func(end *ir.End, name ir.TableName) bool { return switchovercheck.IsFilled(end, name, filled[end]) }
	emptied := map[ir.TableName]bool{}
	for _, r := range results {
		emptied[r.Table] = r.Status() == comparison.NotCompared && holdsRows(s.Leader(), r.Table) && !holdsRows(s.Follower(), r.Table)
	}
	return emptied, nil
}

// judgeRows words the results. unstreamed is in order of name.
func judgeRows(ctx context.Context, checker switchovercheck.Checker, results []*comparison.Result, unstreamed []ir.TableName, emptied map[ir.TableName]bool) []check.Finding {
	var differences []switchovercheck.RowDifference
	var left, unknown []check.Finding
	for _, r := range results {
		difference := switchovercheck.RowDifference{Table: r.Table, Missing: r.Missing, Extra: r.Extra, Different: r.Different, Partial: r.Partial, Estimated: r.Estimated}
		_, isUnstreamed := slices.BinarySearchFunc(unstreamed, r.Table, ir.TableName.Compare)
		switch status := r.Status(); {
		case status == comparison.Equal:
		case isUnstreamed && status == comparison.Different:
			left = append(left, checker.TableLeft(r.Table, ", and "+difference.Describe(checker.Follower().Side)))
		case isUnstreamed && status == comparison.NotCompared:
			left = append(left, checker.TableLeft(r.Table, ", and holds rows that were not compared: "+r.WhySkipped))
		case isUnstreamed && len(r.Inexact) == 0:
			left = append(left, checker.TableLeft(r.Table, ", and is being written to"))
		case status == comparison.Different:
			differences = append(differences, difference)
		case emptied[r.Table]:
			differences = append(differences, switchovercheck.RowDifference{Table: r.Table, Empty: true})
		case status == comparison.NotCompared:
			unknown = append(unknown, checker.NotCompared(r.Table, r.WhySkipped))
		default:
			tflog.Info(ctx, "Some rows could not be judged, and no other differs", map[string]any{"table": r.Table.String(), "rows": r.Undecided})
		}
	}
	return slices.Concat(checker.RowsDiffer(differences), unknown, check.AtLeast(check.RefuseApply, left))
}

// compareLargeObjects compares the content of the large objects, of which the leader has count.
func (s *snapshot) compareLargeObjects(ctx context.Context, count int64, quick bool) ([]check.Finding, error) {
	const quickObjects, quickBytes = 2000, 128 << 20
	oneIn, bytes := 1, math.MaxInt
	if quick {
		oneIn, bytes = int(1+count/quickObjects), quickBytes/int(min(count, quickObjects))
	}
	var hashes [2]int64
	var refusals [2]*pg.Error
	sides := [2]ir.Side{ir.PublisherSide, ir.SubscriberSide}
	group, ctx := errgroup.WithContext(ctx)
	for i, side := range sides {
		group.Go(func() error {
			return s.databases[side].Query(ctx, catalog.ReadLargeObjectContent(oneIn, bytes, &hashes[i], func(refusal *pg.Error) { refusals[i] = refusal }))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, refusal := range refusals {
		if refusal != nil {
			finding := switchovercheck.LargeObjectsLeft(fmt.Sprintf("the content of the large objects was not compared: on the %s, %s", sides[i], refusal.Message))
			finding.Verdict = check.RefusesApplyIf(!quick)
			return []check.Finding{finding}, nil
		}
	}
	if hashes[0] == hashes[1] {
		return nil, nil
	}
	return []check.Finding{switchovercheck.LargeObjectsLeft("the large objects have another content on the " + string(s.Follower().Side)).AtLeast(check.RefuseApply)}, nil
}
