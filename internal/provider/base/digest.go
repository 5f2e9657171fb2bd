package base

import (
	"encoding/hex"
	"encoding/json"
	"hash/fnv"

	"terraform-provider-postgresql/internal/ir"
)

// Digest is a hash of a resource's definition. Private state holds digests, so every release must compute the same digest
// for the same definition.
type Digest string

// DigestOf hashes the JSON of an input, so its keys, their order and the difference between null and empty are all a
// stored format. An input is made of built-in types and exists only for the digest: a type of ir may change at any time.
// A field that is added later must be left out of the JSON while it has its default.
func DigestOf[Input any](input Input) Digest {
	sum := fnv.New64a()
	_ = json.NewEncoder(sum).Encode(input) // An input is plain data, and a hash takes any write.
	return Digest(hex.EncodeToString(sum.Sum(nil)))
}

// NamesDigestInput converts names to a digest's input. It returns nil for no names, which is hashed as null.
func NamesDigestInput(names ir.Names) []string {
	if len(names) == 0 {
		return nil
	}
	return names.Strings()
}

// OptionsDigestInput returns those of the options named in hashed that are set. Each resource names its options
// explicitly: a refresh adds a newer option to the state, which would otherwise change the digest of an unchanged
// configuration.
func OptionsDigestInput(options map[ir.Option]ir.Setting, hashed ...string) map[string]string {
	input := map[string]string{}
	for _, name := range hashed {
		if setting, isSet := options[ir.Option(name)]; isSet {
			input[name] = string(setting)
		}
	}
	return input
}

// MemberDigestInput is what is hashed of a table's filter and column list.
type MemberDigestInput struct {
	Filter  string   `json:"filter,omitempty"`
	Columns []string `json:"columns,omitempty"`
}

// NewMemberDigestInput copies what is hashed from a member.
func NewMemberDigestInput(member ir.Member) MemberDigestInput {
	return MemberDigestInput{Filter: string(member.Filter), Columns: NamesDigestInput(member.Columns)}
}
