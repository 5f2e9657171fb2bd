package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// switching is what is measured of the switches of one pair.
type switching struct {
	pauses, applies []time.Duration
	roundTrips      []int
}

func verdictOf(met bool) string {
	if met {
		return "met"
	}
	return "missed"
}

func (b bench) printSwitchover() error {
	servers, stop, err := startDurableServers()
	if err != nil {
		return err
	}
	defer stop()
	const mostRoundTrips = 15
	printHeading("Tables", "Catalog", "Median pause, seconds", "Longest", "Target", "Most round trips", "Target", "Whole apply, seconds")
	for _, c := range []struct {
		tables   int
		analyzed bool
		target   time.Duration
	}{{100, true, 250 * time.Millisecond}, {100, false, 250 * time.Millisecond}, {1000, true, time.Second}, {1000, false, time.Second}, {2000, false, 2 * time.Second}} {
		measured, err := b.measureSwitches(servers, c.tables, c.analyzed)
		if err != nil {
			return err
		}
		catalog := "without statistics"
		if c.analyzed {
			catalog = "analyzed"
		}
		longest, trips := slices.Max(measured.pauses), slices.Max(measured.roundTrips)
		printRow(strconv.Itoa(c.tables), catalog, fmt.Sprintf("%.2f", median(measured.pauses).Seconds()), fmt.Sprintf("%.2f", longest.Seconds()),
			fmt.Sprintf("%g, %s", c.target.Seconds(), verdictOf(longest < c.target)),
			strconv.Itoa(trips), fmt.Sprintf("%d, %s", mostRoundTrips, verdictOf(trips <= mostRoundTrips)), fmt.Sprintf("%.1f", median(measured.applies).Seconds()))
	}
	return nil
}

// measureSwitches goes there and back once for each run, under four writers, and then once more to count round trips.
func (b bench) measureSwitches(servers [2]*pgtest.Server, tables int, analyzed bool) (measured switching, err error) {
	pair, err := newSwitchingPair(servers, tables)
	if err != nil {
		return measured, err
	}
	defer func() { err = errors.Join(err, pair.drop()) }()
	module, err := pair.fence(b.ours, pair.endpoints())
	if err != nil {
		return measured, err
	}
	defer module.Close()
	if analyzed {
		if err := errors.Join(pair.sides[0].TryExec("ANALYZE"), pair.sides[1].TryExec("ANALYZE")); err != nil {
			return measured, err
		}
	}

	application := pgtest.StartApplication(pair.endpoints(), 4, 5*time.Millisecond)
	defer application.Stop() //nolint:errcheck // Writes reports its failures.
	for i := range 2 * b.runs {
		side, start := (i+1)%2, time.Now()
		if err := switchTo(module, side); err != nil {
			return measured, err
		}
		measured.applies = append(measured.applies, time.Since(start))
		if err := application.AwaitWriteOn(side); err != nil {
			return measured, err
		}
	}
	writes, err := application.Writes()
	if err != nil {
		return measured, err
	}
	if measured.pauses, err = pgtest.Pauses(writes); err != nil {
		return measured, err
	}
	measured.roundTrips, err = b.countRoundTrips(pair)
	return measured, err
}

// countRoundTrips counts those to both servers, from the commit that pauses one side through the commit that opens the
// other. It counts over a distant link, where they matter. A nearby provider asks more often while it waits.
func (b bench) countRoundTrips(pair switchingPair) (counts []int, err error) {
	const roundTrip = 20 * time.Millisecond
	var relays [2]*pgtest.Relay
	for i, endpoint := range pair.endpoints() {
		if relays[i], err = pgtest.StartRelay(endpoint, roundTrip); err != nil {
			return nil, err
		}
		defer relays[i].Close()
	}
	module, err := pair.fence(b.ours, [2]pgtest.Endpoint{relays[0].Endpoint, relays[1].Endpoint})
	if err != nil {
		return nil, err
	}
	defer module.Close()
	count := func() int { return relays[0].TakeTraffic().RoundTrips + relays[1].TakeTraffic().RoundTrips }
	for _, side := range []int{1, 0} {
		counted := make(chan int, 1)
		relays[1-side].Intercept([]string{`"gate":"paused"`, pgtest.Commit}, pgtest.Delivered, func() { count() })
		relays[side].Intercept([]string{`"gate":"open"`, pgtest.Commit}, pgtest.Delivered, func() { counted <- 1 + count() })
		if err := switchTo(module, side); err != nil {
			return nil, err
		}
		counts = append(counts, <-counted)
	}
	return counts, nil
}

// printFence times one-row INSERTs in a loop on the server, where no round trip and no commit hides the trigger's cost.
func (b bench) printFence() error {
	const inserts, roundsPerRun, target = 10000, 10, 0.05
	servers, stop, err := startDurableServers()
	if err != nil {
		return err
	}
	defer stop()
	released, err := tfcli.Release020.Build()
	if err != nil {
		return err
	}
	var primary [2]*pgtest.Database
	for i, plugin := range []tfcli.Plugin{released, b.ours} {
		if primary[i], err = openFence(servers, plugin); err != nil {
			return err
		}
	}
	loop := fmt.Sprintf("BEGIN; TRUNCATE orders; DO $$ BEGIN FOR i IN 1..%d LOOP INSERT INTO orders (token) VALUES ('a'); END LOOP; END $$; ROLLBACK", inserts)
	var times [2][]time.Duration
	for range roundsPerRun * b.runs {
		for i, database := range primary {
			start := time.Now()
			if err := database.TryExec(loop); err != nil {
				return err
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	microseconds := func(i int) float64 { return float64(median(times[i]).Microseconds()) / inserts }
	growth := microseconds(1)/microseconds(0) - 1
	printHeading("Microseconds under the fence of "+tfcli.Release020.Version, "Under this one", "Change", "Target")
	printRow(fmt.Sprintf("%.1f", microseconds(0)), fmt.Sprintf("%.1f", microseconds(1)), fmt.Sprintf("%+.1f%%", 100*growth), fmt.Sprintf("%+.0f%%, %s", 100*target, verdictOf(growth <= target)))
	return nil
}

// openFence gives a primary that the plugin has fenced, and that nothing reads, so that decoding takes no processor.
func openFence(servers [2]*pgtest.Server, plugin tfcli.Plugin) (*pgtest.Database, error) {
	pair, err := newSwitchingPair(servers, 2)
	if err != nil {
		return nil, err
	}
	module, err := pair.fence(plugin, pair.endpoints())
	if err != nil {
		return nil, err
	}
	module.Close()
	return pair.sides[0], pair.sides[1].TryExec("DROP SUBSCRIPTION s")
}
