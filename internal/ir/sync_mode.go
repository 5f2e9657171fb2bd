package ir

import (
	"fmt"
	"strings"
)

// SyncMode says how far a subscriber's schema follows its publisher's. The zero value leaves it alone.
type SyncMode string

// The modes.
const (
	// SyncMinimal gives the subscriber what it needs to take the rows.
	SyncMinimal SyncMode = "minimal"
	// SyncTables gives it each table whole.
	SyncTables SyncMode = "tables"
)

// ParseSyncMode takes a mode in any letter case.
func ParseSyncMode(text string) (SyncMode, error) {
	mode := SyncMode(strings.ToLower(strings.TrimSpace(text)))
	if mode != SyncMinimal && mode != SyncTables {
		return "", fmt.Errorf("%q is no mode; use %q or %q, or leave the argument out", Abridge(text), SyncMinimal, SyncTables)
	}
	return mode, nil
}
