package ir

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles the expression at first use. Terraform starts the provider several times in a run, and most starts
// use few regexps.
func LazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
