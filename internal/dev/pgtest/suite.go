package pgtest

import (
	"errors"
	"os"
)

// The make targets choose a suite by this variable. With any other value, or none, every test runs.
const (
	suiteVariable = "PGREPL_SUITE"
	// unitSuite leaves out the tests that need a server or terraform.
	unitSuite = "unit"
	// quickSuite leaves out the tests that are marked Long.
	quickSuite = "quick"
)

// ErrUnitSuite is the answer to a request for a server or for terraform in the unit suite.
var ErrUnitSuite = errors.New("`make test-unit` has no server and no terraform: start this test with pgtest.SkipInUnitSuite(t)")

// InUnitSuite tells whether `make test-unit` is running.
func InUnitSuite() bool { return os.Getenv(suiteVariable) == unitSuite }

// SkipInUnitSuite marks a test that needs a server or terraform. Every function that gives a test a server calls it,
// so only a test that does something else first has to.
func SkipInUnitSuite(t TB) {
	t.Helper()
	if InUnitSuite() {
		t.Skipf("needs a server or terraform")
	}
}

// Long marks a test that a bare `make test` leaves to EXTRAS=1 and to the matrix: earlier releases, examples and
// installation; limits and faults; the switchover beyond its main path; and the longer random runs.
func Long(t TB) {
	t.Helper()
	SkipInUnitSuite(t)
	if os.Getenv(suiteVariable) == quickSuite {
		t.Skipf("is long")
	}
}
