package ir

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// DefaultPort is the one that a connection string without a port means.
const DefaultPort = "5432"

// Address is what a server says of where it is.
type Address struct {
	// IP is the address at which the provider's connection arrived, and is empty for a socket.
	IP, Port string
	// Listens holds the entries of listen_addresses.
	Listens []string
	// Started tells the running server from any other, its standbys and its clones too.
	Started   string
	Databases Names
}

// IsNamedBy reports whether the server would reach itself by the connection string.
func (a Address) IsNamedBy(connection ConnInfo) bool {
	if cmp.Or(connection["port"], DefaultPort) != a.Port || connection["service"] != "" {
		return false
	}
	host := strings.ToLower(cmp.Or(connection["hostaddr"], connection["host"]))
	if strings.Contains(host, ",") {
		return false
	}
	isSocket := host == "" || strings.HasPrefix(host, "/") || strings.HasPrefix(host, "@")
	if isSocket || host == a.IP || slices.Contains(a.Listens, host) {
		return true
	}
	return IsLoopback(host) && slices.ContainsFunc(a.Listens, func(entry string) bool {
		return slices.Contains([]string{"*", "0.0.0.0", "::", "localhost"}, entry) || host == "localhost" && IsLoopback(entry)
	})
}

// IsLoopback reports whether a host means whichever machine looks it up.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
