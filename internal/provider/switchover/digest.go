package switchover

import (
	"cmp"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
)

// digestInput is a stored format: see base.DigestOf.
type digestInput struct {
	// Database is always empty, since base hashes the database for every resource.
	Database            string            `json:"Database"`
	Subscription        string            `json:"Subscription"`
	Publisher           string            `json:"Publisher"`
	Primary             string            `json:"Primary"`
	MaxPauseNanoseconds int64             `json:"MaxPause"`
	Reverse             map[string]string `json:"Reverse"`
	ComparesAllRows     bool              `json:"ComparesAllRows,omitempty"`
	MoveClients         bool              `json:"MoveClients,omitempty"`
}

func (m *model) Digest() base.Digest {
	definition := m.switchover("")
	return base.DigestOf(digestInput{
		Subscription:        string(definition.Subscription),
		Publisher:           definition.Publisher,
		Primary:             string(cmp.Or(definition.Primary, ir.PublisherSide)),
		MaxPauseNanoseconds: definition.MaxPause.Nanoseconds(),
		Reverse:             definition.Reverse.Public(),
		ComparesAllRows:     definition.CompareRows == ir.CompareAll,
		MoveClients:         definition.MoveClients,
	})
}
