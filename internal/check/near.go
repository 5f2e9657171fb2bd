package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agext/levenshtein"

	"terraform-provider-postgresql/internal/ir"
)

// Mistyped returns the missing names that look like a typing error for an existing one: another letter case or separator, a
// letter too many or too few, or two that are swapped. It is strict, since a run may well create feed2 beside feed, or eu_feed
// beside au_feed.
func Mistyped(missing, existing ir.Names) ir.Names {
	return slices.DeleteFunc(slices.Clone(missing), func(name ir.Name) bool {
		return !slices.ContainsFunc(existing, func(candidate ir.Name) bool { return IsTypo(plainName(name), plainName(candidate)) })
	})
}

func plainName(name ir.Name) []rune {
	return []rune(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(name))), "-", "_"))
}

// DigitsOf gives the digits of a name, in order. Names whose digits differ are siblings, not typing errors.
func DigitsOf(name string) string {
	return string(slices.DeleteFunc([]rune(name), func(r rune) bool { return !unicode.IsDigit(r) }))
}

// IsTypo reports whether typed is meant with one letter too many or too few, or with two letters swapped.
func IsTypo(typed, meant []rune) bool {
	if len(typed) == 0 || DigitsOf(string(typed)) != DigitsOf(string(meant)) {
		return false
	}
	distance := levenshtein.Distance(string(typed), string(meant), nil)
	sameLetters := slices.Equal(slices.Sorted(slices.Values(typed)), slices.Sorted(slices.Values(meant)))
	return distance == 1 && len(typed) != len(meant) || distance <= 2 && sameLetters
}

// Nearest finds the candidate that a mistyped name most likely meant.
func Nearest[T any](name string, candidates []T, spell func(T) string) (match T, found bool) {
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
	if match, found := Nearest(string(name), candidates, func(s S) string { return string(s) }); found {
		return fmt.Sprintf(" (did you mean `%s`?)", match)
	}
	return ""
}

// NearTable suggests a table for a mistyped name, or returns "". It prefers a near name in the same schema to the same name in
// another.
func NearTable(name ir.TableName, all []ir.TableName) string {
	var neighbours, namesakes []ir.TableName
	for _, table := range all {
		if table.Schema == name.Schema {
			neighbours = append(neighbours, table)
		} else if strings.EqualFold(string(table.Name), string(name.Name)) {
			namesakes = append(namesakes, table)
		}
	}
	match, found := Nearest(string(name.Name), neighbours, func(t ir.TableName) string { return string(t.Name) })
	if len(namesakes) > 0 && (!found || !strings.EqualFold(string(match.Name), string(name.Name))) {
		match, found = Nearest(string(name.Schema), namesakes, func(t ir.TableName) string { return string(t.Schema) })
		if !found {
			match, found = namesakes[0], true
		}
	}
	if !found {
		return ""
	}
	return fmt.Sprintf(" (did you mean `%s`?)", match)
}

// ColumnNames names the columns that were read of a table.
func ColumnNames(table *ir.Table) []ir.Name {
	names := make([]ir.Name, len(table.Columns))
	for i, column := range table.Columns {
		names[i] = column.Name
	}
	return names
}
