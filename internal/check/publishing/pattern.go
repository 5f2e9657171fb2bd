package publishing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

var correctPattern = check.Fix{Text: "Correct or remove it. Names are exact, letter case included. Only * and ? are wildcards, and not inside double quotes. " +
	"A pattern without a schema is about public."}

// unmatchedPatterns makes findings of patterns that match nothing.
func unmatchedPatterns(c check.Checker, attribute check.Attribute, patterns []ir.Pattern) []check.Finding {
	var findings []check.Finding
	for i, pattern := range patterns {
		problem := fmt.Sprintf("%s matches no table", check.HCL(pattern.Written))
		if pattern.Column.Text != "" {
			problem = fmt.Sprintf("%s matches no column", check.HCL(pattern.Written))
		}
		if i < check.MostListed {
			problem += nearPattern(c, pattern)
		}
		findings = append(findings, unmatchedFinding(attribute, pattern, problem, correctPattern))
	}
	return findings
}

func unmatchedFinding(attribute check.Attribute, pattern ir.Pattern, problem string, remedy check.Fix) check.Finding {
	return check.Finding{Code: check.PatternMatchesNothing, Attribute: attribute, Object: ir.Name(pattern.Written), Problem: problem, Remedy: []check.Fix{remedy}}
}

// nearPattern suggests a name for the first part of the pattern that matches nothing.
func nearPattern(c check.Checker, pattern ir.Pattern) string {
	var schemas, columns []ir.Name
	for _, table := range c.Tables().All() {
		schemas = append(schemas, table.Name.Schema)
		if pattern.Schema.Matches(table.Name.Schema) && pattern.Table.Matches(table.Name.Name) {
			columns = append(columns, check.ColumnNames(table)...)
		}
	}
	table, isOne := pattern.OneTable()
	switch {
	case len(columns) > 0:
		return check.DidYouMean(pattern.Column.Text, ir.NewNames(columns...))
	case isOne:
		return c.SuggestTable(table)
	case !slices.ContainsFunc(schemas, pattern.Schema.Matches):
		return check.DidYouMean(pattern.Schema.Text, ir.NewNames(schemas...))
	}
	return ""
}
