package pg

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
}

// Major is the server's major version.
func (t *Tx) Major() int { return int(t.cluster.major.Load()) }

// Database is the one that the login names.
func (t *Tx) Database() string { return t.database }

func (t *Tx) connect(ctx context.Context) (err error) {
	if t.conn != nil {
		return nil
	}
	t.conn, t.giveBack, err = t.cluster.borrowByName(ctx, t.database)
	if err == nil {
		t.prepared = preparedOn(t.conn.PgConn())
	}
	return err
}

func (t *Tx) release() {
	if t.locks.hasTurn {
		<-t.cluster.manyLocksTurn
	}
	if t.conn != nil {
		t.giveBack()
	}
}

// pinSettings fixes everything that changes how the server reads or prints an expression. JIT would spend longer on
// a catalog query than the query takes, and a generic plan is what lets a prepared statement skip planning.
//
// Three settings end the session of a runner that has vanished, and so free its locks: while the server waits for the
// next statement, while it runs one, and while it sends an answer. Only Linux servers are sure to take the last two.
const pinSettings = `SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true),
pg_catalog.set_config('lock_timeout', $1, true), pg_catalog.set_config('idle_in_transaction_session_timeout', '60s', true),
pg_catalog.set_config('DateStyle', 'ISO, MDY', true), pg_catalog.set_config('IntervalStyle', 'postgres', true),
pg_catalog.set_config('TimeZone', 'UTC', true), pg_catalog.set_config('extra_float_digits', '1', true),
pg_catalog.set_config('bytea_output', 'hex', true), pg_catalog.set_config('lc_monetary', 'C', true),
pg_catalog.set_config('standard_conforming_strings', 'on', true), pg_catalog.set_config('quote_all_identifiers', 'off', true),
pg_catalog.set_config('transform_null_equals', 'off', true), pg_catalog.set_config('array_nulls', 'on', true),
pg_catalog.set_config('jit', 'off', true), pg_catalog.set_config('plan_cache_mode', 'force_generic_plan', true),
CASE WHEN pg_catalog.version() LIKE '%linux%' THEN pg_catalog.set_config('client_connection_check_interval', '2s', true)
  || pg_catalog.set_config('tcp_user_timeout', '60s', true) END`

func (t *Tx) lockTimeout() Arg {
	timeout := t.cluster.settings.LockTimeout
	if t.locks.impatient {
		timeout = min(timeout, impatientWait)
	}
	return Int(int(timeout.Milliseconds()))
}

func (t *Tx) begin() []Statement {
	// A write must see what committed while it waited for its locks; a read must see one moment. READ WRITE is left
	// unsaid, so that a role or database that was made read-only stays so.
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	if t.writes {
		begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
	}
	return append([]Statement{{SQL: begin}}, t.settings()...)
}

// settings start every transaction.
func (t *Tx) settings() []Statement {
	statements := []Statement{{SQL: pinSettings, Args: []Arg{t.lockTimeout()}}}
	if role := t.cluster.settings.Role; role != "" {
		statements = append(statements, setRole(role))
	}
	if !t.prepared.checked {
		statements = append(statements, t.prepared.check(t.conn.PgConn()))
	}
	return statements
}

// setRole fails where the server has cut the name short, and so taken another role.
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

// Run sends the statements in one round trip and stops at the first error. Under Read each call is a transaction.
func (t *Tx) Run(ctx context.Context, statements ...Statement) error {
	if len(statements) == 0 {
		return nil
	}
	if err := t.connect(ctx); err != nil {
		return err
	}
	var b batch
	if !t.open() {
		b.add(t.begin()...)
		// The server would run DDL that follows a failed BEGIN, and commit it.
		if slices.ContainsFunc(statements, func(s Statement) bool { return s.DDL }) {
			if err := t.send(ctx, b); err != nil {
				return err
			}
			b = batch{}
		}
	}

	statements = t.limitLockWaits(statements)
	// A LOCK often fails, and the server would log an error for each statement that was sent behind it.
	afterLock := 1 + slices.IndexFunc(statements, func(s Statement) bool { return s.OnlyWaits })
	if afterLock > 0 {
		b.add(statements[:afterLock]...)
		if err := t.send(ctx, b); err != nil {
			return err
		}
		b, statements = batch{}, statements[afterLock:]
	}
	b.add(statements...)
	if !t.writes {
		b.add(Statement{SQL: "COMMIT"})
	}
	return t.send(ctx, b)
}

// runAlone sends a statement that the server refuses inside a transaction block. The settings and their undoing
// travel with it, so that a pooler keeps them on one server connection.
func (t *Tx) runAlone(ctx context.Context, statement Statement) error {
	set := Statement{
		SQL:  `SELECT pg_catalog.set_config('lock_timeout', $1, false), pg_catalog.set_config('role', COALESCE(NULLIF($2, ''), pg_catalog.current_setting('role')), false)`,
		Args: []Arg{t.lockTimeout(), Text(t.cluster.settings.Role)},
	}
	// A role that cannot be assumed must stop the statement, which the server would run regardless.
	if t.cluster.settings.Role != "" {
		if err := t.Run(ctx, Statement{SQL: "SELECT"}); err != nil {
			return err
		}
	}
	err := t.send(ctx, batch{messages: []message{{set}, {statement}, {{SQL: "RESET lock_timeout"}, {SQL: "RESET role"}}}})
	if errors.Is(err, ErrConnectionLost) {
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return err
}

// finish ends an open transaction, even after ctx is cancelled: a COMMIT that is cut short has no known outcome.
func (t *Tx) finish(ctx context.Context, commit bool) error {
	switch {
	case commit && t.conn.IsClosed():
		return ErrConnectionLost
	case commit && t.conn.PgConn().TxStatus() == 'E':
		// The server would answer COMMIT by rolling back, without an error.
		return errors.Join(errors.New("a statement failed, so the transaction was rolled back"), t.finish(ctx, false))
	case t.conn.IsClosed() || !t.open():
		return nil
	}
	sql, timeout := "ROLLBACK", connect.CancelTimeout
	if commit {
		sql, timeout = "COMMIT", commitTimeout
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	err := t.send(ctx, batch{messages: []message{{{SQL: sql}}}})
	if commit && (errors.Is(err, ErrConnectionLost) || errors.Is(err, context.DeadlineExceeded)) {
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return err
}
