package main

import (
	"fmt"
	"log"
	"time"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

func (b bench) printComparisons(races []comparison) error {
	if len(races) == 0 {
		return nil
	}
	incumbent, err := tfcli.Incumbent()
	if err != nil {
		return err
	}
	fmt.Printf("\nPairs are ours / cyrilgdn/postgresql %s.\n", incumbent.Version)
	printHeading("Work", "Link", "Seconds", "Ratio", "Target", "Round trips", "Connections", "Peak MB")
	for _, c := range races {
		log.Print(c.name)
		samples, err := b.race(c, b.ours, incumbent)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		ours, theirs := samples[0], samples[1]
		link, verdict := "direct", "met"
		if c.roundTrip > 0 {
			link = fmt.Sprintf("%d ms", c.roundTrip.Milliseconds())
		}
		ratio := ours.wall.Seconds() / theirs.wall.Seconds()
		if ratio > c.target {
			verdict = "missed"
		}
		printRow(c.title, link,
			fmt.Sprintf("%.2f / %.2f", ours.wall.Seconds(), theirs.wall.Seconds()),
			fmt.Sprintf("%.2f", ratio),
			fmt.Sprintf("%.2f, %s", c.target, verdict),
			fmt.Sprintf("%d / %d", ours.RoundTrips, theirs.RoundTrips),
			fmt.Sprintf("%d / %d", ours.Connections, theirs.Connections),
			fmt.Sprintf("%d / %d", ours.peakBytes/megabyte, theirs.peakBytes/megabyte))
	}
	return nil
}

// race gives one sample per plugin. A metered run, which also warms the caches, gives the counts. Then the plugins
// take turns, so that a change in the machine's load falls on all alike.
func (b bench) race(c comparison, plugins ...tfcli.Plugin) ([]sample, error) {
	trials := make([]*trial, len(plugins))
	samples := make([]sample, len(plugins))
	for i, plugin := range plugins {
		var err error
		trials[i], err = b.prepare(c.work, plugin)
		if err != nil {
			return nil, err
		}
		defer trials[i].close()
		samples[i], err = trials[i].run(c.roundTrip, true)
		if err != nil {
			return nil, err
		}
	}
	walls := make([][]time.Duration, len(plugins))
	for range b.runs {
		for i, t := range trials {
			s, err := t.run(c.roundTrip, false)
			if err != nil {
				return nil, err
			}
			walls[i] = append(walls[i], s.wall)
		}
	}
	for i := range samples {
		samples[i].wall = median(walls[i])
	}
	return samples, nil
}
