package subscription

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/ir"
)

// link is a subscription with both of its ends, as the change will leave it. Its Publisher is nil unless the publisher
// has answered, and can be the server that sends the rows.
type link struct {
	ir.Link
	// refresh is set if the configuration or the publisher calls for a refresh. Only an enabled subscription makes one.
	refresh bool
	// unsubscribed holds the published tables that a refresh would add. Added holds them too if the change makes one.
	unsubscribed []ir.TableName
}

// decideLink gives the link, and decides whether the subscription is to be refreshed.
func decideLink(req request, seen observation) link {
	ends := ir.Link{
		Subscription: resulting(req, seen), Subscriber: seen.server, Publisher: confirmedPublisher(req, seen),
		Copied: copiedAfterChange(seen), CopyData: req.CopyData,
	}
	asked := req.Refresh || refreshesToStart(req, seen)
	if ends.Publisher == nil {
		return link{Link: ends, refresh: asked}
	}
	due, unsubscribed := linkcheck.RefreshDue(checker(req, seen), ends, seen.status, seen.schema.creates)
	refresh := asked || due
	if seen.live == nil || refresh && req.Desired.Enabled && req.purpose != forDescription {
		ends.Added = unsubscribed
	}
	return link{Link: ends, refresh: refresh, unsubscribed: unsubscribed}
}

// withRefresh gives the link of a change that must refresh, whether or not that is due.
func (l link) withRefresh() link {
	l.refresh = true
	l.Added = l.unsubscribed
	return l
}

// resulting is the desired subscription, with what that leaves alone filled in from the server.
func resulting(req request, seen observation) *ir.Subscription {
	live := liveOrNew(seen)
	result := *req.Desired
	result.Slot = cmp.Or(result.Slot, live.Slot)
	result.Owner = cmp.Or(result.Owner, live.Owner)
	result.StrictCopy = strictCopy(req, seen)
	if result.Connection == nil && result.Server == "" {
		result.Connection, result.Server = live.Connection, live.Server
	}
	if seen.foreignServer != nil {
		result.Connection = seen.foreignServer.ofOwner.Connection
	}
	result.Options = map[ir.Option]ir.Setting{}
	maps.Copy(result.Options, live.Options)
	maps.Copy(result.Options, req.Desired.Options)
	return &result
}

// liveOrNew gives, for a create, a subscription that has nothing but its first owner.
func liveOrNew(seen observation) *ir.Subscription {
	return cmp.Or(seen.live, &ir.Subscription{Owner: seen.server.Role})
}

// keepsSlot reports whether the subscription exists, and goes on with the slot that it has.
func keepsSlot(req request, seen observation) bool {
	return seen.live != nil && seen.live.Slot != "" && seen.live.Slot == cmp.Or(req.Desired.Slot, seen.live.Slot)
}

func changesPublications(req request, seen observation) bool {
	return seen.live != nil && !slices.Equal(seen.live.Publications, req.Desired.Publications)
}

// changesAddress reports whether the change points the connection at another address or database.
func changesAddress(req request, seen observation) bool {
	if seen.live == nil || !req.Reconnect {
		return false
	}
	before, after := seen.live.Connection, req.Desired.Connection
	if before == nil {
		before = req.Prior.Connection
	}
	if seen.foreignServer != nil {
		after = seen.foreignServer.ofOwner.Connection
	}
	return slices.ContainsFunc([]string{"host", "hostaddr", "port", "dbname", "service"}, func(keyword string) bool {
		return before[keyword] != after[keyword]
	})
}

// publisherUnknown reports whether only the apply will know how to connect to the publisher: because its entry has
// unknown values, or because the run has yet to make the foreign server usable.
func publisherUnknown(req request, seen observation) bool {
	return req.entryUnknown || req.Access.Entry == "" && len(checkForeignServer(req, seen)) > 0
}

// confirmedPublisher gives the publisher's answer, unless that came from another server than the one that sends the rows.
func confirmedPublisher(req request, seen observation) *ir.Publisher {
	if seen.publisher.answer == nil || len(checkPublisherIdentity(req, seen)) > 0 {
		return nil
	}
	return seen.publisher.answer
}

