package diff

import "terraform-provider-postgresql/internal/ir"

// SetRowTypeComment sets the comment on a table's row type, or removes it if Comment is empty.
type SetRowTypeComment struct {
	isStep
	Table   ir.TableName
	Comment string
}

// RowTypeComment returns the step from one comment to the other. Only the table's owner may take it.
func RowTypeComment(table *ir.Table, live, desired string) []Step {
	if live == desired || !table.Owned || !table.IsTable() {
		return nil
	}
	return []Step{SetRowTypeComment{Table: table.Name, Comment: desired}}
}
