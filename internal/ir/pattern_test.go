package ir

import (
	"strings"
	"testing"
)

func TestPatternMatches(t *testing.T) {
	for _, test := range []struct {
		pattern, canonical string
		table              TableName
		matches            bool
	}{
		{"orders", "public.orders", TableName{"public", "orders"}, true},
		{"*", "public.*", TableName{"sales", "orders"}, false},
		{" s* . o?ders\n", "s*.o?ders", TableName{"sales", "orders"}, true},
		{"sales.Orders", "sales.Orders", TableName{"sales", "orders"}, false},
		{"caf?", "public.caf?", TableName{"public", "café"}, true},
		{"a*", "public.a*", TableName{"public", "a\nb.c"}, true},
		{`"a*"`, `public."a*"`, TableName{"public", "ab"}, false},
		{`"a*"`, `public."a*"`, TableName{"public", "a*"}, true},
		{`"a.b".*`, `"a.b".*`, TableName{"a.b", "t"}, true},
		{`a\*`, `public.a\*`, TableName{"public", `a\b`}, true},
		{"[ab]%_*", "public.[ab]%_*", TableName{"public", "axy"}, false},
		{"[ab]%_*", "public.[ab]%_*", TableName{"public", "[ab]%_y"}, true},
		{strings.Repeat("*a", 31), "public." + strings.Repeat("*a", 31), TableName{"public", Name(strings.Repeat("a", 62) + "b")}, false},
	} {
		pattern, err := ParseTablePattern(test.pattern)
		if err != nil || pattern.String() != test.canonical || NewPatterns(pattern).Match(test.table) != test.matches {
			t.Errorf("%q is %s (%v), want %s; it must match %s: %t", test.pattern, pattern, err, test.canonical, test.table, test.matches)
		}
	}
}

func TestMalformedPatterns(t *testing.T) {
	for text, want := range map[string]string{
		"": "empty part", "ssn": "*.*.ssn", "a.b.c.d": "number of parts", "a..c": "empty part", `a."b.c`: "never closed", `"a"*.b`: "after a closing quote",
		"a.b\x00": "NUL", "a." + strings.Repeat("*", 1<<20): "shorter",
	} {
		if _, err := ParseColumnPattern(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, want %q", text, err, want)
		}
	}
}
