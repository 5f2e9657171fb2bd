package subscription

import "terraform-provider-postgresql/internal/provider/base"

// digestInput is a stored format: see base.DigestOf.
type digestInput struct {
	Name         string            `json:"Name"`
	Connection   map[string]string `json:"Connection"`
	Server       string            `json:"Server,omitempty"`
	Publications []string          `json:"Publications"`
	Enabled      bool              `json:"Enabled"`
	Slot         string            `json:"Slot"`
	Owner        string            `json:"Owner"`
	Comment      string            `json:"Comment"`
	Options      map[string]string `json:"Options"`
}

var hashedOptions = []string{
	"binary", "streaming", "synchronous_commit", "two_phase", "disable_on_error", "origin", "password_required", "run_as_owner",
	"failover", "retain_dead_tuples", "max_retention_duration", "wal_receiver_timeout",
}

func (m *model) Digest() base.Digest {
	definition := m.subscription()
	return base.DigestOf(digestInput{
		Name:         string(definition.Name),
		Connection:   definition.Connection.Public(),
		Server:       string(definition.Server),
		Publications: base.NamesDigestInput(definition.Publications),
		Enabled:      definition.Enabled,
		Slot:         string(definition.Slot),
		Owner:        string(definition.Owner),
		Comment:      definition.Comment,
		Options:      base.OptionsDigestInput(definition.Options, hashedOptions...),
	})
}
