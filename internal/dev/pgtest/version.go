package pgtest

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

// CI runs every test on usualMajor, and on each other major only the tests that are marked for it.
const (
	oldestMajor = 14
	usualMajor  = 18
	newestMajor = 19
)

// These maps have the names of tests as their keys.
var (
	markedMajors sync.Map // The arguments of AlsoOn.
	neededMajors sync.Map // The argument of SkipBefore.
	independent  sync.Map // The tests that have called VersionIndependent.
)

// AlsoOn marks a test that CI runs on these majors as well as on 18. A test that asks for its server's version fails
// unless the mark takes it down both branches.
//
// scripts/marked-tests finds the mark in the source, so it must be a line of the test function itself, with literal numbers.
func AlsoOn(t TB, majors ...int) {
	t.Helper()
	if !calledByTestFunction(t) {
		t.Fatalf("call AlsoOn in the test function itself, where scripts/marked-tests finds it")
	}
	markedMajors.Store(t.Name(), majors)
}

// calledByTestFunction tells whether the caller of its caller is the top-level test.
func calledByTestFunction(t TB) bool {
	// Frames name a function truly even where the compiler has inlined it.
	counters := make([]uintptr, 1)
	runtime.Callers(3, counters)
	caller, _ := runtime.CallersFrames(counters).Next()
	return strings.HasSuffix(caller.Function, "."+t.Name())
}

// SkipBefore skips a test of something that servers before this major lack.
func SkipBefore(t TB, major int) {
	t.Helper()
	have := Shared(t).UncheckedMajor()
	if err := coverageOf(t).reaches(major); err != nil {
		t.Fatalf("%v", err)
	}
	if have < major {
		t.Skipf("needs PostgreSQL %d; this is %d", major, have)
	}
	neededMajors.Store(t.Name(), max(major, coverageOf(t).needed))
}

// VersionIndependent marks a test whose outcome does not depend on the server's version. The matrix runs it on 18 only,
// and passes -short on the others.
func VersionIndependent(t TB) {
	t.Helper()
	if testing.Short() {
		t.Skipf("does not depend on the server's version")
	}
	independent.Store(t.Name(), true)
}

// AtLeast tells whether the server has this major or a later one. The test must run on a server of either kind.
func (s *Server) AtLeast(major int) bool {
	if s.test != nil {
		if err := coverageOf(s.test).straddles(major); err != nil {
			s.test.Errorf("%v", err)
		}
	}
	return s.UncheckedMajor() >= major
}

// Major is the server's major version, such as 17. A test could compare that with any number, so it must run on the
// oldest server that it allows and on the newest.
func (s *Server) Major() int {
	if s.test != nil {
		s.AtLeast(coverageOf(s.test).needed + 1)
		s.AtLeast(newestMajor)
	}
	return s.UncheckedMajor()
}

// UncheckedMajor is Major for a log, and for a test that a script of its own runs on every version.
func (s *Server) UncheckedMajor() int { return s.install.major }

// coverage is the servers on which CI runs a test.
type coverage struct {
	majors []int
	// needed is the oldest major on which the test is not skipped.
	needed int
}

// coverageOf gives a subtest what its parents have declared too.
func coverageOf(t TB) coverage {
	c := coverage{majors: []int{usualMajor}, needed: oldestMajor}
	parts := strings.Split(t.Name(), "/")
	if majors, marked := markedMajors.Load(parts[0]); marked {
		c.majors = append(c.majors, majors.([]int)...)
	}
	for i := range parts {
		name := strings.Join(parts[:i+1], "/")
		if major, declared := neededMajors.Load(name); declared {
			c.needed = max(c.needed, major.(int))
		}
		if _, declared := independent.Load(name); declared {
			c.majors = []int{usualMajor}
		}
	}
	return c
}

// reaches gives an error unless the test runs on this major or a later one.
func (c coverage) reaches(major int) error {
	if slices.Max(c.majors) < major {
		return missingMark(major)
	}
	return nil
}

// straddles gives an error unless the test runs on both sides of this major, as far as it can.
func (c coverage) straddles(major int) error {
	if major <= c.needed || major > newestMajor {
		return nil
	}
	if !slices.ContainsFunc(c.majors, func(m int) bool { return c.needed <= m && m < major }) {
		return missingMark(c.needed)
	}
	return c.reaches(major)
}

func missingMark(major int) error {
	return fmt.Errorf("this test depends on the server's version, and CI would miss one of its branches: "+
		"start the test function with pgtest.AlsoOn(t, %[1]d), or add %[1]d to that mark, and do not call VersionIndependent", major)
}
