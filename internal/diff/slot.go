package diff

import "terraform-provider-postgresql/internal/ir"

// The steps that change a slot. None can be rolled back.
type (
	// CreateSlot creates a logical replication slot.
	CreateSlot struct {
		isStep
		Slot *ir.Slot
	}
	// DropSlot drops a replication slot.
	DropSlot struct {
		isStep
		Slot ir.Name
	}
	// AdvanceSlot advances an inactive slot past changes that need not be sent again.
	AdvanceSlot struct {
		isStep
		Slot     ir.Name
		Position string
	}
	// SetSlotOption sets one option of an inactive slot.
	SetSlotOption struct {
		isStep
		Slot   ir.Name
		Option ir.Option
		Value  ir.Setting
	}
)

// Slot returns the steps from live to desired, either of which may be nil. The two have the same name and plugin.
func Slot(live, desired *ir.Slot) []Step {
	switch {
	case live == nil && desired == nil:
		return nil
	case live == nil:
		return []Step{CreateSlot{Slot: desired}}
	case desired == nil:
		return []Step{DropSlot{Slot: live.Name}}
	}
	var steps []Step
	for _, option := range ir.SortedOptions(desired.Options) {
		if value := desired.Options[option]; value != live.Options[option] {
			steps = append(steps, SetSlotOption{Slot: live.Name, Option: option, Value: value})
		}
	}
	return steps
}
