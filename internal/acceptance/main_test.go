// Package acceptance tests the provider through a real terraform against real servers.
package acceptance

import (
	"fmt"
	"os"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
)

func TestMain(m *testing.M) {
	if err := acctest.Isolate(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}
