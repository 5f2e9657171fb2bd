package check

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

var correctPattern = Fix{Text: "Correct or remove it. Names are exact, letter case included. Only * and ? are wildcards, and not inside double quotes. " +
	"A pattern without a schema is about public."}

// Unmatched words patterns that match nothing among the facts' tables.
func (c Checker) Unmatched(attribute Attribute, patterns []ir.Pattern) []Finding {
	var findings []Finding
	for i, pattern := range patterns {
		problem := fmt.Sprintf("%s matches no table", HCL(pattern.Written))
		if pattern.Column.Text != "" {
			problem = fmt.Sprintf("%s matches no column", HCL(pattern.Written))
		}
		if i < mostListed {
			problem += c.nearPattern(pattern)
		}
		findings = append(findings, unmatched(attribute, pattern, problem, correctPattern))
	}
	return findings
}

func unmatched(attribute Attribute, pattern ir.Pattern, problem string, remedy Fix) Finding {
	return Finding{Code: PatternMatchesNothing, Attribute: attribute, Object: ir.Name(pattern.Written), Problem: problem, Remedy: []Fix{remedy}}
}

// nearPattern suggests a name for the first part of the pattern that matches nothing.
func (c Checker) nearPattern(pattern ir.Pattern) string {
	var schemas, columns []ir.Name
	for _, table := range c.Tables().All() {
		schemas = append(schemas, table.Name.Schema)
		if pattern.Schema.Matches(table.Name.Schema) && pattern.Table.Matches(table.Name.Name) {
			columns = append(columns, columnNames(table)...)
		}
	}
	table, isOne := pattern.OneTable()
	switch {
	case len(columns) > 0:
		return DidYouMean(pattern.Column.Text, ir.NewNames(columns...))
	case isOne:
		return c.SuggestTable(table)
	case !slices.ContainsFunc(schemas, pattern.Schema.Matches):
		return DidYouMean(pattern.Schema.Text, ir.NewNames(schemas...))
	}
	return ""
}
