package pg

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

// Command sends a command of the replication protocol, which takes a connection of its own, as the login role.
func (c *Cluster) Command(ctx context.Context, database string, command Statement) error {
	conn, err := c.settings.Server.Replication(ctx, database, c.settings.LockTimeout)
	if err != nil {
		return connectError(database, err)
	}
	defer conn.Close(ctx)

	c.settings.Log(ctx, database, command.String())
	_, err = conn.Exec(ctx, command.SQL).ReadAll()
	if cause, ok := errors.AsType[*pgconn.PgError](err); ok && ctx.Err() == nil {
		return newError(cause, command)
	} else if err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("%w: %w", ErrOutcomeUnknown, err))
	}
	return nil
}
