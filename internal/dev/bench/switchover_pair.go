package main

import (
	"errors"
	"fmt"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const switchingModule = `
variable "primary" { type = string }

resource "postgresql_switchover" "x" {
  subscription     = "s"
  publisher        = "source"
  primary          = var.primary
  reverse_conninfo = %s
}
`

// switchingPair is a subscription over all tables. Its sides are the publisher, and then the subscriber.
type switchingPair struct {
	sides [2]*pgtest.Database
}

var primaries = [2]string{"publisher", "subscriber"}

// startDurableServers starts servers that write to disk and restart workers as a default installation does. Autovacuum is
// off, so that a catalog has statistics only if it is analyzed.
func startDurableServers() (servers [2]*pgtest.Server, stop func(), err error) {
	return startServers(pgtest.Options{Settings: map[string]string{
		"fsync": "on", "synchronous_commit": "on", "wal_retrieve_retry_interval": "5s", "wal_receiver_status_interval": "10s", "autovacuum": "off",
	}})
}

func startServers(options pgtest.Options) (servers [2]*pgtest.Server, stop func(), err error) {
	if servers[0], err = pgtest.Start(options); err != nil {
		return servers, nil, err
	}
	if servers[1], err = pgtest.Start(options); err != nil {
		servers[0].Stop()
		return servers, nil, err
	}
	return servers, func() { servers[1].Stop(); servers[0].Stop() }, nil
}

// newSwitchingPair gives both sides the application's tables, and further ones with serial keys.
func newSwitchingPair(servers [2]*pgtest.Server, tables int) (p switchingPair, err error) {
	schema := []string{pgtest.ApplicationTables}
	for i := range tables - 2 {
		schema = append(schema, fmt.Sprintf("CREATE TABLE t%d (id serial PRIMARY KEY, note text)", i))
	}
	for i, server := range servers {
		if p.sides[i], err = server.CreateDatabase(pgtest.UniqueName("bench"), schema...); err != nil {
			return p, err
		}
	}
	if err := p.sides[0].TryExec("CREATE PUBLICATION p FOR ALL TABLES"); err != nil {
		return p, err
	}
	return p, p.sides[1].TryExec("CREATE SUBSCRIPTION s CONNECTION " + pgtest.Literal(p.sides[0].Endpoint().ConnInfo()) + " PUBLICATION p WITH (copy_data = false)")
}

func (p switchingPair) drop() error { return errors.Join(p.sides[1].Drop(), p.sides[0].Drop()) }

func (p switchingPair) endpoints() [2]pgtest.Endpoint {
	return [2]pgtest.Endpoint{p.sides[0].Endpoint(), p.sides[1].Endpoint()}
}

// fence applies a switchover whose primary is the publisher. Terraform reaches the sides by the endpoints.
func (p switchingPair) fence(plugin tfcli.Plugin, via [2]pgtest.Endpoint) (*tfcli.Workspace, error) {
	t := trial{publisher: p.sides[0]}
	module, err := t.module(plugin, via[1], via[0], fmt.Sprintf(switchingModule, tfcli.Quote(p.sides[1].Endpoint().ConnInfo())))
	if err != nil {
		return nil, err
	}
	return module, switchTo(module, 0)
}

func switchTo(module *tfcli.Workspace, side int) error {
	_, err := tfcli.Succeeded(module.Apply("-var", "primary="+primaries[side]))
	return err
}
