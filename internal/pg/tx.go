package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Tx sends statements on one connection. No setting outlasts the statements that it is for, so it works
// through a pooler in transaction mode.
type Tx struct {
	conn     *pgx.Conn
	prepared *prepared
	settings *Settings
	database string
	major    int
	writes   bool
}

// Major is the server's major version.
func (t *Tx) Major() int { return t.major }

// pinSettings fixes everything that changes how the server reads or prints an expression. JIT would spend longer on
// a catalog query than the query takes, and a runner that vanishes must not keep its locks, whether between
// statements or in one. Servers on some other systems refuse the setting for the latter. A generic plan is
// what lets a prepared statement skip planning.
const pinSettings = `SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true),
pg_catalog.set_config('lock_timeout', $1, true), pg_catalog.set_config('idle_in_transaction_session_timeout', '60s', true),
pg_catalog.set_config('DateStyle', 'ISO, MDY', true), pg_catalog.set_config('IntervalStyle', 'postgres', true),
pg_catalog.set_config('TimeZone', 'UTC', true), pg_catalog.set_config('extra_float_digits', '1', true),
pg_catalog.set_config('bytea_output', 'hex', true), pg_catalog.set_config('lc_monetary', 'C', true),
pg_catalog.set_config('standard_conforming_strings', 'on', true), pg_catalog.set_config('quote_all_identifiers', 'off', true),
pg_catalog.set_config('transform_null_equals', 'off', true), pg_catalog.set_config('array_nulls', 'on', true),
pg_catalog.set_config('jit', 'off', true), pg_catalog.set_config('plan_cache_mode', 'force_generic_plan', true),
CASE WHEN pg_catalog.version() LIKE '%linux%' THEN pg_catalog.set_config('client_connection_check_interval', '2s', true) END`

func (t *Tx) lockTimeout() Arg { return Int(int(t.settings.LockTimeout.Milliseconds())) }

func (t *Tx) begin() []Statement {
	// A write must see what committed while it waited for its locks; a read must see one moment. READ WRITE is left
	// unsaid, so that a role or database that was made read-only stays so.
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	if t.writes {
		begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
	}
	statements := []Statement{{SQL: begin}, {SQL: pinSettings, Args: []Arg{t.lockTimeout()}}}
	if role := t.settings.Role; role != "" {
		statements = append(statements, Statement{SQL: "SELECT pg_catalog.set_config('role', $1, true)", Args: []Arg{Text(role)}, setsRole: true})
	}
	if !t.prepared.checked {
		statements = append(statements, t.prepared.check(t.conn.PgConn()))
	}
	return statements
}

func (t *Tx) open() bool { return t.conn.PgConn().TxStatus() != 'I' }

// Run sends the statements in one round trip and stops at the first error. Under Read each call is a transaction.
func (t *Tx) Run(ctx context.Context, statements ...Statement) error {
	if len(statements) == 0 {
		return nil
	}
	var batch []Statement
	if !t.open() {
		batch = t.begin()
	}
	var segments [][]Statement
	for i, s := range statements {
		var before, after Statement
		if i > 0 {
			before = statements[i-1]
		}
		if i+1 < len(statements) {
			after = statements[i+1]
		}

		if s.DDL && !before.DDL {
			batch = append(batch, Statement{SQL: "SET LOCAL search_path TO DEFAULT"})
		}
		if s.Refused != nil && before.Refused == nil {
			batch = append(batch, Statement{SQL: "SAVEPOINT probe"})
		}
		if s.OnlyWaits {
			batch = append(batch, Statement{SQL: "SET LOCAL statement_timeout TO " + string(t.lockTimeout())})
		}
		batch = append(batch, s)
		if s.OnlyWaits {
			// A timeout that fires just as the statement ends is raised in this one.
			batch = append(batch, Statement{SQL: "SET LOCAL statement_timeout TO DEFAULT", OnlyWaits: true})
		}
		if s.Refused != nil {
			// After an error the server skips everything up to the end of the segment.
			segments, batch = append(segments, batch), []Statement{{SQL: "ROLLBACK TO probe"}}
			if after.Refused == nil {
				batch = append(batch, Statement{SQL: "RELEASE probe"})
			}
		}
		if s.DDL && !after.DDL {
			batch = append(batch, Statement{SQL: "SET LOCAL search_path TO pg_catalog, pg_temp"})
		}
	}
	if !t.writes {
		batch = append(batch, Statement{SQL: "COMMIT"})
	}
	return t.send(ctx, append(segments, batch)...)
}

