package pg

import (
	"github.com/jackc/pgx/v5"

	"terraform-provider-postgresql/internal/ir"
)

// Statement is one statement and what to do with its answer.
type Statement struct {
	SQL  string
	Args []Arg
	// Redacted replaces SQL in logs and messages, and Secrets are hidden in the server's answer.
	Redacted string
	Secrets  []string
	// Refused, if it is set, receives the statement's error, and the transaction goes on. The statement must only read.
	Refused func(*Error)
	// SkipIfLocked makes a statement with Refused give up at once, and be refused, where it would wait for a lock.
	SkipIfLocked bool
	// DDL marks a statement that is part of a change. It may hold a user's text.
	DDL bool
	// OnlyLocks marks a LOCK statement that is not.
	OnlyLocks bool
	// IsTrial marks DDL with Refused, which is undone whether or not the server accepts it.
	IsTrial bool
	// HoldsFilter marks a query with a row filter, which the caller has seen to name only built-in objects.
	HoldsFilter bool
	// OwnerCode is what the statement can run of the code attached to the tables that it Uses. Untrusted code runs with its
	// owner's rights. OwnerLock, if it is set, is the LOCK statement that keeps those tables as they are meanwhile.
	OwnerCode ir.OwnerCode
	Uses      []ir.TableName
	OwnerLock string
	// Retyped is the column, if any, whose foreign keys the statement checks again.
	Retyped ir.Name
	// Estimate is for a query with Refused that asks yes or no. It reads no user's table, and may err towards yes. If the table
	// has untrusted code, its no spares the query, and its yes stands in for one that cannot be run with the owner's rights.
	Estimate string
	// Tables are the quoted names of those that the statement locks, in Exclusive mode or against other DDL.
	Tables    []string
	Exclusive bool
	// OnlyWaits marks a LOCK statement, all of whose time counts as one wait.
	OnlyWaits bool

	// scan receives each row, and done is called after the last.
	scan func(pgx.CollectableRow) error
	done func()
	// notice receives the detail of each notice.
	notice func(string)
	// before holds the statements that go before it in the same message, and that stop it if they fail.
	before []Statement
	// standsFor is the statement that this one helps to carry out, and ranAs the role whose code that one runs.
	standsFor *Statement
	ranAs     string
	// unmet is the error of a Require.
	unmet error
	// shortWait marks a statement that got less than lock_timeout to wait.
	advisory, setsRole, shortWait bool
}

func (s Statement) String() string {
	if s.Redacted != "" {
		return s.Redacted
	}
	return s.SQL
}

// Query makes a statement that passes each row to visit, as a struct whose fields are the columns in order.
func Query[Row any](sql string, visit func(Row) error, args ...Arg) Statement {
	return Statement{SQL: sql, Args: args, scan: func(values pgx.CollectableRow) error {
		row, err := pgx.RowToStructByPos[Row](values)
		if err != nil {
			return err
		}
		return visit(row)
	}}
}

// Then sets something to do once every row of a Query has been visited.
func (s Statement) Then(done func()) Statement {
	s.done = done
	return s
}

// Require makes a statement that fails its transaction with unmet unless the condition holds.
func Require(condition string, unmet error, args ...Arg) Statement {
	return Statement{SQL: "SELECT 1 / (" + condition + ")::int AS required", Args: args, unmet: unmet}
}
