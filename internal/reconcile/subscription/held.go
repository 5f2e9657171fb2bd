package subscription

import (
	"cmp"
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// held reports whether a switchover has made the subscriber the primary.
func (s *snapshot) held() bool { return s.live != nil && s.fence.Holds() }

// proposeHeld allows what needs no stream. The link is the switchover's to judge meanwhile.
func (p *proposal) proposeHeld(ctx context.Context) error {
	desired := *p.Desired
	desired.Enabled, p.target.Enabled = p.live.Enabled, p.live.Enabled
	p.Desired, p.Refresh, p.Drain = &desired, false, false
	if desired.Name != p.live.Name {
		p.findings = append(p.findings, check.Held(check.AtName, "it would be renamed"))
	}
	if !slices.Equal(desired.Publications, p.live.Publications) {
		p.findings = append(p.findings, check.Held(check.AtPublications, "its publications would change"))
	}
	if cmp.Or(desired.Slot, p.live.Slot) != p.live.Slot {
		p.findings = append(p.findings, check.Held(check.AtSlotName, "its slot would change"))
	}
	if len(p.askedRecopies()) > 0 {
		p.findings = append(p.findings, check.Held(check.AtRecopy, "recopy would empty a table of the primary"))
	}
	if p.Repair.Skip != 0 && !p.Repair.Imported {
		p.findings = append(p.findings, check.Held(check.AtSkipLSN, "it has no transaction to skip"))
	}
	p.findings = append(p.findings, check.Retention(p.link(), p.capacity)...)
	p.steps = diff.Subscription(p.live, p.target, diff.Intent{})
	if len(p.steps) == 0 {
		return nil
	}
	return p.checkSteps(ctx)
}

// handedOver reports whether a switch has drained the subscription for good. The publisher's fence outlasts the switchover.
func (d drain) handedOver(ctx context.Context) bool {
	if d.live.Enabled || d.live.Slot != "" {
		return false
	}
	var record ir.FenceRecord
	// A publisher that does not answer is reported by the check that follows.
	_ = d.read(ctx, func(tx *pg.Tx) error {
		return tx.Run(ctx, catalog.ReadFenceRecord(ir.SwitchoverStem(d.database, d.live.Name), ir.PublisherSide, &record))
	})
	return record.Gate == ir.GateClosed
}
