package subscription

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// Description is a subscription with how it is getting on.
type Description struct {
	*ir.Subscription
	Status ir.Status
	// Running is set if changes stream and any first copy is getting on.
	Running bool
	// Synced is set if every table that is known to be published is subscribed and copied.
	Synced bool
	// Slot is nil unless the publisher was asked and has it.
	Slot *ir.SlotStatus
	// Work holds the first copies and the index builds that are running.
	Work    []ir.TableWork
	Reports []check.Report
}

// Describe reads a subscription and checks it as a plan does. publisher may be empty.
func Describe(ctx context.Context, c *reconcile.Client, database, name ir.Name, publisher string, waivers check.Waivers) (Description, error) {
	if _, err := (stream.Publisher{Client: c, Entry: publisher}).Pending(); err != nil {
		return Description{}, err
	}
	if err := c.CheckNames(ctx, database, name); err != nil {
		return Description{}, err
	}
	e, err := examine(ctx, newServers(c, database, PublisherAccess{Entry: publisher}), name, nil)
	if err != nil {
		return Description{}, err
	}
	if e.seen.live == nil {
		return Description{}, reconcile.NotFound(database, name, e.seen.names)
	}
	health, err := e.readHealth(ctx, e.seen, action{link: e.link})
	if err != nil {
		return Description{}, err
	}

	status := health.status
	if sequences := health.afterSequenceWait.Sequences; sequences != nil {
		status.Sequences = sequences
	}
	findings := slices.Concat(e.diagnose(health.failure), e.findings, subscribing.StuckSequences(health.afterSequenceWait, e.findings), linkcheck.Unsubscribed(e.link.unsubscribed))
	description := Description{
		Subscription: e.seen.live, Status: status, Reports: c.Reports(Subject(name), findings, waivers),
		Running: e.seen.live.Enabled && !e.seen.capacity.Standby && health.failure == nil,
		Synced:  len(status.Uncopied())+len(e.link.unsubscribed) == 0,
	}
	if e.link.Publisher != nil {
		description.Slot = e.link.Publisher.Slot
	}
	totals := e.publisherOf(e.seen.live).CopyTotals(e.link.Publisher)
	description.Work, err = e.subscriber.ReadTableWork(ctx, name, totals)
	return description, err
}

// examination is the link of a subscription as it is, with the findings on it.
type examination struct {
	reader
	seen     observation
	link     link
	findings []check.Finding
}

// examine reads and checks a subscription for which no change is wanted. seen.live is nil if it does not exist. Unless
// connection is empty, it stands in for the server's, which the role may be unable to read.
func examine(ctx context.Context, on servers, name ir.Name, connection ir.ConnInfo) (examination, error) {
	s, err := readSnapshot(ctx, on.subscriber, name)
	e := examination{seen: newObservation(s)}
	if err != nil || s.live == nil {
		return e, err
	}
	asItIs := *s.live
	if len(connection) > 0 {
		asItIs.Connection = connection
	}
	change := Change{Database: s.database, Desired: &asItIs, Prior: s.live, Access: on.access}
	e.reader = newReader(on.client, request{Change: change, purpose: forDescription, policy: on.client.Policy()})
	if s.held() {
		return e, nil
	}
	if e.link, err = e.readLink(ctx, &e.seen); err != nil {
		return e, err
	}
	e.findings = checkLink(e.req, e.seen, e.link)
	if rewind := rewindOf(e.req, e.seen, e.link.Publisher); rewind.Found() {
		e.findings = append(e.findings, s.rewindFinding(rewind, e.link.Publisher))
	}
	return e, nil
}

func (e examination) diagnose(failure *failureReading) []check.Finding {
	return diagnose(e.req, e.seen, e.link, e.findings, failure)
}

// explainFailedWait gives the diagnosis and the findings on the link, after a wait that began at the status first and may
// have used up its time. It gives nothing where it cannot read the subscriber.
func explainFailedWait(ctx context.Context, on servers, name ir.Name, connection ir.ConnInfo, first ir.Status) []check.Finding {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	e, err := examine(ctx, on, name, connection)
	if err != nil || e.seen.live == nil {
		return nil
	}
	health, err := e.subscriber.ReadHealth(ctx, name, e.seen.status)
	if err != nil {
		return nil
	}
	return append(e.diagnose(e.readFailure(ctx, e.seen, e.link, first, health)), e.findings...)
}
