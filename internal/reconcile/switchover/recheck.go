package switchover

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// checkAgain comes just before the pause, since a migration may have run while rows were compared and the slot was made.
func (r *runner) checkAgain(ctx context.Context) (err error) {
	r.stamps, err = r.readStamps(ctx, nil)
	if err != nil {
		return err
	}
	if err := r.checkTablesAgain(ctx); err != nil {
		return err
	}
	findings, err := r.checked.checkSchemas(ctx, nil, r.waivers)
	if err != nil {
		return err
	}
	if err := r.client.Refuse(Subject(r.desired.Subscription), findings, r.waivers); err != nil {
		return err
	}
	// This also has both servers load and plan what the pause will read.
	_, _, err = r.readSequences(ctx)
	return err
}

// checkTablesAgain reads both catalogs, and fails unless the switch still moves the tables that it was checked for.
func (r *runner) checkTablesAgain(ctx context.Context) error {
	now, err := readBothSides(ctx, r.client, r.desired)
	if err != nil {
		return err
	}
	if now.Leader().Side != r.Leader().Side || now.Subscriber.Incoming == nil {
		return errOtherRun
	}
	leader := now.Leader()
	unfenced := slices.ContainsFunc(ir.SortedTables(now.Fenced(leader)), func(table ir.TableName) bool { return !leader.Fence.Triggers[table] })
	if unfenced || !slices.Equal(ir.SortedTables(now.Tables()), ir.SortedTables(r.Tables())) {
		return errors.New("a table was added, removed or unfenced during the switch; apply again once the migration is over")
	}
	r.checked = now
	findings := slices.Concat(now.checker().Stream(), now.checker().Sequences(now.SequenceCopies(leader, now.Follower()), nil))
	return r.client.Refuse(Subject(r.desired.Subscription), findings, r.waivers)
}

// readStamps reads both sides at once, each in one round trip with its further transactions. It gives the stamps that it
// could read even if one of those fails.
func (r *runner) readStamps(ctx context.Context, further map[ir.Side][][]pg.Statement) (map[ir.Side]catalog.Stamp, error) {
	var ofPublisher, ofSubscriber catalog.Stamp
	var sides errgroup.Group
	for end, stamp := range map[*ir.End]*catalog.Stamp{r.Publisher: &ofPublisher, r.Subscriber: &ofSubscriber} {
		sides.Go(func() error {
			transactions := append([][]pg.Statement{{catalog.ReadStamp(end.Facts.Server.Major, stamp)}}, further[end.Side]...)
			if err := r.databases[end.Side].RunInOneTrip(ctx, transactions...); err != nil {
				return onSide(end.Side, err)
			}
			return nil
		})
	}
	err := sides.Wait()
	return map[ir.Side]catalog.Stamp{ir.PublisherSide: ofPublisher, ir.SubscriberSide: ofSubscriber}, err
}
