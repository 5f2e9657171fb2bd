package subscription

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Removal asks for a subscription to be dropped.
type Removal struct {
	Database ir.Name
	// Prior is the subscription as Terraform last read it.
	Prior              *ir.Subscription
	KeepSlot, MadeSlot bool
	// Reach lets a plan ask the publisher how much the slot has unread.
	Reach    Reach
	Drain    bool
	Waivers  check.Waivers
	Replaced bool
	// TaintedCopy marks the replacement of a tainted subscription by one that copies into the same database.
	TaintedCopy bool
}

// Subject names the subscription in reports.
func (r Removal) Subject() check.Subject {
	subject := Subject(r.Prior.Name)
	subject.WaivedOnProvider = !r.Replaced
	return subject
}

func (r Removal) manner() subscribing.DropManner {
	return subscribing.DropManner{KeepsSlot: r.KeepSlot, AdvancesSlot: r.Reach.Publisher != "", Drains: r.Drain}
}

// removalProposal is a removal set against the catalog.
type removalProposal struct {
	*snapshot
	steps    []diff.Step
	findings []check.Finding
	// refilled holds the findings on tables that the successor would copy into a second time.
	refilled []check.Finding
}

// propose returns nil if the subscription or its database is gone. It only reads.
func (r Removal) propose(ctx context.Context, c *reconcile.Client, planning bool) (*removalProposal, error) {
	s, err := readSnapshot(ctx, c, r.Database, r.Prior.Name)
	if err != nil || s.live == nil {
		return nil, reconcile.UnlessNoDatabase(err)
	}
	var filled []ir.TableName
	var foreign ir.ForeignServer
	usesServer := planning && s.live.Server != "" && s.live.Slot != "" && !r.KeepSlot
	err = c.Read(ctx, r.Database, func(tx *pg.Tx) error {
		var statements []pg.Statement
		if r.TaintedCopy {
			statements = catalog.ReadFilled(ir.SortedTables(s.status.Copied), !planning, &filled)
		}
		if planning && s.status.Position == "" {
			statements = append(statements, catalog.ReadOrigin(r.Prior.Name, &s.status.Position))
		}
		if usesServer {
			statements = append(statements, catalog.ReadForeignServer(s.live.Server, s.live.Owner, &foreign))
		}
		if err := s.readRoles(ctx, tx, ""); err != nil {
			return err
		}
		return tx.Run(ctx, statements...)
	})
	if err != nil {
		return nil, err
	}
	if ir.ParseLSN(s.status.Position) == 0 {
		s.status.Position = ""
	}
	// A switch has dropped the slot.
	steps := append(diff.Unsubscribe(s.live, r.KeepSlot || s.held()), diff.PutBack(s.asides)...)
	findings := append(subscribing.SubscriptionChange(c.Checker(&s.facts), s.live, steps), subscribing.StaleSubscriptionDrop(r.Prior, s.live, r.Replaced)...)
	if s.held() && r.Replaced {
		findings = append(findings, subscribing.HeldAgainstReplacement())
	}
	if usesServer && !s.held() {
		findings = append(findings, linkcheck.ForeignServerForDrop(s.live, foreign)...)
	}
	return &removalProposal{snapshot: s, steps: steps, findings: findings, refilled: subscribing.FilledByTainted(filled)}, nil
}

// PlanRemoval says what a drop loses. It only reads.
func PlanRemoval(ctx context.Context, c *reconcile.Client, removal Removal) (reconcile.Plan, error) {
	if c.Offline() {
		loss := subscribing.SubscriptionDrop(removal.Prior, ir.Status{}, nil, removal.manner())
		return reconcile.Plan{Reports: c.Reports(removal.Subject(), []check.Finding{loss}, removal.Waivers), Incomplete: true}, nil
	}
	p, err := removal.propose(ctx, c, true)
	if err != nil || p == nil {
		return reconcile.Plan{}, err
	}
	loss := subscribing.SubscriptionDrop(p.live, p.status, removal.readSlot(ctx, c, p.live), removal.manner())
	findings, steps := slices.Concat(p.findings, p.refilled, []check.Finding{loss}), p.steps
	if p.held() {
		return c.Plan(removal.Subject(), p.findings, removal.Waivers, steps), nil
	}
	if pending, err := removal.Reach.pending(c); removal.Drain && (!pending || err != nil) {
		findings = append(findings, removal.drain(c, p.snapshot).check(ctx)...)
	}
	if !removal.Replaced {
		late, err := findLateSequences(ctx, c, removal.Database, p.live.Name)
		if err != nil {
			return reconcile.Plan{}, err
		}
		findings = append(findings, subscribing.LateSequences(late)...)
	}
	if removal.Drain && p.live.Enabled {
		steps = slices.Insert(steps, 0, diff.Step(diff.CatchUp{Slot: p.live.Slot, Drain: true}))
	}
	return c.Plan(removal.Subject(), findings, removal.Waivers, steps), nil
}

