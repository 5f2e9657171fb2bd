package sqlscan

import (
	"slices"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestUnqualifiedCalls(t *testing.T) {
	for expression, want := range map[ir.Expression][]ir.Name{
		`c::int`:                        nil,
		`c = 'a < b' /* > */`:           {"="},
		`c!='a'`:                        {"<>"},
		`c OPERATOR(public.<=) 'a'`:     {"operator"},
		`Strpos(c, public.lower(c))>=1`: {">=", "strpos"},
		`c NOT LIKE 'a'`:                {"!~~", "~~"},
		`CASE c WHEN 'a' THEN 1 END`:    {"="},
		`CASE WHEN "like" THEN 1 END`:   nil,
	} {
		if got := UnqualifiedCalls(expression); !slices.Equal(got, ir.NewNames(want...)) {
			t.Errorf("%s: want %v, got %v", expression, want, got)
		}
	}
}
