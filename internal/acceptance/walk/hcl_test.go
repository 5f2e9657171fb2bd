package walk

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	subscriptionAddress = "postgresql_subscription.it"
	twinAddress         = "postgresql_subscription.twin"
	// newLabelSuffix ends the label of a resource that has got a new one.
	newLabelSuffix = "_anew"
)

func publicationAddress(label string) string { return "postgresql_publication." + label }
func slotAddress(name string) string         { return "postgresql_replication_slot." + name }
func identityAddress(table string) string    { return "postgresql_replica_identity." + bareName(table) }

func bareName(table string) string {
	_, name, _ := strings.Cut(table, ".")
	return name
}

// providersHCL gives both providers the waivers. The entry of publishers is there if the mode or a remedy needs it.
func (w *world) providersHCL() string {
	waive := "waive = " + tfcli.List(w.edits.waivers...)
	subscriberArguments := []string{waive}
	if w.model.mode == withPublisher || w.edits.namesPublisher {
		subscriberArguments = append(subscriberArguments, publishersHCL(w.publisher.Endpoint()))
	}
	return tfcli.ProviderBlock("postgresql", w.publisher.Endpoint(), `alias = "publisher"`, waive) +
		tfcli.ProviderBlock("postgresql", w.subscriber.Endpoint(), subscriberArguments...)
}

func publishersHCL(e pgtest.Endpoint) string {
	return fmt.Sprintf(`publishers = { source = { host = %q, port = %d, database = %q, username = %q, password = %q, sslmode = "disable" } }`,
		e.Host, e.Port, e.Database, e.User, e.Password)
}

func (w *world) resourcesHCL(m *model) string {
	var blocks, beforePublications []string
	for _, table := range where(allTables, func(table string) bool { return m.identities[table] != unmanaged }) {
		blocks = append(blocks, identityHCL(table, m.identities[table]))
		beforePublications = append(beforePublications, identityAddress(table))
	}
	if m.odd.slotFirst {
		beforePublications = append(beforePublications, slotAddress(m.subscription.slot))
	}
	for _, label := range m.labels() {
		blocks = append(blocks, publicationHCL(label, m.publications[label], beforePublications))
	}
	for _, slot := range m.slots {
		blocks = append(blocks, slotHCL(m, slot))
	}
	if m.subscription != nil {
		blocks = append(blocks, w.subscriptionHCL(subscriptionAddress, m, *m.subscription))
	}
	if m.odd.twin {
		twin := *m.subscription
		twin.name, twin.slot = twin.name+"_twin", ""
		blocks = append(blocks, w.subscriptionHCL(twinAddress, m, twin))
	}
	if address := m.odd.imported; address != "" {
		blocks = append(blocks, fmt.Sprintf("import {\n  to = %s\n  id = %q\n}", address, m.objectAt(address)))
	}
	return relabel(strings.Join(blocks, "\n")+"\n", m.odd.relabelled)
}

// relabel gives the resource at the address a new label, in its block and in each reference.
func relabel(configuration, address string) string {
	if address == "" {
		return configuration
	}
	resourceType, label, _ := strings.Cut(address, ".")
	return regexp.MustCompile(resourceType+`(\.|" ")`+label+`\b`).ReplaceAllString(configuration, "${0}"+newLabelSuffix)
}

// objectAt names the object that a resource manages. It gives "" if the model has no such resource.
func (m *model) objectAt(address string) string {
	address = strings.TrimSuffix(address, newLabelSuffix)
	_, label, _ := strings.Cut(address, ".")
	switch {
	case address == subscriptionAddress && m.subscription != nil:
		return m.subscription.name
	case address == publicationAddress(label) && m.publications[label] != nil:
		return m.publications[label].name
	case address == slotAddress(label):
		return label
	}
	if i := slices.IndexFunc(allTables, func(table string) bool { return identityAddress(table) == address }); i >= 0 {
		return allTables[i]
	}
	return ""
}

// subjectOf gives the address of the resource whose object a summary names, or "".
func (m *model) subjectOf(summary string) string {
	if strings.Contains(strings.ToLower(summary), `subscription "`) {
		return subscriptionAddress
	}
	for label, p := range m.publications {
		if strings.Contains(summary, tfcli.Quote(p.name)) {
			return publicationAddress(label)
		}
	}
	for _, slot := range m.slots {
		if strings.Contains(summary, tfcli.Quote(slot)) {
			return slotAddress(slot)
		}
	}
	return ""
}

