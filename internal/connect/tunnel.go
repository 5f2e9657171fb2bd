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
	// carrier is cancelled when the SSH connection ends.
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

// Close waits up to a second for what was written, such as the Terminate message, to go into the SSH channel.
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
