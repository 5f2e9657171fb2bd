package walk

import (
	"fmt"
	"math/rand/v2"

	"terraform-provider-postgresql/internal/check"
)

var driftKinds = []kind{
	{"disable by hand", 2, alone, func(m *model, _ *rand.Rand) *move {
		return &move{act: func(w *world) { w.onSubscriber.Exec("ALTER SUBSCRIPTION " + m.subscription.name + " DISABLE") }}
	}},
	{"lose a managed slot", 2, betweenPlanAndApply, outside(func(m *model, _ *rand.Rand) *move {
		if m.subscription.slot == "" {
			return nil
		}
		return &move{risks: []risk{riskToAll(check.SlotLost)}, act: loseSlot}
	})},
	{"lose the subscription's own slot", 2, betweenPlanAndApply, outside(func(m *model, _ *rand.Rand) *move {
		if m.subscription.slot != "" {
			return nil
		}
		return &move{risks: append(m.stopInTheDark(), riskToAll(check.SlotLost)), act: loseSlot}
	})},
	{"drop the subscription by hand", 1, betweenPlanAndApply, outside(func(m *model, _ *rand.Rand) *move {
		return &move{
			risks:   []risk{riskToAll(check.ChangesMissed)},
			notices: []check.Code{check.CopyIntoFilledTable, check.SlotLost},
			act:     func(w *world) { w.onSubscriber.Exec("DROP SUBSCRIPTION " + m.subscription.name) },
		}
	})},
	{"drop a publication by hand", 1, betweenPlanAndApply, outside(func(m *model, r *rand.Rand) *move {
		label, p := pickRead(m, r)
		return &move{
			story: label, risks: []risk{riskToAll(check.ChangesMissed)}, notices: []check.Code{check.UndeclaredPublication},
			act: func(w *world) { w.onPublisher.Exec("DROP PUBLICATION " + p.name) },
		}
	})},
	{"unlist a table by hand", 1, betweenPlanAndApply, outside(func(m *model, r *rand.Rand) *move {
		_, p := pickRead(m, r)
		table := pick(r, p.listed()...)
		return harming(table, risk{codes: []check.Code{check.ChangesMissed}, table: table}, func(w *world) {
			w.onPublisher.Exec(fmt.Sprintf("ALTER PUBLICATION %s DROP TABLE %s", p.name, table))
		}, check.SubscriberRefreshNeeded, check.CopyIntoFilledTable, check.SendsMore)
	})},
	{"stop publishing updates by hand", 1, betweenPlanAndApply, outside(func(m *model, r *rand.Rand) *move {
		label, p := pickRead(m, r)
		return &move{
			story: label, risks: []risk{riskToAll(check.ChangesMissed)}, notices: []check.Code{check.SendsMore},
			act: func(w *world) { w.onPublisher.Exec("ALTER PUBLICATION " + p.name + " SET (publish = 'insert')") },
		}
	})},
}

func loseSlot(w *world) { w.dropSlot(w.onSubscriber.Value("SELECT subslotname FROM pg_subscription")) }

// outside is harm that is done in SQL, which the next plan must report.
func outside(draw func(*model, *rand.Rand) *move) func(*model, *rand.Rand) *move {
	return func(m *model, r *rand.Rand) *move {
		drawn := draw(m, r)
		if drawn != nil {
			drawn.noApply, drawn.nextPlan, drawn.undone = true, true, true
			drawn.notices = append(drawn.notices, check.SubscriptionNotRunning)
		}
		return drawn
	}
}

// harming gives nil if no table was found to harm.
func harming(table string, harm risk, act func(*world), notices ...check.Code) *move {
	if table == "" {
		return nil
	}
	return &move{story: table, tables: []string{table}, risks: []risk{harm}, act: act, notices: notices}
}

// stopInTheDark is for a cause that shows only to one who looks at both servers. With no publisher in reach, all that
// can be demanded is that the next plan says that the subscription has stopped. In reach, that is not enough.
func (m *model) stopInTheDark() []risk {
	if m.reachesPublisher() {
		return nil
	}
	return []risk{riskToAll(check.SubscriptionNotRunning)}
}
