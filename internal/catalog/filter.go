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

// Question asks what the server makes of a filter, and whether it is the one that the server holds.
type Question struct {
	Table  *ir.Table
	Filter ir.Expression
	Live   ir.Member

	// The answers.
	Verdict ir.FilterVerdict
	Columns ir.Names
	Same    bool

	probe                sqlgen.Probe
	meaning, liveMeaning meaning
}

// meaning is a filter as the planner prints it. A part is empty where the server gave no answer.
type meaning struct{ plain, collated ir.Expression }

func (m meaning) matches(other meaning) bool { return m.plain != "" && m.collated != "" && m == other }

// read asks for both parts, with one statement unless the filter has a collation.
func (m *meaning) read(probe sqlgen.Probe, refused func(*pg.Error)) []pg.Statement {
	plain, collated := probe.Parses(), probe.Meaning()
	if plain == collated {
		return []pg.Statement{output(plain, &m.plain, refused).Then(func() { m.collated = m.plain })}
	}
	return []pg.Statement{output(plain, &m.plain, refused), output(collated, &m.collated, inDoubt)}
}

// inDoubt leaves a meaning empty, so that it matches no other.
func inDoubt(*pg.Error) {}

// AskAboutFilters answers the questions in at most two round trips. The first also carries along.
func AskAboutFilters(ctx context.Context, tx *pg.Tx, questions []*Question, along ...pg.Statement) error {
	// A subquery would lock and read what it names, and the checks refuse it on sight.
	questions = slices.DeleteFunc(slices.Clone(questions), func(q *Question) bool { return sqlscan.HasSubquery(q.Filter) })

	var functions []ir.Name
	var probes []pg.Statement
	for _, q := range questions {
		q.probe = sqlgen.NewProbe(q.Table, q.Filter)
		functions = append(functions, called(q.Filter)...)
		probes = append(probes, q.explain()...)
	}
	var refused ir.Names
	if len(functions) > 0 {
		along = append(along, readNames(`
SELECT proname FROM pg_proc WHERE proname = ANY ($1::name[])
GROUP BY proname HAVING NOT bool_or(provolatile = 'i' AND oid < `+firstUserOID+`)`, &refused, pg.Array(ir.NewNames(functions...))))
	}
	if err := tx.Run(ctx, append(along, probes...)...); err != nil {
		return err
	}

	probes = nil
	for _, q := range questions {
		names := ir.NewNames(called(q.Filter)...)
		q.Verdict.Refused = names.Without(names.Without(refused))
		if q.Verdict.Error == nil {
			probes = append(probes, q.findColumns()...)
		}
	}
	if err := tx.Run(ctx, probes...); err != nil {
		return err
	}
	for _, q := range questions {
		q.Columns = ir.NewNames(q.Columns...)
		q.Same = q.meaning.matches(q.liveMeaning) && slices.Equal(q.Columns, q.Live.FilterColumns)
	}
	return nil
}

// syntax holds words that take parentheses without being a call of the function with that name.
var syntax = ir.NewNames("and", "or", "not", "in", "any", "all", "some", "cast", "coalesce", "nullif", "greatest", "least",
	"row", "array", "when", "then", "else", "between", "like", "ilike", "trim", "from", "decimal", "character", "varying")

func called(filter ir.Expression) []ir.Name {
	var names []ir.Name
	tokens := sqlscan.Scan(filter)
	for i, token := range tokens {
		if name := token.Name(); name != "" && tokens.At(i+1).Is("(") && !syntax.Has(name) && !tokens.At(i-1).Is("::") && !tokens.At(i-1).Is("as") {
			names = append(names, name)
		}
	}
	return names
}

func (q *Question) explain() []pg.Statement {
	refused := func(err *pg.Error) {
		q.Verdict.Error = &ir.ServerError{State: err.State, Message: err.Message}
		q.Verdict.MissingColumn = err.State == pgerrcode.UndefinedColumn
	}
	statements := q.meaning.read(q.probe, refused)
	if q.Live.Filter != "" {
		statements = append(statements, q.liveMeaning.read(sqlgen.NewProbe(q.Table, q.Live.Filter), inDoubt)...)
	}
	return statements
}

func output(explain string, into *ir.Expression, refused func(*pg.Error)) pg.Statement {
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
	statement.Refused = refused
	return statement
}

// findColumns takes the columns that the plan shows, and asks about each other one that the text mentions: the
// server also counts a column in a branch that the planner folds away.
func (q *Question) findColumns() []pg.Statement {
	shown := map[ir.Name]bool{}
	tokens := sqlscan.Scan(q.meaning.plain)
	for i, token := range tokens {
		if tokens.At(i - 1).Is(".") {
			shown[token.Name()] = true
		}
	}
	var statements []pg.Statement
	for _, column := range q.probe.Columns {
		switch {
		case column.Generation == ir.Virtual: // The server stores its expression instead, whose columns are probed.
		case shown[column.Name]:
			q.Columns = append(q.Columns, column.Name)
		default:
			statements = append(statements, pg.Statement{SQL: q.probe.Reads(column.Name), Refused: func(err *pg.Error) {
				if err.State == pgerrcode.AmbiguousColumn {
					q.Columns = append(q.Columns, column.Name)
				}
			}})
		}
	}
	return statements
}
