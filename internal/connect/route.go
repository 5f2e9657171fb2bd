package connect

import (
	"context"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// Route says how a server is reached. If both fields are set, the bastion is reached through the proxy.
type Route struct {
	Proxy   Proxy
	Bastion *Bastion
}

func hostsOf(conn *pgconn.Config) []string {
	var hosts []string
	for _, attempt := range attempts(conn) {
		hosts = append(hosts, attempt.Host)
	}
	return slices.Compact(hosts)
}

// takeRoute chooses how the server is dialled. It does not connect.
func (s *Server) takeRoute(route Route, hosts []string) (err error) {
	if route.Bastion == nil {
		s.dial, err = route.Proxy.dialer(hosts)
		return err
	}
	toBastion, err := route.Proxy.dialer([]string{route.Bastion.Host})
	if err != nil {
		return err
	}
	s.jump = newJumpHost(*route.Bastion, toBastion)
	s.dial = s.jump.dial
	return nil
}

// route makes a connection, and its cancel requests, go through the server's proxy or bastion.
func (s *Server) route(conn *pgconn.Config) error {
	if s.dial == nil {
		return nil
	}
	conn.DialFunc = s.dial
	// The host name may resolve only at the proxy or the bastion.
	conn.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
	return pinAddresses(conn, s.params)
}

// farAddress is a server's address as the proxy or the bastion knows it.
type farAddress struct{ network, address string }

func (a farAddress) Network() string { return a.network }

func (a farAddress) String() string { return a.address }

// routedConn gives the server as its RemoteAddr, since pgx sends a cancel request there.
type routedConn struct {
	net.Conn
	server farAddress
}

func (c routedConn) RemoteAddr() net.Addr { return c.server }
