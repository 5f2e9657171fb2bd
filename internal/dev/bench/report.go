package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

const megabyte = 1_000_000

func (b bench) printConditions() error {
	cli, err := tfcli.Find()
	if err != nil {
		return err
	}
	fmt.Printf("%s, %d cores, %s. %s, and PostgreSQL %d with SCRAM on the same machine. Runs per median: %d.\n",
		processor(), runtime.NumCPU(), tfcli.Platform, cli, b.server.Major(), b.runs)
	return nil
}

func processor() string {
	if info, err := os.ReadFile("/proc/cpuinfo"); err == nil {
		if model := regexp.MustCompile(`model name\s*: (.+)`).FindSubmatch(info); model != nil {
			return string(model[1])
		}
	}
	if model, err := exec.Command("sysctl", "-n", "machdep.cpu.brand_string").Output(); err == nil {
		return strings.TrimSpace(string(model))
	}
	return "Unknown processor"
}

func printHeading(columns ...string) {
	fmt.Println()
	printRow(columns...)
	fmt.Println("|" + strings.Repeat("---|", len(columns)))
}

func printRow(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }

func median(times []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(times))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
