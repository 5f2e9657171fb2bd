package pg

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
)

// ErrNoReplication means that a pooler refused a replication connection, or opened an ordinary connection instead.
var ErrNoReplication = errors.New("the pooler or proxy before the server does not carry replication connections")

// Command sends a command of the replication protocol, which takes a connection of its own, as the login role.
func (c *Cluster) Command(ctx context.Context, database string, command Statement) error {
	conn, err := c.settings.Server.Replication(ctx, c.loginName(database))
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusesReplication(refusal) {
		return fmt.Errorf("%w: %s", ErrNoReplication, refusal.Message)
	} else if err != nil {
		return connectError(database, err)
	}
	defer conn.Close(ctx)

	if err := c.prepareWALSender(ctx, conn); err != nil {
		return err
	}
	c.settings.Log(ctx, database, command.String())
	_, err = conn.Exec(ctx, command.SQL).ReadAll()
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok && ctx.Err() == nil {
		return newError(cause, command)
	} else if err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("%w: %w", ErrOutcomeUnknown, err))
	}
	return nil
}

// refusesReplication recognizes a pooler's refusal of the startup parameter replication. PostgreSQL itself uses neither
// SQLSTATE for that.
func refusesReplication(refusal *pgconn.PgError) bool {
	unsupported := refusal.Code == pgerrcode.ProtocolViolation || refusal.Code == pgerrcode.FeatureNotSupported
	return unsupported && strings.Contains(strings.ToLower(refusal.Message), "replication")
}

// prepareWALSender sets lock_timeout, which a pooler refuses at startup. It first sends a command that only a walsender
// knows: a pooler that ignores the startup parameter gives a shared session, where the setting would stay.
func (c *Cluster) prepareWALSender(ctx context.Context, conn *pgconn.PgConn) error {
	for _, sql := range []string{"IDENTIFY_SYSTEM", fmt.Sprintf("SET lock_timeout = %d", c.settings.LockTimeout.Milliseconds())} {
		_, err := conn.Exec(ctx, sql).ReadAll()
		cause, refused := errors.AsType[*pgconn.PgError](err)
		switch {
		case refused && cause.Code == pgerrcode.SyntaxError:
			return fmt.Errorf("%w: it gave an ordinary connection", ErrNoReplication)
		case refused && ctx.Err() == nil:
			return newError(cause, Statement{SQL: sql})
		case err != nil:
			return errors.Join(ctx.Err(), fmt.Errorf("%w: %w", ErrConnectionLost, err))
		}
	}
	return nil
}
