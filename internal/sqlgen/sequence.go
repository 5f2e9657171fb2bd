package sqlgen

import (
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// SequenceStates asks for the states of sequences. Each row starts with the sequence's place in the list. pg_sequences would
// not do, since it has no value for a sequence that was restarted or has not been used.
func SequenceStates(names []ir.TableName) string {
	selects := make([]string, len(names))
	for i, name := range names {
		selects[i] = fmt.Sprintf("SELECT %d, last_value, is_called FROM %s", i, Table(name))
	}
	return strings.Join(selects, " UNION ALL ")
}

// SetSequences takes the quoted names of sequences, the last_value and is_called of each, and 1 or -1 for one that must not
// go back or 0 for any other. A table that is not fenced may have taken more values since the sequence was read.
const SetSequences = `SELECT pg_catalog.count(pg_catalog.setval(name, last, called))
FROM unnest($1::regclass[], $2::int8[], $3::bool[], $4::int[]) s(name, last, called, direction)
WHERE CASE direction WHEN 0 THEN true ELSE COALESCE((last::numeric - pg_catalog.pg_sequence_last_value(name)) * direction > 0, true) END`

// DiscardCache makes every session forget the values of a sequence that it has taken in advance, as setval does not.
func DiscardCache(sequence *ir.Sequence) string {
	return fmt.Sprintf("ALTER SEQUENCE %s INCREMENT BY %d", Table(sequence.Name), sequence.Increment)
}

// GrantOnSequence gives a role one privilege on a sequence.
func GrantOnSequence(privilege ir.Privilege, name ir.TableName, role ir.Name) string {
	return fmt.Sprintf("GRANT %s ON SEQUENCE %s TO %s;", privilege, Table(name), Ident(role))
}

// Furthest asks for the column's last value within a range, in the direction of its sequence.
func Furthest(use ir.SequenceUse, low, high int64) string {
	extreme := "max"
	if use.Sequence.Descends {
		extreme = "min"
	}
	return fmt.Sprintf("SELECT %[1]s(%[2]s)::int8 FROM %[3]s WHERE %[2]s BETWEEN %[4]d AND %[5]d", extreme, Ident(use.Column), Table(use.Table), low, high)
}

// CatchUpSequence moves a sequence on to where its column stands when the statement is run.
func CatchUpSequence(late ir.LateSequence) string {
	low, high := late.Next, late.Sequence.Max
	if late.Sequence.Descends {
		low, high = late.Sequence.Min, late.Next
	}
	return fmt.Sprintf("SELECT setval(%s, (%s));", Literal(Table(late.Sequence.Name)), Furthest(late.SequenceUse, low, high))
}
