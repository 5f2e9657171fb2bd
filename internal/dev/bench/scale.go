package main

import (
	"fmt"
	"log"
	"time"
)

func (b bench) printScalings(series []scaling) error {
	if len(series) == 0 {
		return nil
	}
	fmt.Println("\nPairs are the usual size / ten times it, on a direct link.")
	printHeading("Work", "Size", "Command", "Seconds", "Provider's CPU seconds", "CPU growth", "Round trips", "Peak MB")
	for _, s := range series {
		log.Print(s.name)
		usual, tenfold := s.work(s.size), s.work(10*s.size)
		if err := b.printScaling(s, "create", usual, tenfold); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		if err := b.printScaling(s, "no-change plan", usual.replanned(), tenfold.replanned()); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (b bench) printScaling(s scaling, command string, usual, tenfold work) error {
	small, err := b.measure(usual)
	if err != nil {
		return err
	}
	large, err := b.measure(tenfold)
	if err != nil {
		return err
	}
	printRow(s.title, fmt.Sprintf("%d / %d", s.size, 10*s.size), command,
		fmt.Sprintf("%.2f / %.2f", small.wall.Seconds(), large.wall.Seconds()),
		fmt.Sprintf("%.2f / %.2f", small.cpu.Seconds(), large.cpu.Seconds()),
		fmt.Sprintf("%.1f×", large.cpu.Seconds()/small.cpu.Seconds()),
		fmt.Sprintf("%d / %d", small.RoundTrips, large.RoundTrips),
		fmt.Sprintf("%d / %d", small.peakBytes/megabyte, large.peakBytes/megabyte))
	return nil
}

// measure gives the median times of our provider's runs, and the highest of their counts.
func (b bench) measure(w work) (sample, error) {
	t, err := b.prepare(w, b.ours)
	if err != nil {
		return sample{}, err
	}
	defer t.close()
	var summary sample
	var walls, cpus []time.Duration
	for range b.runs {
		s, err := t.run(0, true)
		if err != nil {
			return sample{}, err
		}
		walls, cpus = append(walls, s.wall), append(cpus, s.cpu)
		summary.RoundTrips = max(summary.RoundTrips, s.RoundTrips)
		summary.peakBytes = max(summary.peakBytes, s.peakBytes)
	}
	summary.wall, summary.cpu = median(walls), median(cpus)
	return summary, nil
}
