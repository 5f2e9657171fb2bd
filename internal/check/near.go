package check

import (
	"fmt"
	"strings"

	"github.com/agext/levenshtein"

	"terraform-provider-postgresql/internal/ir"
)

// nearest finds the candidate that a mistyped name most likely meant.
func nearest[T any](name string, candidates []T, spell func(T) string) (match T, found bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	best := min(1+len(name)/3, 4)
	for _, candidate := range candidates {
		if distance := levenshtein.Distance(name, strings.ToLower(spell(candidate)), nil); distance < best {
			match, found, best = candidate, true, distance
		}
	}
	return match, found
}

// DidYouMean suggests the nearest of the candidates, or returns "".
func DidYouMean[S ~string](name S, candidates []S) string {
	if match, found := nearest(string(name), candidates, func(s S) string { return string(s) }); found {
		return fmt.Sprintf(" (did you mean `%s`?)", match)
	}
	return ""
}

// NearTable suggests one of all, or returns "". It prefers a slip in the table's own name, then the same name elsewhere.
func NearTable(name ir.TableName, all []ir.TableName) string {
	var neighbours, namesakes []ir.TableName
	for _, table := range all {
		if table.Schema == name.Schema {
			neighbours = append(neighbours, table)
		} else if strings.EqualFold(string(table.Name), string(name.Name)) {
			namesakes = append(namesakes, table)
		}
	}
	match, found := nearest(string(name.Name), neighbours, func(t ir.TableName) string { return string(t.Name) })
	if len(namesakes) > 0 && (!found || !strings.EqualFold(string(match.Name), string(name.Name))) {
		match, found = nearest(string(name.Schema), namesakes, func(t ir.TableName) string { return string(t.Schema) })
		if !found {
			match, found = namesakes[0], true
		}
	}
	if !found {
		return ""
	}
	return fmt.Sprintf(" (did you mean `%s`?)", match)
}

func columnNames(table *ir.Table) []ir.Name {
	names := make([]ir.Name, len(table.Columns))
	for i, column := range table.Columns {
		names[i] = column.Name
	}
	return names
}
