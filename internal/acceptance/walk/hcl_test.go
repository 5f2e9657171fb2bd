package walk

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const subscriptionAddress = "postgresql_subscription.it"

func publicationAddress(label string) string { return "postgresql_publication." + label }
func slotAddress(name string) string         { return "postgresql_replication_slot." + name }
func identityAddress(table string) string    { return "postgresql_replica_identity." + bareName(table) }

func bareName(table string) string {
	_, name, _ := strings.Cut(table, ".")
	return name
}

func (w *world) providersHCL() string {
	var subscriberArguments []string
	if w.model.mode == withPublisher {
		e := w.publisher.Endpoint()
		subscriberArguments = append(subscriberArguments, fmt.Sprintf(
			`publishers = { source = { host = %q, port = %d, database = %q, username = %q, password = %q, sslmode = "disable" } }`,
			e.Host, e.Port, e.Database, e.User, e.Password))
	}
	return tfcli.ProviderBlock("postgresql", w.publisher.Endpoint(), `alias = "publisher"`) +
		tfcli.ProviderBlock("postgresql", w.subscriber.Endpoint(), subscriberArguments...)
}

func (w *world) resourcesHCL(m *model) string {
	var blocks, identities []string
	for _, table := range where(allTables, func(table string) bool { return m.identities[table] != unmanaged }) {
		blocks = append(blocks, identityHCL(table, m.identities[table]))
		identities = append(identities, identityAddress(table))
	}
	for _, label := range m.labels() {
		blocks = append(blocks, publicationHCL(label, m.publications[label], identities))
	}
	for _, slot := range m.slots {
		arguments := []string{onPublisher, "name = " + tfcli.Quote(slot)}
		if m.subscription != nil && m.subscription.slot == slot {
			arguments = append(arguments, "publications = "+m.namesHCL(where(m.labels(), m.reads)))
		}
		blocks = append(blocks, resourceHCL(slotAddress(slot), arguments))
	}
	if m.subscription != nil {
		blocks = append(blocks, w.subscriptionHCL(m))
	}
	return strings.Join(blocks, "\n")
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

func publicationHCL(label string, p *publication, identities []string) string {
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
	dependencies := slices.Clone(identities)
	if p.follows != "" {
		dependencies = append(dependencies, publicationAddress(p.follows))
	}
	return resourceHCL(publicationAddress(label), append(arguments, "depends_on = ["+strings.Join(dependencies, ", ")+"]"))
}

func (m *model) namesHCL(labels []string) string {
	var names []string
	for _, label := range labels {
		if m.publications[label] == nil {
			names = append(names, tfcli.Quote(label))
		} else {
			names = append(names, publicationAddress(label)+".name")
		}
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func (w *world) subscriptionHCL(m *model) string {
	s := m.subscription
	login := w.publisher.Endpoint()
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
	if s.slot != "" {
		arguments = append(arguments, "create_slot = false", "slot_name = "+slotAddress(s.slot)+".name")
	}
	for _, name := range slices.Sorted(maps.Keys(s.options)) {
		arguments = append(arguments, name+" = "+s.options[name])
	}
	return resourceHCL(subscriptionAddress, arguments)
}
