package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// With these set, this program stands in for a plugin. Only a parent learns what a process used, and Terraform
// does not tell.
const (
	meteredPluginVariable = "PGREPL_METERED_PLUGIN"
	usageFileVariable     = "PGREPL_USAGE_FILE"
)

// usage is what a provider's processes used during one command: their total time, and the largest resident size.
type usage struct {
	cpu       time.Duration
	peakBytes int64
}

// meter runs the plugin and appends a line with its usage to the file.
func meter(program string) error {
	plugin := exec.Command(program)
	plugin.Stdin, plugin.Stdout, plugin.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := plugin.Run(); err != nil {
		return err
	}
	state := plugin.ProcessState
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	file, err := os.OpenFile(os.Getenv(usageFileVariable), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, int64(state.UserTime()+state.SystemTime()), peak)
	return errors.Join(err, file.Close())
}

func readUsage(path string) (usage, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return usage{}, err
	}
	var total usage
	for line := range strings.Lines(string(text)) {
		var one usage
		if _, err := fmt.Sscan(line, &one.cpu, &one.peakBytes); err != nil {
			return usage{}, err
		}
		total.cpu += one.cpu
		total.peakBytes = max(total.peakBytes, one.peakBytes)
	}
	return total, nil
}
