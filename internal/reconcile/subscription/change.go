// Package subscription plans and applies changes to subscriptions. Not all of their statements can share a transaction.
package subscription

import (
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Change asks for a subscription to be created or changed.
type Change struct {
	Database ir.Name
	// Desired has the whole connection, password included. It is written only on a create, or with Reconnect.
	Desired   *ir.Subscription
	Reconnect bool
	// Prior is the subscription as Terraform last read it, and is nil for a create.
	Prior   *ir.Subscription
	Waivers check.Waivers

	CreateSlot, CopyData, Refresh bool
	WaitForSync, Drain            bool
	Reach                         Reach
	// Unfinished marks a subscription whose last apply failed before it was seen to be in sync.
	Unfinished bool
	// Paused marks a subscription that an apply has disabled, and that has not been seen enabled since.
	Paused bool
	// Partial marks a plan with unknown values, which Desired leaves out.
	Partial bool
	// Replaces marks the plan of a create before which another subscription is dropped, perhaps with the same slot.
	Replaces bool
	// Recreated is what FindRecreated gave at the last refresh.
	Recreated []ir.TableName
	// Overlapped is what the last apply gave in its Result.
	Overlapped []ir.TableName
	Repair     Repair
}

// Subject names a subscription in reports.
func Subject(name ir.Name) check.Subject {
	return check.Subject{Kind: "Subscription", Name: string(name)}
}

// currentName is empty for a create.
func (change Change) currentName() ir.Name {
	if change.Prior == nil {
		return ""
	}
	return change.Prior.Name
}

// proposal is a change set against the catalog and, if it asks for that, against the publisher.
type proposal struct {
	Change
	*snapshot
	client   *reconcile.Client
	target   *ir.Subscription
	steps    []diff.Step
	findings []check.Finding
	// publisher is nil unless it was asked and answered. Then unsubscribed holds the tables that a refresh would add, and
	// added the same if the change makes one.
	publisher           *ir.Publisher
	unsubscribed, added []ir.TableName
	// publisherPending is set while the way to the publisher is not known.
	publisherPending bool
	// planning is set for a plan, and describing where no change is wanted at all.
	planning, describing bool
	// switchOver is set for a subscription that exists.
	switchOver linkcheck.SourceChange
	// previewed holds what the apply found that its plan could not.
	previewed []check.Finding
	// standIns holds what they have shown, by their publications. passwordRecorded is set once the server may have recorded one.
	standIns         map[string]reconcile.StandInResult
	passwordRecorded bool

	recopy   ir.Recopy
	repairs  repairSteps
	repaired Repaired
}

func (p *proposal) taken() bool {
	return p.currentName() != p.Desired.Name && p.names.Has(p.Desired.Name)
}

// propose only reads.
func (p *proposal) propose(ctx context.Context) (err error) {
	major := p.facts.Server.Major
	p.target = p.Desired.ForServer(major)
	if p.live != nil && !p.Reconnect {
		p.target.Connection = nil
	}
	p.findings = p.client.Gate(check.SubscriptionNeedsVersion, p.Desired.Features(), major)
	p.publisherPending, err = p.Reach.pending(p.client)
	if err != nil {
		return err
	}
	if p.Partial {
		p.findings = append(p.findings, subscribing.EmptiedTables(p.askedRecopies())...)
		return nil
	}
	if p.Prior != nil && p.live == nil {
		p.findings = append(p.findings, check.VanishedForGood()...)
		return nil
	}
	if p.live == nil {
		p.fence = p.fences[ir.SwitchoverStem(p.Database, p.Desired.Name)]
	}
	if p.held() {
		return p.proposeHeld(ctx)
	}
	if p.live != nil && p.Desired.Enabled && p.Reach.Asked() && p.source().handedOver(ctx, p.Database, p.live) {
		p.findings = append(p.findings, subscribing.HandedOver())
		return nil
	}
	if err := p.resolveServer(ctx); err != nil {
		return err
	}
	if err := p.readRecopy(ctx); err != nil {
		return err
	}
	if err := p.checkLink(ctx); err != nil {
		return err
	}
	if err := p.proposeRecopy(ctx); err != nil {
		return err
	}
	if err := p.proposeSkip(ctx); err != nil {
		return err
	}
	p.checkSwitch(ctx)
	p.checkWithheld(ctx)
	intent := p.intent()
	intent.Drain, intent.CatchUp = p.Drain, p.live != nil && p.switchOver.CatchesUp()
	p.steps = diff.Subscription(p.liveAfterSkip(), p.target, intent)
	if err := p.proposeStart(ctx); err != nil || len(p.allSteps()) == 0 {
		return err
	}
	return p.checkSteps(ctx)
}

// liveAfterSkip is what the change's own steps start from.
func (p *proposal) liveAfterSkip() *ir.Subscription {
	if len(p.repairs.skip) == 0 {
		return p.live
	}
	enabled := *p.live
	enabled.Enabled = true
	return &enabled
}

// intent leaves out the waits.
func (p *proposal) intent() diff.Intent {
	return diff.Intent{CreateSlot: p.CreateSlot, CopyData: p.CopyData, Refresh: p.Refresh, HasSequences: len(p.status.Sequences) > 0}
}

// drains reports whether the change disables the subscription under drain.
func (p *proposal) drains() bool {
	return p.Drain && p.live != nil && p.live.Enabled && !p.Desired.Enabled
}

func (p *proposal) drain() drain {
	return drain{source: p.source(), database: p.Database, snapshot: p.snapshot, afterWriters: p.switchOver.CatchesUp()}
}

// checkSteps checks what the steps need, and what they would undo.
func (p *proposal) checkSteps(ctx context.Context) error {
	var lockRoom []check.Finding
	err := p.client.Read(ctx, p.Database, func(tx *pg.Tx) error {
		err := p.readRoles(ctx, tx, p.Desired.Owner)
		// A refresh locks every published table and sequence.
		if err == nil && diff.Refreshes(p.allSteps()) {
			lockRoom, err = reconcile.CheckLockRoom(ctx, tx, len(p.status.Copied)+len(p.added)+max(len(p.status.Sequences), len(p.facts.Sequences.OrZero())))
		}
		return err
	})
	if err != nil {
		return err
	}
	if p.Prior != nil {
		p.findings = append(p.findings, subscribing.StaleSubscription(p.Prior, p.live, p.target)...)
	}
	if p.planning && p.drains() && !p.publisherPending {
		p.findings = append(p.findings, p.drain().check(ctx)...)
	}
	p.findings = slices.Concat(p.findings, subscribing.SubscriptionChange(p.client.Checker(&p.facts), p.live, p.allSteps()), lockRoom)
	return nil
}

// execute runs steps. It waits for a worker that has just been told to stop, where an option needs it gone.
func execute(ctx context.Context, c *reconcile.Client, database ir.Name, steps ...diff.Step) error {
	return c.Execute(ctx, database, steps, func(step diff.Step, err error) bool {
		set, setsOption := step.(diff.SetOption)
		return setsOption && set.NeedsWorkersGone() && pg.State(err) == pgerrcode.ObjectNotInPrerequisiteState
	})
}
