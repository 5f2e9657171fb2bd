package subscription

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// predictSetBack reads the subscriber's values first, so that a publisher that moves on meanwhile raises no alarm.
func (p *proposal) predictSetBack(ctx context.Context) ([]check.Finding, error) {
	if p.publisher == nil || !diff.Refreshes(p.steps) || !p.CopyData && !has[diff.RefreshSequences](p.steps) {
		return nil, nil
	}
	here, onPublisher := ir.SequenceValues{}, ir.SequenceValues{}
	names := ir.SortedTables(p.link().SentSequences())
	if len(names) == 0 {
		return nil, nil
	}
	if err := p.client.Read(ctx, p.Database, func(tx *pg.Tx) error { return readSequenceValues(ctx, tx, names, here) }); err != nil {
		return nil, err
	}
	if err := p.source().read(ctx, func(tx *pg.Tx) error { return readSequenceValues(ctx, tx, ir.SortedTables(here), onPublisher) }); err != nil {
		return []check.Finding{linkcheck.Unreachable(p.Reach.argument(), err)}, ctx.Err()
	}
	return linkcheck.SequencesGoBack(p.client.Checker(&p.facts), here, onPublisher), nil
}

// readSequenceValues reads none where the lock table could not spare a lock for each.
func readSequenceValues(ctx context.Context, tx *pg.Tx, names []ir.TableName, into ir.SequenceValues) error {
	if full, err := reconcile.CheckLockRoom(ctx, tx, len(names)); err != nil || len(full) > 0 {
		return err
	}
	return tx.Run(ctx, catalog.ReadSequenceValues(names, into))
}

// checkSequenceCopies is for a plan. Without a failure so far, a sequence that is not copied is only on its way.
func (p *proposal) checkSequenceCopies(ctx context.Context) ([]check.Finding, error) {
	if p.live == nil || !p.live.Enabled || !p.Desired.Enabled || p.status.SequenceErrors == 0 || len(p.status.Uncopied()) > 0 {
		return nil, nil
	}
	return p.awaitSequences(ctx, p.live.Name)
}

// awaitSequences returns once every sequence is copied, or with the findings on those that are not getting there. A worker
// copies all that it can before it fails, so one failure is the answer.
func (p *proposal) awaitSequences(ctx context.Context, name ir.Name) ([]check.Finding, error) {
	first, err := readStatus(ctx, p.client, p.Database, name)
	if err != nil || len(first.UncopiedSequences()) == 0 {
		return nil, err
	}
	lastProgress := time.Now()
	health, err := p.watch(ctx, name, first, func(h linkcheck.Health) bool {
		left := h.Now.UncopiedSequences()
		if !slices.Equal(left, h.Before.UncopiedSequences()) {
			lastProgress = time.Now()
		}
		return len(left) == 0 || h.Now.Disabled || h.Now.SequenceErrors > first.SequenceErrors || time.Since(lastProgress) > reconcile.WatchFor(first)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = nil
	}
	p.status.Sequences = health.Now.Sequences
	return subscribing.StuckSequences(health.Now, p.findings), err
}
