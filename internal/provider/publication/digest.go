package publication

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/provider/base"
)

// digestInput is a stored format: see base.DigestOf.
type digestInput struct {
	Name         string                            `json:"name"`
	AllTables    bool                              `json:"all_tables"`
	Tables       map[string]base.MemberDigestInput `json:"tables"`
	Schemas      []string                          `json:"schemas"`
	Except       map[string]bool                   `json:"except,omitempty"`
	AllSequences bool                              `json:"all_sequences,omitempty"`
	Publish      int                               `json:"publish"`
	ViaRoot      bool                              `json:"via_root"`
	Generated    string                            `json:"generated"`
	Owner        string                            `json:"owner"`
	Comment      string                            `json:"comment"`
}

// digestBitOfOperation gives each operation its bit in digestInput.Publish.
var digestBitOfOperation = map[string]int{"insert": 1, "update": 2, "delete": 4, "truncate": 8}

func newDigestInput(definition *ir.Publication) digestInput {
	input := digestInput{
		Name:         string(definition.Name),
		AllTables:    definition.AllTables,
		Tables:       map[string]base.MemberDigestInput{},
		Schemas:      base.NamesDigestInput(definition.Schemas),
		Except:       map[string]bool{},
		AllSequences: definition.AllSequences,
		ViaRoot:      definition.ViaRoot,
		Generated:    string(definition.Generated),
		Owner:        string(definition.Owner),
		Comment:      definition.Comment,
	}
	for table, member := range definition.Tables {
		input.Tables[table.String()] = base.NewMemberDigestInput(member)
	}
	for table := range definition.Except {
		input.Except[table.String()] = true
	}
	for _, operation := range definition.Publish.Strings() {
		input.Publish |= digestBitOfOperation[operation]
	}
	return input
}
