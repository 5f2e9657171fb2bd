package subscription

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// link is the subscription as the change will leave it.
func (p *proposal) link() ir.Link {
	live, result := cmp.Or(p.live, &ir.Subscription{Owner: p.facts.Server.Role}), *p.Desired
	result.Slot, result.Owner = cmp.Or(result.Slot, live.Slot), cmp.Or(result.Owner, live.Owner)
	if result.Connection == nil && result.Server == "" {
		result.Connection, result.Server = live.Connection, live.Server
	}
	result.Options = map[ir.Option]ir.Setting{}
	maps.Copy(result.Options, live.Options)
	maps.Copy(result.Options, p.Desired.Options)
	return ir.Link{Subscription: &result, Subscriber: p.facts.Server, Publisher: p.publisher, Copied: p.copiedAfterChange(), Added: p.added, CopyData: p.CopyData}
}

func (p *proposal) source() source {
	return source{Reach: p.Reach, client: p.client, connection: p.link().Subscription.Connection}
}

// keepsSlot reports whether the subscription exists, and goes on with the slot that it has.
func (p *proposal) keepsSlot() bool {
	return p.live != nil && p.live.Slot != "" && p.live.Slot == p.link().Subscription.Slot
}

// moves reports whether the change points conninfo at another address or database.
func (p *proposal) moves() bool {
	if p.live == nil || !p.Reconnect {
		return false
	}
	was := p.live.Connection
	if was == nil {
		was = p.Prior.Connection
	}
	return slices.ContainsFunc([]string{"host", "hostaddr", "port", "dbname", "service"}, func(keyword string) bool {
		return was[keyword] != p.Desired.Connection[keyword]
	})
}

// checkLink judges the subscription from end to end, with the publisher if that is in reach. It fails only if the
// subscriber does.
func (p *proposal) checkLink(ctx context.Context) error {
	if p.Reach.Asked() && !p.publisherPending {
		if err := p.askPublisher(ctx); err != nil {
			return err
		}
	}
	link := p.link()
	unfit, err := p.client.CheckTables(ctx, link, check.Forward)
	p.findings = slices.Concat(p.findings, unfit, linkcheck.Retention(link, p.capacity))
	if p.publisher != nil {
		p.findings = append(p.findings, linkcheck.SequenceCopies(p.client.Checker(&p.facts), link)...)
	}

	// Without the publisher's list, a new subscription is taken to have something to copy.
	copies := len(p.status.Uncopied())+len(p.recopy.Known) > 0 || p.CopyData && (len(p.added) > 0 || p.live == nil && p.publisher == nil)
	switch {
	case p.capacity.Standby && p.live != nil:
		p.findings = append(p.findings, linkcheck.OnStandby())
	case p.Desired.Enabled && (copies || p.status.Position == ""):
		p.findings = append(p.findings, linkcheck.LinkRoom(link, p.capacity, copies, check.Forward)...)
	}
	return err
}

// askPublisher sets p.publisher, unless it does not answer or is not the server that sends the rows.
func (p *proposal) askPublisher(ctx context.Context) error {
	link := p.link()
	publisher, err := p.source().readPublisher(ctx, link.Subscription, cmp.Or(p.live, &ir.Subscription{}).Slot)
	if errors.Is(err, reconcile.ErrUnfit) {
		p.findings = append(p.findings, linkcheck.UnfitPublication(err))
		return nil
	} else if err != nil {
		p.findings = append(p.findings, linkcheck.Unreachable(p.Reach.argument(), err))
		return ctx.Err()
	}
	link.Publisher = publisher
	wrong, err := p.checkIdentity(ctx, link)
	if err != nil || len(wrong) > 0 {
		p.findings = append(p.findings, wrong...)
		return err
	}

	statements := []pg.Statement{catalog.ReadTables(link.Subscriber.Major, catalog.Scope{Tables: ir.SortedTables(publisher.Tables)}, &p.facts.Tables)}
	if len(link.SentSequences()) > 0 {
		statements = append(statements, catalog.ReadSequences(link.Subscription.Owner, p.facts.Sequences.Into()))
	}
	if err := p.client.Read(ctx, p.Database, func(tx *pg.Tx) error { return tx.Run(ctx, statements...) }); err != nil {
		return err
	}
	checker := p.client.Checker(&p.facts)
	due, added := linkcheck.RefreshDue(checker, link, p.status)
	p.publisher, p.unsubscribed, p.Refresh = publisher, added, p.Refresh || due
	if p.live == nil || p.Refresh && p.Desired.Enabled && !p.describing {
		p.added = added
	}

	loops, err := p.checkLoops(ctx, slices.DeleteFunc(slices.Clone(publisher.Subscriptions), func(inflow ir.Inflow) bool { return !inflow.Enabled }))
	p.findings = slices.Concat(p.findings, linkcheck.PublisherWALLevel(publisher), p.checkPublications(), p.checkSlot(ctx, link),
		check.OnService(publisher.Server.Service, linkcheck.Failover(link.Subscription.Slot, publisher.Standbys)), loops)
	return err
}

