package subscription

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// servers is the way to a subscription's two ends.
type servers struct {
	client     *reconcile.Client
	subscriber stream.Database
	access     PublisherAccess
}

func newServers(c *reconcile.Client, database ir.Name, access PublisherAccess) servers {
	return servers{client: c, subscriber: stream.OwnDatabase(c, database), access: access}
}

// publisherOf gives the way to the database that the subscription reads.
func (s servers) publisherOf(subscription *ir.Subscription) stream.Publisher {
	return stream.Publisher{Client: s.client, Entry: s.access.Entry, Connection: subscription.Connection}
}

// reader takes the readings for one request. It changes nothing on either server.
type reader struct {
	servers
	req request
	// standIns are subscriptions that are created and rolled back. Only an apply tries any.
	standIns *stream.StandIns
	schema   *schemaWork
}

func newReader(c *reconcile.Client, req request) reader {
	servers := newServers(c, req.Database, req.Access)
	return reader{servers: servers, req: req, standIns: &stream.StandIns{On: servers.subscriber}, schema: &schemaWork{}}
}

// refuse returns an error if a finding that is not waived stops the apply.
func (r reader) refuse(findings []check.Finding) error {
	return r.client.Refuse(Subject(r.req.Desired.Name), findings, r.req.Waivers)
}

func newObservation(s snapshot) observation {
	return observation{snapshot: s, facts: ir.Facts{Server: s.server}}
}

// observe adds to a snapshot all that decide needs. A publisher's failure to answer is an observation too, so the error
// is nearly always the subscriber's. An ordinary change is read in three rounds, each of which needs those before it:
// the link, what else the steps depend on, and what the steps are checked by.
func (r reader) observe(ctx context.Context, s snapshot) (observation, error) {
	req, seen := r.req, newObservation(s)
	seen.ledger = req.Ledger
	switch situation := situationOf(req, seen); {
	case situation == heldBySwitchover && seen.live != nil:
		err := r.readRights(ctx, &seen, heldAction(req, seen))
		return seen, err
	case situation != ordinary:
		return seen, nil
	}
	if seen.live != nil && req.Desired.Enabled && req.Access.Configured() {
		seen.publisherFenced = readPublisherFenced(ctx, r.publisherOf(resulting(req, seen)), s)
	}
	if seen.publisherFenced {
		return seen, nil
	}

	if err := r.readLostTables(ctx, &seen); err != nil {
		return seen, err
	}
	link, err := r.readLink(ctx, &seen)
	if err != nil {
		return seen, err
	}
	if seen.ledger, err = r.readLedger(ctx, seen, link.Publisher, link.Added); err != nil {
		return seen, err
	}
	if err := r.readForSteps(ctx, &seen, link); err != nil {
		return seen, err
	}
	err = r.readForChecks(ctx, &seen, decideAction(req, seen, link))
	return seen, err
}

// readLink reads both ends of the subscription as the change will leave it.
func (r reader) readLink(ctx context.Context, seen *observation) (_ link, err error) {
	req := r.req
	if result := resulting(req, *seen); result.Server != "" && seen.server.Major.Has(ir.ForeignServers) {
		if seen.foreignServer, err = readForeignServer(ctx, r.subscriber, result, liveOrNew(*seen).Owner); err != nil {
			return link{}, err
		}
	}
	if req.purpose != forDescription && wantsRecopy(req, *seen) {
		if seen.recopyTables, err = r.readRecopyTables(ctx, *seen); err != nil {
			return link{}, err
		}
	}
	if req.Access.Configured() && !publisherUnknown(req, *seen) {
		if err := r.readPublisher(ctx, seen); err != nil {
			return link{}, err
		}
	}

	if seen.schema, err = r.readSchema(ctx, *seen); err != nil {
		return link{}, err
	}
	link := decideLink(req, *seen)
	if link.Publisher != nil && req.Desired.Enabled {
		enabled := slices.DeleteFunc(slices.Clone(link.Publisher.Subscriptions), func(inflow ir.IncomingSubscription) bool { return !inflow.Enabled })
		if seen.returns, err = r.readReturns(ctx, link, enabled); err != nil {
			return link, err
		}
	}
	if needsSlotTrial(req, *seen, link) {
		_, err := r.publisherOf(link.Subscription).ReadNextTransaction(ctx, link.Subscription, "")
		seen.slotRefusal = missingPublicationMessage(err)
	}
	seen.tables, err = r.subscriber.ReadSubscriberTables(ctx, link.Link)
	return link, err
}

