package sqlgen

import (
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

// SequenceState asks for what a sequence holds. pg_sequences has no value for one that has been restarted.
func SequenceState(sequence ir.TableName) string {
	return "SELECT last_value, is_called FROM " + Table(sequence)
}

// Furthest asks for the column's last value within a range, in the direction of its sequence.
func Furthest(use ir.SequenceUse, low, high int64) string {
	extreme := "max"
	if use.Descends() {
		extreme = "min"
	}
	return fmt.Sprintf("SELECT %[1]s(%[2]s)::int8 FROM %[3]s WHERE %[2]s BETWEEN %[4]d AND %[5]d", extreme, Ident(use.Column), Table(use.Table), low, high)
}

// CatchUpSequence moves a sequence on to where its column stands when the statement is run.
func CatchUpSequence(late ir.LateSequence) string {
	low, high := late.Next, late.Max
	if late.Descends() {
		low, high = late.Min, late.Next
	}
	return fmt.Sprintf("SELECT setval(%s, (%s));", Literal(Table(late.Sequence)), Furthest(late.SequenceUse, low, high))
}
