package pgtest

import (
	"fmt"
	"strings"
	"testing"
)

// namedTest stands for another test, and keeps that test's failures.
type namedTest struct {
	TB
	name     string
	failures []string
}

func (n *namedTest) Name() string { return n.name }

func (n *namedTest) Errorf(format string, args ...any) {
	n.failures = append(n.failures, fmt.Sprintf(format, args...))
}

func (n *namedTest) Fatalf(format string, args ...any) { n.Errorf(format, args...) }

func TestAskingForTheVersionNeedsAMarkThatCoversBothBranches(t *testing.T) {
	t.Parallel()
	atLeast := func(major int) func(*Server) { return func(s *Server) { s.AtLeast(major) } }
	anyMajor := func(s *Server) { s.Major() }
	for name, c := range map[string]struct {
		marked      []int
		needed      int
		independent bool
		ask         func(*Server)
		missing     int
	}{
		"no mark":                       {ask: atLeast(16), missing: 14},
		"an older server":               {marked: []int{15}, ask: atLeast(16)},
		"only servers that have it":     {marked: []int{15, 19}, ask: atLeast(15), missing: 14},
		"a server that skips the test":  {marked: []int{14}, needed: 15, ask: atLeast(18), missing: 15},
		"what the test needs anyway":    {needed: 15, ask: atLeast(15)},
		"newer than the usual server":   {marked: []int{14}, ask: atLeast(19), missing: 19},
		"a mark that -short would undo": {marked: []int{14}, independent: true, ask: atLeast(16), missing: 14},
		"the newest server":             {marked: []int{19}, ask: atLeast(19)},
		"the number without the oldest": {marked: []int{15, 19}, ask: anyMajor, missing: 14},
		"the number without the newest": {marked: []int{14}, ask: anyMajor, missing: 19},
		"the number with both":          {marked: []int{14, 19}, ask: anyMajor},
	} {
		markedMajors.Store(name, c.marked)
		neededMajors.Store(name, c.needed)
		if c.independent {
			independent.Store(name, true)
		}
		subtest := &namedTest{TB: t, name: name + "/subtest"}
		c.ask(&Server{install: &installation{major: usualMajor}, test: subtest})
		got := strings.Join(subtest.failures, "\n")
		if c.missing == 0 && got != "" || c.missing != 0 && !strings.Contains(got, fmt.Sprintf("AlsoOn(t, %d)", c.missing)) {
			t.Errorf("%s: want the mark to lack %d, got %q", name, c.missing, got)
		}
	}
}

func TestMarkOutsideTheTestFunctionIsRefused(t *testing.T) {
	t.Parallel()
	direct, indirect := &namedTest{TB: t, name: t.Name()}, &namedTest{TB: t, name: t.Name()}
	AlsoOn(direct)
	func() { AlsoOn(indirect) }()
	if len(direct.failures) != 0 || len(indirect.failures) != 1 {
		t.Errorf("want only the call in a closure to fail, got %q and %q", direct.failures, indirect.failures)
	}
}
