package schema

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// hideSecrets moves each secret option, and a secret setting's value, to ir.PropSecrets, where only a digest of it is kept.
func hideSecrets(object *ir.SchemaObject) {
	var secrets, shown []string
	if value := object.Properties[ir.PropValue]; value != "" && isSecretSetting(strings.Trim(object.Spelling, `"`), value) {
		secrets = append(secrets, digest("value", value))
		delete(object.Properties, ir.PropValue)
	}
	if object.Has(ir.PropForeignOptions) {
		for _, option := range object.List(ir.PropForeignOptions) {
			if name, value, _ := strings.Cut(option, "="); isSecretOption(object.ID.Kind, name, value) {
				secrets = append(secrets, digest(name, value))
			} else {
				shown = append(shown, option)
			}
		}
		setProperty(object, ir.PropForeignOptions, ir.ListValue(shown))
	}
	setProperty(object, ir.PropSecrets, ir.ListValue(secrets))
}

func digest(name, value string) string {
	return fmt.Sprintf("%s=%x", name, sha256.Sum256([]byte(value)))
}

// isSecretSetting goes by the name only for a setting that is not the server's own, which has a dot.
func isSecretSetting(name, value string) bool {
	return strings.Contains(name, ".") && ir.NamesSecret(name) || ir.HoldsSecret(value)
}

// isSecretOption takes each option of a user mapping for a secret, but those that are known to be none. A column's options
// say how it maps to the other system, as key does.
func isSecretOption(kind ir.SchemaKind, name, value string) bool {
	if kind == ir.UserMappingKind {
		return !slices.Contains([]string{"user", "username", "password_required", "use_scram_passthrough"}, name)
	}
	return ir.HoldsSecret(value) || kind != ir.ColumnKind && ir.NamesSecret(name)
}
