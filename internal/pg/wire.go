package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"terraform-provider-postgresql/internal/connect"
)

// send makes one round trip, and returns the first error that no statement's Refused handles.
//
// It pipelines simple queries, for which pgx has no function. In a pipeline of the extended protocol the server does not
// count as idle while it waits for the rest, so no timeout would free the locks of a provider that vanished halfway.
func (t *Tx) send(ctx context.Context, b batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	messages, request, err := t.encode(ctx, b)
	if err != nil {
		return err
	}
	conn := t.conn.PgConn()
	stopWatching := connect.CancelWhenDone(ctx, conn)
	defer stopWatching()

	// The server stops reading while its answers go unread, so the request is written concurrently with reading them.
	var writing sync.WaitGroup
	defer writing.Wait()
	writing.Go(func() { _, _ = conn.Conn().Write(request) }) // A connection that fails the write fails the read too.

	var first error
	for _, m := range messages {
		refusal, lost := t.receive(ctx, m)
		first = cmp.Or(first, refusal)
		if lost != nil {
			_ = conn.Conn().Close() // This ends the write, and makes sending the Terminate message fail at once.
			_ = conn.Close(context.WithoutCancel(ctx))
			return cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrConnectionLost, cmp.Or(first, lost)))
		}
	}
	if first != nil {
		return cmp.Or(ctx.Err(), first)
	}
	return nil
}

// flush sends the batch, and empties it.
func (t *Tx) flush(ctx context.Context, b *batch) error {
	err := t.send(ctx, *b)
	*b = batch{}
	return err
}

// encode logs the batch, and gives its messages as they are sent.
func (t *Tx) encode(ctx context.Context, b batch) (messages []message, request []byte, err error) {
	pending := map[string]bool{}
	for _, original := range append(t.setClientEncoding(), b.messages...) {
		var m message
		for _, s := range original {
			if err := s.checkMarked(); err != nil {
				return nil, nil, err
			}
			if s.SQL == createOwnerFunctions[0] {
				t.prepared.ownerFunctionCreations++
			}
			m = append(m, t.prepared.inline(s, pending)...)
		}
		t.cluster.settings.Log(ctx, t.database, original.join(Statement.String))
		query := pgproto3.Query{String: m.join(func(s Statement) string { return s.SQL })}
		if t.encoding() == encodingNone {
			query.String = restoreBytes(query.String)
		}
		request, err = query.Encode(request)
		if err != nil {
			return nil, nil, err
		}
		messages = append(messages, m)
	}
	return messages, request, nil
}

// receive reads the answer to one message. lost is set if the connection failed before the end of it.
func (t *Tx) receive(ctx context.Context, m message) (refusal, lost error) {
	current := &row{types: t.conn.TypeMap()}
	for completed := 0; ; {
		// A statement outside a transaction block can still fail after it has completed, as it commits.
		s := m[min(completed, len(m)-1)]
		answer, err := t.conn.PgConn().ReceiveMessage(context.Background())
		if fatal, ok := errors.AsType[*pgconn.PgError](err); ok {
			return refusal, newError(fatal, s)
		} else if err != nil {
			return refusal, err
		}

		switch answer := answer.(type) {
		case *pgproto3.RowDescription:
			current.describe(answer.Fields)
		case *pgproto3.DataRow:
			if s.scan != nil && refusal == nil {
				current.values = answer.Values
				t.decode(current)
				refusal = s.scan(current)
			}
		case *pgproto3.CommandComplete:
			if s.done != nil {
				s.done()
			}
			completed++
		case *pgproto3.NoticeResponse:
			collectWarning(ctx, answer)
			if s.notice != nil {
				s.notice(answer.Detail)
			}
		case *pgproto3.ErrorResponse:
			// A probe's syntax error stops its whole message before the first statement.
			if last := m[len(m)-1]; last.Refused != nil {
				s = last
			}
			failure := newError(pgconn.ErrorResponseToPgError(answer), s)
			t.explainEncodingError(failure)
			explainSearchPathError(failure, answer.Where)
			explainOwnerError(failure)
			refusal = cmp.Or(refusal, unhandledError(failure))
		case *pgproto3.ReadyForQuery:
			return refusal, nil
		}
	}
}

// unhandledError passes an error to its statement's Refused and returns nil, if Refused is for such errors. Otherwise it
// returns the error to report.
func unhandledError(refusal *Error) error {
	s := refusal.Statement
	skipped := s.SkipIfLocked && refusal.State == pgerrcode.LockNotAvailable
	cannotRunAsOwner := s.ranAs != "" && refusal.State == pgerrcode.ReadOnlySQLTransaction
	switch {
	case s.Refused != nil && (skipped || cannotRunAsOwner || isAboutStatement(refusal.State)):
		s.Refused(refusal)
		return nil
	case s.unmet != nil && refusal.State == pgerrcode.DivisionByZero:
		return s.unmet
	case s.setsRole && isAboutStatement(refusal.State):
		return fmt.Errorf("%w: %w", ErrRole, refusal)
	}
	return refusal
}

// isAboutStatement reports whether a SQLSTATE means that the statement itself is wrong or not allowed, as opposed to
// trouble with locks, resources, the transaction or the connection.
func isAboutStatement(state string) bool {
	// The other states of class 55 are about objects that are locked or in use.
	if state == pgerrcode.ObjectNotInPrerequisiteState {
		return true
	}
	switch state[:min(2, len(state))] {
	case "08", "25", "3B", "40", "53", "55", "57", "58":
		return false
	}
	return true
}
