package subscription

import (
	"cmp"
	"context"
	"maps"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// askPublisher adds the publisher's view. It fails only if the subscriber does.
func (p *proposal) askPublisher(ctx context.Context) error {
	desired := *p.Desired
	if p.live != nil {
		desired.Slot = cmp.Or(desired.Slot, p.live.Slot)
	}
	publisher, err := readPublisher(ctx, p.client, &desired)
	if err != nil {
		p.findings = append(p.findings, check.Unreachable(err))
		return ctx.Err()
	}
	scope := catalog.Scope{Tables: ir.SortedTables(publisher.Tables)}
	if err := p.client.ReadOne(ctx, p.Database, func(major ir.Major) pg.Statement { return catalog.ReadTables(major, scope, &p.facts.Tables) }); err != nil {
		return err
	}

	checker := p.client.Checker(&p.facts)
	// A new subscription's slot may be made by the same run, so only an existing one's is missed.
	p.findings = append(p.findings, checker.Publisher(&desired, publisher, p.live != nil && desired.Slot != "")...)
	if p.live == nil && p.CreateSlot && publisher.Slot != nil && !p.Replaces && !p.taken() {
		p.findings = append(p.findings, check.SlotNameTaken(desired.Slot))
	}
	due, added := checker.RefreshDue(&desired, publisher, p.status)
	p.publisher, p.added = publisher, added
	p.Refresh = p.Refresh || due
	return nil
}

// link is the subscription as the change will leave it.
func (p *proposal) link() ir.Link {
	live, result := cmp.Or(p.live, &ir.Subscription{Owner: p.facts.Server.Role}), *p.Desired
	result.Slot, result.Owner = cmp.Or(result.Slot, live.Slot), cmp.Or(result.Owner, live.Owner)
	if result.Connection == nil {
		result.Connection = live.Connection
	}
	result.Options = map[ir.Option]ir.Setting{}
	maps.Copy(result.Options, live.Options)
	maps.Copy(result.Options, p.Desired.Options)
	return ir.Link{Subscription: &result, Subscriber: p.facts.Server, Publisher: p.publisher, Copied: p.status.Copied, Added: p.added, CopyData: p.CopyData}
}

// readPublisher connects as the subscription would, from where Terraform runs.
func readPublisher(ctx context.Context, c *reconcile.Client, subscription *ir.Subscription) (*ir.Publisher, error) {
	server, err := connect.Remote(connect.Params(subscription.Connection))
	if err != nil {
		return nil, err
	}
	cluster := c.Cluster.Remote(server)
	defer cluster.Close()

	publisher := &ir.Publisher{}
	return publisher, cluster.Read(ctx, cluster.Database(), func(tx *pg.Tx) error {
		found, slots := catalog.Publications{}, catalog.Slots{}
		if err := tx.Run(ctx, append(catalog.ReadPublications(reconcile.Major(tx), found, catalog.WithoutFilterText, subscription.Publications...),
			catalog.ReadServer(reconcile.Major(tx), &publisher.Server), catalog.ReadPublicationNames(&publisher.Publications), catalog.ReadSlots(reconcile.Major(tx), slots, subscription.Slot))...); err != nil {
			return err
		}
		publisher.Slot = slots[subscription.Slot]

		publisher.Sent, err = readSent(ctx, tx, found, ir.Name(subscription.Connection["user"]))
		return err
	})
}
