package comparison

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// link is a subscription with the ways to both of its ends.
type link struct {
	Request
	publisher, subscriber *side
	live                  *ir.Subscription
	// status is from when the comparison began.
	status   ir.Status
	progress *progress
	// fence is the subscriber's record of a switchover, if there is one.
	fence ir.FenceRecord
	// slotProved is set once the subscription has been seen to read this publisher's slot.
	slotProved bool
}

// side is the database at one end.
type side struct {
	// title names it in messages.
	title    string
	database string
	// pool is for short statements. The snapshots last long, and so have a connection of their own in scanner.
	pool, scanner *pg.Cluster

	server  ir.Server
	hashing ir.Hashing
	zone    string
	shapes  catalog.Shapes
	access  map[uint32]ir.ScanAccess
	// codeOwners holds the tables whose queries must be planned with another role's rights.
	codeOwners map[ir.TableName]pg.CodeOwners
}

func newSide(title string, pool *pg.Cluster, database string) *side {
	return &side{
		title: title, database: database, pool: pool, scanner: pool.ExtraConnection(),
		shapes: catalog.Shapes{}, access: map[uint32]ir.ScanAccess{}, codeOwners: map[ir.TableName]pg.CodeOwners{},
	}
}

func (s *side) read(ctx context.Context, statements func(ir.Major) []pg.Statement) error {
	return s.blame(s.pool.Read(ctx, s.database, func(tx *pg.Tx) error { return tx.Run(ctx, statements(reconcile.Major(tx))...) }))
}

// blame has an error say which side it is from.
func (s *side) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("on %s: %w", s.title, err)
}

func openLink(ctx context.Context, client *reconcile.Client, request Request, progress *progress) (*link, error) {
	if client.Offline() {
		return nil, pg.ErrOffline
	}
	publisher, err := client.Publishers.Find(request.Publisher)
	if err != nil {
		return nil, err
	}
	if publisher == nil {
		return nil, fmt.Errorf("the settings of publisher %q are not known yet; add a depends_on for the resource that gives them", request.Publisher)
	}
	l := &link{Request: request, progress: progress}
	if err := l.readSubscription(ctx, client); err != nil {
		return nil, err
	}
	database := cmp.Or(publisher.Database(), string(l.live.Connection.Database()))
	if database == "" {
		return nil, fmt.Errorf("the subscription's conninfo is not known here, so the entry of publisher %q must name its database", request.Publisher)
	}
	l.publisher = newSide(fmt.Sprintf("publisher %q", request.Publisher), publisher, database)
	l.subscriber = newSide("the subscriber", client.Cluster, string(request.Database))
	return l, nil
}

var errDisabled = errors.New("it is disabled, so a row that is still to come cannot be told from one that is lost. Enable it")

func (l *link) readSubscription(ctx context.Context, client *reconcile.Client) error {
	var names ir.Names
	err := client.Read(ctx, l.Database, func(tx *pg.Tx) (err error) {
		if err := reconcile.CheckNames(ctx, tx, l.Subscription); err != nil {
			return err
		}
		alongside := append(catalog.ReadStatus(reconcile.Major(tx), l.Subscription, &l.status), catalog.ReadSubscriptionNames(&names),
			catalog.ReadFenceRecord(ir.SwitchoverStem(l.Database, l.Subscription), ir.SubscriberSide, &l.fence))
		l.live, err = catalog.ReadSubscription(ctx, tx, l.Subscription, alongside...)
		return err
	})
	switch {
	case err != nil:
		return err
	case l.live == nil:
		return reconcile.NotFound(l.Database, l.Subscription, names)
	case !l.live.Enabled && !l.fence.Holds():
		return errDisabled
	}
	return nil
}

func (l *link) close() {
	l.publisher.scanner.Close()
	l.subscriber.scanner.Close()
}

func (l *link) wrongPublisher(evidence string) error {
	return fmt.Errorf("%s does not seem to be what the subscription reads: %s. Point that entry of publishers at the server and database in the subscription's conninfo",
		l.publisher.title, evidence)
}

// together runs the works at once. The first to fail stops the others.
func together(ctx context.Context, works ...func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var running sync.WaitGroup
	var once sync.Once
	var first error
	for _, work := range works {
		running.Go(func() {
			if err := work(ctx); err != nil {
				once.Do(func() { first = err })
				cancel()
			}
		})
	}
	running.Wait()
	return first
}
