package pgtest

import (
	"fmt"
	"time"
)

// Wait calls check until it succeeds. After two minutes it returns the last error.
func Wait(check func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("still failing after %s: %w", patience, err)
		}
		time.Sleep(pause)
	}
}

// Eventually waits until the condition holds, and fails the test if it never does.
func Eventually(t TB, what string, condition func() bool) {
	t.Helper()
	must(t, Wait(func() error {
		if !condition() {
			return fmt.Errorf("waiting for %s", what)
		}
		return nil
	}))
}