// checkIdentity checks that the publisher is where conninfo leads. A worker that hears from a server all the while
// that this one does not feed it is hearing from another.
func (p *proposal) checkIdentity(ctx context.Context, link ir.Link) ([]check.Finding, error) {
	if wrong := linkcheck.WrongPublisher(link, p.keepsSlot()); len(wrong) > 0 {
		return wrong, nil
	}
	if p.status.Stalled() || p.moves() || linkcheck.SlotFeedsWorker(link.Publisher.FormerSlot, p.status.Position) {
		return nil, nil
	}
	health, err := p.watch(ctx, p.live.Name, p.status, func(linkcheck.Health) bool { return true })
	if err != nil || !health.Running() || health.Now.Stalled() || health.Now.Silence > p.status.Silence+ir.Probation {
		return nil, err
	}
	return linkcheck.PublisherMismatch(fmt.Sprintf("the subscription is streaming, but not from a slot %s of the server that Terraform reaches", p.live.Slot)), nil
}

// checkPublications takes a new name that is missing for one that the run creates, which a plan cannot see: the
// publication's provider is another process. The apply refuses it.
func (p *proposal) checkPublications() []check.Finding {
	existing := p.publisher.Publications
	missing := p.Desired.Publications.Without(existing)
	had := missing.Among(cmp.Or(p.live, &ir.Subscription{}).Publications)
	if p.planning {
		missing = ir.NewNames(slices.Concat(had, check.Mistyped(missing, existing))...)
	}
	findings := linkcheck.MissingPublications(missing, existing)
	for i := range findings {
		// A refresh would unsubscribe the tables of one that is missing.
		findings[i].Verdict = check.RefusesApplyIf(len(missing) > len(had) || p.Refresh && p.Desired.Enabled)
	}
	return findings
}

// checkSlot likewise leaves a new slot that is missing to the apply.
func (p *proposal) checkSlot(ctx context.Context, link ir.Link) []check.Finding {
	slot, name := link.Publisher.Slot, link.Subscription.Slot
	creates := p.live == nil && p.CreateSlot
	switch {
	case creates && slot != nil && !p.Replaces && !p.taken():
		return []check.Finding{linkcheck.SlotNameTaken(name)}
	case creates || name == "" || slot == nil && p.planning && !p.keepsSlot():
		return nil
	}
	findings := linkcheck.UnusableSlot(link)
	for i := range findings {
		findings[i].Verdict = check.RefusesApplyIf(p.Desired.Enabled && (!p.keepsSlot() || p.moves()))
	}
	if len(findings) > 0 {
		return findings
	}
	findings = check.OnService(link.Publisher.Server.Service, linkcheck.SlotHealth(slot))
	setsFailover := p.live != nil && p.live.Options[ir.Failover] != ir.On
	if link.Subscription.Options[ir.Failover] == ir.On && slot.Options[ir.Failover] != ir.On && !setsFailover {
		findings = append(findings, linkcheck.NotAFailoverSlot(name))
	}
	if p.live == nil && slot.PID == 0 && !slot.Lost() && len(link.Subscription.Publications.Without(link.Publisher.Publications)) == 0 {
		peek := catalog.Peek{Subscription: link.Subscription}
		err := p.source().peek(ctx, func(major ir.Major) pg.Statement { return peek.ReadNext(major, &ir.Transaction{}) })
		for _, finding := range olderThanPublication(name, err) {
			finding.Verdict = check.RefusesApply
			findings = append(findings, finding)
		}
	}
	return findings
}
