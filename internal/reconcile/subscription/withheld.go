package subscription

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// checkWithheld finds what the subscription would get although a row filter or a column list withholds it. It follows
// the choice of the tables that are added and copied again.
func (p *proposal) checkWithheld(ctx context.Context) {
	if p.publisher == nil && !p.Reach.Asked() {
		p.findings = append(p.findings, p.checkCopiesByAddress(ctx)...)
	}
	if p.publisher == nil {
		return
	}
	var former ir.Names
	if p.live != nil {
		former = p.live.Publications
	}
	p.findings = slices.Concat(p.findings, check.LinkOverlaps(p.link(), former), check.UnrestrictedCopies(p.facts.Server.Major, p.publisher.Sent, p.copies(p.added)))
}

// copies gives the first copies that the change starts, if it subscribes the added tables.
func (p *proposal) copies(added []ir.TableName) check.Copies {
	copies := check.Copies{Recopied: p.recopy.Tables.Names(), Due: p.status.InState(ir.TableWaiting, ir.TableCopying)}
	if p.CopyData {
		copies.Added = added
	}
	if p.live != nil && !p.live.Enabled && p.Desired.Enabled {
		copies.Pending = copies.Due
	}
	return copies
}

// checkCopiesByAddress is for an old subscriber whose resource names no publisher. It asks an entry of the provider's
// publishers that has conninfo's address, if there is one and it answers.
func (p *proposal) checkCopiesByAddress(ctx context.Context) []check.Finding {
	major, subscription := p.facts.Server.Major, p.link().Subscription
	refreshes := p.live == nil || p.Desired.Enabled && (p.Refresh || !slices.Equal(p.live.Publications, p.Desired.Publications))
	mayCopy := refreshes && p.CopyData || !p.copies(nil).IsEmpty()
	if major.Has(ir.CopyHonoursRestrictions) || p.describing || !mayCopy {
		return nil
	}
	entry := p.client.Publishers.At(subscription.Connection)
	if entry == "" {
		return nil
	}
	publisher, err := source{Reach: Reach{Publisher: entry}, client: p.client, connection: subscription.Connection}.readPublisher(ctx, subscription, "")
	if err != nil {
		return nil
	}
	var added []ir.TableName
	if refreshes {
		added = slices.DeleteFunc(ir.SortedTables(publisher.Tables), func(table ir.TableName) bool {
			_, subscribed := p.status.Copied[table]
			return subscribed
		})
	}
	return check.UnrestrictedCopies(major, publisher.Sent, p.copies(added))
}
