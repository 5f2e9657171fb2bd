package reconcile

import (
	"cmp"
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// askPublisher adds the publisher's view to a survey. It fails only if the subscriber does.
func (c *Client) askPublisher(ctx context.Context, s *subscriptionSurvey) error {
	desired := *s.Desired
	if s.live != nil {
		desired.Slot = cmp.Or(desired.Slot, s.live.Slot)
	}
	publisher, err := c.readPublisher(ctx, &desired)
	if err != nil {
		s.findings = append(s.findings, check.Unreachable(err))
		return ctx.Err()
	}
	scope := catalog.Scope{Tables: ir.SortedTables(publisher.Tables), AllColumns: true}
	if err := c.cluster.Read(ctx, string(s.Database), func(tx *pg.Tx) error {
		return tx.Run(ctx, catalog.ReadTables(major(tx), scope, &s.facts.Tables))
	}); err != nil {
		return err
	}

	checker := c.checker(&s.facts)
	// A new subscription's slot may be made by the same run, so only an existing one's is missed.
	s.findings = append(s.findings, checker.Publisher(&desired, publisher, s.live != nil && desired.Slot != "")...)
	var due bool
	due, s.added = checker.RefreshDue(&desired, publisher, s.status)
	s.Refresh, s.publisherAsked = s.Refresh || due, true
	return nil
}

// readPublisher connects as the subscription would, from where Terraform runs.
func (c *Client) readPublisher(ctx context.Context, subscription *ir.Subscription) (*ir.Publisher, error) {
	server, err := connect.Remote(connect.Params(subscription.Connection))
	if err != nil {
		return nil, err
	}
	cluster := c.cluster.Remote(server)
	defer cluster.Close()

	publisher := &ir.Publisher{Tables: map[ir.TableName]ir.Names{}, Covered: map[ir.TableName]bool{}}
	return publisher, cluster.Read(ctx, cluster.Database(), func(tx *pg.Tx) error {
		found, slots := catalog.Publications{}, catalog.Slots{}
		if err := tx.Run(ctx, append(catalog.ReadPublications(major(tx), found, subscription.Publications...),
			catalog.ReadPublicationNames(&publisher.Publications), catalog.ReadSlots(major(tx), slots, subscription.Slot))...); err != nil {
			return err
		}
		publisher.Slot = slots[subscription.Slot]

		scope := catalog.Scope{AllColumns: true}
		for _, p := range found {
			scope.Tables = append(scope.Tables, ir.SortedTables(p.Tables)...)
			scope.Schemas = append(scope.Schemas, p.Schemas...)
			scope.AllTables = scope.AllTables || p.AllTables
		}
		var tables *ir.Tables
		if err := tx.Run(ctx, catalog.ReadTables(major(tx), scope, &tables)); err != nil {
			return err
		}
		for _, p := range found {
			for _, route := range p.Published(tables) {
				publisher.Tables[route.As.Name] = ir.NewNames(slices.Concat(publisher.Tables[route.As.Name], p.SentColumns(route))...)
			}
		}
		for name := range publisher.Tables {
			publisher.Covered[name] = slices.ContainsFunc(tables.Lineage(tables.Get(name))[1:], func(ancestor ir.TableName) bool {
				_, published := publisher.Tables[ancestor]
				return published
			})
		}
		return nil
	})
}
