// Package comparison tells whether a subscription's tables hold what their publisher's do, while both are in use.
package comparison

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// Request says what to compare.
type Request struct {
	Database, Subscription ir.Name
	// Publisher is a key of the provider's publishers.
	Publisher string
	// Tables is empty for all that are published or subscribed.
	Tables []ir.TableName
	// SampleKeys is the most keys to give for each table.
	SampleKeys int
	// MaxPause bounds each wait of a table's writers. With zero, they never wait.
	MaxPause time.Duration
}

// Compare gives a result for each table, in order of name.
func Compare(ctx context.Context, client *reconcile.Client, request Request) ([]*Result, error) {
	progress := stream.StartProgress(ctx, request.Subscription, "connecting")
	defer progress.Stop()
	results, err := compare(ctx, client, request, progress)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("time ran out while %s. Raise read in the data source's timeouts block, or compare fewer tables", progress.Activity())
	}
	return results, err
}

func compare(ctx context.Context, client *reconcile.Client, request Request, progress *stream.Progress) ([]*Result, error) {
	c, err := newComparer(ctx, client, request, progress)
	if err != nil {
		return nil, err
	}
	defer c.close()
	if c.fence.KeepsSubscriptionDisabled() {
		return c.compareSwitched(ctx)
	}
	return c.compareTables(ctx)
}

func (c *comparer) compareTables(ctx context.Context) ([]*Result, error) {
	results, pairs, err := c.pairTables(ctx)
	if err != nil {
		return nil, err
	}
	// No snapshot is held while the subscription works off a backlog.
	if err := c.catchUp(ctx); err != nil {
		return nil, err
	}
	compared := 0
	for _, batch := range batches(pairs) {
		tallies, err := c.compareLive(ctx, batch)
		if err != nil {
			return nil, err
		}
		for i, p := range batch {
			p.result.Tally = tallies[i]
			if err := c.compareAgainIfUndecided(ctx, p); err != nil {
				return nil, err
			}
			if err := c.compareAgainIfInexact(ctx, p); err != nil {
				return nil, err
			}
			compared++
			tflog.Info(ctx, fmt.Sprintf("Compared table %d of %d", compared, len(pairs)),
				map[string]any{"subscription": c.Subscription, "table": p.result.Table.String(), "status": p.result.Status()})
		}
	}
	return results, nil
}

// Small tables share their round trips. A large one goes alone, so that no other table stays locked against DDL meanwhile.
const (
	batchTables = 50
	batchBytes  = 64 << 20
)

func batches(pairs []*tablePair) [][]*tablePair {
	var all [][]*tablePair
	var bytes int64
	for i, p := range pairs {
		if i == 0 || len(all[len(all)-1]) == batchTables || bytes+p.bytes > batchBytes || !p.mayShareBatch(pairs[i-1]) {
			all = append(all, nil)
			bytes = 0
		}
		all[len(all)-1] = append(all[len(all)-1], p)
		bytes += p.bytes
	}
	return all
}

func (p *tablePair) mayShareBatch(other *tablePair) bool {
	return !p.runsOwnerCode && !other.runsOwnerCode && p.coverage == other.coverage
}

// extraAttempts is how often a table is compared again if its writers cannot be paused.
const extraAttempts = 2

// compareAgainIfUndecided takes the whole table again, since an update may have given an undecided row another key.
func (c *comparer) compareAgainIfUndecided(ctx context.Context, p *tablePair) error {
	if p.result.Undecided == 0 {
		return nil
	}
	exact, err := c.comparePaused(ctx, p)
	if err == nil {
		p.result.Tally = exact
		return nil
	}
	failure, pauseFailed := errors.AsType[*pauseError](err)
	if !pauseFailed {
		return err
	}
	p.result.WhyUndecided = failure.reason
	for attempt := 0; attempt < extraAttempts && p.result.Undecided > 0; attempt++ {
		tallies, err := c.compareLive(ctx, []*tablePair{p})
		if err != nil {
			return err
		}
		if tallies[0].saysMoreThan(p.result.Tally) {
			p.result.Tally = tallies[0]
		}
	}
	return nil
}

// compareAgainIfInexact leaves out the columns whose equal values may differ in their text. Only what differs without them is proved.
func (c *comparer) compareAgainIfInexact(ctx context.Context, p *tablePair) error {
	if len(p.inexact) == 0 || p.result.proved() == 0 {
		return nil
	}
	if len(p.exact) > 0 {
		exact, err := c.newPair(&Result{Table: p.result.Table}, p.exact, p.publisher.Filters)
		if err != nil {
			return err
		}
		exact.takeSampleOf(p)
		tallies, err := c.compareLive(ctx, []*tablePair{exact})
		if err != nil {
			return err
		}
		if tallies[0].proved() > 0 {
			p.result.Tally = tallies[0]
			return nil
		}
	}
	p.result.Tally, p.result.Inexact = p.result.withoutProof(), p.inexact
	return nil
}
