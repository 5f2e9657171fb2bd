package ir

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles at first use. Terraform starts the provider several times in a run, and most runs need few of these.
func LazyRegexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
