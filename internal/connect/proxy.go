package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/net/proxy"
)

// Proxy is a SOCKS5 proxy. The zero value follows ALL_PROXY and NO_PROXY.
type Proxy struct {
	given bool
	// url is nil for a direct connection.
	url *url.URL
}

// ParseProxy reads a URL, or "" for no proxy. Its errors leave the text out, which may hold a password.
func ParseProxy(text string) (Proxy, error) {
	const form = "write it as socks5://HOST:PORT or socks5://USER:PASSWORD@HOST:PORT, with the password URL-encoded"
	text = trimText(text)
	if text == "" {
		return Proxy{given: true}, nil
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || strings.Trim(parsed.Path, "/") != "" || strings.ContainsAny(text, "?#") {
		return Proxy{}, errors.New("it is not the URL of a proxy; " + form)
	}
	if parsed.Scheme != "socks5" && parsed.Scheme != "socks5h" {
		return Proxy{}, fmt.Errorf("its scheme is %q, and only a SOCKS5 proxy is supported; %s", parsed.Scheme, form)
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "1080"), 10, 16)
	if err != nil || port == 0 {
		return Proxy{}, errors.New("its port is out of range; " + form)
	}
	return Proxy{given: true, url: parsed}, nil
}

// dialer gives nil if all the hosts are to be dialled directly.
func (p Proxy) dialer(hosts []string) (pgconn.DialFunc, error) {
	switch {
	case !p.given:
		return dialerFromEnvironment(hosts)
	case p.url == nil:
		return nil, nil
	case slices.ContainsFunc(hosts, isSocket):
		return nil, errors.New("a proxy cannot lead to a socket directory; set host to the server's name or address")
	}
	return socksDialer(p.url, "check the proxy argument")
}

func socksDialer(proxyURL *url.URL, remedy string) (pgconn.DialFunc, error) {
	socks, err := proxy.FromURL(proxyURL, proxy.Direct)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := socks.(proxy.ContextDialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, advise(fmt.Errorf("no connection through the proxy %s: %w", proxyURL.Host, textOf(err)),
				"see that it can reach %s, and %s", address, remedy)
		}
		return routedConn{conn, farAddress{network, address}}, nil
	}, nil
}

// dialerFromEnvironment replaces proxy.FromEnvironment, which silently dials directly when it cannot use ALL_PROXY.
func dialerFromEnvironment(hosts []string) (pgconn.DialFunc, error) {
	const bypassAdvice = `To connect directly, add the host to NO_PROXY, or set proxy = "" in the provider block or, for a publisher, in its entry of publishers`
	exceptions := cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))
	needsProxy := func(host string) bool { return !isSocket(host) && !isExcepted(host, exceptions) }
	if !slices.ContainsFunc(hosts, needsProxy) {
		return nil, nil
	}
	found, err := ParseProxy(variable("ALL_PROXY", "all_proxy"))
	if err != nil {
		return nil, fmt.Errorf("cannot use ALL_PROXY: %w. %s", err, bypassAdvice)
	}
	if found.url == nil {
		return nil, nil
	}
	dialProxy, err := socksDialer(found.url, "check ALL_PROXY. "+bypassAdvice)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address) // Only a socket's path has no port.
		if network == "unix" || !needsProxy(host) {
			return new(net.Dialer).DialContext(ctx, network, address)
		}
		return dialProxy(ctx, network, address)
	}, nil
}

// isExcepted reads NO_PROXY as curl does: names with their subdomains, addresses, networks, or * for all.
func isExcepted(host, exceptions string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	address, _ := netip.ParseAddr(host) // No network contains the zero address that a name gives.
	for entry := range strings.FieldsSeq(strings.ReplaceAll(strings.ToLower(exceptions), ",", " ")) {
		network, _ := netip.ParsePrefix(entry) // The zero network contains no address.
		name := strings.Trim(entry, "*.[]")
		inDomain := !address.IsValid() && strings.HasSuffix(host, "."+name)
		if entry == "*" || host == name || inDomain || network.Contains(address) {
			return true
		}
	}
	return false
}
