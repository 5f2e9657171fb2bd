package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// Sequences checks that the subscriber can copy each published sequence. It needs the link's publisher.
func (c Checker) SequenceCopies(link ir.Link) []Finding {
	if count := len(link.Publisher.Sequences); count > 0 && !link.Subscriber.Major.Has(ir.SequenceCopies) {
		return []Finding{{
			Code: SequencesNotCopied, Attribute: AtPublications,
			Problem: fmt.Sprintf("the publisher offers %s, and a subscriber before PostgreSQL %d passes over them", SomeTables(ir.SortedTables(link.Publisher.Sequences)), ir.SequenceCopies.Since),
			Remedy:  advise("Set the subscriber's sequences by other means before it takes writes."),
		}}
	}
	var findings []Finding
	onPublisher, onSubscriber := grantsOn(c.Sides.Sender), grantsOn(c.Sides.Receiver)
	for _, name := range ir.SortedTables(link.Publisher.Sequences) {
		from := link.Publisher.Sequences[name]
		if !from.MayRead {
			login := link.Publisher.Login.Name
			onPublisher.add(fmt.Sprintf("%s lacks SELECT on sequence %s", login, name), sqlgen.GrantOnTable([]ir.Privilege{ir.MaySelect}, name, login), name)
		}
		to, exists := c.Sequences()[name]
		if !exists {
			finding := c.About(SubscriberSchemaMismatch, AtPublications, name, "does not exist as a sequence on the subscriber", Fix{runOnSubscriber, sqlgen.CreateSequence(name, from)})
			finding.Title, finding.Consequence = "lacks sequences that the publisher sends", "The subscription can be neither created nor refreshed without them:"
			findings = append(findings, finding)
			continue
		}
		if to.Definition != from.Definition {
			problem := fmt.Sprintf("is a sequence %s, and the publisher's is %s", to.Definition, from.Definition)
			finding := c.About(SubscriberSchemaMismatch, AtPublications, name, problem, Fix{runOnSubscriber, sqlgen.MatchSequence(name, from)})
			finding.Title, finding.Consequence = "has sequences that differ from the publisher's", sequenceCopyFails
			findings = append(findings, finding)
		}
		onSubscriber.sequenceUpdate(link, name, to)
	}
	for _, finding := range slices.Concat(onPublisher.findings, onSubscriber.findings) {
		finding.Consequence = sequenceCopyFails
		findings = append(findings, finding)
	}
	for i := range findings {
		findings[i].OfSequence = true
	}
	return findings
}

const runOnSubscriber = "On the subscriber, run:"

const sequenceCopyFails = "Their values are not copied, and each attempt counts as an error, which disable_on_error acts on:"

func (g *linkGrants) sequenceUpdate(link ir.Link, name ir.TableName, sequence ir.Sequence) {
	owner, runsAsOwner := link.Subscription.Owner, link.Subscription.Options[ir.RunAsOwner] == ir.On
	switch {
	case runsAsOwner && !sequence.MayUpdate:
		g.add(fmt.Sprintf("%s lacks UPDATE on sequence %s", owner, name), sqlgen.GrantOnTable([]ir.Privilege{ir.MayUpdate}, name, owner), name)
	case !runsAsOwner && !sequence.MayBecomeOwner:
		g.becomeSequenceOwner(link, name, sequence.Owner)
	}
}

// SequencesGoBack finds the sequences that have got further here than on the publisher.
func (c Checker) SequencesGoBack(here, onPublisher ir.SequenceValues) []Finding {
	var findings []Finding
	for _, name := range ir.SortedTables(here) {
		theirs, known := onPublisher[name]
		if known && here[name] != theirs && here[name] > theirs != c.Sequences()[name].Descends {
			findings = append(findings, c.About(SequenceGoesBack, AtPublications, name, fmt.Sprintf("stands at %d on the subscriber, and at %d on the publisher", here[name], theirs),
				Fix{Text: "If the subscriber takes writes of its own, subscribe to publications without all_sequences. Or first move the publisher's sequence on."}))
		}
	}
	return findings
}

// StuckSequences is for a subscription whose rows arrive, and whose sequences do not. checks holds the findings on its link.
func StuckSequences(status ir.Status, checks []Finding) []Finding {
	return uncopiedSequences(SequencesNotCopied, status, checks)
}

func uncopiedSequences(code Code, status ir.Status, checks []Finding) []Finding {
	var findings []Finding
	for _, name := range status.UncopiedSequences() {
		findings = append(findings, AboutTable(code, "", name, "has not got the publisher's value"+errorCount(status.SequenceErrors),
			Fix{Text: "A sequence must exist with the same definition on both sides, and the role in the connection needs SELECT on it. " +
				"The subscriber's log has the error. With publisher or check_publisher set, the plan looks for the cause on both servers."}))
	}
	var causes []Finding
	for _, cause := range checks {
		if cause.OfSequence {
			causes = append(causes, Finding{Code: code, Tables: cause.Tables, Problem: fmt.Sprintf("%s (%s)", cause.Problem, cause.Code), Remedy: cause.Remedy})
		}
	}
	if len(findings) > 0 && len(causes) > 0 {
		return causes
	}
	return findings
}

// LateSequences is for a subscription that is dropped, after which its tables may take writes of their own.
func LateSequences(late []ir.LateSequence) []Finding {
	findings := make([]Finding, len(late))
	for i, sequence := range late {
		problem := fmt.Sprintf("gives %d next, and column %s of %s has got to %d", sequence.Next, sequence.Column, sequence.Table, sequence.Furthest)
		findings[i] = AboutTable(SequenceBehind, "", sequence.Sequence, problem,
			Fix{"Once the last change has arrived, and before the subscriber takes writes, run there:", sqlgen.CatchUpSequence(sequence)})
	}
	return findings
}
