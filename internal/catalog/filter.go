package catalog

import (
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
	"terraform-provider-postgresql/internal/sqlscan"
)

// FilterProbe asks the server whether a row filter is valid, which columns it reads, and whether it means the same as the
// filter of Live.
type FilterProbe struct {
	Table  *ir.Table
	Filter ir.Expression
	Live   ir.Member

	// ProbeFilters sets these three fields.
	Verdict ir.FilterVerdict
	Columns ir.Names
	Same    bool

	sql                  sqlgen.Probe
	meaning, liveMeaning meaning
	// outside holds the objects that the filter qualifies with a schema that is not built in. Such a filter is never sent.
	outside []sqlscan.QualifiedObject
	// candidates are the user-defined objects that the filter may refer to. chosen holds the OIDs of all the objects that
	// the server resolved its names to.
	candidates []ir.UserObject
	chosen     map[uint32]bool
}

// meaning is a filter as the planner prints it, without and with its collations. A field is empty if the server gave no answer.
type meaning struct{ plain, collated ir.Expression }

func (m meaning) matches(other meaning) bool { return m.plain != "" && m.collated != "" && m == other }

// read asks for both fields of m. One statement gives both unless the filter has a COLLATE clause.
func (m *meaning) read(probe sqlgen.Probe, refused func(*pg.Error)) []pg.Statement {
	plain, collated := probe.Parses(), probe.Meaning()
	if plain == collated {
		return []pg.Statement{readPlanOutput(plain, &m.plain, refused).Then(func() { m.collated = m.plain })}
	}
	return []pg.Statement{readPlanOutput(plain, &m.plain, refused), readPlanOutput(collated, &m.collated, leaveUnknown)}
}

// leaveUnknown ignores a statement's error, so that what the statement would have read keeps its zero value.
func leaveUnknown(*pg.Error) {}

// ProbeFilters answers the probes in at most two round trips. It sends the statements of alongside in the first.
func ProbeFilters(ctx context.Context, tx *pg.Tx, probes []*FilterProbe, alongside ...pg.Statement) error {
	// Planning a subquery would lock the tables that it names. The checks refuse such a filter from its text alone.
	probes = slices.DeleteFunc(slices.Clone(probes), func(p *FilterProbe) bool { return sqlscan.HasSubquery(p.Filter) })

	var functions []ir.Name
	var statements []pg.Statement
	for _, p := range probes {
		p.sql = sqlgen.NewProbe(p.Table, p.Filter)
		functions = append(functions, calledFunctions(p.Filter)...)
		p.outside = outsideObjects(p.Filter)
		if len(p.outside) == 0 {
			statements = append(statements, p.explain()...)
		}
	}
	var refused ir.Names
	if len(functions) > 0 {
		alongside = append(alongside, readNames(`
SELECT proname FROM pg_proc WHERE proname = ANY ($1::name[])
GROUP BY proname HAVING NOT bool_or(provolatile = 'i' AND oid < `+pg.FirstUserOID+`)`, &refused, pg.Array(ir.NewNames(functions...))))
	}
	var objects []ir.UserObject
	if len(probes) > 0 {
		alongside = append(alongside, readUserObjects(probes, &objects))
	}
	if err := tx.Run(ctx, append(alongside, statements...)...); err != nil {
		return err
	}

	statements = nil
	for _, p := range probes {
		names := ir.NewNames(calledFunctions(p.Filter)...)
		p.Verdict.Refused = names.Among(refused)
		if len(p.outside) > 0 {
			p.judgeByName(objects)
			continue
		}
		if p.Verdict.Error == nil {
			statements = append(statements, p.findColumns()...)
		}
		statements = append(statements, p.askWhichObjects(objects)...)
	}
	if err := tx.Run(ctx, statements...); err != nil {
		return err
	}
	for _, p := range probes {
		p.Columns = ir.NewNames(p.Columns...)
		p.Verdict.UserObjects = append(p.Verdict.UserObjects, p.usedObjects()...)
		p.Same = p.meaning.matches(p.liveMeaning) && slices.Equal(p.Columns, p.Live.FilterColumns)
	}
	return nil
}

// keywordsWithParentheses may be followed by a parenthesis without calling a function of that name.
var keywordsWithParentheses = ir.NewNames("and", "or", "not", "in", "any", "all", "some", "cast", "coalesce", "nullif", "greatest", "least",
	"row", "array", "when", "then", "else", "between", "like", "ilike", "trim", "from", "decimal", "character", "varying")

func calledFunctions(filter ir.Expression) []ir.Name {
	var names []ir.Name
	tokens := sqlscan.Scan(filter)
	for i, token := range tokens {
		if name := token.Name(); name != "" && tokens.At(i+1).Is("(") && !keywordsWithParentheses.Has(name) && !tokens.At(i-1).Is("::") && !tokens.At(i-1).Is("as") {
			names = append(names, name)
		}
	}
	return names
}

func (p *FilterProbe) explain() []pg.Statement {
	refused := func(err *pg.Error) {
		p.Verdict.Error = &ir.ServerError{State: err.State, Message: err.Message}
		p.Verdict.MissingColumn = err.State == pgerrcode.UndefinedColumn
	}
	statements := p.meaning.read(p.sql, refused)
	if p.Live.Filter != "" {
		statements = append(statements, p.liveMeaning.read(sqlgen.NewProbe(p.Table, p.Live.Filter), leaveUnknown)...)
	}
	return statements
}

func readPlanOutput(explain string, into *ir.Expression, refused func(*pg.Error)) pg.Statement {
	type plans struct {
		Plans []struct {
			Plan struct{ Output []ir.Expression }
		}
	}
	statement := pg.Query(explain, func(row plans) error {
		if len(row.Plans) > 0 && len(row.Plans[0].Plan.Output) > 0 {
			*into = row.Plans[0].Plan.Output[0]
		}
		return nil
	})
	statement.Refused, statement.HoldsFilter = refused, true
	return statement
}

// findColumns records the columns that the filter's plan shows, and returns a probe for each other column that its text
// mentions. The server also counts a column in a branch that the planner folds away.
func (p *FilterProbe) findColumns() []pg.Statement {
	shown := map[ir.Name]bool{}
	tokens := sqlscan.Scan(p.meaning.plain)
	for i, token := range tokens {
		if tokens.At(i - 1).Is(".") {
			shown[token.Name()] = true
		}
	}
	var statements []pg.Statement
	for _, column := range p.sql.Columns {
		switch {
		case column.Generation == ir.Virtual: // The server stores its expression instead, whose columns are probed.
		case shown[column.Name]:
			p.Columns = append(p.Columns, column.Name)
		default:
			statements = append(statements, pg.Statement{SQL: p.sql.Reads(column.Name), HoldsFilter: true, Refused: func(err *pg.Error) {
				if err.State == pgerrcode.AmbiguousColumn {
					p.Columns = append(p.Columns, column.Name)
				}
			}})
		}
	}
	return statements
}
