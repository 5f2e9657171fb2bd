package sqlgen

import (
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// SideScript is Script for steps on two servers.
func SideScript(steps []diff.SideStep) string {
	var lines []string
	var side ir.Side
	for _, step := range steps {
		if step.On != side {
			side = step.On
			lines = append(lines, fmt.Sprintf("-- On the %s:", side))
		}
		lines = append(lines, describeOrScript(step.Step))
	}
	return strings.Join(lines, "\n")
}

// describeOrScript words the steps whose statements depend on what the apply finds.
func describeOrScript(step diff.Step) string {
	switch s := step.(type) {
	case diff.AwaitStream:
		return fmt.Sprintf("%s; -- Then a wait until slot %s has passed this mark.", EmitMark, ir.OneLine(s.Subscription.Slot))
	case diff.AwaitWriters:
		return "-- A wait for the transactions that write to the tables."
	case diff.CopyCounters:
		return "-- pg_catalog.setval for each sequence, with the other side's last_value and is_called."
	case diff.SkipEchoes:
		return fmt.Sprintf("%s; -- Then pg_catalog.pg_replication_slot_advance of slot %s past this mark.", EmitMark, ir.OneLine(s.Slot))
	}
	return Script([]diff.Step{step})
}

// AllWorkers asks for the pids of all of a subscription's workers, whether they apply changes or copy tables.
func AllWorkers(subscription ir.Name) string {
	return "SELECT pid FROM pg_catalog.pg_stat_subscription WHERE pid IS NOT NULL AND subid = " + subscriptionOID(subscription)
}

// ReadCounters asks where sequences stand. Each row starts with the sequence's place in the list. pg_sequences has no
// value for one that was restarted or has not been used.
func ReadCounters(names []ir.TableName) string {
	selects := make([]string, len(names))
	for i, name := range names {
		selects[i] = fmt.Sprintf("SELECT %d, last_value, is_called FROM %s", i, Table(name))
	}
	return strings.Join(selects, " UNION ALL ")
}

// SetCounters takes the quoted names of sequences, and the last_value and is_called of each.
const SetCounters = "SELECT pg_catalog.count(pg_catalog.setval(name, last, called)) FROM unnest($1::regclass[], $2::int8[], $3::bool[]) s(name, last, called)"

// DiscardCache makes every session forget the values of a sequence that it has taken in advance, as setval does not.
func DiscardCache(name ir.TableName, at int64) string {
	return fmt.Sprintf("ALTER SEQUENCE %s RESTART WITH %d", Table(name), at)
}

// GrantOnSequence gives a role one privilege on a sequence.
func GrantOnSequence(privilege ir.Privilege, name ir.TableName, role ir.Name) string {
	return fmt.Sprintf("GRANT %s ON SEQUENCE %s TO %s;", privilege, Table(name), Ident(role))
}