// RunAlone runs a statement that the server refuses inside a transaction block. It is for use under Read. The
// settings and their undoing travel with it, so that a pooler keeps them on one server connection.
func (t *Tx) RunAlone(ctx context.Context, statement Statement) error {
	set := Statement{
		SQL:  `SELECT pg_catalog.set_config('lock_timeout', $1, false), pg_catalog.set_config('role', COALESCE(NULLIF($2, ''), pg_catalog.current_setting('role')), false)`,
		Args: []Arg{t.lockTimeout(), Text(t.settings.Role)},
	}
	// A role that cannot be assumed must stop the statement, which a later segment would run regardless.
	if t.settings.Role != "" {
		if err := t.Run(ctx, Statement{SQL: "SELECT"}); err != nil {
			return err
		}
	}
	err := t.send(ctx, []Statement{set}, []Statement{statement}, []Statement{{SQL: "RESET lock_timeout"}, {SQL: "RESET role"}})
	if errors.Is(err, ErrConnectionLost) {
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return err
}

// send pipelines the segments, and returns the first error that no statement accepts.
func (t *Tx) send(ctx context.Context, segments ...[]Statement) error {
	listen(ctx, t.conn.PgConn())
	pipeline := t.conn.PgConn().StartPipeline(ctx)
	for _, segment := range segments {
		for i := range segment {
			t.settings.Log(ctx, t.database, segment[i].String())
			t.prepared.send(pipeline, &segment[i])
		}
		pipeline.SendPipelineSync()
	}

	first := pipeline.Flush()
	for _, segment := range segments {
		if t.conn.IsClosed() {
			break
		}
		if err := t.receive(pipeline, segment); first == nil {
			first = err
		}
	}
	if err := pipeline.Close(); first == nil {
		first = err
	}
	switch {
	case first != nil && ctx.Err() != nil:
		return ctx.Err()
	case first != nil && t.conn.IsClosed():
		return fmt.Errorf("%w: %w", ErrConnectionLost, first)
	}
	return first
}

func (t *Tx) receive(pipeline *pgconn.Pipeline, segment []Statement) error {
	var first error
	for _, s := range segment {
		scanErr, err := t.result(pipeline, s)
		if first == nil {
			first = scanErr
		}
		if err == nil {
			continue
		}
		if cause, ok := errors.AsType[*pgconn.PgError](err); ok {
			refusal := newError(cause, s)
			if err = refusal; s.Refused != nil && isAboutStatement(refusal.State) {
				s.Refused(refusal)
				err = nil
			} else if s.setsRole && isAboutStatement(refusal.State) {
				err = fmt.Errorf("%w: %w", ErrRole, refusal)
			}
		}
		if first == nil {
			first = err
		}
		break
	}
	// A statement outside a transaction block commits at the end of its segment, which can fail too.
	_, err := pipeline.GetResults()
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok && len(segment) > 0 {
		err = newError(cause, segment[len(segment)-1])
		_, _ = pipeline.GetResults() // The end of the segment is still to be read.
	}
	return cmp.Or(first, err)
}

func (t *Tx) result(pipeline *pgconn.Pipeline, s Statement) (scanErr, err error) {
	if err := t.prepared.confirm(pipeline, s); err != nil {
		return nil, err
	}
	result, err := pipeline.GetResults()
	if err != nil {
		return nil, err
	}
	reader, ok := result.(*pgconn.ResultReader)
	if !ok {
		return nil, fmt.Errorf("the server's answer to %s is out of step", s)
	}
	if s.Scan != nil {
		scanErr = s.Scan(pgx.RowsFromResultReader(t.conn.TypeMap(), reader))
	}
	_, err = reader.Close()
	return scanErr, err
}

// isAboutStatement tells a verdict on the statement's text from trouble with locks, resources or the connection.
func isAboutStatement(state string) bool {
	switch state[:min(2, len(state))] {
	case "08", "25", "40", "53", "55", "57", "58":
		return false
	}
	return true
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
	sql, timeout := "ROLLBACK", cleanupTimeout
	if commit {
		sql, timeout = "COMMIT", commitTimeout
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	err := t.send(ctx, []Statement{{SQL: sql}})
	if commit && (errors.Is(err, ErrConnectionLost) || errors.Is(err, context.DeadlineExceeded)) {
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return err
}
