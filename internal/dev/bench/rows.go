package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const (
	rowColumns = "id bigint NOT NULL, customer int, total numeric(12, 2), placed timestamptz, token uuid, note text"
	rowValues  = `SELECT n, n % 50000, n % 100000 / 100.0, timestamptz '2025-01-01 00:00+00' + n * interval '1.001 s', md5(n::text)::uuid,
  md5(n || 'a') || ' ' || md5(n || 'b')`
	orderedMD5 = "SELECT md5(string_agg(md5(t::text), '' ORDER BY id)) FROM t"

	comparingModule = `
data "postgresql_subscription_comparison" "c" {
  subscription = "s"
  publisher    = "source"
  lifecycle {
    postcondition {
      condition     = self.equal == %t && self.results[0].subscriber_rows == %d && self.results[0].different == %d
      error_message = "The comparison gave ${jsonencode(self.results)}."
    }
  }
}
`
)

// rowCase is a table to compare.
type rowCase struct {
	title string
	rows  int
	keyed bool
	// differing is how many rows are changed on the subscriber. Only a case without any has a target, since the
	// md5 does not tell which rows differ.
	differing int
}

// printRows sets the comparison against a hash that a script would take of each side in turn. Its own time is what it adds
// to a plan, since the hash pays for no start of Terraform.
func (b bench) printRows() error {
	publisher, err := pgtest.Start(pgtest.Options{})
	if err != nil {
		return err
	}
	defer publisher.Stop()
	printHeading("Table", "Rows", "Ordered md5, seconds", "Comparison, seconds", "Ratio", "Target", "Whole plan, seconds", "Ratio", "Peak MB")
	for _, rows := range []int{100_000, 1_000_000} {
		for _, c := range []rowCase{
			{"With a key, equal", rows, true, 0},
			{"Keyless, equal", rows, false, 0},
			{"With a key, 10 rows differ", rows, true, 10},
			{"With a key, every row differs", rows, true, rows},
		} {
			if err := b.printRowCase(publisher, c); err != nil {
				return fmt.Errorf("%s: %w", c.title, err)
			}
		}
	}
	return nil
}

func (b bench) printRowCase(server *pgtest.Server, c rowCase) error {
	publisher, subscriber, err := c.replicate(server, b.server)
	if err != nil {
		return err
	}
	defer func() {
		if err := errors.Join(subscriber.Drop(), publisher.Drop()); err != nil {
			log.Print(err)
		}
	}()

	config := fmt.Sprintf(comparingModule, c.differing == 0, c.rows, c.differing)
	metered, err := timePlan(b.ours, publisher, subscriber, config, true)
	if err != nil {
		return err
	}
	var whole, bare, theirs []time.Duration
	for range b.runs {
		with, err := timePlan(b.ours, publisher, subscriber, config, false)
		if err != nil {
			return err
		}
		without, err := timePlan(b.ours, publisher, subscriber, "", false)
		if err != nil {
			return err
		}
		hashing, err := timeOrderedMD5(publisher, subscriber)
		if err != nil {
			return err
		}
		whole = append(whole, with.wall)
		bare = append(bare, without.wall)
		theirs = append(theirs, hashing)
	}

	plan, md5 := median(whole).Seconds(), median(theirs).Seconds()
	own, target := plan-median(bare).Seconds(), ""
	switch {
	case c.differing > 0:
	case own > md5:
		target = "1.00, missed"
	default:
		target = "1.00, met"
	}
	figure := func(value float64) string { return fmt.Sprintf("%.2f", value) }
	printRow(c.title, fmt.Sprint(c.rows), figure(md5), figure(own), figure(own/md5), target, figure(plan), figure(plan/md5), fmt.Sprint(metered.peakBytes/megabyte))
	return nil
}

func (c rowCase) replicate(from, to *pgtest.Server) (publisher, subscriber *pgtest.Database, err error) {
	table := "CREATE TABLE t (" + rowColumns + ")"
	if c.keyed {
		table += "; ALTER TABLE t ADD PRIMARY KEY (id)"
	}
	fill := fmt.Sprintf("INSERT INTO t %s FROM generate_series(1, %d) n", rowValues, c.rows)
	publisher, err = from.CreateDatabase(pgtest.UniqueName("bench"), table, fill, "CREATE PUBLICATION p FOR TABLE t", "VACUUM ANALYZE")
	if err != nil {
		return nil, nil, err
	}
	subscriber, err = to.CreateDatabase(pgtest.UniqueName("bench"), table)
	if err != nil {
		return nil, nil, err
	}
	if err := subscriber.TrySubscribe("s", publisher, "p"); err != nil {
		return nil, nil, err
	}
	if err := subscriber.TryExec("UPDATE t SET total = total + 1 WHERE id <= $1", c.differing); err != nil {
		return nil, nil, err
	}
	return publisher, subscriber, subscriber.TryExec("VACUUM ANALYZE")
}

// timePlan fails unless a comparison in the configuration finds what is there.
func timePlan(plugin tfcli.Plugin, publisher, subscriber *pgtest.Database, config string, metered bool) (s sample, err error) {
	program := plugin.Program
	if metered {
		plugin.Program, err = os.Executable()
		if err != nil {
			return s, err
		}
	}
	t := trial{publisher: publisher}
	module, err := t.module(plugin, subscriber.Endpoint(), publisher.Endpoint(), config)
	if err != nil {
		return s, err
	}
	defer module.Close()
	usageFile := filepath.Join(module.Dir, "usage")
	if metered {
		module.Env = append(module.Env, meteredPluginVariable+"="+program, usageFileVariable+"="+usageFile)
	}
	start := time.Now()
	if _, err := tfcli.Succeeded(module.Run("plan", "-no-color")); err != nil {
		return s, err
	}
	s.wall = time.Since(start)
	if metered {
		s.usage, err = readUsage(usageFile)
	}
	return s, err
}

func timeOrderedMD5(sides ...*pgtest.Database) (time.Duration, error) {
	start := time.Now()
	for _, side := range sides {
		if _, err := side.Endpoint().TryStrings(orderedMD5); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}
