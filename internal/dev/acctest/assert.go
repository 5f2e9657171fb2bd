package acctest

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal compares deeply, and takes an empty slice or map for a nil one.
func Equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("-want +got:\n%s", diff)
	}
}

// Holds tells whether all the texts are in the whole, whatever the line breaks.
func Holds(whole string, texts ...string) bool {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	whole = oneLine(whole)
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(whole, oneLine(text)) })
}
