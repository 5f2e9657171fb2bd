package subscription

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// resolveServer checks the foreign server, if the subscription will have one, and gives Desired its connection.
func (p *proposal) resolveServer(ctx context.Context) error {
	subscription, role := p.link().Subscription, p.facts.Server.Role
	if subscription.Server == "" || !p.facts.Server.Major.Has(ir.ForeignServers) {
		return nil
	}
	// The connection is set before the owner is, so it must serve the present one too.
	live := cmp.Or(p.live, &ir.Subscription{Owner: role})
	var ofOwner, ofPresentOwner ir.ForeignServer
	err := p.client.Read(ctx, p.Database, func(tx *pg.Tx) error {
		return tx.Run(ctx, catalog.ReadForeignServer(subscription.Server, subscription.Owner, &ofOwner),
			catalog.ReadForeignServer(subscription.Server, live.Owner, &ofPresentOwner))
	})
	findings := linkcheck.ForeignServer(subscription.Server, subscription.Owner, ofOwner)
	if live.Server != subscription.Server && live.Owner != subscription.Owner && len(findings) == 0 {
		findings = linkcheck.ForeignServer(subscription.Server, live.Owner, ofPresentOwner)
	}
	for i := range findings {
		findings[i].Verdict = check.RefusesApplyIf(live.Server != subscription.Server || live.Owner != subscription.Owner)
	}
	p.findings = slices.Concat(p.findings, findings)
	p.publisherPending = p.publisherPending || len(findings) > 0 && p.Reach.Publisher == ""

	resolved := *p.Desired
	resolved.Server, resolved.Connection = subscription.Server, ofOwner.Connection
	p.Desired = &resolved
	return err
}

// changesMapping reports whether a new owner or foreign server brings another login, which the server accepts untried.
func (p *proposal) changesMapping() bool {
	if p.Desired.Server == "" || !has[diff.SetOwner](p.steps) && !has[diff.SetConnection](p.steps) {
		return false
	}
	return p.live == nil || !maps.Equal(p.live.Connection, p.Desired.Connection)
}
