package publishing

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// checkFilter checks a row filter that the server does not hold yet. A query with the filter shows that it parses, but only the
// DDL applies the rules for row filters, so the known rules are applied here.
func checkFilter(c check.Checker, table *ir.Table, member ir.Member, verdict ir.FilterVerdict) []check.Finding {
	invalid := func(problem string, remedy check.Fix) []check.Finding {
		return []check.Finding{c.About(check.InvalidFilter, check.AtRowFilters, table.Name, "has a filter that "+problem, remedy)}
	}
	if sqlscan.HasSubquery(member.Filter) {
		return invalid("holds a subquery", check.Fix{Text: "Write the values out, or keep the answer in a column of the table."})
	}
	if len(verdict.Refused) > 0 {
		return invalid(fmt.Sprintf("calls %s, which is not built in and immutable, so a row filter cannot use it", verdict.Refused), fixedValue)
	}

	if len(verdict.UserObjects) > 0 {
		return invalid(usesUserObject(verdict))
	}

	text := filterText{table, member.Filter, sqlscan.Scan(member.Filter)}
	for i, token := range text.tokens {
		column, isColumn := text.column(i)
		switch {
		case text.isMutableKeyword(i, c.Server().Major):
			return invalid(fmt.Sprintf("reads %s, which is not immutable", token.Text), fixedValue)
		case text.isUserObject(i) && !namesNothing(verdict):
			return invalid(fmt.Sprintf("uses a type, collation or operator of schema %s, and a row filter cannot use what is not built in", token.Name()),
				check.Fix{Text: "Use built-in ones only."})
		case verdict.MissingColumn && !isColumn && systemColumns.Has(token.Name()):
			return invalid("reads the system column "+token.Text, check.Fix{Text: "Filter on the table's own columns."})
		case !isColumn || verdict.Error == nil && column.Generation != ir.Virtual && !member.FilterColumns.Has(column.Name):
		case column.UserDefined:
			return invalid(fmt.Sprintf("reads %s, whose type (%s) or collation is user-defined, so a row filter cannot use it", column.Name, column.Type),
				check.Fix{Text: "No filter may read an enum, domain or extension type, even through a cast. Filter on a column of a built-in type."})
		case verdict.Error == nil:
			if problem, remedy := text.misuse(i, column); problem != "" {
				return invalid(problem, remedy)
			}
		}
	}

	written, column := text.cutName(member.FilterColumns)
	switch {
	case column != "":
		findings := invalid(fmt.Sprintf("names %s, which is over %d bytes long in the database's encoding, and which the server would cut down to the column %s",
			ir.Abridge(written), ir.MaxNameBytes, column), check.Fix{Text: "Write the column's name as the table has it."})
		// A name in ASCII was cut just so when the column was created.
		if ir.IsASCII(written) {
			return check.WithVerdict(check.Warns, findings)
		}
		return findings
	case verdict.MissingColumn:
		return []check.Finding{c.About(check.FilterUnmanagedColumn, check.AtRowFilters, table.Name,
			fmt.Sprintf("lacks a column that its filter reads: %s%s", verdict.Error, text.nearColumn(verdict.Error.Message)),
			check.Fix{Text: "The apply fails unless the column exists by then. In a filter, a name with capitals needs double quotes and a string needs single ones."})}
	case verdict.Error != nil:
		return invalid("the server cannot evaluate: "+verdict.Error.String(),
			check.Fix{Text: "Write it as it would follow WHERE in a query of that table. A filter may use only built-in types, operators and collations."})
	}
	return nil
}

var (
	fixedValue      = check.Fix{Text: "Compare with a fixed value, or keep the answer in a column of the table."}
	systemColumns   = ir.NewNames("ctid", "xmin", "xmax", "cmin", "cmax", "tableoid")
	mutableKeywords = ir.NewNames("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp",
		"current_user", "current_role", "session_user", "user", "current_catalog", "current_schema")

	// Casts between these two groups go through the types' input and output functions, which no filter may use.
	stringTypes = ir.NewNames("text", "varchar", "character", "char")
	valueTypes  = ir.NewNames("smallint", "integer", "int", "int2", "int4", "int8", "bigint", "numeric", "decimal", "real",
		"double", "uuid", "date", "time", "timestamp", "timestamptz", "interval", "json", "jsonb")
)

type filterText struct {
	table  *ir.Table
	filter ir.Expression
	tokens sqlscan.Tokens
}

// column returns the column that token i refers to, if it looks like a reference.
func (f filterText) column(i int) (ir.Column, bool) {
	before, after := f.tokens.At(i-1), f.tokens.At(i+1)
	if before.Is("::") || before.Is("as") || after.Is("(") || after.Is(".") || after.Kind == sqlscan.Literal {
		return ir.Column{}, false
	}
	return f.table.Column(f.tokens[i].Name())
}

func (f filterText) isMutableKeyword(i int, major ir.Major) bool {
	token := f.tokens[i]
	return token.Kind == sqlscan.Word && !f.tokens.At(i-1).Is(".") && !f.tokens.At(i+1).Is(".") &&
		(mutableKeywords.Has(token.Name()) || token.Is("system_user") && major.Has(ir.SystemUser))
}

// isUserObject matches a schema, other than the built-in one, that qualifies a type, a collation or an operator.
func (f filterText) isUserObject(i int) bool {
	before := f.tokens.At(i - 1)
	qualifies := before.Is("::") || before.Is("as") || before.Is("collate") || before.Is("(") && f.tokens.At(i-2).Is("operator")
	builtIn := ir.NewNames("pg_catalog", "information_schema").Has(f.tokens[i].Name())
	return qualifies && f.tokens.At(i+1).Is(".") && !builtIn
}

