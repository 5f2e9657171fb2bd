package comparison

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// compareSwitched is for a subscription whose subscriber a switchover has made the primary. It follows the reverse stream.
// That none runs is no error, which would stop the very apply that finishes a switch.
func (l *link) compareSwitched(ctx context.Context) ([]*Result, error) {
	name := (&ir.Switchover{Database: l.Database, Subscription: l.Subscription}).ReverseName()
	reverse := &link{Request: l.Request, publisher: l.subscriber, subscriber: l.publisher, progress: l.progress}
	reverse.Subscription = name
	err := l.publisher.pool.Read(ctx, l.publisher.database, func(tx *pg.Tx) (err error) {
		reverse.live, err = catalog.ReadSubscription(ctx, tx, name, catalog.ReadStatus(reconcile.Major(tx), name, &reverse.status)...)
		return err
	})
	if err != nil {
		return nil, l.publisher.blame(err)
	}
	if reverse.live == nil || !reverse.live.Enabled {
		tables := l.Tables
		if len(tables) == 0 {
			tables = ir.SortedTables(l.status.Copied)
		}
		var results []*Result
		for _, table := range tables {
			results = append(results, &Result{Table: table, Skipped: NotFollowing})
		}
		return results, nil
	}

	results, err := reverse.compareTables(ctx)
	for _, result := range results {
		result.swapSides()
	}
	return results, err
}

// swapSides has a tally of the reverse stream speak of each server by its part in the forward one.
func (t *Tally) swapSides() {
	t.PublisherRows, t.SubscriberRows = t.SubscriberRows, t.PublisherRows
	t.Missing, t.Extra = t.Extra, t.Missing
	for i, sample := range t.Samples {
		if opposite, has := map[Status]Status{Missing: Extra, Extra: Missing}[sample.Status]; has {
			t.Samples[i].Status = opposite
		}
	}
}