// checkPublisherIdentity checks that the server that has answered is where conninfo leads. A worker that hears from a
// server all the while that this server does not feed it is hearing from another.
func checkPublisherIdentity(req request, seen observation) []check.Finding {
	answered := ir.Link{Subscription: resulting(req, seen), Publisher: seen.publisher.answer}
	if wrong := linkcheck.WrongPublisher(answered, keepsSlot(req, seen)); len(wrong) > 0 {
		return wrong
	}
	health := seen.workerHealth
	if health == nil || !health.Running() || health.Now.Stalled() || health.Now.SinceLastMessage > seen.status.SinceLastMessage+ir.MinWorkerAge {
		return nil
	}
	return linkcheck.PublisherMismatch(fmt.Sprintf("the subscription is streaming, but not from a slot %s of the server that Terraform reaches", seen.live.Slot))
}

// needsWorkerHealth reports whether the subscription seems to stream from another server than the one that has answered.
func needsWorkerHealth(req request, seen observation) bool {
	if seen.publisher.answer == nil || seen.status.Stalled() || changesAddress(req, seen) {
		return false
	}
	return !linkcheck.SlotFeedsWorker(seen.publisher.answer.FormerSlot, seen.status.Position) && len(checkPublisherIdentity(req, seen)) == 0
}

// checkLink checks the subscription from end to end, with the publisher if that has answered.
func checkLink(req request, seen observation, link link) []check.Finding {
	findings := slices.Concat(
		checkForeignServer(req, seen),
		checkPublisher(req, seen, link),
		seen.tables.Check(req.policy, link.Link, check.Forward),
		linkcheck.Retention(link.Link, seen.capacity),
	)
	if link.Publisher != nil {
		findings = append(findings, linkcheck.SequenceCopies(checker(req, seen), link.Link)...)
	}
	return append(findings, checkCapacity(req, seen, link)...)
}

func checkForeignServer(req request, seen observation) []check.Finding {
	if seen.foreignServer == nil {
		return nil
	}
	live, result := liveOrNew(seen), resulting(req, seen)
	changesServer, changesOwner := live.Server != result.Server, live.Owner != result.Owner
	findings := linkcheck.ForeignServer(result.Server, result.Owner, seen.foreignServer.ofOwner)
	// The server is set before the owner is, so the present owner must be able to use it too.
	if changesServer && changesOwner && len(findings) == 0 {
		findings = linkcheck.ForeignServer(result.Server, live.Owner, seen.foreignServer.ofPresentOwner)
	}
	return check.WithVerdict(check.RefusesApplyIf(changesServer || changesOwner), findings)
}

func checkPublisher(req request, seen observation, link link) []check.Finding {
	switch err := seen.publisher.err; {
	case seen.publisher.nameUnfit:
		return []check.Finding{linkcheck.UnfitPublication(err)}
	case err != nil:
		return []check.Finding{unreachable(req, err)}
	case seen.publisher.answer == nil:
		return nil
	case link.Publisher == nil:
		return checkPublisherIdentity(req, seen)
	}
	return slices.Concat(
		linkcheck.PublisherWALLevel(link.Publisher),
		checkPublications(req, seen, link),
		checkSlot(req, seen, link),
		check.OnService(link.Publisher.Server.Service, linkcheck.Failover(link.Subscription.Slot, link.Publisher.Standbys)),
		checkLoops(req, seen, link, seen.returns),
	)
}

func unreachable(req request, cause error) check.Finding {
	if req.Access.Entry != "" {
		return linkcheck.Unreachable(check.AtPublisher, cause)
	}
	return linkcheck.Unreachable(check.AtCheckPublisher, cause)
}

// checkPublications reports the publications that the publisher lacks. A plan takes a new name for one that the run
// creates, which it cannot see, since the publication's provider is another process. The apply refuses that name.
func checkPublications(req request, seen observation, link link) []check.Finding {
	existing := link.Publisher.Publications
	missing := req.Desired.Publications.Without(existing)
	alreadyRead := missing.Among(liveOrNew(seen).Publications)
	if req.purpose != forApply {
		missing = ir.NewNames(slices.Concat(alreadyRead, check.Mistyped(missing, existing))...)
	}
	// A refresh would unsubscribe the tables of a publication that is missing.
	refuses := len(missing) > len(alreadyRead) || link.refresh && req.Desired.Enabled
	return check.WithVerdict(check.RefusesApplyIf(refuses), linkcheck.MissingPublications(missing, existing))
}

