package subscription

import (
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// recopyChoice says which tables a change empties and copies again.
type recopyChoice struct {
	ir.Recopy
	// resumed holds those of the tables that an earlier apply has emptied already.
	resumed []ir.TableName
	// refusals holds the findings on the entries of recopy that stand for no table.
	refusals []check.Finding
	// needsRefresh is set if the subscription must be refreshed first.
	needsRefresh bool
}

// askedRecopies names the tables of the entries of recopy that are to be acted on.
func askedRecopies(req request) []ir.TableName {
	if req.Repair.Imported {
		return nil
	}
	return req.Repair.Recopy
}

// unfinishedRecopies names the tables that an earlier apply has emptied. They are copied whatever recopy says by now.
func unfinishedRecopies(req request, seen observation) []ir.TableName {
	tables := slices.Clone(req.Repair.Emptied)
	for _, displaced := range seen.displaced {
		tables = append(tables, displaced.Name)
	}
	slices.SortFunc(tables, ir.TableName.Compare)
	return slices.Compact(tables)
}

func wantsRecopy(req request, seen observation) bool {
	return len(askedRecopies(req))+len(unfinishedRecopies(req, seen)) > 0
}

// copiedAfterChange is the status's Copied, in which the tables that may be copied again count as not copied.
func copiedAfterChange(seen observation) map[ir.TableName]bool {
	if len(seen.recopyTables) == 0 {
		return seen.status.Copied
	}
	copied := maps.Clone(seen.status.Copied)
	for _, table := range seen.recopyTables {
		if copied[table.Name] {
			copied[table.Name] = false
		}
	}
	return copied
}

func chooseRecopy(req request, seen observation, link link) recopyChoice {
	if !wantsRecopy(req, seen) {
		return recopyChoice{}
	}
	name, published := seen.live.Name, publishedTables(seen, link)
	choice := subscribing.RecopyChoice{Subscription: name, Known: seen.recopyTables, Published: published}
	// An unfinished table that has since been dropped or unpublished is not refused, since no entry could be corrected.
	resumed, _ := choice.Choose(unfinishedRecopies(req, seen))
	tables, refusals := choice.Choose(slices.DeleteFunc(slices.Concat(askedRecopies(req), resumed.Names()), seen.schema.creates))
	if len(tables) == 0 {
		return recopyChoice{refusals: refusals}
	}
	recopy := ir.Recopy{Tables: tables, Known: seen.recopyTables, ByCatalog: seen.server.Superuser, Fenced: len(seen.fences) > 0}

	// Only a subscribed table is ever emptied.
	someUnsubscribed := slices.ContainsFunc(tables, func(table *ir.LocalTable) bool { return !table.Subscriptions.Has(name) })
	// The refresh that takes a table out of the subscription copies nothing, so it must find no new table. An earlier
	// refresh is still spared where it can be: the server refuses one once disable_on_error has stopped the subscription
	// again, which a table that is yet to be emptied does within moments.
	mayMissCopy := !recopy.ByCatalog && mayFindNewTables(seen, link, published)
	return recopyChoice{Recopy: recopy, resumed: resumed.Names(), refusals: refusals, needsRefresh: someUnsubscribed || mayMissCopy}
}

// publishedTables gives nil if the published tables are not known.
func publishedTables(seen observation, link link) map[ir.TableName]bool {
	switch {
	case seen.standInTables != nil:
		return setOf(seen.standInTables)
	case link.Publisher != nil:
		return setOf(link.Publisher.Sources)
	}
	return nil
}

func setOf[V any](byTable map[ir.TableName]V) map[ir.TableName]bool {
	set := map[ir.TableName]bool{}
	for table := range byTable {
		set[table] = true
	}
	return set
}

func mayFindNewTables(seen observation, link link, published map[ir.TableName]bool) bool {
	if link.Publisher != nil {
		return len(link.unsubscribed) > 0
	}
	return published == nil || len(notSubscribed(seen, ir.SortedTables(published))) > 0
}

// notSubscribed leaves out the tables that the subscription has.
func notSubscribed(seen observation, tables []ir.TableName) []ir.TableName {
	return slices.DeleteFunc(slices.Clone(tables), func(table ir.TableName) bool {
		_, subscribed := seen.status.Copied[table]
		return subscribed
	})
}

func (r recopyChoice) steps(subscription ir.Name, schema schemaReading) []diff.Step {
	if len(r.Tables) == 0 {
		return nil
	}
	if schema.plan == nil {
		return diff.Recopy(subscription, r.Recopy)
	}
	return diff.Recopy(subscription, r.Recopy, schema.plan.Reshaping()...)
}

// newlyEmptied names the tables that no earlier apply has emptied.
func (r recopyChoice) newlyEmptied() []ir.TableName {
	return slices.DeleteFunc(r.Tables.Names(), func(name ir.TableName) bool { return slices.Contains(r.resumed, name) })
}

// notRecopied leaves out the tables that are copied again, which mends whatever else is wrong with their rows.
func (r recopyChoice) notRecopied(tables []ir.TableName) []ir.TableName {
	return slices.DeleteFunc(slices.Clone(tables), func(table ir.TableName) bool { return r.Tables.Get(table) != nil })
}

func restoreNamesSteps(seen observation) []diff.Step {
	if seen.live == nil {
		return nil
	}
	return diff.StopAndRestoreNames(seen.live.Name, seen.displaced, seen.live.Enabled)
}

func beforeRecopy(ofLink []check.Finding, recopy recopyChoice) []check.Finding {
	if len(recopy.Tables) == 0 {
		return ofLink
	}
	return subscribing.BeforeRecopy(ofLink, recopy.Tables.Names())
}

func checkRecopy(req request, seen observation, a action) []check.Finding {
	var findings []check.Finding
	if req.Repair.Imported {
		findings = subscribing.RecopyOnlyRecorded(req.Repair.Recopy)
	}
	findings = append(findings, a.recopy.refusals...)
	if len(a.recopy.Tables) == 0 {
		return findings
	}
	// A table that is not ready may have the duplicate row from its own copy.
	stuckOn := slices.DeleteFunc(a.recopy.notRecopied(ir.SortedTables(seen.duplicates)), func(table ir.TableName) bool {
		return seen.status.States[table] != ir.TableReady
	})
	emptied := subscribing.EmptiedTables(a.recopy.newlyEmptied())
	if !req.Access.Configured() {
		emptied = subscribing.EmptiedUnchecked(a.recopy.newlyEmptied())
	}
	return slices.Concat(
		findings,
		subscribing.RecopyBlockers(seen.server.Major, a.link.Subscription),
		subscribing.UnfinishedRecopy(a.recopy.resumed),
		emptied,
		subscribing.Recopy(checker(req, seen), seen.live.Name, a.recopy.Recopy, a.link.Publisher, seen.repairRights),
		subscribing.StopsBeforeCopy(stuckOn),
	)
}

// needsDuplicates reports whether disable_on_error may stop the subscription again on the same transaction, and so leave
// an emptied table empty.
func needsDuplicates(req request, seen observation, a action) bool {
	if len(a.recopy.newlyEmptied()) == 0 || a.link.Publisher == nil {
		return false
	}
	stopsAgain := subscribing.StoppedItself(seen.live, seen.status) && a.link.Subscription.Options[ir.DisableOnError] == ir.On
	sameStream := keepsSlot(req, seen) && !changesAddress(req, seen) && !changesPublications(req, seen) && req.Repair.Skip == 0
	return stopsAgain && sameStream
}

// decideSkip holds skip_lsn against where the subscription stands. Its steps leave the subscription enabled.
func decideSkip(req request, seen observation, link link) (subscribing.Skip, []diff.Step) {
	if req.Repair.Skip == 0 {
		return subscribing.Skip{}, nil
	}
	skip := subscribing.Skip{
		LSN: req.Repair.Skip, Major: seen.server.Major, Enabled: req.Desired.Enabled, Applying: seen.skip.applying,
		Failures: seen.skip.failures, Applied: seen.skip.origin, Next: seen.skip.next, Unseen: whyNextIsUnknown(seen.skip, link),
	}
	// An imported subscription may have made its skip long ago.
	if req.Repair.Imported && skip.Passed() {
		return skip, nil
	}
	return skip, diff.Skip(seen.live, skip.LSN, skip.Major)
}

func whyNextIsUnknown(skip skipReading, link link) string {
	switch {
	case link.Publisher == nil || skip.applying:
		return "Terraform does not reach the publisher"
	case skip.slotErr != nil:
		return "its slot cannot be looked into: " + skip.slotErr.Error()
	case skip.origin == "":
		return "the role may not read pg_replication_origin_status"
	}
	return "the start of its slot shows no such transaction"
}

func checkSkip(req request, seen observation, a action) []check.Finding {
	if len(a.steps.skip) == 0 || publisherUnknown(req, seen) {
		return nil
	}
	return a.skip.Findings()
}

// mayBeUnstarted reports whether the subscription looks as a create with start_lsn leaves it that is interrupted before
// it has moved the origin. Enabled like that, the subscription would apply again what the clone already holds.
func mayBeUnstarted(req request, seen observation, link link) bool {
	if req.Repair.Start == 0 || seen.live == nil {
		return false
	}
	slotIsPast := link.Publisher != nil && link.Publisher.Slot != nil && link.Publisher.Slot.Confirmed() > req.Repair.Start
	return !seen.live.Enabled && seen.status.Errors() <= 0 && !slotIsPast
}

// withStart adds the step of start_lsn to the steps of the definition.
func withStart(req request, seen observation, link link, definition []diff.Step) []diff.Step {
	switch start := req.Repair.Start; {
	case start != 0 && seen.live == nil:
		return slices.Insert(definition, 1, diff.Step(diff.AdvanceOrigin{Subscription: req.Desired.Name, Position: start}))
	case req.ResumesAt != 0 && seen.live == nil:
		return slices.Insert(definition, 1, diff.Step(diff.AdvanceOrigin{Subscription: req.Desired.Name, Position: req.ResumesAt}))
	case mayBeUnstarted(req, seen, link) && seen.originUnset:
		return slices.Insert(definition, 0, diff.Step(diff.AdvanceOrigin{Subscription: seen.live.Name, Position: start, OnlyForward: true}))
	}
	return definition
}

func checkStart(req request, seen observation, a action) []check.Finding {
	if req.ResumesAt != 0 || !has[diff.AdvanceOrigin](a.steps.definition) {
		return nil
	}
	return subscribing.StartLSN(checker(req, seen), req.Repair.Start, a.link.Subscription.Slot, a.link.Publisher, seen.repairRights, req.purpose != forApply)
}
