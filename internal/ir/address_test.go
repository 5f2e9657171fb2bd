package ir_test

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestServerKnowsItsOwnAddress(t *testing.T) {
	everywhere := ir.Address{IP: "10.0.0.5", Port: "5432", Listens: []string{"*"}, Sockets: []string{"/run/postgresql"}}
	local := ir.Address{Port: "5432", Listens: []string{"localhost"}}
	onOne := ir.Address{IP: "10.0.0.5", Port: "5432", Listens: []string{"10.0.0.5"}}
	for _, c := range []struct {
		own        ir.Address
		connection ir.ConnInfo
		want       bool
	}{
		{everywhere, ir.ConnInfo{}, true},
		{everywhere, ir.ConnInfo{"host": "/run/postgresql"}, true},
		{everywhere, ir.ConnInfo{"host": "LocalHost", "port": "5432"}, true},
		{everywhere, ir.ConnInfo{"host": "::1"}, true},
		{everywhere, ir.ConnInfo{"host": "db.example", "hostaddr": "10.0.0.5"}, true},
		{everywhere, ir.ConnInfo{"host": "localhost", "hostaddr": "10.0.0.6"}, false},
		{everywhere, ir.ConnInfo{"host": "localhost", "port": "5433"}, false},
		{everywhere, ir.ConnInfo{"host": "10.0.0.6,localhost"}, false},
		{everywhere, ir.ConnInfo{"service": "shop"}, false},
		{everywhere, ir.ConnInfo{"host": "/run/proxy"}, false},
		{everywhere, ir.ConnInfo{"host": "127.0.0.2"}, true},
		{local, ir.ConnInfo{"host": "127.0.0.1"}, true},
		{local, ir.ConnInfo{"host": "127.0.0.2"}, false},
		{onOne, ir.ConnInfo{"host": "10.0.0.5"}, true},
		{onOne, ir.ConnInfo{"host": "127.0.0.1"}, false},
	} {
		if got := c.own.IsNamedBy(c.connection); got != c.want {
			t.Errorf("%v on a server that listens on %v: got %t", c.connection, c.own.Listens, got)
		}
	}
}