// checkSlot checks the slot that the subscription will read. As with a publication, a plan takes a new slot that is
// missing for one that the run creates.
func checkSlot(req request, seen observation, link link) []check.Finding {
	slot, name := link.Publisher.Slot, link.Subscription.Slot
	createsSlot := seen.live == nil && req.CreateSlot
	switch {
	case createsSlot && slot != nil && !req.Replaces && !nameTaken(req, seen):
		return []check.Finding{linkcheck.SlotNameTaken(name)}
	case createsSlot || name == "":
		return nil
	case slot == nil && req.purpose != forApply && !keepsSlot(req, seen):
		return nil
	}
	if unusable := linkcheck.UnusableSlot(link.Link); len(unusable) > 0 {
		turnsToSlot := !keepsSlot(req, seen) || changesAddress(req, seen)
		if slot == nil && !turnsToSlot {
			unusable[0].Remedy = linkcheck.StartFromNewSlot(link.Link)
		}
		return check.WithVerdict(check.RefusesApplyIf(req.Desired.Enabled && turnsToSlot), unusable)
	}
	findings := check.OnService(link.Publisher.Server.Service, linkcheck.SlotHealth(slot))
	if slot.Lost() && len(findings) > 0 && keepsSlot(req, seen) {
		findings[0].Remedy = linkcheck.StartFromNewSlot(link.Link)
	}
	// Only a change of the subscription's option reaches the slot.
	setsFailover := seen.live != nil && seen.live.Options[ir.Failover] != ir.On
	if link.Subscription.Options[ir.Failover] == ir.On && slot.Options[ir.Failover] != ir.On && !setsFailover {
		findings = append(findings, linkcheck.NotAFailoverSlot(name))
	}
	tooOld := check.WithVerdict(check.RefusesApply, slotOlderThanPublication(seen, name, seen.slotRefusal))
	if len(tooOld) > 0 && seen.live == nil && req.CopyData {
		tooOld[0].Remedy = linkcheck.RenewBeforeFirstCopy(&slot.Slot)
	}
	return append(findings, tooOld...)
}

// needsSlotTrial reports whether a new subscription or a new copy depends on an idle slot, which may be older than the publications.
func needsSlotTrial(req request, seen observation, link link) bool {
	takesSlot := seen.live == nil && !req.CreateSlot
	if !takesSlot && !recopiesFromStop(req, seen) || link.Publisher == nil || len(linkcheck.UnusableSlot(link.Link)) > 0 {
		return false
	}
	slot := link.Publisher.Slot
	return slot.PID == 0 && !slot.Lost() && len(link.Subscription.Publications.Without(link.Publisher.Publications)) == 0
}

// recopiesFromStop reports whether a disabled subscription is to go on where it stopped, and copy tables. It has no worker to
// show that it is stuck.
func recopiesFromStop(req request, seen observation) bool {
	sameStream := keepsSlot(req, seen) && !changesAddress(req, seen) && !changesPublications(req, seen)
	return sameStream && !seen.live.Enabled && req.Desired.Enabled && len(askedRecopies(req)) > 0
}

func slotOlderThanPublication(seen observation, slot ir.Name, refusal string) []check.Finding {
	if refusal == "" {
		return nil
	}
	finding := linkcheck.SlotBeforePublication(slot, refusal)
	if seen.live != nil {
		finding.Remedy = linkcheck.SkipUnreadableWrite(slot)
	}
	return []check.Finding{finding}
}

// checkLoops finds the tables that the publisher's own subscriptions send back.
func checkLoops(req request, seen observation, link link, returns []linkcheck.ReturnStream) []check.Finding {
	var findings []check.Finding
	for _, back := range returns {
		findings = append(findings, linkcheck.Loops(checker(req, seen), link.Link, back, mayCloseLoop(seen, link))...)
	}
	return findings
}

// mayCloseLoop reports whether the change lets changes in that did not come in before.
func mayCloseLoop(seen observation, link link) bool {
	live := seen.live
	return live == nil || !live.Enabled || len(link.Added) > 0 || link.Subscription.Options[ir.Origin] != live.Options[ir.Origin]
}

// checkCapacity checks that both servers can run the workers that have yet to start.
func checkCapacity(req request, seen observation, link link) []check.Finding {
	// Without the publisher's list of tables, a new subscription is taken to have something to copy.
	copiesNewTables := req.CopyData && (len(link.Added) > 0 || seen.live == nil && link.Publisher == nil)
	copies := copiesNewTables || len(seen.status.Uncopied()) > 0 || len(seen.recopyTables) > 0
	switch {
	case seen.capacity.Standby && seen.live != nil:
		return []check.Finding{linkcheck.OnStandby()}
	case req.Desired.Enabled && (copies || seen.status.Position == ""):
		return linkcheck.Capacity(link.Link, roomAfterDrop(req, seen), copies, check.Forward)
	}
	return nil
}
