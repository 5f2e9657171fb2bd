package comparison

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// comparer compares the tables of one subscription.
type comparer struct {
	Request
	publisher, subscriber *side
	stream                *stream.Stream
	// status is the subscription's, from when the comparison began.
	status   ir.Status
	progress *stream.Progress
	// fence is the subscriber's record of a switchover, if there is one.
	fence ir.FenceRecord
	// uncarried holds the results of the tables that differ although the stream does not have them.
	uncarried map[ir.TableName]*Result
	// surveys is set for a Survey.
	surveys bool
}

// side is the database at one end, with what has been read of it.
type side struct {
	stream.Database
	// scanner is the same database with a connection of its own, since the snapshots last long.
	scanner stream.Database

	server  ir.Server
	hashing ir.Hashing
	zone    string
	shapes  catalog.Shapes
	access  map[uint32]ir.ScanAccess
	// codeOwners holds the tables whose queries must be planned with another role's rights.
	codeOwners map[ir.TableName]pg.CodeOwners
}

func newSide(title string, database stream.Database) *side {
	database.Title = title
	return &side{
		Database: database, scanner: database.WithExtraConnection(),
		shapes: catalog.Shapes{}, access: map[uint32]ir.ScanAccess{}, codeOwners: map[ir.TableName]pg.CodeOwners{},
	}
}

// newComparer reads the subscription and finds its publisher. The caller must call close.
func newComparer(ctx context.Context, client *reconcile.Client, request Request, progress *stream.Progress) (*comparer, error) {
	if client.Offline() {
		return nil, pg.ErrOffline
	}
	publisher := stream.Publisher{Client: client, Entry: request.Publisher}
	if pending, err := publisher.Pending(); err != nil {
		return nil, err
	} else if pending {
		return nil, fmt.Errorf("the settings of publisher %q are not known yet; add a depends_on for the resource that gives them", request.Publisher)
	}
	c := &comparer{Request: request, progress: progress, uncarried: map[ir.TableName]*Result{}}
	c.begin(ctx, "reading the catalogs")
	subscriberDatabase := stream.OwnDatabase(client, request.Database)
	subscription, err := c.readSubscription(ctx, subscriberDatabase)
	if err != nil {
		return nil, err
	}
	publisher.Connection = subscription.Connection
	publisherDatabase, err := publisher.FindByEntry()
	if err != nil {
		return nil, err
	}
	c.publisher = newSide(fmt.Sprintf("publisher %q", request.Publisher), publisherDatabase)
	c.subscriber = newSide("the subscriber", subscriberDatabase)
	c.stream = &stream.Stream{Publisher: c.publisher.Database, Subscriber: c.subscriber.Database, Subscription: subscription}
	return c, nil
}

var errDisabled = errors.New("it is disabled, so a row that is still to come cannot be told from one that is lost. Enable it")

// readSubscription also reads its status and the record of its switchover.
func (c *comparer) readSubscription(ctx context.Context, subscriber stream.Database) (*ir.Subscription, error) {
	var subscription *ir.Subscription
	var names ir.Names
	err := subscriber.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		if err := reconcile.CheckNames(ctx, tx, c.Subscription); err != nil {
			return err
		}
		alongside := append(catalog.ReadStatus(reconcile.Major(tx), c.Subscription, &c.status), catalog.ReadSubscriptionNames(&names),
			catalog.ReadFenceRecord(ir.SwitchoverStem(c.Database, c.Subscription), ir.SubscriberSide, &c.fence))
		subscription, err = catalog.ReadSubscription(ctx, tx, c.Subscription, alongside...)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case subscription == nil:
		return nil, reconcile.NotFound(c.Database, c.Subscription, names)
	case !subscription.Enabled && !c.fence.KeepsSubscriptionDisabled():
		return nil, errDisabled
	}
	return subscription, nil
}

func (c *comparer) close() {
	c.publisher.scanner.Cluster.Close()
	c.subscriber.scanner.Cluster.Close()
}

// begin logs a new activity, which a timeout's message then names.
func (c *comparer) begin(ctx context.Context, format string, args ...any) {
	c.progress.Set(fmt.Sprintf(format, args...))
	tflog.Info(ctx, "The comparison is "+c.progress.Activity(), map[string]any{"subscription": c.Subscription})
}

func (c *comparer) wrongPublisher(evidence string) error {
	return fmt.Errorf("%s does not seem to be what the subscription reads: %s. Point that entry of publishers at the server and database in the subscription's conninfo",
		c.publisher.Title, evidence)
}
