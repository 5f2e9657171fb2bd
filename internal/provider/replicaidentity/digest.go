package replicaidentity

import "terraform-provider-postgresql/internal/provider/base"

// digestInput is a stored format: see base.DigestOf.
type digestInput struct {
	Table      string              `json:"table"`
	Identity   identityDigestInput `json:"identity"`
	Partitions bool                `json:"partitions"`
}

type identityDigestInput struct {
	Mode  string `json:"mode"`
	Index string `json:"index,omitempty"`
}

func (m *model) Digest() base.Digest {
	definition := m.identity()
	return base.DigestOf(digestInput{
		Table:      definition.Table.String(),
		Identity:   identityDigestInput{Mode: string(definition.Identity.Mode), Index: string(definition.Identity.Index)},
		Partitions: definition.Partitions,
	})
}
