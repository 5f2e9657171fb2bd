package sqlscan

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
)

// The scanner accepts "), (" only where it takes it to be quoted or commented out. If the server disagreed, the
// query would have a second column.
func TestScannerAgreesWithTheServerOnWhereQuotesEnd(t *testing.T) {
	pieces := []string{"", "'", "''", `'\'`, `'\''`, "E''", `E'\'`, `E'\''`, "x''", "U&''", "$$", "$a$", "\n", "--\r", "--", "/*", "*/"}
	conn := pgtest.NewDB(t).Conn()
	conn.Exec("SET log_min_messages = fatal")

	asked, ran := map[ir.Expression]bool{}, 0
	for _, first := range pieces {
		for _, second := range pieces {
			for _, third := range pieces {
				for _, end := range []string{"'", "$$", "$a$", "*/", ""} {
					// Whichever of the two has a quote or comment open, the text after it is a valid expression.
					filter, err := ParseFilter(first + second + third + "), (''--" + end + "\n::text")
					if err != nil || asked[filter] {
						continue
					}
					asked[filter] = true
					result := conn.Raw.PgConn().ExecParams(t.Context(), "SELECT ("+string(filter)+")", nil, nil, nil, nil).Read()
					if result.Err != nil {
						continue
					}
					ran++
					if len(result.FieldDescriptions) != 1 {
						t.Errorf("%q left its parentheses", filter)
					}
				}
			}
		}
	}
	if ran < 100 {
		t.Errorf("the server ran only %d of %d filters", ran, len(asked))
	}
}
