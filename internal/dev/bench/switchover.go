package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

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

// printSwitchover has servers of its own, which write to disk and restart workers as a default installation does.
func (b bench) printSwitchover() error {
	var servers [2]*pgtest.Server
	for i := range servers {
		server, err := pgtest.Start(pgtest.Options{Settings: map[string]string{
			"fsync": "on", "synchronous_commit": "on", "wal_retrieve_retry_interval": "5s", "wal_receiver_status_interval": "10s",
		}})
		if err != nil {
			return err
		}
		defer server.Stop()
		servers[i] = server
	}
	printHeading("Tables", "Median pause, seconds", "Longest", "Target", "Whole apply, seconds")
	for _, size := range []struct {
		tables int
		target time.Duration
	}{{100, time.Second}, {1000, 3 * time.Second}} {
		pauses, applies, err := b.timeSwitches(servers, size.tables)
		if err != nil {
			return err
		}
		verdict := "met"
		if slices.Max(pauses) > size.target {
			verdict = "missed"
		}
		printRow(fmt.Sprint(size.tables), fmt.Sprintf("%.2f", median(pauses).Seconds()), fmt.Sprintf("%.2f", slices.Max(pauses).Seconds()),
			fmt.Sprintf("%.0f, %s", size.target.Seconds(), verdict), fmt.Sprintf("%.1f", median(applies).Seconds()))
	}
	return nil
}

// timeSwitches goes there and back once for each run, under four writers.
func (b bench) timeSwitches(servers [2]*pgtest.Server, tables int) (pauses, applies []time.Duration, err error) {
	schema := []string{pgtest.ApplicationTables}
	for i := range tables - 2 {
		schema = append(schema, fmt.Sprintf("CREATE TABLE t%d (id serial PRIMARY KEY, note text)", i))
	}
	var sides [2]*pgtest.Database
	for i, server := range servers {
		sides[i], err = server.CreateDatabase(pgtest.UniqueName("bench"), schema...)
		if err != nil {
			return nil, nil, err
		}
	}
	publisher, subscriber := sides[0], sides[1]
	defer func() { err = errors.Join(err, subscriber.Drop(), publisher.Drop()) }()
	if err := publisher.TryExec("CREATE PUBLICATION p FOR ALL TABLES"); err != nil {
		return nil, nil, err
	}
	if err := subscriber.TryExec("CREATE SUBSCRIPTION s CONNECTION " + pgtest.Literal(publisher.Endpoint().ConnInfo()) + " PUBLICATION p WITH (copy_data = false)"); err != nil {
		return nil, nil, err
	}
	t := trial{publisher: publisher}
	module, err := t.module(b.ours, subscriber.Endpoint(), publisher.Endpoint(), fmt.Sprintf(switchingModule, tfcli.Quote(subscriber.Endpoint().ConnInfo())))
	if err != nil {
		return nil, nil, err
	}
	defer module.Close()
	primaries := []string{"publisher", "subscriber"}
	if _, err := tfcli.Succeeded(module.Apply("-var", "primary="+primaries[0])); err != nil {
		return nil, nil, err
	}

	application := pgtest.StartApplication([2]pgtest.Endpoint{publisher.Endpoint(), subscriber.Endpoint()}, 4, 5*time.Millisecond)
	defer application.Stop() //nolint:errcheck // The call below reports its failures.
	for i := range 2 * b.runs {
		side, start := (i+1)%2, time.Now()
		if _, err := tfcli.Succeeded(module.Apply("-var", "primary="+primaries[side])); err != nil {
			return nil, nil, err
		}
		applies = append(applies, time.Since(start))
		if err := application.AwaitWriteOn(side); err != nil {
			return nil, nil, err
		}
	}
	writes, err := application.Stop()
	if err != nil {
		return nil, nil, err
	}
	pauses, err = pgtest.Pauses(writes)
	return pauses, applies, err
}