func slotHCL(m *model, slot string) string {
	arguments := []string{onPublisher, "name = " + tfcli.Quote(slot)}
	inUse := m.subscription != nil && m.subscription.slot == slot
	if inUse && !m.odd.slotFirst {
		arguments = append(arguments, "publications = "+m.namesHCL(where(m.labels(), m.reads)))
	}
	if inUse && m.odd.twoPhaseSlot {
		arguments = append(arguments, "two_phase = true")
	}
	return resourceHCL(slotAddress(slot), arguments)
}

const onPublisher = "provider = postgresql.publisher"

func resourceHCL(address string, arguments []string) string {
	resourceType, label, _ := strings.Cut(address, ".")
	return fmt.Sprintf("resource %q %q {\n  %s\n}", resourceType, label, strings.Join(arguments, "\n  "))
}

func identityHCL(table string, id identity) string {
	arguments := []string{onPublisher, "table = " + tfcli.Quote(table)}
	if id == byCode || id == byIDAndCode {
		return resourceHCL(identityAddress(table), append(arguments, `mode = "index"`, fmt.Sprintf(`index = "%s_%s"`, bareName(table), id)))
	}
	return resourceHCL(identityAddress(table), append(arguments, fmt.Sprintf("mode = %q", id)))
}

func publicationHCL(label string, p *publication, after []string) string {
	arguments := []string{onPublisher, "name = " + tfcli.Quote(p.name), "swap_in_place = true"}
	add := func(wanted bool, argument string) {
		if wanted {
			arguments = append(arguments, argument)
		}
	}
	var filters, lists []string
	for _, table := range p.listed() {
		if modulus := p.tables[table].modulus; modulus != 0 {
			filters = append(filters, fmt.Sprintf(`%q = "id %% %d = 0"`, table, modulus))
		}
		if columns := p.tables[table].columns; columns != nil {
			lists = append(lists, fmt.Sprintf("%q = %s", table, tfcli.List(columns...)))
		}
	}
	add(len(p.tables) > 0, "tables = "+tfcli.List(p.listed()...))
	add(filters != nil, "row_filters = { "+strings.Join(filters, ", ")+" }")
	add(lists != nil, "column_lists = { "+strings.Join(lists, ", ")+" }")
	add(p.shopSchema, `schemas = ["shop"]`)
	add(p.all, "all_tables = true")
	add(len(p.except) > 0, "except_tables = "+tfcli.List(p.except...))
	add(p.viaRoot, "publish_via_partition_root = true")
	add(p.withoutUpdate, `publish = ["insert", "delete", "truncate"]`)
	dependencies := slices.Clone(after)
	if p.follows != "" {
		dependencies = append(dependencies, publicationAddress(p.follows))
	}
	return resourceHCL(publicationAddress(label), append(arguments, "depends_on = ["+strings.Join(dependencies, ", ")+"]"))
}

func (m *model) namesHCL(labels []string) string {
	var names []string
	for _, label := range labels {
		switch p := m.publications[label]; {
		case p == nil:
			names = append(names, tfcli.Quote(label))
		case m.odd.bareNames:
			names = append(names, tfcli.Quote(p.name))
		default:
			names = append(names, publicationAddress(label)+".name")
		}
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func (w *world) subscriptionHCL(address string, m *model, s subscription) string {
	login := w.link(s.roundTrip)
	login.User = replicator
	arguments := []string{
		"name = " + tfcli.Quote(s.name),
		"conninfo = " + tfcli.Quote(acctest.LinkConnInfo(login)),
		"password_wo = " + tfcli.Quote(replicatorPassword),
		"publications = " + m.namesHCL(s.publications),
		fmt.Sprintf("enabled = %t", !s.paused),
		fmt.Sprintf(`refresh_triggers = { round = "%d" }`, s.refreshes),
		"timeouts {\n    create = \"90s\"\n    update = \"90s\"\n    delete = \"90s\"\n  }",
	}
	if m.mode == withPublisher {
		arguments = append(arguments, `publisher = "source"`, fmt.Sprintf("drain = %t", s.drain))
	}
	if m.mode == withCheckPublisher {
		arguments = append(arguments, "check_publisher = true")
	}
	if s.withoutCopy {
		arguments = append(arguments, "copy_data = false")
	}
	if s.slot != "" {
		arguments = append(arguments, "create_slot = false", "slot_name = "+slotAddress(s.slot)+".name")
	}
	for _, name := range slices.Sorted(maps.Keys(s.options)) {
		arguments = append(arguments, name+" = "+s.options[name])
	}
	return resourceHCL(address, arguments)
}
