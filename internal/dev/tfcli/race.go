package tfcli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Terraform shows neither a provider's standard error nor its exit status, so the race detector must write its reports
// to files. It adds a dot and the process id to this name.
const raceReportName = "race"

// raceOptions is the environment entry for the race detector, which by default also sleeps for a second at each exit.
func raceOptions(dir string) string {
	return fmt.Sprintf(`GORACE=log_path="%s" atexit_sleep_ms=0`, filepath.Join(dir, raceReportName))
}

// DataRaces gives as an error all that the race detector has reported in this workspace's providers.
func (w *Workspace) DataRaces() error {
	paths, err := filepath.Glob(filepath.Join(w.base, raceReportName+".*"))
	if err != nil {
		return err
	}
	var races []error
	for _, path := range paths {
		report, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		races = append(races, fmt.Errorf("a data race in the provider's process:\n%s", report))
	}
	return errors.Join(races...)
}
