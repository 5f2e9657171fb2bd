package connect

import (
	"maps"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// HasAddressOf reports whether a connection string names this server as its own params do, by a host that means the same
// wherever it is looked up.
func (s *Server) HasAddressOf(connection ir.ConnInfo) bool {
	host := s.params["host"]
	if host == "" || isSocket(host) || ir.IsLoopback(host) || strings.Contains(host, ",") {
		return false
	}
	return strings.EqualFold(host, connection["host"]) && s.params["hostaddr"] == connection["hostaddr"] && ir.ConnInfo(s.params).Port() == connection.Port()
}

// AsLogin gives the same server and route for another role. Closing is left to s.
func (s *Server) AsLogin(user, password string) *Server {
	other := *s
	other.params, other.login = maps.Clone(s.params), nil
	other.params["user"], other.params["password"] = user, password
	return &other
}
