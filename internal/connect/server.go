// Package connect holds routes and logins. It opens every connection that the provider makes.
package connect

import (
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"terraform-provider-postgresql/internal/conninfo"
)

// Server is the way to one server, and the login there.
type Server struct{ params Params }

// Own is the provider's own server. What the params leave out comes from the runner's variables and files.
func Own(given Params) (*Server, error) {
	params, err := ownParams(given)
	if err != nil {
		return nil, err
	}
	return newServer(params)
}

// Remote is another server, which is sent none of the runner's credentials.
func Remote(given Params) (*Server, error) {
	params, err := remoteParams(given)
	if err != nil {
		return nil, err
	}
	return newServer(params)
}

// Publisher is a server that the provider block names beside its own. Like Remote, it is sent none of the runner's
// credentials, unless the params name a service or a password file.
func Publisher(given Params) (*Server, error) {
	params, err := publisherParams(given)
	if err != nil {
		return nil, err
	}
	return newServer(params)
}

// newServer checks the params. It does not connect.
func newServer(params Params) (*Server, error) {
	if address := params["hostaddr"]; address != "" && params["host"] == "" {
		params["host"] = address
	}
	// A string copied from a connector may ask for the replication protocol, in which no ordinary statement can be sent.
	delete(params, "replication")
	params["client_encoding"] = "UTF8"
	if err := conninfo.CheckSecrets(params); err != nil {
		return nil, err
	}
	server := &Server{params}
	if _, err := server.config(server.Database()); err != nil {
		return nil, err
	}
	return server, nil
}

// Database is the database that the params name.
func (s *Server) Database() string { return s.params["dbname"] }

// Pool makes a pool that connects on first use.
func (s *Server) Pool(ctx context.Context, database string, maxConnections int) (*pgxpool.Pool, error) {
	config, err := s.config(database)
	if err != nil {
		return nil, err
	}
	config.MinConns, config.MinIdleConns = 0, 0
	config.MaxConns = int32(min(maxConnections, 1<<16))
	config.BeforeConnect = func(_ context.Context, conn *pgx.ConnConfig) error {
		fresh, err := s.config(database)
		if err != nil {
			return err
		}
		conn.Config = fresh.ConnConfig.Config
		return nil
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// Replication opens a connection that takes the commands of the replication protocol.
func (s *Server) Replication(ctx context.Context, database string, lockTimeout time.Duration) (*pgconn.PgConn, error) {
	config, err := s.config(database)
	if err != nil {
		return nil, err
	}
	conn := &config.ConnConfig.Config
	conn.RuntimeParams["replication"] = "database"
	conn.RuntimeParams["lock_timeout"] = strconv.FormatInt(lockTimeout.Milliseconds(), 10)
	return pgconn.ConnectConfig(ctx, conn)
}
