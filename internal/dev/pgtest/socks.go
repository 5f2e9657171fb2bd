package pgtest

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"sync/atomic"

	"github.com/armon/go-socks5"
)

// HiddenHost is a name that only a Proxy resolves, to the loopback address.
const HiddenHost = "db.behind-the-proxy.invalid"

// Proxy is a SOCKS5 server on a loopback port.
type Proxy struct {
	// Endpoint has its host and its port.
	Endpoint
	connections atomic.Int64
}

// NewProxy starts a proxy that demands the login, unless user is empty.
func NewProxy(t TB, user, password string) *Proxy {
	t.Helper()
	p := &Proxy{}
	config := &socks5.Config{Resolver: hiddenResolver{}, Dial: p.dial, Logger: log.New(io.Discard, "", 0)}
	if user != "" {
		config.Credentials = socks5.StaticCredentials{user: password}
	}
	server, err := socks5.New(config)
	must(t, err)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() { _ = server.Serve(listener) }() // It ends when the listener closes.
	p.Endpoint = Endpoint{Host: loopback, Port: listener.Addr().(*net.TCPAddr).Port}
	return p
}

// TakeConnections counts the connections that the proxy has made since the last call.
func (p *Proxy) TakeConnections() int { return int(p.connections.Swap(0)) }

func (p *Proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if host, _, _ := net.SplitHostPort(address); host != loopback {
		return nil, fmt.Errorf("%s is not on this machine", address)
	}
	p.connections.Add(1)
	return new(net.Dialer).DialContext(ctx, network, address)
}

type hiddenResolver struct{}

func (hiddenResolver) Resolve(ctx context.Context, name string) (context.Context, net.IP, error) {
	if name != HiddenHost {
		return ctx, nil, fmt.Errorf("no host %s", name)
	}
	return ctx, net.ParseIP(loopback), nil
}
