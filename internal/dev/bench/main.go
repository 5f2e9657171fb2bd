// Bench times whole terraform runs of this provider and of cyrilgdn/postgresql, and measures how ours scales.
// It prints Markdown. Run it with `make bench`.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func main() {
	log.SetFlags(0)
	if program := os.Getenv(meteredPluginVariable); program != "" {
		if err := meter(program); err != nil {
			log.Fatal(err)
		}
		return
	}

	pattern := flag.String("cases", "", "run only the cases whose name matches this `regexp`")
	runs := flag.Int("runs", 5, "timed runs per case, of which the median is given")
	list := flag.Bool("list", false, "print the cases' names")
	flag.Parse()
	chosen, err := regexp.Compile(*pattern)
	if err != nil {
		log.Fatalf("-cases: %v", err)
	}
	races := slices.DeleteFunc(comparisons(), func(c comparison) bool { return !chosen.MatchString(c.name) })
	series := slices.DeleteFunc(scalings(), func(s scaling) bool { return !chosen.MatchString(s.name) })
	tables := slices.DeleteFunc(ownTables(), func(t ownTable) bool { return !chosen.MatchString(t.name) })

	switch {
	case *runs < 1:
		log.Fatal("-runs must be at least 1")
	case len(races)+len(series)+len(tables) == 0:
		log.Fatalf("no case matches %q; -list prints their names", *pattern)
	case *list:
		for _, c := range races {
			fmt.Printf("%-18s %s\n", c.name, c.title)
		}
		for _, s := range series {
			fmt.Printf("%-18s %s\n", s.name, s.title)
		}
		for _, t := range tables {
			fmt.Printf("%-18s %s\n", t.name, t.title)
		}
	default:
		if err := run(races, series, tables, *runs); err != nil {
			log.Fatal(err)
		}
	}
}

// bench is what all cases share.
type bench struct {
	server *pgtest.Server
	ours   tfcli.Plugin
	runs   int
}

func run(races []comparison, series []scaling, tables []ownTable, runs int) error {
	ours, err := tfcli.Provider()
	if err != nil {
		return err
	}
	server, err := pgtest.Start(pgtest.Options{})
	if err != nil {
		return err
	}
	defer server.Stop()
	b := bench{server: server, ours: ours, runs: runs}
	if err := b.printConditions(); err != nil {
		return err
	}
	if err := b.printComparisons(races); err != nil {
		return err
	}
	if err := b.printScalings(series); err != nil {
		return err
	}
	for _, t := range tables {
		log.Print(t.name)
		if err := t.print(b); err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
	}
	return nil
}