// readPublisher asks the publisher and, if that is the server that sends the rows, looks up on the subscriber what it publishes.
func (r reader) readPublisher(ctx context.Context, seen *observation) error {
	result := resulting(r.req, *seen)
	seen.publisher = r.askPublisherOnce(ctx, *seen)
	if seen.publisher.err != nil {
		return ctx.Err()
	}
	if needsWorkerHealth(r.req, *seen) {
		health, err := r.subscriber.ReadHealth(ctx, seen.live.Name, seen.status)
		if err != nil {
			return err
		}
		seen.workerHealth = &health
	}
	publisher := confirmedPublisher(r.req, *seen)
	if publisher == nil {
		return nil
	}
	statements := []pg.Statement{catalog.ReadTables(seen.server.Major, catalog.Scope{Tables: ir.SortedTables(publisher.Tables)}, &seen.facts.Tables)}
	if len(ir.Link{Subscriber: seen.server, Publisher: publisher}.SentSequences()) > 0 {
		statements = append(statements, catalog.ReadSequences(result.Owner, seen.facts.Sequences.Into()))
	}
	return r.subscriber.Query(ctx, statements...)
}

// readForSteps reads what, beyond the link, the steps depend on.
func (r reader) readForSteps(ctx context.Context, seen *observation, link link) (err error) {
	req := r.req
	if req.purpose == forApply && wantsRecopy(req, *seen) {
		if seen.standInTables, err = r.tryCopyLogin(ctx, *seen, link); err != nil {
			return err
		}
	}
	if req.Repair.Skip != 0 {
		if seen.skip, err = r.readSkip(ctx, *seen, link); err != nil {
			return err
		}
	}
	if needsFormerSlotContents(req, *seen, link) {
		holds, err := r.publisherOf(link.Subscription).HoldsChanges(ctx, r.subscriber, seen.live)
		seen.formerSlotEmpty = err == nil && !holds
	}
	if mayBeUnstarted(req, *seen, link) {
		origin, err := r.subscriber.ReadOrigin(ctx, seen.live.Name)
		if err != nil {
			return err
		}
		seen.originUnset = ir.ParseLSN(origin) == 0
	}
	seen.sequences, err = r.readSequences(ctx, *seen, link)
	return err
}

// readForChecks reads what the findings on the steps need.
func (r reader) readForChecks(ctx context.Context, seen *observation, a action) error {
	req, publisher := r.req, r.publisherOf(a.link.Subscription)
	if len(a.steps.recopy) > 0 || has[diff.AdvanceOrigin](a.steps.definition) {
		if err := r.subscriber.Query(ctx, catalog.TryRepairRights(&seen.repairRights)...); err != nil {
			return err
		}
	}
	if needsDuplicates(req, *seen, a) {
		seen.duplicates = readNextDuplicates(ctx, r.subscriber, publisher, seen.live, seen.status)
	}
	if seen.live != nil && a.sourceChange.GoesBack() {
		seen.origin, _ = r.subscriber.ReadOrigin(ctx, seen.live.Name) // Without the origin, the finding only warns.
	}
	if needsReselection(req, *seen, a.link) {
		seen.reselection = readReselection(ctx, publisher, seen.live, a.link)
	}
	if needsPublisherByAddress(req, *seen, a) {
		seen.publisherByAddress = r.askPublisherByAddress(ctx, a.link.Subscription)
	}
	if needsFormerPublications(req, *seen, a) {
		catchingUp := *a.link.Subscription
		catchingUp.Publications = seen.live.Publications
		if a.link.Publisher != nil {
			seen.formerPublications = askPublisher(ctx, publisher, &catchingUp, "")
		} else {
			seen.formerPublications.answer = r.askPublisherByAddress(ctx, &catchingUp)
		}
	}
	var err error
	if seen.destinations, err = r.readExpectedDestinations(ctx, *seen, a); err != nil {
		return err
	}
	if err := r.readForStart(ctx, seen, a); err != nil {
		return err
	}
	if err := r.readRights(ctx, seen, a); err != nil {
		return err
	}
	// An apply checks a drain when it comes to that step.
	if a.drains && req.purpose == forPlan && !publisherUnknown(req, *seen) {
		seen.drain = new(readDrain(ctx, publisher, r.subscriber, seen.snapshot))
	}
	return nil
}

// readRights reads the roles that the steps involve, and the room that the server has for their locks.
func (r reader) readRights(ctx context.Context, seen *observation, a action) error {
	if len(a.steps.all()) == 0 {
		return nil
	}
	return r.subscriber.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		if err := tx.Run(ctx, readRoles(seen.snapshot, r.req.Desired.Owner, &seen.facts)); err != nil {
			return err
		}
		seen.lockTable, err = reconcile.ReadLockTable(ctx, tx, locksNeeded(*seen, a))
		return err
	})
}

// readRoles reads the roles by which the right to change the subscription is checked.
func readRoles(s snapshot, newOwner ir.Name, into *ir.Facts) pg.Statement {
	roles := []ir.Name{ir.CreateSubscriptionRole, newOwner}
	if s.live != nil {
		roles = append(roles, s.live.Owner)
	}
	return catalog.ReadRoles(s.server.Major, ir.NewNames(roles...), into)
}

func (r reader) isWaived(finding check.Finding) bool {
	return r.client.Waives(Subject(r.req.Desired.Name), finding, r.req.Waivers)
}
