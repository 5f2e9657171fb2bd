package reconcile

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// At names an entry that leads to the host, port and database of a subscription's connection, or gives "".
func (p Publishers) At(connection ir.ConnInfo) string {
	database := connection.Database()
	for _, name := range slices.Sorted(maps.Keys(p.Addresses)) {
		entry := p.Addresses[name]
		sameHost := entry["host"] != "" && strings.EqualFold(entry["host"], connection["host"])
		if sameHost && entry.Port() == connection.Port() && cmp.Or(ir.Name(entry["dbname"]), database) == database {
			return name
		}
	}
	return ""
}
