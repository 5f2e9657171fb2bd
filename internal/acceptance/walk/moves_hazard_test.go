package walk

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"terraform-provider-postgresql/internal/check"
)

// hazard is a state of one table that keeps its rows from arriving.
type hazard struct {
	name string
	code check.Code
	// publisherSQL or subscriberSQL brings it about, given the table.
	publisherSQL, subscriberSQL string
	suits                       func(m *model, table string) bool
	// publisherSees is set if the publisher's resources can find it alone.
	publisherSees bool
}

func isPlain(_ *model, table string) bool { return slices.Contains(plainTables, table) }

func sendsAllColumns(m *model, table string) bool {
	return isPlain(m, table) && !m.hasColumnList(table)
}

var hazards = []hazard{
	{
		name: "no key on the subscriber", code: check.SubscriberSchemaMismatch,
		subscriberSQL: "ALTER TABLE %s RENAME id TO old; ALTER TABLE %[1]s ADD id int; UPDATE %[1]s SET id = old; ALTER TABLE %[1]s DROP old",
		suits:         func(m *model, table string) bool { return isPlain(m, table) && m.identities[table] != byWholeRow },
	},
	{
		name: "a NOT NULL column on the subscriber", code: check.SubscriberSchemaMismatch, suits: isPlain,
		subscriberSQL: "ALTER TABLE %s ADD needed int NOT NULL DEFAULT 0; ALTER TABLE %[1]s ALTER needed DROP DEFAULT",
	},
	{
		name: "a narrower type on the subscriber", code: check.SubscriberSchemaMismatch, suits: sendsAllColumns,
		subscriberSQL: "ALTER TABLE %s ALTER amount TYPE smallint USING 0",
	},
	{
		name: "a wider type under binary", code: check.SubscriberSchemaMismatch,
		subscriberSQL: "ALTER TABLE %s ALTER amount TYPE bigint",
		suits:         func(m *model, table string) bool { return sendsAllColumns(m, table) && m.binary() },
	},
	{
		name: "a column dropped on the subscriber", code: check.SubscriberSchemaMismatch, suits: sendsAllColumns,
		subscriberSQL: "ALTER TABLE %s DROP note",
	},
	{
		name: "a column added on the publisher", code: check.SubscriberSchemaMismatch, suits: sendsAllColumns,
		publisherSQL: "ALTER TABLE %s ADD unheard_of int",
	},
	{
		name: "a column retyped on the publisher", code: check.SubscriberSchemaMismatch, suits: sendsAllColumns,
		publisherSQL: "ALTER TABLE %s ALTER amount TYPE numeric(12, 2)",
	},
	{
		// The worker looks for a row whose own columns are null, and finds none without an error.
		name: "a default on a keyless subscriber table", code: check.SubscriberSchemaMismatch,
		subscriberSQL: "ALTER TABLE %s ADD own int DEFAULT 1",
		suits:         func(m *model, table string) bool { return table == clicks && m.reachesPublisher() },
	},
	{
		name: "a table that the subscription's owner cannot write", code: check.MissingPrivilege,
		subscriberSQL: "ALTER TABLE %s OWNER TO postgres",
		suits:         func(m *model, table string) bool { return isPlain(m, table) && m.subscription.options["owner"] != "" },
	},
	{
		name: "a revoked SELECT", code: check.MissingPrivilege, suits: isPlain,
		publisherSQL: "REVOKE SELECT ON %s FROM " + replicator,
	},
	{
		name: "row security", code: check.RowSecurityHidesRows, suits: isPlain, publisherSees: true,
		publisherSQL: "ALTER TABLE %s ENABLE ROW LEVEL SECURITY",
	},
}

// hazardKinds brings each hazard about at each of three moments.
func hazardKinds() []kind {
	var all []kind
	for _, h := range hazards {
		all = append(all,
			kind{h.name + ", while streaming", 1, betweenPlanAndApply, outside(h.inFollowedTable)},
			kind{h.name + ", before its table is listed", 1, alone, h.inNewTable},
			kind{h.name + ", before the first apply", 1, alone, h.fromNothing})
	}
	return all
}

func (h hazard) inFollowedTable(m *model, r *rand.Rand) *move {
	return h.in(m, pick(r, where(allTables, m.follows)...))
}

func (h hazard) inNewTable(m *model, r *rand.Rand) *move {
	_, p := pickRead(m, r)
	table := pick(r, m.unfollowed()...)
	if table == "" {
		return nil
	}
	p.tables[table] = member{}
	m.subscription.refreshes++
	drawn := h.in(m, table)
	if drawn == nil || !m.sound() {
		return nil
	}
	drawn.notices = append(drawn.notices, check.SubscriberRefreshNeeded)
	return drawn
}

func (h hazard) fromNothing(m *model, r *rand.Rand) *move {
	m.forgetMigrations()
	drawn := h.inFollowedTable(m, r)
	if drawn != nil {
		drawn.fromNothing = true
	}
	return drawn
}

func (h hazard) in(m *model, table string) *move {
	if !h.suits(m, table) {
		return nil
	}
	drawn := harming(table, risk{codes: []check.Code{h.code}, table: table, spreads: true}, func(w *world) {
		if h.publisherSQL != "" {
			w.onPublisher.Exec(fmt.Sprintf(h.publisherSQL, table))
		} else {
			w.onSubscriber.Exec(fmt.Sprintf(h.subscriberSQL, table))
		}
	}, check.SubscriptionNotRunning)
	drawn.undone, drawn.refusable = true, true
	if !h.publisherSees && !m.reachesPublisher() {
		drawn.nextPlan = true
		drawn.risks = append(drawn.risks, m.stopInTheDark()...)
	}
	return drawn
}
