package ir

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// Address holds the addresses on which a server listens, as the server reports them.
type Address struct {
	// IP is the address at which the provider's connection arrived, and is empty for a socket.
	IP, Port string
	// Listens holds the entries of listen_addresses.
	Listens []string
	// Sockets holds the entries of unix_socket_directories, if the role may see them.
	Sockets []string
	// Started is the postmaster's start time, which distinguishes this server from any other, even its standbys and clones.
	Started   string
	Databases Names
}

// IsNamedBy reports whether the server would reach itself by the connection string.
func (a Address) IsNamedBy(connection ConnInfo) bool {
	if connection.Port() != a.Port || connection["service"] != "" {
		return false
	}
	host := cmp.Or(connection["hostaddr"], connection["host"])
	if host == "" || host == a.IP || slices.Contains(a.Sockets, strings.TrimSuffix(host, "/")) {
		return true
	}
	return slices.ContainsFunc(a.Listens, func(entry string) bool { return isListenedTo(strings.ToLower(host), entry) })
}

// isListenedTo reports whether one entry of listen_addresses certainly receives the connections to host. A proxy may
// listen on the same port of another loopback address.
func isListenedTo(host, entry string) bool {
	isLocalhost := func(name string) bool { return name == "localhost" || name == "127.0.0.1" || name == "::1" }
	switch entry {
	case "*":
		return IsLoopback(host)
	case "0.0.0.0":
		return IsLoopback(host) && !strings.Contains(host, ":")
	case "::":
		return host == "localhost" || host == "::1"
	case "localhost":
		return isLocalhost(host)
	}
	return host == entry || host == "localhost" && isLocalhost(entry)
}

// IsLoopback reports whether a host means whichever machine looks it up.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
