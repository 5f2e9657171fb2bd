package subscription

import (
	"cmp"
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// held reports whether a switchover has made the subscriber the primary.
func (s *snapshot) held() bool { return s.fence.Holds() }

// proposeHeld allows what needs no stream. The link is the switchover's to judge meanwhile.
func (p *proposal) proposeHeld(ctx context.Context) error {
	if p.live == nil {
		p.findings = append(p.findings, subscribing.HeldAgainstReplacement())
		return nil
	}
	desired := *p.Desired
	desired.Enabled, p.target.Enabled = p.live.Enabled, p.live.Enabled
	p.Desired, p.Refresh, p.Drain = &desired, false, false
	if desired.Name != p.live.Name {
		p.findings = append(p.findings, subscribing.Held(check.AtName, "it would be renamed"))
	}
	if !slices.Equal(desired.Publications, p.live.Publications) {
		p.findings = append(p.findings, subscribing.Held(check.AtPublications, "its publications would change"))
	}
	if cmp.Or(desired.Slot, p.live.Slot) != p.live.Slot {
		p.findings = append(p.findings, subscribing.Held(check.AtSlotName, "its slot would change"))
	}
	if len(p.askedRecopies()) > 0 {
		p.findings = append(p.findings, subscribing.Held(check.AtRecopy, "recopy would empty a table of the primary"))
	}
	if p.Repair.Skip != 0 && !p.Repair.Imported {
		p.findings = append(p.findings, subscribing.Held(check.AtSkipLSN, "it has no transaction to skip"))
	}
	p.findings = append(p.findings, linkcheck.Retention(p.link(), p.capacity)...)
	p.steps = diff.Subscription(p.live, p.target, diff.Intent{})
	if len(p.steps) == 0 {
		return nil
	}
	return p.checkSteps(ctx)
}

// handedOver reports whether a switch has drained the subscription for good. The publisher's fence outlasts the switchover.
func (s source) handedOver(ctx context.Context, database ir.Name, live *ir.Subscription) bool {
	if live.Enabled || live.Slot != "" {
		return false
	}
	var record ir.FenceRecord
	// A publisher that does not answer is reported by the check that follows.
	_ = s.read(ctx, func(tx *pg.Tx) error {
		return tx.Run(ctx, catalog.ReadFenceRecord(ir.SwitchoverStem(database, live.Name), ir.PublisherSide, &record))
	})
	return record.Gate == ir.GateClosed
}