// source prefers the server's connection settings, which have the password that the state may lack.
func (r Removal) source(c *reconcile.Client, live *ir.Subscription) source {
	if len(live.Connection) == 0 {
		return source{Reach: r.Reach, client: c, connection: r.Prior.Connection}
	}
	return source{Reach: r.Reach, client: c, connection: live.Connection}
}

func (r Removal) drain(c *reconcile.Client, s *snapshot) drain {
	return drain{source: r.source(c, s.live), database: r.Database, snapshot: s}
}

// readSlot returns nil unless the publisher is to be asked, and answers.
func (r Removal) readSlot(ctx context.Context, c *reconcile.Client, live *ir.Subscription) *ir.SlotStatus {
	slots := catalog.Slots{}
	if r.Reach.Asked() {
		// The drop does not depend on the answer.
		_ = r.source(c, live).read(ctx, func(tx *pg.Tx) error {
			return tx.Run(ctx, catalog.MeasureSlots(reconcile.Major(tx), slots, live.Slot)...)
		})
	}
	return slots[live.Slot]
}

// Remove drops a subscription, and returns the warnings about the slot that it leaves on the publisher.
func Remove(ctx context.Context, c *reconcile.Client, removal Removal) ([]check.Finding, error) {
	p, err := removal.propose(ctx, c, false)
	if err != nil || p == nil {
		return nil, err
	}
	if err := c.Refuse(removal.Subject(), slices.Concat(p.findings, p.refilled), removal.Waivers); err != nil {
		return nil, err
	}
	if p.held() {
		return nil, removal.drop(ctx, c, p)
	}
	if removal.Drain {
		undrained, err := removal.drain(c, p.snapshot).runForDrop(ctx)
		if err := cmp.Or(err, c.Refuse(removal.Subject(), undrained, removal.Waivers)); err != nil {
			return nil, err
		}
	}
	if !removal.KeepSlot || p.live.Slot == "" {
		return nil, removal.drop(ctx, c, p)
	}

	var warnings []check.Finding
	// A slot that the subscription did not make is someone else's to look after.
	if removal.MadeSlot {
		warnings = append(warnings, linkcheck.SlotLeft(p.live.Slot, ""))
	}
	if removal.Reach.Publisher == "" {
		return warnings, removal.drop(ctx, c, p)
	}
	applied, err := removal.stopAndReadOrigin(ctx, c, p.live)
	if err != nil {
		return nil, advice.Explain(err, removal.Subject(), p.findings, p.steps)
	}
	if err := removal.drop(ctx, c, p); err != nil {
		return nil, err
	}
	return append(warnings, removal.advanceKeptSlot(ctx, c, p.live, applied)...), nil
}

func (r Removal) drop(ctx context.Context, c *reconcile.Client, p *removalProposal) error {
	err := execute(ctx, c, r.Database, p.steps...)
	err = c.ConfirmCommit(ctx, r.Database, err, func(ctx context.Context, tx *pg.Tx) (bool, error) {
		stays, err := exists(ctx, tx, r.Prior.Name)
		return !stays, err
	})
	_, locked := errors.AsType[*pg.LockError](err)
	if err == nil || r.KeepSlot || locked || pg.State(err) == pgerrcode.InsufficientPrivilege {
		return advice.Explain(err, r.Subject(), p.findings, p.steps)
	}
	return reconcile.WithAdvice(err, fmt.Sprintf("Dropping a subscription also drops its slot, %s, on the publisher. If the publisher or the slot is gone, "+
		"keep the resource in the configuration, set keep_slot = true, apply that, and then destroy it.", p.live.Slot))
}
