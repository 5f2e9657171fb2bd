// Package connect holds routes and logins. It opens every connection that the provider makes.
package connect

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"terraform-provider-postgresql/internal/conninfo"
)

// Server holds the settings, the route and the login by which the provider connects to one server.
type Server struct {
	params Params
	login  Login
	origin origin
	// choseSSLMode is false if the user set no sslmode. A cleartext password is then sent only to a verified server.
	choseSSLMode bool
	// dial is nil for a direct connection.
	dial pgconn.DialFunc
	jump *jumpHost
}

// origin is the part of a configuration that a server's settings come from.
type origin struct{ name, defaultSSLMode string }

var (
	// PGREQUIRESSL is not read, since this default already requires TLS.
	fromProvider   = origin{"the provider block", "require"}
	fromPublishers = origin{"the entry of publishers", "require"}
	// A conninfo has libpq's default, as it does on the subscriber.
	fromConnInfo = origin{"conninfo", "prefer"}
)

// Access holds the connection settings that have no libpq keyword.
type Access struct {
	Route Route
	// Login is nil where the params give the password.
	Login       Login
	VerifyAsRDS bool
}

// Own returns the server of the provider block. Missing params come from libpq's environment variables and default files.
func Own(given Params, access Access) (*Server, error) {
	params, err := ownParams(given)
	if err != nil {
		return nil, err
	}
	// This comes first so that a ~/.postgresql/root.crt for other servers does not replace Amazon's roots.
	if access.VerifyAsRDS {
		verifyAsRDS(params)
	}
	addDefaultFiles(params)
	return newServer(params, access, fromProvider)
}

// Remote returns the server of a subscription's conninfo. It is sent no credentials from this machine's environment or
// default files.
func Remote(given Params) (*Server, error) {
	params, err := remoteParams(given)
	if err != nil {
		return nil, err
	}
	return newServer(params, Access{}, fromConnInfo)
}

// Publisher returns the server of an entry of publishers. As with Remote, it is sent no credentials from this machine,
// unless the params name a service or a password file.
func Publisher(given Params, access Access) (*Server, error) {
	params, err := publisherParams(given)
	if err != nil {
		return nil, err
	}
	if access.VerifyAsRDS {
		verifyAsRDS(params)
	}
	return newServer(params, access, fromPublishers)
}

// newServer checks the params. It does not connect.
func newServer(params Params, access Access, from origin) (*Server, error) {
	if address := params["hostaddr"]; address != "" && params["host"] == "" {
		params["host"] = address
	}
	// A string copied from a connector may ask for the replication protocol, in which no ordinary statement can be sent.
	delete(params, "replication")
	params["client_encoding"] = "UTF8"
	if err := conninfo.CheckSecrets(params); err != nil {
		return nil, err
	}
	server := &Server{params: params, login: access.Login, origin: from, choseSSLMode: params["sslmode"] != ""}
	if !server.choseSSLMode {
		params["sslmode"] = from.defaultSSLMode
	}
	config, err := server.config(server.Database())
	if err != nil {
		return nil, err
	}
	hosts := hostsOf(&config.ConnConfig.Config)
	if access.VerifyAsRDS && slices.ContainsFunc(hosts, isSocket) {
		return nil, errors.New(`scheme = "awspostgres" verifies the server, and a socket has no TLS; set host to the server's name`)
	}
	if err := protectToken(access.Login, params, hosts); err != nil {
		return nil, err
	}
	if err := server.takeRoute(access.Route, hosts); err != nil {
		return nil, err
	}
	return server, nil
}

// prepare gives the settings, the route and the password for one new connection.
func (s *Server) prepare(ctx context.Context, database string) (*pgconn.Config, error) {
	config, err := s.config(database)
	if err != nil {
		return nil, err
	}
	conn := &config.ConnConfig.Config
	if err := s.route(conn); err != nil {
		return nil, err
	}
	return conn, s.logIn(ctx, conn)
}

// Close ends the connection to the bastion, if there is one. A later connection opens it again.
func (s *Server) Close() {
	if s.jump != nil {
		s.jump.close()
	}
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
	config.BeforeConnect = func(ctx context.Context, conn *pgx.ConnConfig) error {
		fresh, err := s.prepare(ctx, database)
		if err != nil {
			return err
		}
		conn.Config = *fresh
		return nil
	}
	// The pool itself tests only a connection that has been idle for a second.
	config.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) {
		return !lostItsBastion(conn.PgConn().Conn()), nil
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// Replication opens a connection that takes the commands of the replication protocol.
func (s *Server) Replication(ctx context.Context, database string) (*pgconn.PgConn, error) {
	conn, err := s.prepare(ctx, database)
	if err != nil {
		return nil, err
	}
	conn.RuntimeParams["replication"] = "database"
	opened, err := pgconn.ConnectConfig(ctx, conn)
	return opened, s.Explain(err)
}
