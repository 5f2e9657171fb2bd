// Package comparison tells whether a subscription's tables hold what their publisher's do, while both are in use.
package comparison

import (
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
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
	progress := startProgress(ctx, request.Subscription)
	defer progress.stop()
	results, err := compare(ctx, client, request, progress)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, fmt.Errorf("time ran out while %s. Raise read in the data source's timeouts block, or compare fewer tables", progress.current())
	}
	return results, err
}

func compare(ctx context.Context, client *reconcile.Client, request Request, progress *progress) ([]*Result, error) {
	l, err := openLink(ctx, client, request, progress)
	if err != nil {
		return nil, err
	}
	defer l.close()
	if l.fence.Holds() {
		return l.compareSwitched(ctx)
	}
	return l.compareTables(ctx)
}

func (l *link) compareTables(ctx context.Context) ([]*Result, error) {
	results, pairs, err := l.pairTables(ctx)
	if err != nil {
		return nil, err
	}
	// No snapshot is held while the subscription works off a backlog.
	if err := l.catchUp(ctx); err != nil {
		return nil, err
	}
	for _, batch := range batches(pairs) {
		if err := l.compareBatch(ctx, batch); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Small tables share their round trips. A large one goes alone, so that no other table stays locked against DDL meanwhile.
const (
	batchTables = 50
	batchBytes  = 64 << 20
)

func batches(pairs []*pair) [][]*pair {
	var all [][]*pair
	var bytes int64
	for i, p := range pairs {
		if i == 0 || len(all[len(all)-1]) == batchTables || bytes+p.bytes > batchBytes || p.runsOwnerCode || pairs[i-1].runsOwnerCode {
			all = append(all, nil)
			bytes = 0
		}
		all[len(all)-1] = append(all[len(all)-1], p)
		bytes += p.bytes
	}
	return all
}

func (l *link) compareBatch(ctx context.Context, batch []*pair) error {
	tallies, err := l.compareLive(ctx, batch)
	if err != nil {
		return err
	}
	for i, p := range batch {
		p.result.Tally = tallies[i]
		if err := l.decide(ctx, p); err != nil {
			return err
		}
		l.progress.finished(ctx, p.result)
	}
	return nil
}

// furtherLooks is how often a table that cannot be paused is compared again.
const furtherLooks = 2

// decide compares a table again if rows are undecided. It takes the whole table, since an update may have given such a
// row another key.
func (l *link) decide(ctx context.Context, p *pair) error {
	if p.result.Undecided == 0 {
		return nil
	}
	exact, err := l.comparePaused(ctx, p)
	if err == nil {
		p.result.Tally = exact
		return nil
	}
	unpaused, isUnpaused := errors.AsType[*unpausedError](err)
	if !isUnpaused {
		return err
	}
	p.result.WhyUndecided = unpaused.reason
	for look := 0; look < furtherLooks && p.result.Undecided > 0; look++ {
		tallies, err := l.compareLive(ctx, []*pair{p})
		if err != nil {
			return err
		}
		if tallies[0].saysMoreThan(p.result.Tally) {
			p.result.Tally = tallies[0]
		}
	}
	return nil
}
