package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

type copyWayKind int

const (
	byPlainSubscription copyWayKind = iota
	byPgcopydb
	bySyncSchema
)

// copyWay is one way from an empty database to the publisher's table, indexed and analyzed.
type copyWay struct {
	kind  copyWayKind
	title string
	// run gives the time of the copy, without that of its own preparation.
	run func(publisher, subscriber *pgtest.Database) (time.Duration, error)
}

func plainSubscription() copyWay {
	return copyWay{byPlainSubscription, "`pg_dump --schema-only`, a plain subscription, `ANALYZE`", func(publisher, subscriber *pgtest.Database) (time.Duration, error) {
		start := time.Now()
		if err := publisher.CopySchemaTo(subscriber); err != nil {
			return 0, err
		}
		if err := subscriber.TryExec("CREATE SUBSCRIPTION s CONNECTION " + pgtest.Literal(publisher.Endpoint().ConnInfo()) + " PUBLICATION p"); err != nil {
			return 0, err
		}
		if err := subscriber.TryWaitFor("SELECT srsubstate IN ('s', 'r') FROM pg_subscription_rel", "t"); err != nil {
			return 0, err
		}
		err := subscriber.TryExec("ANALYZE t")
		return time.Since(start), err
	}}
}

func pgcopydbClone(program string) copyWay {
	return copyWay{byPgcopydb, "`pgcopydb clone`", func(publisher, subscriber *pgtest.Database) (time.Duration, error) {
		dir, err := pgtest.TempDir("pgcopydb")
		if err != nil {
			return 0, err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		clone := exec.Command(program, "clone", "--dir", filepath.Join(dir, "work"), "--source", uriOf(publisher.Endpoint()), "--target", uriOf(subscriber.Endpoint()))
		// It runs the pg_dump and the pg_restore that it finds on PATH.
		clone.Env = []string{"HOME=" + dir, "PATH=" + filepath.Dir(publisher.Server.Program("pg_dump"))}
		start := time.Now()
		if output, err := clone.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("%w\n%s", err, output)
		}
		return time.Since(start), nil
	}}
}

func uriOf(e pgtest.Endpoint) string {
	return fmt.Sprintf("postgres://%s:%s@%s/%s?sslmode=disable", e.User, e.Password, e.Address(), e.Database)
}

func (b bench) syncSchema(binary bool) copyWay {
	title := "`terraform apply` with `sync_schema`"
	if binary {
		title += " and `binary`"
	}
	return copyWay{bySyncSchema, title, func(publisher, subscriber *pgtest.Database) (time.Duration, error) {
		t := trial{publisher: publisher}
		module, err := t.module(b.ours, subscriber.Endpoint(), publisher.Endpoint(), syncingSubscription(fmt.Sprintf("binary = %t", binary)))
		if err != nil {
			return 0, err
		}
		defer module.Close()
		start := time.Now()
		_, err = tfcli.Succeeded(module.Apply())
		return time.Since(start), err
	}}
}

// findTool has scripts/tool find or install a program, so that only the cases that need it ask for it.
func findTool(name string) (string, error) {
	root, err := tfcli.ModuleRoot()
	if err != nil {
		return "", err
	}
	tool := exec.Command(filepath.Join(root, "scripts", "tool"), name)
	tool.Stderr = os.Stderr
	path, err := tool.Output()
	return strings.TrimSpace(string(path)), err
}
