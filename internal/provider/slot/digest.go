package slot

import "terraform-provider-postgresql/internal/provider/base"

// digestInput is a stored format: see base.DigestOf.
type digestInput struct {
	Name    string            `json:"Name"`
	Plugin  string            `json:"Plugin"`
	Options map[string]string `json:"Options"`
}

func (m *model) Digest() base.Digest {
	definition := m.slot()
	return base.DigestOf(digestInput{
		Name:    string(definition.Name),
		Plugin:  string(definition.Plugin),
		Options: base.OptionsDigestInput(definition.Options, "two_phase", "failover"),
	})
}
