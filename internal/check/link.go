package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"

	"terraform-provider-postgresql/internal/ir"
)

// The arguments by which Terraform reaches a subscription's publisher.
const (
	AtCheckPublisher Attribute = "check_publisher"
	AtPublisher      Attribute = "publisher"
)

// Unreachable warns that the publisher could not be asked by the argument.
func Unreachable(argument Attribute, cause error) Finding {
	remedy := "Check its entry in the provider's publishers, and that the server can be reached from where Terraform runs."
	if argument == AtCheckPublisher {
		remedy = "conninfo is written for the subscriber. If the publisher cannot be reached that way from where Terraform runs, " +
			"give the provider an entry in publishers and set publisher in place of check_publisher."
	}
	return Finding{Code: PublisherUnreachable, Attribute: argument, Problem: cause.Error(), Remedy: advise(remedy)}
}

// OnStandby is for a subscription that is read from a standby, which has its catalog row and runs no worker.
func OnStandby() Finding {
	return Finding{
		Code: ServerReadOnly, Title: "is on a standby", Consequence: "A subscription runs only on the primary, so this plan cannot tell whether its rows arrive:",
		Problem: "the server is a standby", Remedy: advise("Point the provider at the primary."),
	}
}

// WrongPublisher checks that the server that was asked can be the one that sends the rows. If it is not, nothing else
// that it said counts.
func WrongPublisher(link ir.Link, needsSlot bool) []Finding {
	publisher := link.Publisher
	if database := ir.Name(link.Subscription.Connection["dbname"]); database != "" && database != publisher.Server.Database && database != publisher.LoginDatabase {
		return Mismatch(fmt.Sprintf("conninfo names database %s, and the publisher's entry leads to %s", database, publisher.Server.Database))
	}
	var problem string
	switch {
	case !publisher.Capacity.Standby:
		return nil
	case !publisher.Server.Major.Has(ir.StandbyDecoding):
		problem = fmt.Sprintf("the publisher is a standby, which cannot send changes before PostgreSQL %d", ir.StandbyDecoding.Since)
	case publisher.Slot != nil && publisher.Slot.Synced:
		problem = fmt.Sprintf("the publisher is a standby, whose copy of slot %s cannot be read until it is promoted", publisher.Slot.Name)
	case publisher.Slot == nil && needsSlot:
		problem = fmt.Sprintf("the publisher is a standby, and has no slot %s", link.Subscription.Slot)
	default:
		return nil
	}
	return []Finding{{
		Code: PublisherMismatch, Title: "has a publisher that is not the primary", Problem: problem,
		Consequence: "Either no row arrives, or the checks judge another server than the one that sends them:",
		Remedy:      advise("Point conninfo, and any entry in the provider's publishers, at the primary."),
	}}
}

// Mismatch is for a publisher argument that leads elsewhere than conninfo does.
func Mismatch(problem string) []Finding {
	return []Finding{{
		Code: PublisherMismatch, Problem: problem,
		Remedy: advise("Correct conninfo, or the way that Terraform reaches the publisher, so that both lead to one database of one server."),
	}}
}

// Feeds reports whether the slot, which may be nil, can be what a worker that had reached the position reads.
func Feeds(slot *ir.SlotStatus, position string) bool {
	return slot != nil && slot.PID != 0 && ir.ParseLSN(position) <= slot.EndOfWAL()
}

// UnusableSlot checks that conninfo leads to a slot that the subscription can read.
func UnusableSlot(link ir.Link) []Finding {
	name, slot := link.Subscription.Slot, link.Publisher.Slot
	finding := Finding{
		Code: SlotLost, Attribute: AtSlotName, Object: name, Title: "cannot read its slot", Consequence: "No change can arrive:",
		Remedy: advise("Correct conninfo or slot_name, so that they lead to a pgoutput slot of the published database."),
	}
	switch {
	case slot == nil:
		finding.Title, finding.Consequence = "", ""
		finding.Problem = fmt.Sprintf("slot %s does not exist on the publisher", name)
		finding.Remedy = advise("If the slot is new, create it first, and check that conninfo leads to its server. If the subscription has read it before, " +
			"set keep_slot = true, apply, empty its tables and replace it (terraform apply -replace=...), or create the slot again.")
		finding.Remedy = append(finding.Remedy, copyFromNewSlot)
	case slot.Database == "":
		finding.Problem = fmt.Sprintf("slot %s is a physical slot", name)
	case slot.Database != link.Publisher.Server.Database:
		finding.Problem = fmt.Sprintf("slot %s belongs to database %s, and conninfo leads to %s", name, slot.Database, link.Publisher.Server.Database)
	case slot.Plugin != ir.OutputPlugin:
		finding.Problem = fmt.Sprintf("slot %s has the plugin %s", name, slot.Plugin)
	default:
		return nil
	}
	return []Finding{finding}
}

