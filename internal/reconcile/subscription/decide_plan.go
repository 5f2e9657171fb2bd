package subscription

import (
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// planFindings gives the decision's findings, and the warnings that only a plan gives.
func planFindings(req request, seen observation, d decision, f forecast) []check.Finding {
	ofChange := d.findings
	if req.Replaces {
		ofChange = check.BeforeDrop(d.findings)
	}
	return slices.Concat(
		ofChange,
		checkFilled(req, seen, d, f),
		diagnose(req, seen, d.link, d.findings, f.health.failure),
		subscribing.StuckSequences(f.health.afterSequenceWait, d.findings),
		checkMissedChanges(req, d, f),
	)
}

// copiesOnRefresh reports whether the change copies whatever tables it adds.
func copiesOnRefresh(req request, d decision) bool {
	return req.CopyData && diff.Refreshes(d.steps.definition)
}

// copiesUnknownTables reports whether a first subscription of its database copies tables that only the apply will know.
func copiesUnknownTables(req request, seen observation, d decision) bool {
	return copiesOnRefresh(req, d) && d.link.Publisher == nil && len(seen.names) == 0 && len(req.FormerTables) == 0
}

// checkFilled foresees, without the publisher, that the apply will find a first copy into a table that holds rows.
func checkFilled(req request, seen observation, d decision, f forecast) []check.Finding {
	if !copiesUnknownTables(req, seen, d) {
		return nil
	}
	findings := subscribing.MayBeFilled(f.filled, "holds rows, as does every table of this database")
	if len(f.formerFilled) > 0 {
		findings = subscribing.MayBeFilled(f.formerFilled, "holds rows")
	}
	return check.WithVerdict(check.RefusesApplyIf(req.Desired.Enabled), findings)
}

// startsAtPresent reports whether the change is a create that is not seen to go on from a slot that exists.
func startsAtPresent(req request, seen observation, link link) bool {
	takesExistingSlot := !req.CreateSlot && link.Publisher != nil && link.Publisher.Slot != nil
	return seen.live == nil && !takesExistingSlot
}

// checkMissedChanges reports the changes that a subscription has missed through something done to the subscriber.
func checkMissedChanges(req request, d decision, f forecast) []check.Finding {
	switch {
	case f.dropped && !hasCode(d.findings, check.ChangesMissed):
		return linkcheck.DroppedByHand(f.formerFilled, req.CopyData)
	case copiesOnRefresh(req, d):
		return nil
	}
	return linkcheck.ReplacedTables(d.recopy.notRecopied(req.Recreated))
}

// apparentHealth is what one look at a subscription suggests.
type apparentHealth int

const (
	// needsNoWatch is a subscription that streams, or that is not meant to.
	needsNoWatch apparentHealth = iota
	// stoppedByError is a subscription that disable_on_error has turned off.
	stoppedByError
	// needsWatch may be failing, copying or only starting, since any ALTER restarts its worker.
	needsWatch
)

func oneLook(status ir.Status) linkcheck.Health { return linkcheck.Health{Before: status, Now: status} }

func apparentHealthOf(req request, seen observation, a action) apparentHealth {
	live, status := seen.live, seen.status
	switch {
	case live == nil || seen.capacity.Standby || seen.held() || len(a.steps.skip) > 0 || seen.schema.mendsStream():
		return needsNoWatch
	case subscribing.StoppedItself(live, status) && !req.Paused && (req.Desired.Enabled || req.purpose == forDescription):
		return stoppedByError
	case !req.Desired.Enabled || !live.Enabled || oneLook(status).Applying() && len(status.Uncopied()) == 0:
		return needsNoWatch
	}
	return needsWatch
}

// sequenceCopyMayBeStuck is false without a failure so far, since a sequence that is not copied is then only on its way.
func sequenceCopyMayBeStuck(req request, seen observation, latest ir.Status) bool {
	running := seen.live != nil && seen.live.Enabled && req.Desired.Enabled
	return running && latest.SequenceErrors != 0 && len(latest.Uncopied()) == 0
}

// diagnose says why a subscription is not replicating. checks holds the findings on its link, and failure may be nil.
func diagnose(req request, seen observation, link link, checks []check.Finding, failure *failureReading) []check.Finding {
	if failure == nil {
		return nil
	}
	return diagnosisOf(req, seen, link, checks, failure).Findings()
}

func diagnosisOf(req request, seen observation, link link, checks []check.Finding, failure *failureReading) subscribing.Diagnosis {
	diagnosis := subscribing.Diagnosis{
		Health: failure.health, First: failure.first, Asked: req.Access.Configured(),
		Checks: check.Distinct(append(subscribing.PathNeeds(failure.pathNeeds, link.Publisher, true), checks...)),
		Filled: failure.filled, RolledBack: failure.rolledBack,
	}
	reading := failure.slot
	if reading == nil {
		return diagnosis
	}
	hasNoWorker := failure.first.Worker == 0 && failure.health.Now.Worker == 0
	if slot := link.Publisher.FormerSlot; reading.inUse && slot.PID != 0 && hasNoWorker {
		diagnosis.Checks = append(diagnosis.Checks, linkcheck.SlotHeldByAnother(slot))
	}
	if len(seen.live.Publications.Without(link.Publisher.Publications)) == 0 {
		diagnosis.Checks = append(diagnosis.Checks, slotOlderThanPublication(seen, seen.live.Slot, reading.refusal)...)
	}
	switch {
	case reading.origin != "":
		diagnosis.Next, diagnosis.Duplicates, diagnosis.References = reading.next, reading.duplicates, reading.references
	// A superuser finds no origin only before a worker has first connected.
	case !seen.server.Superuser:
		diagnosis.BlindRole = seen.server.Role
	}
	return diagnosis
}
