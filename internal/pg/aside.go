package pg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
)

// Aside opens the same server for one connection outside the limit, to watch a statement that holds one within it.
func (c *Cluster) Aside() (*Cluster, error) {
	settings := c.settings
	settings.MaxConnections = 1
	return New(settings)
}

// Command sends a command of the replication protocol, which takes a connection of its own, as the login role.
func (c *Cluster) Command(ctx context.Context, database string, command Statement) error {
	params := maps.Clone(c.params)
	params["replication"], params["lock_timeout"] = "database", strconv.FormatInt(c.settings.LockTimeout.Milliseconds(), 10)
	config, err := poolConfig(params, database, 1)
	if err != nil {
		return err
	}
	conn, err := pgconn.ConnectConfig(ctx, &config.ConnConfig.Config)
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
