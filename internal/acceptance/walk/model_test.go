package walk

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// mode is how the subscription's resource reaches the publisher.
type mode string

const (
	withPublisher      mode = "publisher"
	withCheckPublisher mode = "check_publisher"
	withNeither        mode = "neither"
)

var modes = []mode{withPublisher, withCheckPublisher, withNeither}

// The tables of both sides.
const (
	orders    = "shop.orders"
	customers = "shop.customers"
	items     = "public.items"
	reviews   = "public.reviews"
	payments  = "shop.payments" // Partitioned.
	clicks    = "public.clicks" // Keyless.
)

var (
	plainTables = []string{orders, customers, items, reviews}
	allTables   = []string{orders, customers, items, reviews, payments, clicks}
	baseColumns = []string{"id", "code", "note", "amount"}
)

// identity is a replica identity. Those that are not modes name an index by its columns.
type identity string

const (
	unmanaged   identity = ""
	byKey       identity = "default"
	byWholeRow  identity = "full"
	byNothing   identity = "nothing"
	byIDAndCode identity = "id_code"
	byCode      identity = "code"
)

// member is a listed table.
type member struct {
	// modulus stands for the row filter "id % modulus = 0", and is zero without one.
	modulus int
	columns []string
}

type publication struct {
	name                                    string
	tables                                  map[string]member
	shopSchema, all, viaRoot, withoutUpdate bool
	// except holds the tables that all leaves out.
	except []string
	// follows is the label of a publication that Terraform must change first.
	follows string
}

type subscription struct {
	name string
	// publications holds labels. One that no publication has is written as a bare name.
	publications  []string
	paused, drain bool
	// slot is a managed slot, or empty for the subscription's own.
	slot      string
	refreshes int
	// options holds further arguments, as HCL.
	options map[string]string
}

// model is all that the test knows: the configuration, and the migrations since the last rebuild.
type model struct {
	mode                            mode
	publisherMajor, subscriberMajor int

	publications map[string]*publication
	identities   map[string]identity
	subscription *subscription
	slots        []string

	addedColumns    map[string][]string
	addedPartitions int
	typesDiffer     bool

	lastName int
}

func (m *model) clone() *model {
	c := *m
	c.publications = map[string]*publication{}
	for label, p := range m.publications {
		c.publications[label] = p.clone()
	}
	if m.subscription != nil {
		s := *m.subscription
		s.publications, s.options = slices.Clone(s.publications), maps.Clone(s.options)
		c.subscription = &s
	}
	c.identities, c.slots, c.addedColumns = maps.Clone(m.identities), slices.Clone(m.slots), maps.Clone(m.addedColumns)
	return &c
}

func (p *publication) clone() *publication {
	c := *p
	c.tables, c.follows = maps.Clone(p.tables), ""
	return &c
}

func (m *model) forgetMigrations() {
	m.addedColumns, m.addedPartitions, m.typesDiffer = map[string][]string{}, 0, false
}

func (m *model) newName(prefix string) string {
	m.lastName++
	return fmt.Sprintf("%s_%d", prefix, m.lastName)
}

func (m *model) labels() []string { return slices.Sorted(maps.Keys(m.publications)) }

func (m *model) reads(label string) bool {
	return m.subscription != nil && slices.Contains(m.subscription.publications, label)
}

func (m *model) reachesPublisher() bool { return m.mode != withNeither }

func (m *model) binary() bool {
	return m.subscription != nil && m.subscription.options["binary"] == "true"
}

// spareSlots are idle, so the publisher must take them for consumers of every publication.
func (m *model) spareSlots() []string {
	return where(m.slots, func(slot string) bool { return m.subscription == nil || slot != m.subscription.slot })
}

func (p *publication) listed() []string { return slices.Sorted(maps.Keys(p.tables)) }

func (p *publication) lists(table string) bool {
	_, listed := p.tables[table]
	return listed
}

// sweeps tells whether the table is published without being listed.
func (p *publication) sweeps(table string) bool {
	return p.all && !slices.Contains(p.except, table) || p.shopSchema && strings.HasPrefix(table, "shop.")
}

func (p *publication) covers(table string) bool { return p.lists(table) || p.sweeps(table) }

// covering gives the labels of the table's publications, read or not.
func (m *model) covering(table string) []string {
	return where(m.labels(), func(label string) bool { return m.publications[label].covers(table) })
}

func (m *model) hasColumnList(table string) bool {
	return slices.ContainsFunc(m.covering(table), func(label string) bool { return m.publications[label].tables[table].columns != nil })
}

// sound tells whether the servers take the configuration, and it would be healthy if it were made from nothing.
func (m *model) sound() bool {
	for _, p := range m.publications {
		if p.shopSchema && m.publisherMajor < 15 || p.all && len(p.tables) > 0 {
			return false
		}
		for table, listed := range p.tables {
			restricted := listed.modulus != 0 || listed.columns != nil
			if p.sweeps(table) || restricted && (m.publisherMajor < 15 || table == payments) {
				return false
			}
			if listed.columns != nil && (p.shopSchema || m.identities[table] == byWholeRow) {
				return false
			}
		}
	}
	for _, table := range allTables {
		labels := m.covering(table)
		for _, label := range labels {
			first, other := m.publications[labels[0]], m.publications[label]
			if !slices.Equal(first.tables[table].columns, other.tables[table].columns) || table == payments && first.viaRoot != other.viaRoot {
				return false
			}
			// A subscription that would read a table both with and without a filter is refused.
			if m.reads(label) && other.tables[table].modulus == 0 && m.filtersSomewhere(table) {
				return false
			}
		}
	}
	if m.subscription != nil && len(m.promises()) == 0 {
		return false
	}
	return len(m.publications) <= 4 && len(m.slots) <= 2 && (!m.binary() || !m.typesDiffer)
}

// filtersSomewhere tells whether a publication that the subscription reads has a filter on the table.
func (m *model) filtersSomewhere(table string) bool {
	return slices.ContainsFunc(m.covering(table), func(label string) bool { return m.reads(label) && m.publications[label].tables[table].modulus != 0 })
}

func where[T any](values []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(values), func(value T) bool { return !keep(value) })
}

func without(values []string, unwanted string) []string {
	return where(values, func(value string) bool { return value != unwanted })
}