// misuse finds a use of the column at token i that parses but that the DDL refuses.
func (f filterText) misuse(i int, column ir.Column) (string, check.Fix) {
	next := f.tokens.At(i + 1)
	if next.Is("[") {
		return "subscripts " + string(column.Name), check.Fix{Text: "Use an operator instead, such as ->> for jsonb or @> for an array."}
	}
	if f.isVarcharList(i, column) {
		return fmt.Sprintf("uses IN on the varchar column %s", column.Name), check.Fix{
			Text: "The server refuses the array cast that this implies. Cast the column to text in row_filters:",
			Code: check.HCL(f.table.Name.String()) + " = " + check.HCL(f.withTextCasts()),
		}
	}

	if to, found := f.castOfJSONText(i); found {
		return fmt.Sprintf("casts text from %s to %s", column.Name, to), check.Fix{
			Text: "Compare it as text. For a number or a boolean in jsonb, take it with -> and cast that, as in (payload -> 'n')::int.",
		}
	}

	from := sqlscan.Scan(ir.Expression(column.Type)).At(0).Name()
	to := f.tokens.At(i + 2)
	cast := next.Is("::") || next.Is("as") && f.tokens.At(i-1).Is("(")
	if cast && to.Kind == sqlscan.Word && !strings.HasSuffix(string(column.Type), "]") &&
		(valueTypes.Has(from) && stringTypes.Has(to.Name()) || stringTypes.Has(from) && valueTypes.Has(to.Name())) {
		return fmt.Sprintf("casts %s from %s to %s", column.Name, column.Type, to.Text), check.Fix{Text: "Compare the column with a value of its own type."}
	}
	return "", check.Fix{}
}

var jsonText = ir.LazyRegexp(`^(?:\s*[-#]>\s*'[^']*')*\s*[-#]>>\s*'[^']*'\s*\)\s*::\s*(\w+)`)

// castOfJSONText matches (column ->> 'key')::type.
func (f filterText) castOfJSONText(i int) (ir.Name, bool) {
	match := jsonText().FindStringSubmatch(string(f.filter[f.tokens[i].End:]))
	if match == nil || !f.tokens.At(i-1).Is("(") || !f.startsOperand(i-1) {
		return "", false
	}
	to := ir.Name(strings.ToLower(match[1]))
	return to, valueTypes.Has(to) || to == "bool" || to == "boolean"
}

// startsOperand reports whether no operator or function takes what starts at token i as its argument.
func (f filterText) startsOperand(i int) bool {
	return i <= 0 || slices.ContainsFunc([]string{"(", ",", "and", "or", "not", "when", "then", "else"}, f.tokens.At(i-1).Is)
}

// isVarcharList matches a bare varchar column before IN and two or more literals.
func (f filterText) isVarcharList(i int, column ir.Column) bool {
	if !strings.HasPrefix(string(column.Type), "character varying") || strings.HasSuffix(string(column.Type), "]") {
		return false
	}
	first, in := i, i+1
	for f.tokens.At(first - 1).Is(".") {
		first -= 2
	}
	for f.tokens.At(first-1).Is("(") && f.tokens.At(in).Is(")") {
		first, in = first-1, in+1
	}
	if f.tokens.At(in).Is("not") {
		in++
	}
	if !f.startsOperand(first) || !f.tokens.At(in).Is("in") || !f.tokens.At(in+1).Is("(") {
		return false
	}
	several := false
	for at, end := in+2, f.tokens.Closing(in+1); at < end; at++ {
		token := f.tokens[at]
		textCast := token.Is("::") || f.tokens.At(at-1).Is("::") && (token.Is("text") || token.Is("varchar"))
		if token.Kind != sqlscan.Literal && !token.Is(",") && !token.Is("null") && !textCast {
			return false
		}
		several = several || token.Is(",")
	}
	return several
}

func (f filterText) withTextCasts() string {
	var out strings.Builder
	done := 0
	for i, token := range f.tokens {
		if column, ok := f.column(i); ok && f.isVarcharList(i, column) {
			out.WriteString(string(f.filter[done:token.End]) + "::text")
			done = token.End
		}
	}
	return out.String() + string(f.filter[done:])
}

// nearColumn suggests a column for the name that the server's message mentions.
func (f filterText) nearColumn(message string) string {
	for i, token := range f.tokens {
		name := token.Name()
		mentioned := strings.Contains(message, `"`+string(name)+`"`) || strings.Contains(message, "."+string(name)+" ")
		if _, exists := f.column(i); name != "" && !exists && mentioned {
			return check.DidYouMean(name, check.ColumnNames(f.table))
		}
	}
	return ""
}

// RefusedFilters is for a refusal, of the filter of one of the tables, that no check foretold.
func RefusedFilters(tables []ir.TableName) []check.Finding {
	problem := "has the filter that was refused"
	if len(tables) > 1 {
		problem = "may have the filter that was refused"
	}
	findings := make([]check.Finding, len(tables))
	for i, table := range tables {
		findings[i] = check.AboutTable(check.InvalidFilter, check.AtRowFilters, table, problem, check.Fix{
			Text: "Compare each column with a value of its own type, and cast nothing to or from text. " +
				"Whatever depends on a setting is not immutable: for a timestamptz, write column AT TIME ZONE 'UTC'.",
		})
	}
	return findings
}
