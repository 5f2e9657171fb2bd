package sqlscan

import (
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

var wholeFilters = map[string]ir.Expression{
	"id > 1":                             "id > 1",
	"(id > 1)":                           "(id > 1)",
	"WHERE id > 1":                       "id > 1",
	"where(id > 1)":                      "(id > 1)",
	"whereabouts = 1":                    "whereabouts = 1",
	"  id > 1\r\n  AND ok\r\n":           "id > 1\r\n  AND ok",
	"-- why\nid > 1 -- it's (open; here": "id > 1",
	"/* a /* b */ ) */ id > 1 /* ; */":   "id > 1",
	"s = ');--'":                         "s = ');--'",
	`s = 'it''s \'`:                      `s = 'it''s \'`,
	`s = E'it\'s )'`:                     `s = E'it\'s )'`,
	"s = E'a' -- on\n'\\' )'":            "s = E'a' -- on\n'\\' )'",
	`d > date'2020-01-01\'`:              `d > date'2020-01-01\'`,
	"s = $x$ ) $$ ; $x$":                 "s = $x$ ) $$ ; $x$",
	`"a ""b"" );" AND a$b$ > 1.5e3`:      `"a ""b"" );" AND a$b$ > 1.5e3`,
	"id = ANY (ARRAY[1, 2])":             "id = ANY (ARRAY[1, 2])",
}

var escapingFilters = map[string]string{
	"":                           "is empty",
	"WHERE":                      "is empty",
	"-- nothing":                 "is empty",
	"true), other WHERE (true":   "unbalanced",
	"true) OR (true":             "unbalanced",
	"(id > 1":                    "unbalanced",
	"(ARRAY[1)]":                 "unbalanced",
	"id > 1;":                    "semicolon",
	"id > 1, ok":                 "comma",
	"s = 'open":                  "never closed",
	`s = E'a\'`:                  "never closed",
	`"open = 1`:                  "never closed",
	"s = $x$ open $y$":           "never closed",
	"ok /* a /* b */":            "never closed",
	`s = 'a\'), other WHERE ('`:  "never closed",
	"ok -- a\r), other WHERE (1": "unbalanced",
	"id = $1":                    "no parameters",
	`1e'\' ) '`:                  "runs into",
	"s = 'a\x00'":                "NUL",
}

func TestParseFilter(t *testing.T) {
	for text, want := range wholeFilters {
		if got, err := ParseFilter(text); err != nil || got != want {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	for text, want := range escapingFilters {
		if _, err := ParseFilter(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestFilterLimits(t *testing.T) {
	for limit, filter := range map[int]func(int) string{
		MaxExpressionDepth: func(n int) string { return strings.Repeat("(", n) + "ok" + strings.Repeat(")", n) },
		MaxExpressionBytes: func(n int) string { return "s = '" + strings.Repeat("x", n-6) + "'" },
	} {
		if _, err := ParseFilter(filter(limit)); err != nil {
			t.Errorf("at the limit of %d: %v", limit, err)
		}
		if _, err := ParseFilter(filter(limit + 1)); err == nil {
			t.Errorf("past the limit of %d: no error", limit)
		}
	}
}

func TestParseTypeName(t *testing.T) {
	if got, err := ParseTypeName(" numeric(12, 2)[] -- wider"); err != nil || got != "numeric(12, 2)[]" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, text := range []string{"int, DROP COLUMN s", "int USING 0", "int; SELECT"} {
		if _, err := ParseTypeName(text); err == nil {
			t.Errorf("%q: no error", text)
		}
	}
}

func TestAlike(t *testing.T) {
	for _, c := range []struct {
		a, b ir.Expression
		want bool
	}{
		{"id>1 and OK", "((id > 1 /* why */\r\n AND ok))", true},
		{"(a) OR (b)", "a) OR (b", false},
		{"(a OR b) AND c", "a OR b AND c", false},
		{"s = 'a'", "s = 'A'", false},
		{"s = 'a b'", "s = 'a  b'", false},
		{`"Ok"`, `"ok"`, false},
		{"É", "é", false},
		{"a <= b", "a < = b", false},
		{"b = x'1F'", "b = x '1F'", false},
		{`i = u&'0031'`, `i = u & '0031'`, false},
		{`u&"a" > 0`, `u& "a" > 0`, false},
	} {
		if got := Alike(c.a, c.b); got != c.want {
			t.Errorf("%q and %q: got %t", c.a, c.b, got)
		}
	}
}

func TestHasSubquery(t *testing.T) {
	for filter, want := range map[ir.Expression]bool{
		"id IN (SELECT id FROM other)": true,
		"EXISTS (/* */ TABLE other)":   true,
		"id IN (VALUES (1))":           true,
		// The parentheses that go around every filter make these subqueries too.
		"SELECT ok FROM other":             true,
		"TABLE other":                      true,
		"WITH o AS (VALUES (ok)) TABLE o":  true,
		"s = '(select 1)'":                 false,
		`("select" > 1)`:                   false,
		"values > 1":                       false,
		"at > timestamp with time zone ''": false,
	} {
		if got := HasSubquery(filter); got != want {
			t.Errorf("%q: got %t", filter, got)
		}
	}
}

// FuzzParseFilter holds that an accepted filter, set in a statement, ends at the parenthesis that is put after it.
func FuzzParseFilter(f *testing.F) {
	for text := range wholeFilters {
		f.Add(text)
	}
	for text := range escapingFilters {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		filter, err := ParseFilter(text)
		if err != nil {
			return
		}
		own := Scan(filter)
		tokens, err := scan("(" + string(filter) + "), next WHERE (s = '')")
		if err != nil || tokens.Closing(0) != len(own)+1 || !tokens.At(len(own)+3).Is("next") {
			t.Fatalf("%q leaves its parentheses: %v, %v", filter, tokens, err)
		}
		if !slices.EqualFunc(own, tokens[1:len(own)+1], func(a, b Token) bool { return a.Text == b.Text && !a.Is(";") }) {
			t.Fatalf("%q scans differently inside a statement", filter)
		}
		if !Alike(filter, "( "+filter+" -- why\n)") {
			t.Fatalf("%q is not alike to itself in parentheses", filter)
		}
	})
}
