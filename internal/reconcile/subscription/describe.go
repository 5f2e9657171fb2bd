package subscription

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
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
	Slot    *ir.SlotStatus
	Reports []check.Report
}

// Describe reads a subscription and judges it as a plan does. publisher may be empty.
func Describe(ctx context.Context, c *reconcile.Client, database, name ir.Name, publisher string, waivers check.Waivers) (Description, error) {
	reach := Reach{Publisher: publisher}
	if _, err := reach.pending(c); err != nil {
		return Description{}, err
	}
	if err := c.CheckNames(ctx, database, name); err != nil {
		return Description{}, err
	}
	p, err := examine(ctx, source{Reach: reach, client: c}, database, name)
	if err != nil {
		return Description{}, err
	} else if p.live == nil {
		return Description{}, reconcile.NotFound(database, name, p.names)
	}
	broken, err := p.checkHealth(ctx)
	if err != nil {
		return Description{}, err
	}
	uncopied, err := p.checkSequenceCopies(ctx)
	description := Description{
		Subscription: p.live, Status: p.status, Running: p.live.Enabled && !p.capacity.Standby && len(broken) == 0,
		Synced:  len(p.status.Uncopied())+len(p.unsubscribed) == 0,
		Reports: c.Reports(Subject(name), slices.Concat(broken, p.findings, uncopied, linkcheck.Unsubscribed(p.unsubscribed)), waivers),
	}
	if p.publisher != nil {
		description.Slot = p.publisher.Slot
	}
	return description, err
}
