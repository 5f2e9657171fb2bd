package walk

import (
	"fmt"
	"math/rand/v2"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// subscribingKinds are the only ones that suit a model without a subscription.
var subscribingKinds = []string{"subscribe", "subscribe a filled table"}

var subscriptionKinds = []kind{
	{"set an option", 8, together, setOption},
	{"refresh", 3, together, func(m *model, _ *rand.Rand) *move {
		m.subscription.refreshes++
		return &move{}
	}},
	{"rename the subscription", 1, together, func(m *model, _ *rand.Rand) *move {
		m.subscription.name = m.newName("copy")
		return &move{}
	}},
	{"take on a new publication", 7, together, func(m *model, r *rand.Rand) *move {
		table := pick(r, m.unfollowed()...)
		if table == "" {
			return nil
		}
		return takeOn(m, m.addPublication(table))
	}},
	{"take on an unread publication", 5, together, func(m *model, r *rand.Rand) *move {
		label := pick(r, m.labels()...)
		if m.reads(label) {
			return nil
		}
		return takeOn(m, label)
	}},
	{"take on a publication that widens a filter", 2, underLag, func(m *model, r *rand.Rand) *move {
		table := pick(r, where(allTables, m.follows)...)
		drawn := takeOn(m, m.addPublication(table))
		if !drawn.risksTable(table) {
			return nil
		}
		return drawn
	}},
	{"switch to a copy of a publication", 5, together, func(m *model, r *rand.Rand) *move {
		old, p := pickRead(m, r)
		label := m.newName("feed")
		m.publications[label] = p.clone()
		m.publications[label].name = label
		m.subscription.publications = without(m.subscription.publications, old)
		m.subscription.publications = append(m.subscription.publications, label)
		return repointing(m, old+" to "+label)
	}},
	{"let go of a publication", 6, together, letGo},
	{"mistype a publication", 1, underLag, func(m *model, r *rand.Rand) *move {
		label, _ := pickRead(m, r)
		m.subscription.publications = append(without(m.subscription.publications, label), "typo")
		return &move{
			story: label, undone: true, refusable: true,
			risks: []risk{riskToAll(check.UndeclaredPublication)}, notices: []check.Code{check.ChangesMissed},
		}
	}},
	{"replace the subscription", 2, alone, func(*model, *rand.Rand) *move {
		return &move{
			replace: subscriptionAddress, refusable: true, undone: true,
			risks: []risk{riskToAll(check.CopyIntoFilledTable)}, notices: []check.Code{check.SubscriptionDropped, check.SlotRetainsWAL},
		}
	}},
	{"destroy the subscription", 4, underLag, func(m *model, _ *rand.Rand) *move {
		drawn := &move{story: "drained", holdsWriter: true, notices: []check.Code{check.SubscriptionDropped}}
		if !m.subscription.drain {
			drawn.story, drawn.risks = "not drained", []risk{riskToAll(check.SubscriptionDropped)}
		}
		if len(m.slots) > 0 {
			drawn.notices = append(drawn.notices, check.SlotDropped, check.SlotRetainsWAL)
		}
		m.subscription, m.slots = nil, nil
		return drawn
	}},
	{"subscribe", 3, alone, func(m *model, r *rand.Rand) *move {
		m.subscribe(r, where(m.labels(), func(string) bool { return r.IntN(4) > 0 })...)
		return &move{story: fmt.Sprint(m.subscription.publications)}
	}},
	{"subscribe a filled table", 1, alone, func(m *model, r *rand.Rand) *move {
		m.subscribe(r, m.labels()...)
		table := pick(r, where(allTables, m.follows)...)
		return &move{story: table, act: fill(table), risks: []risk{{codes: []check.Code{check.CopyIntoFilledTable}, table: table}}}
	}},
}

func (m *model) subscribe(r *rand.Rand, labels ...string) {
	s := &subscription{name: m.newName("copy"), publications: labels, options: map[string]string{}}
	s.drain = r.IntN(3) > 0 && m.mode == withPublisher
	if r.IntN(3) == 0 {
		s.slot = m.addSlot()
	}
	if r.IntN(2) == 0 && m.subscriberMajor >= 16 {
		s.options["owner"] = tfcli.Quote(applier)
	}
	if r.IntN(4) == 0 {
		s.options["binary"] = "true"
	}
	m.subscription = s
}

func setOption(m *model, r *rand.Rand) *move {
	type option struct {
		name, value string
		since       int
	}
	s := m.subscription
	if m.mode == withPublisher && r.IntN(6) == 0 {
		s.drain = !s.drain
		return &move{story: fmt.Sprint("drain = ", s.drain)}
	}
	o := pick(r,
		option{"binary", pick(r, "true", "false"), 14},
		option{"streaming", pick(r, `"on"`, `"off"`), 14},
		option{"synchronous_commit", pick(r, `"local"`, `"off"`), 14},
		option{"password_wo_version", pick(r, "1", "2", "3"), 14},
		option{"disable_on_error", pick(r, "true", "false"), 15},
		option{"run_as_owner", pick(r, "true", "false"), 16},
		option{"origin", pick(r, `"any"`, `"none"`), 16},
	)
	if m.subscriberMajor < o.since || s.options[o.name] == o.value {
		return nil
	}
	s.options[o.name] = o.value
	return &move{story: o.name + " = " + o.value}
}

// repointing has the subscription read a publication or slot that may be younger than its position. With the
// publisher in reach that can be made safe, so nothing excuses a loss.
func repointing(m *model, story string) *move {
	drawn := &move{story: story, repoints: true}
	if !m.reachesPublisher() {
		drawn.risks = []risk{riskToAll(check.ChangesMissed)}
	}
	return drawn
}

func takeOn(m *model, label string) *move {
	before := m.clone()
	m.subscription.publications = append(m.subscription.publications, label)
	drawn := repointing(m, fmt.Sprint(label, " of ", m.publications[label].listed()))
	for _, table := range where(allTables, before.follows) {
		if m.promise(table).exceeds(before.promise(table)) {
			// No refresh copies the rows that the filter held back.
			drawn.risks = append(drawn.risks, risk{codes: []check.Code{check.SendsMore, check.ChangesMissed}, table: table})
		}
	}
	return drawn
}

func (drawn *move) risksTable(table string) bool {
	return len(where(drawn.risks, func(r risk) bool { return r.table == table })) > 0
}

// letGo is the user's own word that a publication's rows are no longer wanted.
func letGo(m *model, r *rand.Rand) *move {
	before := m.clone()
	label, _ := pickRead(m, r)
	m.subscription.publications = without(m.subscription.publications, label)
	drawn := &move{story: label, repoints: true, letsGo: changedTables(before, m)}
	if len(where(drawn.letsGo, m.follows)) > 0 {
		return nil
	}
	return drawn
}
