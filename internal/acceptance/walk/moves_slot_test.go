package walk

import (
	"math/rand/v2"

	"terraform-provider-postgresql/internal/check"
)

var slotKinds = []kind{
	{"switch to a new slot", 5, together, func(m *model, _ *rand.Rand) *move {
		m.subscription.slot = m.addSlot()
		return switchingSlot(m)
	}},
	{"switch to a spare slot", 2, underLag, func(m *model, r *rand.Rand) *move {
		m.subscription.slot = pick(r, m.spareSlots()...)
		if m.subscription.slot == "" {
			return nil
		}
		return switchingSlot(m)
	}},
	{"create a spare slot", 1, underLag, func(m *model, _ *rand.Rand) *move { return &move{story: m.addSlot()} }},
	{"destroy a spare slot", 10, underLag, func(m *model, r *rand.Rand) *move {
		slot := pick(r, m.spareSlots()...)
		if slot == "" {
			return nil
		}
		m.slots = without(m.slots, slot)
		return &move{story: slot, notices: []check.Code{check.SlotDropped}}
	}},
	{"replace the slot in use", 1, alone, func(m *model, _ *rand.Rand) *move {
		if m.subscription.slot == "" {
			return nil
		}
		return &move{replace: slotAddress(m.subscription.slot), mayFail: true, risks: []risk{riskToAll(check.SlotDropped)}}
	}},
}

func (m *model) addSlot() string {
	name := m.newName("slot")
	m.slots = append(m.slots, name)
	return name
}

func switchingSlot(m *model) *move {
	drawn := repointing(m, m.subscription.slot)
	drawn.notices = []check.Code{check.SlotRetainsWAL}
	// The plan says what the old slot still holds, though an apply with the publisher in reach waits for it.
	drawn.noticesIfDelayed = []check.Code{check.ChangesMissed}
	return drawn
}
