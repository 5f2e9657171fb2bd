package ir_test

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestImplies(t *testing.T) {
	const eu, euOrUS = "(region = 'eu'::text)", "(region = ANY (ARRAY['eu'::text, 'us'::text]))"
	for _, test := range []struct {
		// Each row that passes narrow passes wide, and the reverse does not hold.
		narrow, wide ir.Expression
	}{
		{eu, "true"},
		{eu, euOrUS},
		{eu, "(" + eu + " OR ok)"},
		{"(" + eu + " AND ok)", eu},
		{"(a AND b AND c)", "(c AND a)"},
		{"(a OR b)", "(b OR c OR a)"},
		{"((a OR b) AND c)", "(a OR b)"},
		{"(id > 10)", "(id > 9)"},
		{"(id > 5)", "(id >= 5)"},
		{"(id <= 5)", "(id < 6000000000000000000000)"},
	} {
		if !test.narrow.Implies(test.wide) || test.wide.Implies(test.narrow) {
			t.Errorf("want %s to be proved narrower than %s", test.narrow, test.wide)
		}
	}
	for _, pair := range [][2]ir.Expression{
		{eu, "(region = 'us'::text)"},
		{"(id > 5)", "(n > 1)"},
		{"(id > 5)", "(id < 9)"},
		{"(NOT (a AND b))", "b"},
		{"(s = 'x AND b AND y'::text)", "b"},
		{`("x AND b AND y" = 1)`, "b"},
		{"((a AND b) IS NULL)", "a"},
		{"\nCASE\n    WHEN (a AND b AND c) THEN false\n    ELSE true\nEND", "b"},
		{"((", "'"},
	} {
		if pair[0].Implies(pair[1]) || pair[1].Implies(pair[0]) {
			t.Errorf("want no proof between %s and %s", pair[0], pair[1])
		}
	}
}
