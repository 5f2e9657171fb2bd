package subscription

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
)

// checkWithheld finds what the subscription would get although a row filter or a column list withholds it. It follows
// the choice of the tables that are added and copied again, and of whether to catch up first.
func (p *proposal) checkWithheld(ctx context.Context) {
	link := p.link()
	if link.Publisher == nil && !p.Reach.Asked() {
		link.Publisher, link.Added = p.publisherByAddress(ctx)
	}
	if link.Publisher == nil {
		return
	}
	var former ir.Names
	if p.live != nil {
		former = p.live.Publications
	}
	copies := p.copies(link.Added)
	overlaps := linkcheck.LinkOverlaps(link, former, copies.Pending...)
	if p.enables() {
		overlaps = check.DistinctProblems(append(overlaps, p.checkResumption(ctx, link)...))
	}
	p.findings = slices.Concat(p.findings, overlaps, linkcheck.UnrestrictedCopies(p.facts.Server.Major, link.Publisher.Sent, copies))
	// An overlap that begins while the subscription stays disabled has yet to be accepted.
	if p.live == nil || p.live.Enabled || p.Desired.Enabled {
		p.Overlapped = linkcheck.OverlappedTables(link)
	}
}

func (p *proposal) enables() bool { return p.live != nil && !p.live.Enabled && p.Desired.Enabled }

// checkResumption asks the publisher again only if the subscription first catches up with a publication that it gives up.
func (p *proposal) checkResumption(ctx context.Context, link ir.Link) []check.Finding {
	former := p.live.Publications
	if p.switchOver.CatchesUp() && len(former) > 1 && len(former.Without(p.Desired.Publications)) > 0 {
		catchingUp := *link.Subscription
		catchingUp.Publications = former
		var err error
		if link.Publisher, err = p.source().readPublisher(ctx, &catchingUp, ""); err != nil {
			finding := linkcheck.Unreachable(p.Reach.argument(), err)
			finding.Verdict = check.RefusesApply
			return []check.Finding{finding}
		}
	}
	return linkcheck.ResumedOverlaps(link, former, p.Overlapped)
}

// copies gives the first copies that the change starts, if it subscribes the added tables.
func (p *proposal) copies(added []ir.TableName) linkcheck.Copies {
	copies := linkcheck.Copies{Recopied: p.recopy.Tables.Names(), Due: p.status.InState(ir.TableWaiting, ir.TableCopying)}
	if p.CopyData {
		copies.Added = added
	}
	if p.enables() {
		copies.Pending = copies.Due
	}
	return copies
}

// publisherByAddress is for a resource that names no publisher, where an old subscriber's copy or a second publication may
// let something out. It asks an entry of the provider's publishers that has conninfo's address, if there is one and it
// answers. added holds the tables that the change would subscribe.
func (p *proposal) publisherByAddress(ctx context.Context) (publisher *ir.Publisher, added []ir.TableName) {
	subscription := p.link().Subscription
	refreshes := p.live == nil || p.Desired.Enabled && (p.Refresh || !slices.Equal(p.live.Publications, p.Desired.Publications))
	mayCopy := refreshes && p.CopyData || !p.copies(nil).IsEmpty()
	mayCopyWhole := mayCopy && !p.facts.Server.Major.Has(ir.CopyHonoursRestrictions)
	mayOverlap := len(p.Desired.Publications) > 1 && (refreshes || mayCopy || p.live.Enabled != p.Desired.Enabled || !slices.Equal(p.live.Publications, p.Desired.Publications))
	if p.describing || !mayCopyWhole && !mayOverlap {
		return nil, nil
	}
	entry := p.client.Publishers.At(subscription.Connection)
	if entry == "" {
		return nil, nil
	}
	publisher, err := source{Reach: Reach{Publisher: entry}, client: p.client, connection: subscription.Connection}.readPublisher(ctx, subscription, "")
	if err != nil {
		return nil, nil
	}
	if refreshes {
		added = slices.DeleteFunc(ir.SortedTables(publisher.Tables), func(table ir.TableName) bool {
			_, subscribed := p.status.Copied[table]
			return subscribed
		})
	}
	return publisher, added
}
