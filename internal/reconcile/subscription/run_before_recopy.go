package subscription

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// This file makes sure, before a recopy changes anything, that its copy can start at once. That depends on the moment, so no
// plan judges it.

// awaitCopyCanStart refuses the change if a table would be emptied and then have to wait for its copy.
func (r *runner) awaitCopyCanStart(ctx context.Context) error {
	if len(r.recopy.newlyEmptied()) == 0 {
		return nil
	}
	for _, look := range []func(context.Context) ([]check.Finding, error){r.checkApplyWorker, r.awaitSlotCanBeMade} {
		findings, err := look(ctx)
		if err != nil {
			return err
		}
		if err := r.refuse(findings); err != nil {
			return err
		}
	}
	return nil
}

// checkApplyWorker judges only a subscription that no other step of the change may mend.
func (r *runner) checkApplyWorker(ctx context.Context) ([]check.Finding, error) {
	if !r.seen.live.Enabled || r.req.Reconnect || mayMendWorker(r.action) || r.mendsStream {
		return nil, nil
	}
	if oneLook(r.seen.status).Applying() {
		return nil, nil
	}
	_, failure, err := r.watchWorkers(ctx, r.seen, r.action)
	if err != nil || failure == nil {
		return nil, err
	}
	return diagnosisOf(r.req, r.seen, r.link, nil, failure).CopyAwaitsWorker(r.recopy.Tables.Names()), nil
}

func mayMendWorker(a action) bool {
	definition := a.steps.definition
	return len(a.steps.skip)+len(a.steps.restoreNames) > 0 || has[diff.SetSlot](definition) ||
		has[diff.SetPublications](definition) || has[diff.SetOption](definition) || has[diff.SetOwner](definition)
}

// slotPatience is how long the publisher's write transactions get to end. It leaves half of the apply's time for the copy.
func slotPatience(ctx context.Context) time.Duration {
	const longest = 30 * time.Second
	if deadline, limited := ctx.Deadline(); limited {
		return max(min(longest, time.Until(deadline)/2), time.Millisecond)
	}
	return longest
}

// awaitSlotCanBeMade waits for the transactions that the copy's slot would wait for. A lock that keeps readers from a table
// makes its holder one of them.
func (r *runner) awaitSlotCanBeMade(ctx context.Context) (findings []check.Finding, err error) {
	tflog.Info(ctx, "Waiting until the publisher can start a copy", map[string]any{"subscription": r.target.Name})
	awaitWriters := func(on stream.Database) error {
		left, err := stream.Writers{In: on, Scope: catalog.WritersOfServer()}.Await(ctx, stream.WriterWait{Patience: slotPatience(ctx)})
		findings = subscribing.CopyAwaitsWriters(left)
		return err
	}
	if r.link.Publisher != nil {
		err = r.publisher().Use(awaitWriters)
		return findings, err
	}
	// A trial on the subscriber's own server would wait for itself.
	isOwnServer, err := r.publishesOnOwnServer(ctx, r.link.Subscription)
	switch {
	case err != nil:
		return nil, err
	case isOwnServer:
		if room := r.seen.capacity; room.Slots.Others >= room.Slots.Limit || room.Senders.Others >= room.Senders.Limit {
			return subscribing.CopyGetsNoSlot("max_replication_slots or max_wal_senders is reached"), nil
		}
		err = awaitWriters(r.subscriber)
		return findings, err
	}
	return r.trySlot(ctx)
}

// trySlot has the subscriber make a slot on the publisher, as the copy will.
func (r *runner) trySlot(ctx context.Context) ([]check.Finding, error) {
	// Without the tables of a stand-in, the role may not create a subscription or does not know the connection.
	if r.seen.standInTables == nil || r.link.Subscription.Server != "" {
		return nil, nil
	}
	// The trial is there to fail, and the server would log it with its password. No function can make a slot.
	if r.standIns.CannotHide {
		return nil, nil
	}
	trial := r.trialBeside(r.link.Subscription.Slot)
	refusal, err := trial.MakeSlot(ctx, slotPatience(ctx))
	switch {
	case err != nil:
		return nil, reconcile.WithAdvice(err, fmt.Sprintf("No table was emptied. A trial may have left the subscription %[1]s, which the next apply drops, "+
			"or only the slot %[1]s on the publisher, which holds WAL until you drop it there.", trial.Name()))
	case refusal != "":
		return subscribing.CopyGetsNoSlot(refusal), nil
	}
	return nil, ctx.Err()
}
