package check

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

const recopyMap = "recopy = { "

// recopyHCL is the argument that copies the tables again.
func recopyHCL(tables ...ir.TableName) string {
	entries := make([]string, len(tables))
	for i, table := range tables {
		entries[i] = HCL(table.String()) + ` = "1"`
	}
	return recopyMap + strings.Join(entries, ", ") + " }"
}

// PlaceholderTable stands for a table's name in a remedy that cannot know which tables need it.
var PlaceholderTable = ir.TableName{Schema: "SCHEMA", Name: "TABLE"}

// CopyAgain makes a remedy that advises recopy for the tables. start is the beginning of its sentence.
func CopyAgain(start string, tables ...ir.TableName) Fix {
	return Fix{start + " with a new or changed entry on the subscription:", recopyHCL(tables...)}
}

// CopyFromNewSlot is the remedy for a consumer that has to start again from a new slot.
var CopyFromNewSlot = CopyAgain("Once the new slot exists, a connector needs a new snapshot. For the tables of a subscription that stays, copy them again", PlaceholderTable)
