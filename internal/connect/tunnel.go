package connect

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"time"
)

// tunnel is an SSH channel behind a pipe. The pipe has the deadlines that pgx relies on and a channel lacks.
type tunnel struct {
	routedConn
	// carrier ends with the SSH connection.
	carrier context.Context
	channel net.Conn
	// sent is closed once all that was written has gone into the channel.
	sent chan struct{}
}

func newTunnel(carrier context.Context, channel net.Conn, server farAddress) *tunnel {
	near, far := net.Pipe()
	t := &tunnel{routedConn{near, server}, carrier, channel, make(chan struct{})}
	go func() {
		defer close(t.sent)
		_, _ = io.Copy(channel, far)
		// A writer must not hang on a server that has hung up. It learns why when it reads.
		_, _ = io.Copy(io.Discard, far)
	}()
	go func() {
		_, _ = io.Copy(far, channel) // The reader sees any failure as the end of the connection.
		far.Close()
	}()
	return t
}

// Close lets the goodbye reach the server, but does not wait long for a bastion that has gone silent.
func (t *tunnel) Close() error {
	err := t.Conn.Close()
	select {
	case <-t.sent:
	case <-time.After(time.Second):
	}
	go t.channel.Close()
	return err
}

// lostItsBastion reports whether the connection ran through an SSH connection that has ended.
func lostItsBastion(conn net.Conn) bool {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	through, ok := conn.(*tunnel)
	return ok && through.carrier.Err() != nil
}
