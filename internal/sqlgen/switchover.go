package sqlgen

import (
	"fmt"
	"strconv"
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

// describeOrScript gives a comment in place of the statements that depend on what the apply finds.
func describeOrScript(step diff.Step) string {
	switch s := step.(type) {
	case diff.AwaitStream:
		return fmt.Sprintf("%s; -- Then a wait until subscription %s has passed this mark.", EmitMark, ir.OneLine(s.Subscription.Name))
	case diff.AwaitWriters:
		return "-- A wait for the transactions that write to the tables."
	case diff.CheckAgain:
		return "-- The checks once more, on both sides."
	case diff.PauseWrites:
		return "-- The pause begins. Its function gets a deadline, max_pause from now.\n" + Script([]diff.Step{s})
	case diff.CopySequences:
		return "-- pg_catalog.setval for each sequence, with the other side's last_value and is_called."
	case diff.EndWorkers:
		return EndWorkers(s.Subscription) + ";"
	case diff.PassRows:
		return "-- pg_catalog.setval for each sequence that is behind its column."
	case diff.CopyStagedSlot:
		return fmt.Sprintf("-- pg_catalog.pg_replication_slot_advance of slot %s to the end of the pause.\n%s;", ir.OneLine(s.Staged), strings.Join(CopySlot(s, 0), ";\n"))
	case diff.EndSessions:
		return "-- pg_catalog.pg_terminate_backend for the clients' sessions that began before the switch."
	}
	return Script([]diff.Step{step})
}

// CopySlot makes the stream's slot from the staged one, which stands at the position. Each statement runs alone.
func CopySlot(step diff.CopyStagedSlot, position ir.LSN) []string {
	slot := Literal(string(step.Slot))
	statements := []string{fmt.Sprintf("SELECT pg_catalog.pg_copy_logical_replication_slot(%s, %s, false)", Literal(string(step.Staged)), slot)}
	if step.TwoPhase {
		statements = append(statements, fmt.Sprintf(
			"SELECT pg_catalog.count(*) FROM pg_catalog.pg_logical_slot_peek_binary_changes(%s, %s, 1, 'proto_version', '3', 'publication_names', %s, 'two_phase', 'on')",
			slot, Literal(position.String()), Literal(NameList(step.Publications))))
	}
	return statements
}

// AllWorkers asks for the pids of all of a subscription's workers, whether they apply changes or copy tables.
func AllWorkers(subscription ir.Name) string {
	return "SELECT pid FROM pg_catalog.pg_stat_subscription WHERE pid IS NOT NULL AND subid = " + subscriptionOID(subscription)
}

// OneWorker is AllWorkers for the worker with this pid.
func OneWorker(subscription ir.Name, pid int) string {
	return AllWorkers(subscription) + " AND pid = " + strconv.Itoa(pid)
}
