package switchover

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// Pending words the steps that put a pair in order, for the state to show as drift.
func Pending(steps []diff.SideStep) []string {
	var lines []string
	for _, step := range steps {
		switch step.Step.(type) {
		case diff.ShareOwnSchema, diff.AwaitStream, diff.SetSlot:
		default:
			lines = append(lines, fmt.Sprintf("%s: %s", step.On, DescribeStep(step.Step)))
		}
	}
	return slices.Compact(lines)
}

// DescribeStep words a step of a switchover.
func DescribeStep(step diff.Step) string {
	switch s := step.(type) {
	case diff.SetGate:
		if s.Upgrade {
			return fmt.Sprintf("upgrade the fence's function (%s)", s.Record.Gate)
		}
		return fmt.Sprintf("write the fence's function (%s)", s.Record.Gate)
	case diff.SetEventTrigger:
		if s.Upgrade {
			return "upgrade the event trigger for new tables"
		}
		return "install the event trigger for new tables"
	case diff.FenceTables:
		tables := s.Tables[0].String()
		if len(s.Tables) > 1 {
			tables += fmt.Sprintf(" and %d more", len(s.Tables)-1)
		}
		if s.Remove {
			return "take the fence off " + tables
		}
		return "put the fence on " + tables
	case diff.SetEnabled:
		if s.Enabled {
			return "enable subscription " + string(s.Subscription)
		}
		return "disable subscription " + string(s.Subscription)
	case diff.DropSlot:
		return "drop slot " + string(s.Slot)
	case diff.DropSubscription, diff.DropPublication:
		return "drop its part of the reverse stream"
	case diff.CreateSlot:
		return "create slot " + string(s.Slot.Name)
	case diff.ShareOwnSchema, diff.DropOwnSchema:
		return "create or drop schema " + string(ir.OwnSchema)
	case diff.DropEventTrigger, diff.DropGate:
		return "drop the fence's functions"
	case diff.SetSlot:
		return "set the slot of subscription " + string(s.Subscription)
	case diff.AwaitStream:
		return "wait for the other side to catch up"
	case diff.AwaitWriters:
		return "wait for write transactions"
	case diff.EndWorkers:
		return "end the subscription's workers"
	case diff.AwaitWorkers:
		return "wait for the subscription's workers to stop"
	case diff.CopySequences:
		return "copy the sequences"
	case diff.CopyStagedSlot:
		return "create slot " + string(s.Slot)
	case diff.CheckAgain:
		return "check both sides again"
	case diff.PauseWrites:
		return "pause writes"
	case diff.EndSessions:
		return "end the clients' earlier sessions"
	case diff.PassRows:
		return "move the sequences past the rows"
	case diff.OpenAlone:
		return "open the fence"
	case diff.SetOption:
		return "set " + string(s.Option) + " of subscription " + string(s.Subscription)
	}
	return "bring its part of the reverse stream up to date"
}
