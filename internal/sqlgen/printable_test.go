package sqlgen_test

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// A row filter or a type may be spelled in any of these ways.
func TestPrintableSQLMeansTheSameOnceIndented(t *testing.T) {
	conn := pgtest.NewDB(t).Conn()
	for _, expression := range []string{
		"'a\nb\\'", "E'a\\\nb\\\\\n\\''", "$$a\n'\\b$$", "$x$\r$$\x1b$x$", "text'a\tb'", "U&'\\0061\n'", "'a\n' -- it's\n'b'", "E'a'\n'\\x41'",
		"1 -- \x1b[2J\r+ 1", "1 /* \u009b\n */ +\t1",
		"(SELECT to_json(t) FROM (SELECT 1\"a\n\\\"\"b\", 2 AS\"\r\", 3 AS U&\"\\0061\n\", 4 AS A\u202eb) t)",
	} {
		printed := strings.ReplaceAll(sqlgen.Printable("SELECT "+expression), "\n", "\n    ")
		if got, want := conn.Value(printed), conn.Value("SELECT "+expression); got != want || ir.PrintableLines(printed) != printed {
			t.Errorf("%q is printed as %q, which gives %q; want %q", expression, printed, got, want)
		}
	}
}

func TestPrintableSQLKeepsTheLinesOfAFunction(t *testing.T) {
	const sql = "CREATE FUNCTION f() RETURNS void LANGUAGE plpgsql AS $body$\nBEGIN\nEND$body$"
	if got := sqlgen.Printable(sql); got != sql {
		t.Errorf("got %q", got)
	}
}
