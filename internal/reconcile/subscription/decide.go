package subscription

import (
	"cmp"
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// decision is what a change does, and what is wrong with it.
type decision struct {
	action
	findings []check.Finding
	// overlapped is the next Change.Overlapped.
	overlapped []ir.TableName
}

// action is what a change does. No finding alters it: a finding can only refuse the whole change.
type action struct {
	// target is what the server must hold afterwards. It leaves out what the change leaves alone.
	target *ir.Subscription
	// link has the whole subscription as the change will leave it, and the tables that the change adds.
	link         link
	steps        steps
	recopy       recopyChoice
	skip         subscribing.Skip
	sourceChange linkcheck.SourceChange
	// drains is set if the subscription is disabled only after every change has arrived.
	drains bool
}

// steps holds a change's steps, in groups that run in this order:
//
//  1. restoreNames gives their names back to the tables of an interrupted recopy, since a refresh goes by name. It also
//     gives a subscription the tables and the position that it has lost.
//  2. skip gets past the failing transaction, since the next group may wait for the subscription to catch up.
//  3. definition creates or alters the subscription; diff.Subscription gives the order within it. start_lsn moves the
//     origin while the subscription is still disabled: just after a CREATE, or else first.
//  4. recopy empties tables and starts their copy. It comes last, so as to copy what the new publications send.
type steps struct{ restoreNames, skip, definition, recopy []diff.Step }

func (s steps) all() []diff.Step {
	return slices.Concat(s.restoreNames, s.skip, s.definition, s.recopy)
}

// situation says which rules decide a change.
type situation int

const (
	ordinary situation = iota
	// valuesUnknown is a plan whose configuration has values that are not known until apply.
	valuesUnknown
	// droppedSincePlan is an update of a subscription that no longer exists.
	droppedSincePlan
	// heldBySwitchover is a subscription whose subscriber a switchover has made the primary.
	heldBySwitchover
	// publisherFenced is such a subscription after the switchover has been destroyed.
	publisherFenced
)

func situationOf(req request, seen observation) situation {
	switch {
	case req.Partial:
		return valuesUnknown
	case req.Prior != nil && seen.live == nil:
		return droppedSincePlan
	case seen.fence(cmp.Or(req.currentName(), req.Desired.Name)).HoldsSubscription():
		return heldBySwitchover
	case seen.publisherFenced:
		return publisherFenced
	}
	return ordinary
}

// decide gives the steps of a create or an update, and the findings on them.
func decide(req request, seen observation) decision {
	var d decision
	switch situationOf(req, seen) {
	case valuesUnknown:
		d = withoutSteps(req, seen, subscribing.EmptiedTables(askedRecopies(req))...)
	case droppedSincePlan:
		d = withoutSteps(req, seen, check.VanishedForGood()...)
	case publisherFenced:
		d = withoutSteps(req, seen, subscribing.EnabledAfterSwitchover())
	case heldBySwitchover:
		d = decideHeld(req, seen)
	case ordinary:
		d = decideOrdinary(req, seen)
	}
	tooNew := check.TooNewFeatures(check.SubscriptionNeedsVersion, req.Desired.Features(), req.policy.MinMajor, seen.server.Major)
	d.findings = slices.Concat(tooNew, d.findings)
	return d
}

func withoutSteps(req request, seen observation, findings ...check.Finding) decision {
	nothing := action{target: target(req, seen), link: decideLink(req, seen)}
	return decision{action: nothing, findings: findings, overlapped: req.Overlapped}
}

func decideOrdinary(req request, seen observation) decision {
	link := decideLink(req, seen)
	a := decideAction(req, seen, link)
	withheld, overlapped := checkWithheld(req, seen, a)
	findings := slices.Concat(
		checkLinkOfChange(req, seen, a),
		checkRecopy(req, seen, a),
		checkSkip(req, seen, a),
		checkLostTables(req, seen, a),
		checkSourceChange(req, seen, a),
		withheld,
		checkDestinations(req, seen, a, seen.destinations),
		checkSequenceValues(req, seen, a),
		checkStart(req, seen, a),
		checkRecreation(req, seen, link),
		checkSteps(req, seen, a),
		checkGaps(req, seen, a),
	)
	return decision{action: a, findings: checkSchema(req, seen, a, findings), overlapped: overlapped}
}

// decideAction gives the steps of an ordinary change.
func decideAction(req request, seen observation, link link) action {
	recopy := chooseRecopy(req, seen, link)
	if recopy.needsRefresh {
		link = link.withRefresh()
	}
	skip, skipSteps := decideSkip(req, seen, link)
	sourceChange := changeSource(req, seen, link)
	target := target(req, seen)

	intent := intentWithoutWaits(req, seen, link)
	intent.Drain = req.Drain
	intent.CatchUp = seen.live != nil && sourceChange.CatchesUp()
	before := seen.live
	if len(skipSteps) > 0 {
		if intent.MustRefreshFirst(seen.live) {
			skipSteps = append(diff.RefreshThenEnable(seen.live, seen.live.Slot, req.CopyData), skipSteps...)
		}
		before = withEnabled(seen.live, true)
		before.SlotSetAside = false
	}
	definition := withStart(req, seen, link, diff.Subscription(before, target, intent))
	restore := append(restoreNamesSteps(seen), restoreListSteps(req, seen)...)

	return action{
		target: target, link: link, recopy: recopy, skip: skip, sourceChange: sourceChange,
		steps:  steps{restoreNames: restore, skip: skipSteps, definition: definition, recopy: recopy.steps(req.Desired.Name, seen.schema)},
		drains: req.Drain && seen.live != nil && seen.live.Enabled && !req.Desired.Enabled,
	}
}

// target leaves out the options that the server does not know, and a connection that is not to be written.
func target(req request, seen observation) *ir.Subscription {
	target := req.Desired.ForServer(seen.server.Major)
	target.StrictCopy = strictCopy(req, seen)
	if changesStrictCopy(req, seen) {
		target.Connection = presentConnection(req, seen)
	} else if seen.live != nil && !req.Reconnect {
		target.Connection = nil
	}
	return target
}

func intentWithoutWaits(req request, seen observation, link link) diff.Intent {
	return diff.Intent{CreateSlot: req.CreateSlot, CopyData: req.CopyData, Refresh: link.refresh, HasSequences: refreshesSequences(req, seen, link)}
}

// decideHeld allows what needs no stream, and leaves the subscription enabled or disabled as the switchover has it. The
// switchover checks the link meanwhile.
func decideHeld(req request, seen observation) decision {
	live := seen.live
	if live == nil {
		return withoutSteps(req, seen, subscribing.HeldAgainstReplacement())
	}
	var findings []check.Finding
	if req.Desired.Name != live.Name {
		findings = append(findings, subscribing.Held(check.AtName, "it would be renamed"))
	}
	if changesPublications(req, seen) {
		findings = append(findings, subscribing.Held(check.AtPublications, "its publications would change"))
	}
	if cmp.Or(req.Desired.Slot, live.Slot) != live.Slot {
		findings = append(findings, subscribing.Held(check.AtSlotName, "its slot would change"))
	}
	if len(askedRecopies(req)) > 0 {
		findings = append(findings, subscribing.Held(check.AtRecopy, "recopy would empty a table of the primary"))
	}
	if req.Repair.Skip != 0 && !req.Repair.Imported {
		findings = append(findings, subscribing.Held(check.AtSkipLSN, "it has no transaction to skip"))
	}
	a := heldAction(req, seen)
	findings = slices.Concat(findings, linkcheck.Retention(a.link.Link, seen.capacity), checkSteps(req, seen, a))
	return decision{action: a, findings: findings, overlapped: req.Overlapped}
}

// heldAction gives the steps for a subscription that exists, and is held by a switchover.
func heldAction(req request, seen observation) action {
	allowed := req
	allowed.Desired = withEnabled(req.Desired, seen.live.Enabled)
	allowed.Refresh = false
	target := target(allowed, seen)
	return action{target: target, link: decideLink(allowed, seen), steps: steps{definition: diff.Subscription(seen.live, target, diff.Intent{})}}
}

// checkSteps checks what the steps would undo, and that the role and the server can carry them out.
func checkSteps(req request, seen observation, a action) []check.Finding {
	all := a.steps.all()
	if len(all) == 0 {
		return nil
	}
	var findings []check.Finding
	if req.Prior != nil {
		findings = subscribing.StaleSubscription(req.Prior, seen.live, a.target)
	}
	if seen.drain != nil {
		findings = append(findings, checkDrain(seen.snapshot, *seen.drain)...)
	}
	rights := subscribing.SubscriptionChange(checker(req, seen), seen.live, all)
	// The server has the last word on the role's rights, but would have it only after a replacement's drop.
	if req.Replaces && !seen.onlyPlans {
		rights = check.AtLeast(check.RefuseApply, rights)
	}
	findings = append(findings, rights...)
	if seen.lockTable != nil {
		findings = append(findings, check.LockRoom(locksNeeded(seen, a), *seen.lockTable)...)
	}
	return findings
}

// locksNeeded counts the locks of a refresh, which takes one on every published table and sequence.
func locksNeeded(seen observation, a action) int {
	if !diff.Refreshes(a.steps.all()) {
		return 0
	}
	return len(seen.status.Copied) + len(a.link.Added) + max(len(seen.status.Sequences), len(seen.facts.Sequences.OrZero()))
}

// nameTaken reports whether a create or a rename wants the name of another subscription.
func nameTaken(req request, seen observation) bool {
	return req.currentName() != req.Desired.Name && seen.names.Has(req.Desired.Name)
}

func checker(req request, seen observation) check.Checker {
	c := check.NewChecker(req.policy, &seen.facts)
	c.Side = ir.SubscriberSide
	return c
}

func withEnabled(subscription *ir.Subscription, enabled bool) *ir.Subscription {
	changed := *subscription
	changed.Enabled = enabled
	return &changed
}

func is[S diff.Step](step diff.Step) bool {
	_, ok := step.(S)
	return ok
}

func has[S diff.Step](steps []diff.Step) bool { return slices.ContainsFunc(steps, is[S]) }

func hasCode(findings []check.Finding, codes ...check.Code) bool {
	return slices.ContainsFunc(findings, func(finding check.Finding) bool { return slices.Contains(codes, finding.Code) })
}
