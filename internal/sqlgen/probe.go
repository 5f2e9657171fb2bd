package sqlgen

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// Probe writes queries that make the server parse a row filter without DDL, a table lock or a table privilege. They plan
// the filter over a row of typed NULLs.
type Probe struct {
	table ir.TableName
	// Columns are the table's columns that the filter may read. The row of NULLs has only these.
	Columns []ir.Column
	filter  ir.Expression
}

// NewProbe prepares to ask about a filter on table.
func NewProbe(table *ir.Table, filter ir.Expression) Probe {
	tokens := sqlscan.Scan(filter)
	mentioned := map[ir.Name]bool{}
	var nonASCII sqlscan.Tokens
	escaped := false
	for i, token := range tokens {
		mentioned[token.Name()] = true
		if !ir.IsASCII(token.Name()) {
			nonASCII = append(nonASCII, token)
		}
		escaped = escaped || token.Is("u") && tokens.At(i+1).Is("&")
	}
	for _, column := range table.Columns {
		if mentioned[column.Name] {
			for _, token := range sqlscan.Scan(column.Expression) {
				mentioned[token.Name()] = true
			}
		}
	}

	probe := Probe{table: table.Name, filter: filter}
	for _, column := range table.Columns {
		if escaped || mentioned[column.Name] || slices.ContainsFunc(nonASCII, func(t sqlscan.Token) bool { return mayMean(t, column.Name) }) {
			probe.Columns = append(probe.Columns, column)
		}
	}
	return probe
}

// mayMean reports whether the token could name the column in some encoding. The encoding decides where a name is cut, and
// whether letters beyond ASCII are folded.
func mayMean(token sqlscan.Token, column ir.Name) bool {
	return token.MayBeCutTo(column) || strings.EqualFold(token.Spelling(), string(column))
}

// rewrite drops the schema from each schema.table.column, since the row of NULLs has only an alias. With markCollations it
// also puts a cast to varchar(n) before each COLLATE, where n is a hash of the collation's name, since EXPLAIN omits a
// COLLATE on a column.
func rewrite(table ir.TableName, filter ir.Expression, markCollations bool) string {
	tokens := sqlscan.Scan(filter)
	var out strings.Builder
	done := 0
	for i, token := range tokens {
		switch {
		case token.Name() == table.Schema && tokens.At(i+1).Is(".") && tokens.At(i+2).Name() == table.Name && tokens.At(i+3).Is("."):
			start := token.Start
			if tokens.At(i - 1).Is(".") {
				start = tokens.At(i - 2).Start
			}
			if start >= done {
				out.WriteString(string(filter[done:start]) + " ")
				done = tokens[i+2].Start
			}
		case markCollations && hidesCollation(tokens, i) && token.Start >= done:
			collation := tokens.At(i + 1)
			if tokens.At(i + 2).Is(".") {
				collation = tokens.At(i + 3)
			}
			const longestVarchar, least = 10 << 20, 1 << 20
			length := least + crc32.ChecksumIEEE([]byte(collation.Name()))%(longestVarchar-least)
			fmt.Fprintf(&out, "%s::text::varchar(%d)::text ", filter[done:token.Start], length)
			done = token.Start
		}
	}
	return out.String() + string(filter[done:])
}

// hidesCollation reports whether token i is a COLLATE that EXPLAIN may leave out. It does show one on a constant.
func hidesCollation(tokens sqlscan.Tokens, i int) bool {
	constant := tokens.At(i-1).Kind == sqlscan.Literal || tokens.At(i-2).Is("::") && tokens.At(i-3).Kind == sqlscan.Literal
	return tokens[i].Is("collate") && !tokens.At(i-1).Is(".") && !constant
}

// Parses writes an EXPLAIN that fails unless the filter is a boolean condition on the table's columns. Its output is the
// same for two filters that mean the same but for their collations.
func (p Probe) Parses() string { return p.explain(false, "") }

// Meaning writes an EXPLAIN whose output shows the filter's collations, but hides the types that they apply to. For a
// filter without COLLATE it is the same statement as Parses.
func (p Probe) Meaning() string { return p.explain(true, "") }

// Reads writes an EXPLAIN over a row that has the column twice. It fails as ambiguous if the filter reads the column, even
// in a branch that the planner folds away.
func (p Probe) Reads(column ir.Name) string { return p.explain(false, column) }

// Unplanned writes a query in which the filter is only parsed. The planner folds true OR (...) away, and so calls none of
// its functions.
func (p Probe) Unplanned() string {
	return fmt.Sprintf("SELECT FROM %s WHERE true OR (%s)", p.source(false, ""), rewrite(p.table, p.filter, false))
}

func (p Probe) source(markCollations bool, twice ir.Name) string {
	var stored, virtual []string
	for _, column := range p.Columns {
		copies := 1
		if column.Name == twice {
			copies = 2
		}
		switch {
		case column.Generation == ir.Virtual:
			value := fmt.Sprintf("(%s)::%s", rewrite(p.table, column.Expression, markCollations), printedType(column.Type))
			virtual = append(virtual, slices.Repeat([]string{value + " AS " + Ident(column.Name)}, copies)...)
		case column.UserDefined:
			// Naming the type could need a privilege on its schema, and no filter may read the column anyway.
			stored = append(stored, slices.Repeat([]string{"NULL::text AS " + Ident(column.Name)}, copies)...)
		default:
			stored = append(stored, slices.Repeat([]string{fmt.Sprintf("NULL::%s AS %s", column.Type, Ident(column.Name))}, copies)...)
		}
	}
	// OFFSET 0 keeps the NULLs from being folded into the filter.
	source := fmt.Sprintf("(SELECT %s OFFSET 0) AS %s", strings.Join(stored, ", "), Ident(p.table.Name))
	if len(virtual) > 0 {
		source = fmt.Sprintf("(SELECT *, %s FROM %s) AS %s", strings.Join(virtual, ", "), source, Ident(p.table.Name))
	}
	return source
}

func (p Probe) explain(markCollations bool, twice ir.Name) string {
	// AND asks for a boolean as the DDL does, and WHERE refuses aggregates as it does. Without the second output a
	// filter that is one bare column would be planned as that column's NULL.
	return fmt.Sprintf("EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) SELECT (%[1]s) AND true, 1 FROM %[2]s WHERE true OR (%[1]s)",
		rewrite(p.table, p.filter, markCollations), p.source(markCollations, twice))
}

// printedType drops the length of a virtual varchar column, as the server does when it prints a filter that reads one.
func printedType(name ir.TypeName) ir.TypeName {
	if strings.HasPrefix(string(name), "character varying(") && !strings.HasSuffix(string(name), "]") {
		return "character varying"
	}
	return name
}
