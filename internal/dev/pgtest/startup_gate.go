package pgtest

import (
	"io"
	"maps"
	"net"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"
)

// trackedParameters are the startup parameters that PgBouncer takes, from 1.23.
var trackedParameters = []string{"user", "database", "client_encoding", "application_name", "replication"}

// StartupGate gives the same login through a port that treats startup parameters as a pooler does: it drops the ignored
// ones, and refuses any that it does not track. It shares no connections.
func StartupGate(t TB, target Endpoint, ignored ...string) Endpoint {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, "0"))
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go passStartup(client, target, ignored)
		}
	}()
	gated := target
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	gated.Port, err = strconv.Atoi(port)
	must(t, err)
	return gated
}

// passStartup hangs up on any failure, which the client then reports.
func passStartup(client net.Conn, target Endpoint, ignored []string) {
	defer client.Close()
	backend := pgproto3.NewBackend(client, client)
	first, err := backend.ReceiveStartupMessage()
	if err != nil {
		return
	}
	if startup, starts := first.(*pgproto3.StartupMessage); starts {
		maps.DeleteFunc(startup.Parameters, func(name, _ string) bool { return slices.Contains(ignored, name) })
		for name := range startup.Parameters {
			if !slices.Contains(trackedParameters, name) {
				backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: pgerrcode.ProtocolViolation, Message: "unsupported startup parameter: " + name})
				_ = backend.Flush()
				return
			}
		}
	}
	server, err := net.Dial("tcp", net.JoinHostPort(target.Host, strconv.Itoa(target.Port)))
	if err != nil {
		return
	}
	frontend := pgproto3.NewFrontend(server, server)
	frontend.Send(first)
	_ = frontend.Flush()
	go func() {
		_, _ = io.Copy(server, client)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
