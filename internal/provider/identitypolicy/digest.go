package identitypolicy

import (
	"encoding/json"
	"strconv"

	"terraform-provider-postgresql/internal/provider/base"
)

// ruleDigestInput is a stored format: see base.DigestOf.
type ruleDigestInput struct {
	Include   []string `json:"include"`
	Exclude   []string `json:"exclude"`
	AppliesTo string   `json:"applies_to"`
}

func (m *model) Digest() base.Digest {
	definition := m.policy()
	rule := ruleDigestInput{
		Include:   definition.Include.Strings(),
		Exclude:   definition.Exclude.Strings(),
		AppliesTo: string(definition.AppliesTo),
	}
	ruleJSON, _ := json.Marshal(rule) // Strings always encode.
	return base.DigestOf([]string{strconv.Quote(string(definition.Name)), string(ruleJSON), strconv.FormatBool(definition.OnDDL)})
}
