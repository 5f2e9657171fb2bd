package pg

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"terraform-provider-postgresql/internal/connect"
)

// Failures that callers tell apart.
var (
	ErrConnect = errors.New("cannot connect")
	// ErrOffline is returned by a nil Cluster.
	ErrOffline           = errors.New("the provider's connection settings are not known yet")
	ErrNoDatabase        = errors.New("the database does not exist")
	ErrUnsupportedServer = errors.New("the server is too old")
	ErrRole              = errors.New("cannot act as the role")
	// ErrConnectionLost means that an open transaction was rolled back.
	ErrConnectionLost = errors.New("the connection was lost")
	// ErrOutcomeUnknown means that the connection was lost when the change may already have been committed.
	ErrOutcomeUnknown = errors.New("the connection was lost before the server confirmed the change")
)

// Error is the server's refusal of a statement or of a login.
type Error struct {
	State, Message, Detail, Hint string
	// Position counts characters of Statement.SQL from 1, and is 0 when the server gives none.
	Position  int
	Statement Statement
	// hasRemedy is set if the provider wrote Hint, and not the server.
	hasRemedy bool
}

func newError(cause *pgconn.PgError, statement Statement) *Error {
	if statement.standsFor != nil {
		statement = *statement.standsFor
	}
	hide := func(text string) string {
		for _, secret := range statement.Secrets {
			if secret != "" {
				text = strings.ReplaceAll(text, secret, "(hidden)")
			}
		}
		return text
	}
	return &Error{
		State: cause.Code, Message: hide(cause.Message), Detail: hide(cause.Detail), Hint: hide(cause.Hint),
		Position: int(cause.Position), Statement: statement,
	}
}

func (e *Error) Error() string {
	lines := []string{fmt.Sprintf("%s (SQLSTATE %s)", e.Message, e.State), e.Detail, e.Hint}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// State returns the SQLSTATE behind err, or "".
func State(err error) string {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.State
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

func connectError(database string, err error) error {
	if State(err) == pgerrcode.InvalidCatalogName {
		return fmt.Errorf("%w: %q (SQLSTATE %s)", ErrNoDatabase, database, pgerrcode.InvalidCatalogName)
	}
	return fmt.Errorf("%w: %w", ErrConnect, err)
}

// HasRemedy reports whether the text of err says what to do, as for a failure of a route or a login.
func HasRemedy(err error) bool {
	_, advised := errors.AsType[*connect.AdvisedError](err)
	refusal, refused := errors.AsType[*Error](err)
	return advised || refused && refusal.hasRemedy
}

var downStates = []string{pgerrcode.CannotConnectNow, pgerrcode.AdminShutdown, pgerrcode.CrashShutdown, pgerrcode.ConnectionFailure, pgerrcode.ProtocolViolation}

// IsUnreachable reports whether err says that the server does not answer, or is not up. A server that refuses a login, or
// whose certificate is refused, has answered.
func IsUnreachable(err error) bool {
	if errors.Is(err, ErrConnectionLost) {
		return true
	}
	failure, tried := errors.AsType[*pgconn.ConnectError](err)
	if !tried {
		return false
	}
	if state := State(err); state != "" {
		return slices.Contains(downStates, state)
	}
	// The error of a route through a proxy or a bastion keeps only its text.
	return pgconn.Timeout(failure) || errors.Is(failure, io.ErrUnexpectedEOF) || errors.Is(failure, io.EOF) || isNetworkError(failure) ||
		strings.Contains(failure.Error(), "dial error")
}

func isNetworkError(err error) bool {
	_, ofName := errors.AsType[*net.DNSError](err)
	operation, ofSocket := errors.AsType[*net.OpError](err)
	// A TLS alert is an OpError too.
	return ofName || ofSocket && slices.Contains([]string{"dial", "read", "write"}, operation.Op)
}
