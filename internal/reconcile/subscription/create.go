package subscription

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// create creates it disabled and then runs the other steps. If those fail nothing has been copied, so it drops the
// subscription again.
func (p *proposal) create(ctx context.Context, serverWarnings *pg.Warnings) (created bool, warnings []check.Finding, err error) {
	err = p.createDisabled(ctx)
	if _, unsent := errors.AsType[unsentError](err); unsent {
		return false, nil, err
	}
	err = p.client.ConfirmCommit(ctx, p.Database, err, func(ctx context.Context, tx *pg.Tx) (bool, error) { return exists(ctx, tx, p.target.Name) })
	if err != nil {
		// The slot is made last, so only a statement that was cut short can leave it behind.
		state := pg.State(err)
		cutShort := !errors.Is(err, pg.ErrConnect) && (state == "" || state == pgerrcode.QueryCanceled || state == pgerrcode.AdminShutdown)
		if p.CreateSlot && cutShort {
			err = reconcile.WithAdvice(err, orphanAdvice(p.target.Slot))
		}
		return false, nil, err
	}

	warnings, err = p.checkCreated(ctx, *serverWarnings)
	if err == nil {
		err = p.refuseNewLoop(ctx)
	}
	if err == nil {
		err = execute(ctx, p.client, p.Database, p.steps[1:]...)
	}
	if err == nil || errors.Is(err, pg.ErrOutcomeUnknown) {
		return true, warnings, err
	}
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	dropErr := execute(ctx, p.client, p.Database, diff.Unsubscribe(p.target, !p.CreateSlot)...)
	return dropErr != nil, nil, err
}

// checkCreated finds what the plan could not know without the publisher. With a publication missing, there would be
// nothing for wait_for_sync to wait for, so it fails.
func (p *proposal) checkCreated(ctx context.Context, serverWarnings pg.Warnings) ([]check.Finding, error) {
	if p.publisher != nil {
		return nil, nil
	}
	status, err := readStatus(ctx, p.client, p.Database, p.target.Name)
	if err != nil {
		return nil, err
	}
	missing := missingPublications(serverWarnings)
	cut := linkcheck.CutPublications(p.target.Publications, missing)
	if err := p.client.Refuse(Subject(p.target.Name), cut, p.Waivers); err != nil {
		return nil, err
	}
	if len(status.Copied) == 0 && !p.facts.Server.Major.Has(ir.PublicationWarnings) {
		missing = append(missing, linkcheck.MissingPublication(fmt.Sprintf("publication %s does not exist on the publisher, or has no table", p.target.Publications)))
	} else if p.WaitForSync {
		if err := p.client.Refuse(Subject(p.target.Name), check.AtLeast(check.RefuseApply, missing), p.Waivers); err != nil {
			return nil, err
		}
	}
	findings, err := p.checkAdded(ctx, ir.SortedTables(status.Copied))
	return append(missing, findings...), err
}
