package connect

import (
	"maps"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// HasAddressOf reports whether a connection string has this server's host, hostaddr and port. A socket or a loopback
// address never matches, since it means another server on another machine, and nor does a list of hosts.
func (s *Server) HasAddressOf(connection ir.ConnInfo) bool {
	host := s.params["host"]
	if host == "" || isSocket(host) || ir.IsLoopback(host) || strings.Contains(host, ",") {
		return false
	}
	return strings.EqualFold(host, connection["host"]) && s.params["hostaddr"] == connection["hostaddr"] && ir.ConnInfo(s.params).Port() == connection.Port()
}

// AsLogin returns a copy of s that logs in as another role. The copy shares the route of s, and must not be closed.
func (s *Server) AsLogin(user, password string) *Server {
	other := *s
	other.params, other.login = maps.Clone(s.params), nil
	other.params["user"], other.params["password"] = user, password
	return &other
}
