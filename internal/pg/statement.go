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
	// Refused, if it is set, makes the statement a probe: Refused receives its error, and the transaction goes on. A probe
	// must only read, unless IsTrial is set.
	Refused func(*Error)
	// SkipIfLocked makes a probe fail at once, and call Refused, where it would wait for a lock.
	SkipIfLocked bool
	// DDL marks a statement that is part of a change. It may hold a user's text.
	DDL bool
	// OnlyLocks marks a LOCK statement that is not part of a change. It may name a user's table.
	OnlyLocks bool
	// IsTrial marks a probe that is DDL, sent only to learn whether the server accepts it.
	IsTrial bool
	// HoldsFilter marks a query with a row filter. The caller must have checked that the filter names only built-in objects.
	HoldsFilter bool
	// OwnerCode says which user-defined code on the tables in Uses the statement can run. Untrusted code runs with its
	// owner's rights. OwnerLock, if it is set, is a LOCK statement that keeps those tables from changing after their code
	// has been checked.
	OwnerCode ir.OwnerCode
	Uses      []ir.TableName
	OwnerLock string
	// RunAs, if it is set, is the quoted name of the role with whose rights alone the statement runs. It is for DDL that runs the
	// code of an object which is no table.
	RunAs string
	// WaitsWithoutLimit lifts lock_timeout for a statement outside a transaction block, whose lock holds up no query.
	WaitsWithoutLimit bool
	// Retyped is the column, if any, whose foreign keys the statement checks again.
	Retyped ir.Name
	// Estimate is a cheaper form of a probe that returns one boolean. It reads no user's table, and may wrongly return
	// true but never false. It is used only if the table has untrusted code: false saves running the probe, and true is
	// taken as the answer if the probe cannot run with the owner's rights.
	Estimate string
	// Tables holds the quoted names of the tables that the statement locks: in ACCESS EXCLUSIVE mode if Exclusive is set,
	// and otherwise only against other DDL.
	Tables    []string
	Exclusive bool
	// OnlyWaits marks a LOCK statement on several tables, whose whole running time is limited as if it were one lock wait.
	OnlyWaits bool

	// scan receives each row, and done is called after the last.
	scan func(pgx.CollectableRow) error
	done func()
	// notice receives the detail of each notice.
	notice func(string)
	// before holds the statements that go before it in the same message, and that stop it if they fail.
	before []Statement
	// standsFor is the statement that this one helps to run through asOwner. ranAs, on that statement, is the role whose
	// rights it runs with.
	standsFor *Statement
	ranAs     string
	// unmet is the error of a Require.
	unmet error
	// advisory marks a statement that takes an advisory lock, setsRole the one that sets the role, and shortWait one that
	// may wait less than lock_timeout.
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
