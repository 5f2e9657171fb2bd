package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// ownRows names a table with its partitions, and without its inheritance children, as a first copy takes it.
func ownRows(table ir.TableName, partitioned bool) string {
	if partitioned {
		return Table(table)
	}
	return only(table)
}

// IsEmpty asks whether a table is sure to hold no row, which it is not where row security may hide some.
func IsEmpty(table *ir.Table) string {
	return fmt.Sprintf("SELECT NOT row_security_active(%s::regclass::oid) AND NOT EXISTS (SELECT FROM %s)",
		Literal(Table(table.Name)), ownRows(table.Name, table.Kind == ir.KindPartitioned))
}

// SampleRows asks for the columns of a few rows, each row as an array of text.
func SampleRows(table *ir.Table, columns ir.Names, count int) string {
	asText := func(column ir.Name) string {
		return fmt.Sprintf("CASE WHEN num_nulls(%[1]s) = 0 THEN concat(%[1]s) END", Ident(column))
	}
	return fmt.Sprintf("SELECT ARRAY[%s] FROM %s LIMIT %d", join(columns, asText), ownRows(table.Name, table.Kind == ir.KindPartitioned), count)
}

// TruncateDestinations empties tables that no other table refers to.
func TruncateDestinations(tables []*ir.Destination) string {
	truncate := "TRUNCATE " + join(tables, func(table *ir.Destination) string { return ownRows(table.Name, table.Partitioned) }) + ";"
	if !anyFenced(tables) {
		return truncate
	}
	return strings.Join([]string{BeginPastFence, truncate, "COMMIT;"}, "\n")
}

func anyFenced(tables []*ir.Destination) bool {
	return slices.ContainsFunc(tables, func(table *ir.Destination) bool { return table.Fenced })
}

// DeleteFromDestinations empties tables without acting on the foreign keys that refer to them, as replication would.
func DeleteFromDestinations(tables []*ir.Destination) string {
	begin := "BEGIN;"
	if anyFenced(tables) {
		begin = BeginPastFence
	}
	lines := []string{begin, Script([]diff.Step{diff.ActAsReplica{}})}
	for _, table := range tables {
		lines = append(lines, "DELETE FROM "+ownRows(table.Name, table.Partitioned)+";")
	}
	return strings.Join(append(lines, "COMMIT;"), "\n")
}

// HasGivenValues asks whether a sequence has handed out a value since it was last set, which resets log_cnt. It may
// wrongly say no, as after a crash.
func HasGivenValues(sequence ir.TableName) string {
	return "SELECT log_cnt > 0 FROM " + Table(sequence)
}

// MoveSequenceOn sets a sequence to a value, unless it has got further by then.
func MoveSequenceOn(name ir.TableName, value int64, descends bool) string {
	further := "GREATEST"
	if descends {
		further = "LEAST"
	}
	return fmt.Sprintf("SELECT setval(%s, %s(last_value, %d)) FROM %s;", Literal(Table(name)), further, value, Table(name))
}

// PassesBoth asks whether a row of the table passes one of the first row filters, and one of the second.
func PassesBoth(table *ir.Table, first, second []ir.Expression) string {
	anyOf := func(filters []ir.Expression) string {
		terms := make([]string, len(filters))
		for i, filter := range filters {
			terms[i] = "(" + string(filter) + ")"
		}
		return strings.Join(terms, " OR ")
	}
	return fmt.Sprintf("SELECT EXISTS (SELECT FROM %s WHERE (%s) AND (%s))", ownRows(table.Name, table.Kind == ir.KindPartitioned), anyOf(first), anyOf(second))
}
