package subscription

import (
	"context"
	"errors"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// drain is the wait, before a subscription is disabled or dropped, until every change committed so far has arrived.
type drain struct {
	servers
	publisher stream.Publisher
	snapshot  snapshot
	// afterWriters first lets the publisher's open transactions end.
	afterWriters bool
}

// run returns the findings that refuse the disable or the drop.
func (d drain) run(ctx context.Context) ([]check.Finding, error) {
	live := d.snapshot.live
	if !live.Enabled {
		// Reading a slot shows only what has been flushed, and a mark flushes the WAL.
		err := d.publisher.Use(func(publisher stream.Database) error {
			_, err := publisher.EmitMark(ctx)
			return err
		})
		if err != nil {
			return notDrainedWithoutPublisher(err), ctx.Err()
		}
	}
	if findings := checkDrain(d.snapshot, readDrain(ctx, d.publisher, d.subscriber, d.snapshot)); len(findings) > 0 || !live.Enabled {
		return findings, nil
	}
	err := d.publisher.CatchUp(ctx, d.subscriber, live, stream.CatchUp{Proof: stream.SlotConfirmed, EveryTable: true, AfterWriters: d.afterWriters})
	behind, isBehind := errors.AsType[*stream.BehindError](err)
	if !isBehind {
		return nil, err
	}
	findings := linkcheck.NotDrainedBecause(behind.Reason, "It is still enabled. Run again once it has caught up. The timeouts block sets how long the wait may take.")
	if behind.Stuck() {
		causes := explainFailedWait(ctx, d.servers, live.Name, d.publisher.Connection, d.snapshot.status)
		findings = append(findings, check.AtLeast(check.RefuseApply, causes)...)
	}
	return findings, nil
}
