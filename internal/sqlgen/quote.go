// Package sqlgen writes SQL. No other package quotes names.
package sqlgen

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Ident quotes a name. Always quoting keeps the text right whatever keywords a server version has.
func Ident(name ir.Name) string {
	return `"` + strings.ReplaceAll(string(name), `"`, `""`) + `"`
}

// Table quotes a table name.
func Table(name ir.TableName) string { return Ident(name.Schema) + "." + Ident(name.Name) }

// Literal quotes text so that it reads the same whatever standard_conforming_strings is.
func Literal(text string) string {
	// The server refuses this in every encoding, as an invalid byte sequence. A NUL byte itself would break the message.
	if ir.CheckText(text) != nil {
		return `E'\000'`
	}
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.ContainsAny(text, "\\\n\r") {
		return "E" + strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(quoted)
	}
	return quoted
}

func join[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, ", ")
}

// only writes ONLY and the table's name, which leaves out inheritance children. A publication still includes the table's partitions.
func only(name ir.TableName) string { return "ONLY " + Table(name) }
