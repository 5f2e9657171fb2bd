package subscription

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/sqlgen"
)

// proposeStart moves the origin of a new subscription while that is still disabled. It only reads.
func (p *proposal) proposeStart(ctx context.Context) error {
	if p.Repair.Start == 0 {
		return nil
	}
	advance, at := diff.AdvanceOrigin{Subscription: p.Desired.Name, Position: p.Repair.Start}, 1
	if p.live != nil {
		if unstarted, err := p.isUnstarted(ctx); err != nil || !unstarted {
			return err
		}
		advance.Subscription, advance.OnlyForward, at = p.live.Name, true, 0
	}
	rights, err := p.readRepairRights(ctx)
	p.findings = append(p.findings, subscribing.StartLSN(p.client.Checker(&p.facts), p.Repair.Start, p.publisher, rights, p.planning)...)
	p.steps = slices.Insert(p.steps, at, diff.Step(advance))
	return err
}

// isUnstarted reports whether the subscription looks as a create leaves it that is cut off before it has moved the origin.
// Enabled like that, it would apply again what the clone holds.
func (p *proposal) isUnstarted(ctx context.Context) (bool, error) {
	slotIsPast := p.publisher != nil && p.publisher.Slot != nil && p.publisher.Slot.Confirmed() > p.Repair.Start
	if p.live.Enabled || p.status.Errors() > 0 || slotIsPast {
		return false, nil
	}
	peek, err := newPeek(ctx, p.client, p.Database, p.live)
	return ir.ParseLSN(peek.Applied) == 0, err
}

// proposeSkip holds skip_lsn against where the subscription stands. It only reads.
func (p *proposal) proposeSkip(ctx context.Context) error {
	if p.Repair.Skip == 0 {
		return nil
	}
	skip, err := p.examineSkip(ctx)
	if err != nil || p.Repair.Imported && skip.Passed() {
		return err
	}
	p.repairs.skip, p.repairs.skipIsProved = diff.Skip(p.live, skip.LSN, skip.Major), skip.Proved()
	// The apply will know the way to the publisher, and judge then.
	if !p.publisherPending {
		p.findings = append(p.findings, skip.Findings()...)
	}
	return nil
}

func (p *proposal) examineSkip(ctx context.Context) (subscribing.Skip, error) {
	skip := subscribing.Skip{LSN: p.Repair.Skip, Major: p.facts.Server.Major, Enabled: p.Desired.Enabled, Failures: p.status.ApplyErrors}
	if p.status.Worker != 0 {
		start := time.Now()
		health, err := p.watch(ctx, p.live.Name, p.status, func(h linkcheck.Health) bool {
			return h.Applying() || h.Now.Worker != p.status.Worker || time.Since(start) > reconcile.WatchFor(p.status)
		})
		if err != nil {
			return skip, err
		}
		skip.Applying, skip.Failures = health.Applying(), health.Now.ApplyErrors
	}
	peek, err := newPeek(ctx, p.client, p.Database, p.live)
	skip.Applied, skip.Unseen = peek.Applied, "Terraform does not reach the publisher"
	if err != nil || p.publisher == nil || skip.Applying {
		return skip, err
	}

	skip.Unseen = "the start of its slot shows no such transaction"
	if peek.Applied == "" {
		skip.Unseen = "the role may not read pg_replication_origin_status"
	}
	peek.Applied = cmp.Or(peek.Applied, skip.LSN.String())
	if err := p.source().peek(ctx, func(major ir.Major) pg.Statement { return peek.ReadNext(major, &skip.Next) }); err != nil {
		skip.Next, skip.Unseen = ir.Transaction{}, "its slot cannot be looked into: "+err.Error()
	}
	return skip, ctx.Err()
}

