package reconcile

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// Publishers are the other servers that the provider block names.
type Publishers struct {
	// ByName holds nil for one whose settings are not known yet.
	ByName map[string]*pg.Cluster
	// Addresses holds the connection settings that each entry gives, without secrets.
	Addresses map[string]ir.ConnInfo
	// Unknown is set while not even their names are.
	Unknown bool
}

// Find gives nil for a publisher whose settings are not known yet.
func (p Publishers) Find(name string) (*pg.Cluster, error) {
	cluster, exists := p.ByName[name]
	if !exists && !p.Unknown {
		return nil, fmt.Errorf("the provider's publishers have no entry %q%s; correct the name, or add the entry to the provider block that this uses",
			name, check.DidYouMean(name, slices.Sorted(maps.Keys(p.ByName))))
	}
	return cluster, nil
}

func (p Publishers) close() {
	for _, cluster := range p.ByName {
		if cluster != nil {
			cluster.Close()
		}
	}
}