// PublisherWALLevel checks that the publisher can stream at all.
func PublisherWALLevel(publisher *ir.Publisher) []Finding {
	findings := WALLevel(publisher.Server)
	for i := range findings {
		findings[i].Title, findings[i].Consequence = "has a publisher whose wal_level is not logical", "Nothing can be streamed:"
		findings[i].FailsCreate = true
	}
	return findings
}

// Mistyped returns those of the missing names that look like a slip for an existing one: another case or separator, a
// letter too many or too few, or two that are swapped. A run would well create feed2 beside feed, or eu_feed beside au_feed.
func Mistyped(missing, existing ir.Names) ir.Names {
	return slices.DeleteFunc(slices.Clone(missing), func(name ir.Name) bool {
		return !slices.ContainsFunc(existing, func(candidate ir.Name) bool { return isSlip(plainName(name), plainName(candidate)) })
	})
}

func plainName(name ir.Name) []rune {
	return []rune(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(name))), "-", "_"))
}

func digitsOf(name string) string {
	return string(slices.DeleteFunc([]rune(name), func(r rune) bool { return !unicode.IsDigit(r) }))
}

func isSlip(typed, meant []rune) bool {
	if len(typed) == 0 || digitsOf(string(typed)) != digitsOf(string(meant)) {
		return false
	}
	distance := levenshtein.Distance(string(typed), string(meant), nil)
	sameLetters := slices.Equal(slices.Sorted(slices.Values(typed)), slices.Sorted(slices.Values(meant)))
	return distance == 1 && len(typed) != len(meant) || distance <= 2 && sameLetters
}

// SlotBeforePublication is for a slot that has met, or will meet, a write from before a publication existed.
func SlotBeforePublication(slot ir.Name, refusal string) Finding {
	return Finding{
		Code: UndeclaredPublication, Attribute: AtSlotName, Title: "reads a slot that is older than its publication",
		Consequence: "Before PostgreSQL 18, a slot cannot get past a write that was made while the publication did not exist:",
		Problem:     fmt.Sprintf("slot %s holds such a write: %s", slot, refusal),
		Remedy:      []Fix{copyAgain("Go back to the publications that existed then, if there were any, until it has caught up. Otherwise use a new slot, and copy each table again", anyTable)},
	}
}

// RefreshDue reports whether a refresh would change the subscribed tables or sequences and succeed, and which tables it
// would add. With a publication missing it would only unsubscribe that one's tables.
func (c Checker) RefreshDue(link ir.Link, status ir.Status) (due bool, added []ir.TableName) {
	added, removed := tableChanges(link.Publisher, status)
	sequences := ir.SortedTables(link.SentSequences())
	lacking := slices.ContainsFunc(added, func(name ir.TableName) bool { return c.Tables().Get(name) == nil })
	lacksSequence := slices.ContainsFunc(sequences, func(name ir.TableName) bool { return c.Sequences()[name] == ir.Sequence{} })
	possible := !lacking && !lacksSequence && len(link.Subscription.Publications.Without(link.Publisher.Publications)) == 0
	differs := len(added)+len(removed) > 0 || !slices.Equal(sequences, ir.SortedTables(status.Sequences))
	return possible && differs, added
}

// tableChanges compares the subscribed tables with the published ones.
func tableChanges(publisher *ir.Publisher, status ir.Status) (added, removed []ir.TableName) {
	added = slices.DeleteFunc(ir.SortedTables(publisher.Tables), func(name ir.TableName) bool {
		_, subscribed := status.Copied[name]
		return subscribed || publisher.Covered[name]
	})
	removed = slices.DeleteFunc(ir.SortedTables(status.Copied), func(name ir.TableName) bool {
		_, published := publisher.Tables[name]
		return published
	})
	return added, removed
}

// SlotNotBehindConnInfo is for a server that accepts the subscription's login, and then sends it nothing.
func SlotNotBehindConnInfo(slot ir.Name) Finding {
	return Finding{
		Code: SlotLost, Title: "has a conninfo that does not lead to its slot",
		Problem: fmt.Sprintf("the new conninfo connects, but no worker can read slot %s there", slot),
		Remedy:  advise("A slot belongs to one database of one server. Correct host, port and dbname. To set it all the same, also set enabled = false."),
	}
}

// Unsubscribed is for published tables that a subscription has not taken on.
func Unsubscribed(tables []ir.TableName) []Finding {
	findings := make([]Finding, len(tables))
	for i, table := range tables {
		findings[i] = AboutTable(SubscriberRefreshNeeded, "", table, "is published and not subscribed",
			Fix{Text: "Apply the subscription's resource with publisher set, or change its refresh_triggers."})
		findings[i].Title, findings[i].Consequence = "needs a refresh", "Nothing arrives in these tables:"
	}
	return findings
}