// runSkip leaves no skip waiting after a failure, since it could meet a transaction that nobody is watching for.
func (p *proposal) runSkip(ctx context.Context) error {
	if len(p.repairs.skip) == 0 {
		return nil
	}
	tflog.Info(ctx, "Skipping a transaction", map[string]any{"subscription": p.live.Name, "lsn": p.Repair.Skip.String()})
	failure := p.runRepair(ctx, p.repairs.skip)
	if failure == nil && !p.repairs.skipIsProved {
		failure = p.confirmSkip(ctx)
	}
	if failure == nil {
		p.repaired.Skipped = true
		return nil
	}
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	undo := []diff.Step{diff.SetEnabled{Subscription: p.live.Name, Enabled: p.live.Enabled}}
	if has[diff.SetSkip](p.repairs.skip) {
		undo = append(undo, diff.SetSkip{Subscription: p.live.Name})
	}
	err := execute(ctx, p.client, p.Database, undo...)
	if err == nil && errors.Is(failure, errNotSkipped) {
		return p.client.Refuse(Subject(p.Desired.Name), subscribing.NotSkipped(p.Repair.Skip), nil)
	}
	return failure
}

// confirmSkip fails unless the subscription runs. The server also clears a skip when any other transaction gets through,
// and one that changes nothing on the subscriber is applied again at every attempt.
func (p *proposal) confirmSkip(ctx context.Context) error {
	first, err := readStatus(ctx, p.client, p.Database, p.live.Name)
	if err != nil {
		return err
	}
	start := time.Now()
	health, err := p.watch(ctx, p.live.Name, first, func(h linkcheck.Health) bool {
		return h.Applying() || h.Now.Disabled || time.Since(start) > reconcile.WatchFor(first)
	})
	if err != nil || health.Applying() {
		return err
	}
	return reconcile.RefusedAfter(p.client.Refuse(Subject(p.Desired.Name), subscribing.StillStuck(p.Repair.Skip), nil), "The skip was set, and the server has cleared it.")
}

var errNotSkipped = errors.New("the worker did not come to the transaction that skip_lsn names")

// awaitSkip waits until the server has cleared the skip. It would keep a wrong one for as long as the subscription is stuck.
func (p *proposal) awaitSkip(ctx context.Context, name ir.Name) error {
	// The first failure may be that of a worker that started before the skip was set.
	const failuresOfAWrongSkip = 2
	first, err := readStatus(ctx, p.client, p.Database, name)
	if err != nil {
		return err
	}
	progress := reconcile.NewProgress("Waiting for the worker to skip the transaction")
	health, lastProgress := linkcheck.Health{Now: first}, time.Now()
	return reconcile.Poll(ctx, func() (bool, error) {
		now, err := readStatus(ctx, p.client, p.Database, name)
		if err != nil {
			return false, err
		}
		pending := false
		err = p.client.ReadOne(ctx, p.Database, func(ir.Major) pg.Statement {
			return pg.Query(sqlgen.PendingSkip(name), func(struct{ Position string }) error {
				pending = true
				return nil
			})
		})
		if err != nil || !pending {
			return true, err
		}
		health = linkcheck.Health{Before: health.Now, Now: now}
		if health.Running() {
			lastProgress = time.Now()
		}
		progress.Note(ctx, fmt.Sprintf("subscription %s, at %s", name, now.Position))
		failsOn := now.Disabled || now.ApplyErrors-first.ApplyErrors >= failuresOfAWrongSkip || time.Since(lastProgress) > 2*reconcile.WatchFor(first)
		isPast := health.Applying() && ir.ParseLSN(health.Before.Position) > p.Repair.Skip
		if failsOn || isPast {
			return false, errNotSkipped
		}
		return false, nil
	})
}

// checkAfterSkip reports a subscription that has gone on to the next transaction that fails.
func (p *proposal) checkAfterSkip(ctx context.Context) ([]check.Finding, error) {
	after, err := examine(ctx, p.source(), p.Database, p.Desired.Name)
	if err != nil {
		return nil, err
	}
	return after.checkHealth(ctx)
}
