package pg

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-postgresql/internal/connect"

	"github.com/jackc/pgx/v5"
)

// Tx sends statements on one connection. No setting outlasts the statements that it is for, so it works
// through a pooler in transaction mode.
type Tx struct {
	conn     *pgx.Conn
	giveBack func()
	prepared *prepared
	cluster  *Cluster
	database string
	writes   bool
	locks    lockState
	secrecy  secrecy
}

// Major is the server's major version.
func (t *Tx) Major() int { return int(t.cluster.major.Load()) }

// Database returns the name of the database that the transaction connects to.
func (t *Tx) Database() string { return t.database }

func (t *Tx) connect(ctx context.Context) (err error) {
	if t.conn != nil {
		return nil
	}
	t.conn, t.giveBack, err = t.cluster.borrowByName(ctx, t.database)
	if err != nil {
		return err
	}
	t.prepared = preparedOn(t.conn.PgConn())
	return t.askWhyReadOnly(ctx)
}

func (t *Tx) release(ctx context.Context) {
	if t.locks.hasTurn {
		<-t.cluster.manyLocksTurn
	}
	if t.conn == nil {
		return
	}
	if t.prepared.ownerFunctionCreations >= maxOwnerFunctionCreations {
		_ = t.conn.Close(ctx) // The socket is closed even if the Terminate message cannot be sent.
	}
	t.giveBack()
}

// pinSettings fixes every setting that changes how the server reads or prints an expression. JIT would spend longer on a
// catalog query than the query takes, and a generic plan is what lets a prepared statement skip planning. Constraint
// exclusion would make the planner evaluate other roles' CHECK constraints. A commit that is not flushed could be undone by a
// crash after the other server has acted on it.
//
// Three settings end the session, and so free its locks, if the provider vanishes: while the server waits for the next
// statement, while it runs one, and while it sends an answer. Only Linux servers are sure to accept the last two.
const pinSettings = `SELECT pg_catalog.set_config('lock_timeout', $1, true), pg_catalog.set_config('idle_in_transaction_session_timeout', '60s', true),
pg_catalog.set_config('DateStyle', 'ISO, MDY', true), pg_catalog.set_config('IntervalStyle', 'postgres', true),
pg_catalog.set_config('TimeZone', 'UTC', true), pg_catalog.set_config('extra_float_digits', '1', true),
pg_catalog.set_config('bytea_output', 'hex', true), pg_catalog.set_config('lc_monetary', 'C', true),
pg_catalog.set_config('standard_conforming_strings', 'on', true), pg_catalog.set_config('quote_all_identifiers', 'off', true),
pg_catalog.set_config('transform_null_equals', 'off', true), pg_catalog.set_config('array_nulls', 'on', true),
pg_catalog.set_config('constraint_exclusion', 'off', true),
pg_catalog.set_config('jit', 'off', true), pg_catalog.set_config('plan_cache_mode', 'force_generic_plan', true),
CASE WHEN pg_catalog.current_setting('synchronous_commit') = 'off' THEN pg_catalog.set_config('synchronous_commit', 'local', true) END,
CASE WHEN pg_catalog.version() LIKE '%linux%' THEN pg_catalog.set_config('client_connection_check_interval', '2s', true)
  || pg_catalog.set_config('tcp_user_timeout', '60s', true) END`

func (t *Tx) lockTimeout() Arg {
	timeout := t.cluster.settings.LockTimeout
	if t.locks.firstOfMany {
		timeout = min(timeout, firstOfManyLockTimeout)
	}
	return Int(int(timeout.Milliseconds()))
}

// A write must see what committed while it waited for its locks, and a read needs a single snapshot. Queries of users'
// tables use READ COMMITTED too, because the check for untrusted code must see the catalog as the planner will. None says
// READ WRITE, so that a role or a database that was made read-only stays so.
const (
	beginWrite        = "BEGIN ISOLATION LEVEL READ COMMITTED"
	beginRead         = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	beginTableQueries = "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"
)

func (t *Tx) begin(sql string) []Statement { return append([]Statement{{SQL: sql}}, t.settings()...) }

// settings returns the statements that follow every BEGIN.
func (t *Tx) settings() []Statement {
	statements := []Statement{useBuiltInPath, {SQL: pinSettings, Args: []Arg{t.lockTimeout()}}}
	if role := t.cluster.settings.Role; role != "" {
		statements = append(statements, setRole(role))
	}
	if !t.prepared.checked {
		statements = append(statements, t.prepared.check(t.conn.PgConn()))
	}
	return statements
}

// setRole makes a statement that sets the role. It fails if the server truncated the name, and so may have chosen another role.
func setRole(role string) Statement {
	type row struct {
		Role  string
		Bytes int
	}
	statement := Query("SELECT pg_catalog.set_config('role', $1, true), pg_catalog.octet_length($1::text)", func(r row) error {
		if r.Bytes > nameBytes {
			return fmt.Errorf("%w: its name is %d bytes long in the database's encoding, and the server would cut it down to %q", ErrRole, r.Bytes, r.Role)
		}
		return nil
	}, Text(role))
	statement.setsRole = true
	return statement
}

func (t *Tx) open() bool { return t.conn.PgConn().TxStatus() != 'I' }

// finish ends an open transaction, even after ctx is cancelled: a COMMIT that is cut short has no known outcome.
func (t *Tx) finish(ctx context.Context, commit bool) error {
	switch {
	case commit && t.conn.IsClosed():
		return ErrConnectionLost
	case commit && t.conn.PgConn().TxStatus() == 'E':
		// The server would answer COMMIT by rolling back, without an error.
		return errors.Join(errors.New("a statement failed, so the transaction was rolled back"), t.finish(ctx, false))
	case t.conn.IsClosed() || !t.open() && !t.secrecy.tried:
		return nil
	}
	sql, timeout := "ROLLBACK", connect.CancelTimeout
	if commit {
		sql, timeout = "COMMIT", commitTimeout
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	b := batch{messages: []message{{{SQL: sql}}}}
	if t.secrecy.tried {
		b.seal(t.reveal()...)
		t.secrecy = secrecy{}
	}
	err := t.send(ctx, b)
	if commit && (errors.Is(err, ErrConnectionLost) || errors.Is(err, context.DeadlineExceeded)) {
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return err
}
