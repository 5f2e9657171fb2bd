package sqlscan

import (
	"slices"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestBodyWrites(t *testing.T) {
	for _, body := range []string{"BEGIN Insert INTO audit VALUES (1); END", "BEGIN EXECUTE TG_ARGV[0]; END", "WITH d AS (DELETE FROM t) SELECT 1", "SELECT 'open"} {
		if mayWrite, _ := BodyWrites(body); !mayWrite {
			t.Errorf("want that %q may write", body)
		}
	}
	mayWrite, calls := BodyWrites(`BEGIN /* update */ IF TG_OP = 'INSERT' THEN PERFORM app."Tell"(lower($1)); END IF; END`)
	if mayWrite || !slices.Equal(calls, []ir.Name{"Tell", "lower"}) {
		t.Errorf("got %t and %v", mayWrite, calls)
	}
}
