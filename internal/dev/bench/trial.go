package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const stateFile = "terraform.tfstate"

// trial is work made ready for one provider, so that every run starts from the same database and state.
type trial struct {
	work   work
	plugin tfcli.Plugin
	db     *pgtest.Database
	// original is the copy from which db is restored before an apply.
	original *pgtest.Database
	state    string
	// publisher is nil unless the work subscribes.
	publisher *pgtest.Database
}

// sample is what one run measured. Without metering, only the wall time is known.
type sample struct {
	wall time.Duration
	usage
	pgtest.Traffic
}

func (b bench) prepare(w work, plugin tfcli.Plugin) (*trial, error) {
	schema := w.schema
	if w.startsEmpty {
		schema = nil
	}
	db, err := b.server.CreateDatabase(pgtest.UniqueName("bench"), schema...)
	if err != nil {
		return nil, err
	}
	t := &trial{work: w, plugin: plugin, db: db, original: b.server.Database(db.Name + "_original")}
	if w.subscribes {
		if err := t.startPublisher(); err != nil {
			return nil, err
		}
	}
	if w.before != "" {
		module, err := t.module(plugin, db.Endpoint(), t.publisherEndpoint(), w.before)
		if err != nil {
			return nil, err
		}
		defer module.Close()
		if _, err := tfcli.Succeeded(module.Apply()); err != nil {
			return nil, err
		}
		t.state, err = module.Read(stateFile)
		if err != nil {
			return nil, err
		}
	}
	// A database in use has statistics on its catalogs. Autovacuum would otherwise gather them during a run.
	if err := db.TryExec("VACUUM ANALYZE"); err != nil || w.isPlan() {
		return t, err
	}
	return t, copyDatabase(db, t.original)
}

func (t *trial) startPublisher() error {
	server, err := pgtest.Start(pgtest.Options{})
	if err != nil {
		return err
	}
	t.publisher, err = server.CreateDatabase("published", append(t.work.schema, "CREATE PUBLICATION p FOR ALL TABLES", "VACUUM ANALYZE")...)
	return err
}

func (t *trial) publisherEndpoint() pgtest.Endpoint {
	if t.publisher == nil {
		return pgtest.Endpoint{}
	}
	return t.publisher.Endpoint()
}

func copyDatabase(from, to *pgtest.Database) error {
	if err := to.Drop(); err != nil {
		return err
	}
	return from.Server.Database("postgres").TryExec("CREATE DATABASE " + to.Name + " TEMPLATE " + from.Name)
}

// restore undoes the last run.
func (t *trial) restore() error {
	if t.publisher != nil {
		if err := t.db.TryExec("DROP SUBSCRIPTION IF EXISTS s"); err != nil {
			return err
		}
	}
	return copyDatabase(t.original, t.db)
}

func (t *trial) close() {
	if err := errors.Join(t.db.Drop(), t.original.Drop()); err != nil {
		log.Print(err)
	}
	if t.publisher != nil {
		t.publisher.Server.Stop()
	}
}

// module has had a real init, so that each command verifies the plugin's checksum as a user's does.
func (t *trial) module(plugin tfcli.Plugin, endpoint, publisher pgtest.Endpoint, config string) (*tfcli.Workspace, error) {
	module, err := tfcli.New(plugin)
	if err != nil {
		return nil, err
	}
	var arguments []string
	if t.publisher != nil {
		arguments = append(arguments, fmt.Sprintf("publishers = { source = { connection_string = %q } }", publisher.ConnInfo()))
		config += fmt.Sprintf("locals { publisher = %q }\n", t.publisher.Endpoint().ConnInfo())
	}
	if err := module.Write("main.tf", tfcli.ProviderBlock("postgresql", endpoint, arguments...)+config); err != nil {
		return nil, err
	}
	if _, err := tfcli.Succeeded(module.Init()); err != nil || t.state == "" {
		return module, err
	}
	return module, module.Write(stateFile, t.state)
}

// run does the work once. Metering puts a process between Terraform and the plugin, and a relay even on a direct
// link, so comparisons take their times from runs without it.
func (t *trial) run(roundTrip time.Duration, metered bool) (s sample, err error) {
	command := []string{"plan", "-no-color", "-detailed-exitcode"}
	if !t.work.isPlan() {
		command = []string{"apply", "-no-color", "-auto-approve"}
		if err := t.restore(); err != nil {
			return s, err
		}
	}
	relay, err := pgtest.StartRelay(t.db.Endpoint(), roundTrip)
	if err != nil {
		return s, err
	}
	defer relay.Close()
	endpoint, plugin := t.db.Endpoint(), t.plugin
	if metered || roundTrip > 0 {
		endpoint = relay.Endpoint
	}
	if metered {
		plugin.Program, err = os.Executable()
		if err != nil {
			return s, err
		}
	}
	publisherRelay, err := pgtest.StartRelay(t.publisherEndpoint(), roundTrip)
	if err != nil {
		return s, err
	}
	defer publisherRelay.Close()
	module, err := t.module(plugin, endpoint, publisherRelay.Endpoint, t.work.config)
	if err != nil {
		return s, err
	}
	defer module.Close()
	usageFile := filepath.Join(module.Dir, "usage")
	if metered {
		module.Env = append(module.Env, meteredPluginVariable+"="+t.plugin.Program, usageFileVariable+"="+usageFile)
	}

	start := time.Now()
	result, err := tfcli.Succeeded(module.Run(command...))
	if err != nil {
		return s, err
	}
	s.wall, s.Traffic = time.Since(start), relay.TakeTraffic()
	s.RoundTrips += publisherRelay.TakeTraffic().RoundTrips
	for _, warning := range result.Diagnostics {
		log.Printf("  warning from %s: %s", t.plugin.Source, warning.Summary)
	}
	if metered {
		s.usage, err = readUsage(usageFile)
		if err != nil {
			return s, err
		}
	}
	return s, t.prove()
}

// prove asks the server whether the work was really done.
func (t *trial) prove() error {
	rows, err := t.db.TryStrings(t.work.proof)
	if err == nil && rows[0] != strconv.Itoa(t.work.want) {
		return fmt.Errorf("after %s, %s gives %s and not %d", t.plugin.Source, t.work.proof, rows[0], t.work.want)
	}
	return err
}
