package comparison

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// compareSwitched is for a subscription whose subscriber a switchover has made the primary. It compares along the reverse
// stream. If none runs, it skips the tables, since an error would stop the very apply that finishes the switch.
func (c *comparer) compareSwitched(ctx context.Context) ([]*Result, error) {
	name := (&ir.Switchover{Database: c.Database, Subscription: c.Subscription}).ReverseName()
	reverse := &comparer{Request: c.Request, publisher: c.subscriber, subscriber: c.publisher, progress: c.progress, uncarried: c.uncarried}
	reverse.Subscription = name
	var subscription *ir.Subscription
	err := c.publisher.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		subscription, err = catalog.ReadSubscription(ctx, tx, name, catalog.ReadStatus(reconcile.Major(tx), name, &reverse.status)...)
		return err
	})
	if err != nil {
		return nil, err
	}
	if subscription == nil || !subscription.Enabled {
		tables := c.Tables
		if len(tables) == 0 {
			tables = ir.SortedTables(c.status.Copied)
		}
		var results []*Result
		for _, table := range tables {
			results = append(results, &Result{Table: table, Skipped: NotFollowing})
		}
		return results, nil
	}

	reverse.stream = &stream.Stream{Publisher: c.subscriber.Database, Subscriber: c.publisher.Database, Subscription: subscription}
	if err := reverse.findNewTables(ctx, c.stream.Subscription); err != nil {
		return nil, err
	}
	results, err := reverse.compareTables(ctx)
	for _, result := range results {
		result.swapSides()
	}
	return results, err
}

// swapSides turns the counts of the reverse stream into those of the forward one, whose publisher is the other server.
func (t *Tally) swapSides() {
	t.PublisherRows, t.SubscriberRows = t.SubscriberRows, t.PublisherRows
	t.Missing, t.Extra = t.Extra, t.Missing
	for i, sample := range t.Samples {
		if opposite, has := map[Status]Status{Missing: Extra, Extra: Missing}[sample.Status]; has {
			t.Samples[i].Status = opposite
		}
	}
}
