package follow

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// Follower holds the latest decision for one subscription. It reads the publisher's catalog once, so all its steps lead to the
// schema of that moment.
type Follower struct {
	Ends
	seen observation
	plan *Plan
	// live is nil until the subscription exists.
	live *ir.Subscription
	// mark lies after the reading of the publisher's catalog. It is zero until a wait needs it.
	mark ir.LSN
	// passed is a position that the stream is taken to have passed, for a role that may not see how far it has got.
	passed    ir.LSN
	isForPlan bool
	// HasChanged is set once a step has been committed.
	HasChanged bool
}

// Ends are a subscription's two databases.
type Ends struct {
	Subscriber stream.Database
	Publisher  stream.Publisher
}

// PublisherError is a failure to read the publisher's schema.
type PublisherError struct{ error }

// Look reads both sides and decides. It changes nothing, and waits for no stream. live is nil for a subscription that does not
// exist yet. isForPlan limits the time that it spends on rows.
func Look(ctx context.Context, ends Ends, req Request, live *ir.Subscription, status ir.Status, isForPlan bool) (*Follower, error) {
	f := &Follower{Ends: ends, live: live, isForPlan: isForPlan}
	f.seen = observation{
		mode: req.Mode, link: req.Link, notes: req.Notes, status: status, recopy: map[ir.TableName]bool{}, answers: map[string]answer{},
		made: map[ir.TableName]bool{}, isWaived: req.IsWaived, unused: live == nil && req.Finishes,
	}
	for _, table := range req.Recopy {
		f.seen.recopy[table] = true
	}
	// A reading takes more memory while it runs than its result does.
	const mostTablesAtOnce = 1000
	var reading errgroup.Group
	if len(req.Link.Publisher.Sources) > mostTablesAtOnce {
		reading.SetLimit(1)
	}
	reading.Go(func() error { return f.readSubscriber(ctx) })
	reading.Go(func() error { return f.readPublisher(ctx) })
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	if live == nil {
		f.seen.stream = caughtUp
	} else if err := f.lookAtStream(ctx); err != nil {
		return nil, err
	}
	if isForPlan || live == nil {
		return f, f.decide(ctx)
	}
	return f, f.settle(ctx)
}

// lookAtStream takes a second look at a worker that has only just started after others have failed.
func (f *Follower) lookAtStream(ctx context.Context) error {
	status := f.seen.status
	hasStopped := status.Position == ""
	if !hasStopped && status.ApplyErrors != 0 && slices.Contains(status.RecentWorkers, status.Worker) {
		health, err := f.Subscriber.ReadHealth(ctx, f.live.Name, status)
		if err != nil {
			return err
		}
		hasStopped = health.Now.Worker != status.Worker
	}
	if hasStopped {
		f.seen.stream = stopped
		f.readBacklog(ctx)
	}
	return nil
}

// Plan gives the latest decision.
func (f *Follower) Plan() *Plan { return f.plan }

// Notes gives what the next run is to start from.
func (f *Follower) Notes() Notes { return f.seen.notes }

func (f *Follower) readPublisher(ctx context.Context) error {
	err := f.Publisher.Use(func(publisher stream.Database) (err error) {
		f.seen.publisher, err = readCatalog(ctx, publisher, nil)
		return err
	})
	if err != nil {
		return PublisherError{err}
	}
	return nil
}

func (f *Follower) readSubscriber(ctx context.Context) (err error) {
	names := slices.Concat(ir.SortedTables(f.seen.link.Publisher.Sources), ir.SortedTables(f.seen.status.Copied))
	slices.SortFunc(names, ir.TableName.Compare)
	f.seen.subscriber, err = readCatalog(ctx, f.Subscriber, slices.Compact(names))
	return err
}

// readBacklog leaves it nil where the slot cannot be read, which takes REPLICATION.
func (f *Follower) readBacklog(ctx context.Context) {
	most, limit := 1_000_000, 5*time.Minute
	if f.isForPlan {
		most, limit = 100_000, timeInPlan
	}
	f.seen.backlog = nil
	origin, err := f.Subscriber.ReadOrigin(ctx, f.live.Name)
	if err != nil || f.live.Slot == "" {
		return
	}
	f.seen.knowsApplied = origin != "" || f.seen.link.Subscriber.Superuser
	applied := max(ir.ParseLSN(origin), f.passed)
	if backlog, err := f.Publisher.ReadBacklog(ctx, f.live, applied, most, limit); err == nil {
		// A later shape may come from a migration that the catalog's reading has not seen, which is for the next apply.
		backlog.Shapes = slices.DeleteFunc(backlog.Shapes, func(shape ir.StreamShape) bool { return shape.First > f.seen.publisher.position })
		f.seen.backlog = &backlog
	}
}

// decide asks the rows whatever the decision doubts, and then decides with their answers. It uses up the reading of the
// subscriber, which is large, and out of date after any step.
func (f *Follower) decide(ctx context.Context) error {
	defer func() { f.seen.subscriber = nil }()
	f.replacePlan()
	if len(f.plan.doubts) > 0 {
		if err := f.answerDoubts(ctx, f.plan.doubts); err != nil {
			return err
		}
		f.replacePlan()
	}
	return f.checkFunctions(ctx)
}

// replacePlan lets the former plan be collected while the next one is made.
func (f *Follower) replacePlan() {
	f.plan = nil
	f.plan = decide(f.seen)
}

// settle lets the stream get as far as it can before anything is decided about the rows. It has then applied all that came
// before the migrations, or its slot can be read.
func (f *Follower) settle(ctx context.Context) error {
	if first := decide(f.seen); f.seen.stream == onItsWay && (first.isMigrated || first.MendsStream()) {
		if err := f.awaitRest(ctx, false); err != nil {
			return err
		}
	}
	return f.decide(ctx)
}

// awaitRest waits until the stream has caught up, or has stopped. With afterRetry, a worker must have failed anew.
func (f *Follower) awaitRest(ctx context.Context, afterRetry bool) error {
	if f.mark == 0 {
		err := f.Publisher.Use(func(publisher stream.Database) error {
			mark, err := publisher.EmitMark(ctx)
			f.mark = mark.Position
			return err
		})
		if err != nil {
			return err
		}
	}
	rest, err := f.Subscriber.AwaitRest(ctx, f.live.Name, f.mark, afterRetry)
	if err != nil {
		return err
	}
	f.seen.status, f.seen.backlog = rest.Status, nil
	switch {
	case rest.HasPassed:
		f.seen.stream = caughtUp
		return nil
	case afterRetry:
		f.seen.stream = stuck
	default:
		f.seen.stream = stopped
	}
	f.readBacklog(ctx)
	return nil
}

// checkFunctions finds the functions that the plan copies and in which a worker would fail, for want of a search_path.
func (f *Follower) checkFunctions(ctx context.Context) error {
	if len(f.plan.newFunctions) == 0 {
		return nil
	}
	return f.Publisher.ReadTx(ctx, func(tx *pg.Tx) error {
		var uses []ir.CodeUse
		if err := tx.Run(ctx, catalog.ReadCodeUses(ir.SortedTables(f.seen.link.Publisher.Sources), &uses)); err != nil {
			return err
		}
		uses = slices.DeleteFunc(uses, func(use ir.CodeUse) bool { return !f.plan.newFunctions[use.Function] })
		needs, err := catalog.ReadPathNeeds(ctx, tx, uses)
		f.plan.Findings = append(f.plan.Findings, subscribing.OnPublisherFirst(subscribing.PathNeeds(needs, f.seen.link.Publisher, false))...)
		return err
	})
}
