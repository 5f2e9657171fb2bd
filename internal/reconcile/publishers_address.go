package reconcile

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// At names an entry that leads to the host, port and database of a subscription's connection, or gives "".
func (p Publishers) At(connection ir.ConnInfo) string {
	const defaultPort = "5432"
	database := cmp.Or(connection["dbname"], connection["user"])
	for _, name := range slices.Sorted(maps.Keys(p.Addresses)) {
		entry := p.Addresses[name]
		sameHost := entry["host"] != "" && entry["host"] == connection["host"]
		samePort := cmp.Or(entry["port"], defaultPort) == cmp.Or(connection["port"], defaultPort)
		if sameHost && samePort && cmp.Or(entry["dbname"], database) == database {
			return name
		}
	}
	return ""
}
